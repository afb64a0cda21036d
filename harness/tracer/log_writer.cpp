#include "tracer/log_writer.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <random>

namespace paceline::tracer {
namespace {

bool may_grow_to(std::size_t bytes) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

}  // namespace

// A process id comes again after exec, and in another container.
LogWriter::LogWriter(const Path& folder)
    : folder_(folder),
      file_(folder / (std::to_string(::getpid()) + "-" + std::to_string(std::random_device()()) +
                      trace_log::kExtension)) {}

std::size_t LogWriter::name(std::string_view text) {
  if (const auto known = names_.find(text); known != names_.end()) return known->second;
  next_.names.emplace_back(text);
  return names_.emplace(text, names_.size() + 1).first->second;
}

std::size_t LogWriter::frame(const trace_log::Frame& frame) {
  const auto [known, is_new] = frames_.try_emplace(
      digest_of({frame.caller, frame.file, frame.function, frame.position}), frames_.size() + 1);
  if (is_new) next_.frames.push_back(frame);
  return known->second;
}

// The file is opened anew each time, since a test may close every descriptor.
bool LogWriter::append(std::string_view text) {
  if (!may_grow_to(bytes_ += text.size())) return false;
  const os::Descriptor file(::open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  return ::write(file.get(), text.data(), text.size()) == static_cast<ssize_t>(text.size());
}

void LogWriter::write() {
  const std::string line = trace_log::to_line(std::exchange(next_, {}));
  if (is_lost_ || append(line)) return;
  is_lost_ = true;
  const Path flag = folder_ / trace_log::kLossFile;
  const os::Descriptor file(::open(flag.c_str(), O_WRONLY | O_CLOEXEC));
  if (!may_grow_to(1) || ::write(file.get(), "1", 1) != 1) ::unlink(flag.c_str());
}

}  // namespace paceline::tracer
