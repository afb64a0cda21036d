#include "base/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "base/error.hpp"

namespace paceline::os {
namespace {

using Seconds = std::chrono::duration<double>;

/// Time for a launcher such as srun to pass SIGTERM on, before SIGKILL.
constexpr Seconds kGrace{2};

/// Holds back the signals that matter while a child runs, so that they can be waited for.
class SignalWatch {
 public:
  SignalWatch() {
    std::signal(SIGCHLD, SIG_DFL);  // An inherited SIG_IGN would discard the exit status.
    sigemptyset(&watched_);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
      struct sigaction action {};
      sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&watched_, number);  // Respects nohup.
    }
    sigprocmask(SIG_BLOCK, &watched_, &before_);
  }
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch() { restore(); }

  void restore() const { sigprocmask(SIG_SETMASK, &before_, nullptr); }
  int stop_signal() const { return stop_signal_; }

  /// Whether the child ended within `limit`. It is not reaped, so its group id stays ours.
  bool await(pid_t child, Seconds limit) {
    const auto start = std::chrono::steady_clock::now();
    while (true) {
      siginfo_t info{};
      ::waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT);
      if (info.si_pid == child) return true;
      const Seconds left = limit - (std::chrono::steady_clock::now() - start);
      if (left.count() <= 0) return false;
      const timespec slice{0, static_cast<long>(std::min(left.count(), 0.5) * 1e9)};
      const int number = sigtimedwait(&watched_, nullptr, &slice);
      if (number > 0 && number != SIGCHLD) {
        stop_signal_ = number;
        return false;
      }
    }
  }

  /// The same, with a look at the child now and then.
  bool follow(pid_t child, Seconds limit, const std::function<Sign()>& look) {
    constexpr Seconds kInterval{0.05};
    if (!look) return await(child, limit);
    for (auto since = std::chrono::steady_clock::now(); !await(child, kInterval);) {
      const auto now = std::chrono::steady_clock::now();
      const Sign sign = look();
      if (sign == Sign::progress) since = now;
      if (sign == Sign::enough || stop_signal_ != 0 || now - since >= limit) return false;
    }
    return true;
  }

 private:
  sigset_t watched_{};
  sigset_t before_{};
  int stop_signal_ = 0;
};

bool redirect(int target, const Path& path, int flags) {
  if (path.empty()) return true;
  const int file = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  return file >= 0 && ::dup2(file, target) >= 0;
}

/// Runs in the child, and returns only if the program could not be started.
void become(const Command& command, const Path& output, const Path& errors) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGXFSZ, SIG_DFL);
  std::signal(SIGTTOU, SIG_IGN);  // Its group is not the terminal's, yet it may print there.
  for (const std::string& setting : command.environment) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      ::unsetenv(setting.c_str());
    } else {
      ::setenv(setting.substr(0, equals).c_str(), setting.c_str() + equals + 1, 1);
    }
  }
  constexpr int kAppend = O_WRONLY | O_CREAT | O_APPEND;
  if (!redirect(STDIN_FILENO, "/dev/null", O_RDONLY) || !redirect(STDOUT_FILENO, output, kAppend) ||
      !redirect(STDERR_FILENO, errors, kAppend) ||
      (!command.working_directory.empty() && ::chdir(command.working_directory.c_str()) != 0)) {
    return;
  }
  std::vector<std::string> arguments = command.arguments;
  std::vector<char*> pointers(arguments.size() + 1);
  std::transform(arguments.begin(), arguments.end(), pointers.begin(),
                 [](std::string& argument) { return argument.data(); });
  ::execvp(pointers[0], pointers.data());
}

Exit describe(int status) {
  if (WIFEXITED(status)) {
    return {WEXITSTATUS(status), "exited with code " + std::to_string(WEXITSTATUS(status))};
  }
  return {std::nullopt, "crashed with signal " + std::to_string(WTERMSIG(status)) + " (" +
                            ::strsignal(WTERMSIG(status)) + ")"};
}

Exit not_started(const Command& command, int code) {
  const Path& folder = command.working_directory;
  return {std::nullopt, "could not be started (" + command.arguments.front() +
                            (folder.empty() ? "" : " in " + folder.string()) + ": " +
                            describe_errno(code) + "). Build it, or correct the path"};
}

}  // namespace

Exit run(const Command& command, const Path& output, const Path& errors,
         const std::function<Sign()>& look) {
  if (command.arguments.empty()) throw Error("There is no command to run.");
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return not_started(command, errno);
  const Descriptor failure_in(ends[0]);
  Descriptor failure_out(ends[1]);

  SignalWatch signals;
  const pid_t child = ::fork();
  if (child < 0) return not_started(command, errno);
  if (child == 0) {
    signals.restore();
    become(command, output, errors);
    const int code = errno;
    ::_exit(::write(failure_out.get(), &code, sizeof code) > 0 ? 127 : 126);
  }
  failure_out = Descriptor();
  int start_failure = 0;
  const bool started = ::read(failure_in.get(), &start_failure, sizeof start_failure) <= 0;

  const bool ended = signals.follow(child, Seconds(command.timeout_seconds), look);
  if (!ended) {
    ::kill(-child, SIGTERM);
    signals.await(child, kGrace);
    ::kill(child, SIGKILL);
  }
  ::kill(-child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);

  if (signals.stop_signal() != 0) throw Interrupted(signals.stop_signal());
  if (!started) return not_started(command, start_failure);
  if (ended) return describe(status);
  std::ostringstream text;
  text << "timed out after " << command.timeout_seconds
       << " s. Fix the hang, or raise TIMEOUT (--timeout)";
  return {std::nullopt, text.str()};
}

std::optional<std::string> output_of(const std::vector<std::string>& arguments) {
  const TemporaryFolder folder;
  const Path output = folder.path() / "output";
  if (!run({arguments, {}, {}, 60}, output, "/dev/null").succeeded()) return std::nullopt;
  return read_file(output);
}

void die_of(const Interrupted& interrupted) {
  std::signal(interrupted.signal, SIG_DFL);
  std::raise(interrupted.signal);
  std::_Exit(128 + interrupted.signal);
}

void survive_write_limits() { std::signal(SIGXFSZ, SIG_IGN); }

}  // namespace paceline::os
