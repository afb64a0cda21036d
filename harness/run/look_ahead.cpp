#include "run/look_ahead.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"
#include "run/build_tree.hpp"
#include "run/ctest_selection.hpp"
#include "run/discovery.hpp"
#include "run/results_folder.hpp"
#include "run/sharing.hpp"

namespace paceline {
namespace {

// Looking ahead is a bet that those tests are short, and pass. A suite stakes so much on it, and
// whatever it has saved so far. So a hang loses little, and other GPUs get their share of the
// tests.
constexpr double kStakeSeconds = 2;
constexpr double kStartOfCudaSeconds = 0.4;
/// After a lost bet, as on one long test, it bets again once so many entries have run alone.
constexpr double kEntriesBetweenBets = 10;

// The files in a run's folder: two, two for each suite, and two for each test.
constexpr const char* kStake = "stake";
constexpr const char* kSelected = "selected";  // The entries that CTest will run, a line each.
constexpr const char* kLedger = ".ledger";     // Seconds won and lost, a line each.
constexpr const char* kPrograms = ".programs";
constexpr const char* kTried = ".tried";  // No entry need look ahead to it.
constexpr const char* kReady = ".json";   // Its results.

Path all_runs(const Path& build) { return reports_folder(build) / ".ahead"; }

/// By the CTest process, so that an entry which outlives its run leaves nothing to the next.
Path folder_of(const Path& build) { return all_runs(build) / os::parent_id(); }

double sum_of_lines(const Path& file) {
  const std::string text = os::read_file(file);
  double seconds = 0;
  for (const std::string_view line : split_lines(text))
    seconds += std::strtod(std::string(line).c_str(), nullptr);
  return seconds;
}

std::string line_of(double seconds) { return format_number(seconds) + "\n"; }

/// A line for each file, that changes when the file does.
std::string stamps_of(const std::vector<std::string>& files) {
  std::string text;
  for (const std::string& file : files) {
    std::error_code absent;
    const auto written = std::filesystem::last_write_time(file, absent).time_since_epoch();
    text += std::to_string(written.count()) + " " + file + "\n";
  }
  return text;
}

bool are_current(const std::string& stamps) {
  std::vector<std::string> files;
  for (const std::string_view line : split_lines(stamps))
    files.emplace_back(line.substr(line.find(' ') + 1));
  return stamps_of(files) == stamps;
}

}  // namespace

void LookAhead::open(const Path& build) {
  for (const Path& run : os::list_folder(all_runs(build))) {
    if (run == folder_of(build) || !os::exists("/proc" / run.filename())) os::remove(run);
  }
  const std::string given = os::environment("PACELINE_AHEAD_SECONDS");
  char* end = nullptr;
  const double stake = given.empty() ? kStakeSeconds : std::strtod(given.c_str(), &end);
  if (!given.empty() && (*end != '\0' || !(stake >= 0 && stake <= 1e9)))
    throw Error("PACELINE_AHEAD_SECONDS is " + given + ". Give a number of zero or more.");
  if (stake > 0) os::write_file(folder_of(build) / kStake, line_of(stake));
}

void LookAhead::close(const Path& build) { os::remove(folder_of(build)); }

LookAhead::LookAhead(Path build, std::string config, const Job& entry)
    : build_(std::move(build)),
      config_(std::move(config)),
      entry_(entry),
      folder_(folder_of(build_)) {}

Path LookAhead::file_of(const std::string& test, const char* extension) const {
  return folder_ / (file_stem(full_name(entry_.suite.name, test)) + extension);
}

std::optional<Results> LookAhead::take() {
  const std::string& test = *entry_.tests.begin();
  const Path ready = file_of(test, kReady);
  if (!os::exists(ready)) return std::nullopt;
  Results results = load_results({ready});
  results.tolerance_percent = entry_.suite.tolerance_percent;
  os::remove(ready);  // `--repeat` measures again.
  if (!are_current(os::read_file(file_of({}, kPrograms)))) return std::nullopt;
  os::append_file(file_of({}, kLedger), os::read_file(file_of(test, kTried)));
  return results;
}

void LookAhead::look_ahead(const JudgeTogether& judge, double seconds) {
  const BuildTree build(build_, config_);
  const Suite* suite = build.find(entry_.suite.name);
  if (suite == nullptr) return;
  const std::vector<std::string>& listed = list_tests(*suite).enabled;
  if (listed.size() < 2) return;
  if (!os::exists(folder_ / kSelected)) {
    const std::set<std::string> names = selected_by_ctest(build);
    os::write_file(folder_ / kSelected, join({names.begin(), names.end()}, "\n"));
  }
  const std::string text = os::read_file(folder_ / kSelected);
  const std::vector<std::string_view> lines = split_lines(text);
  const std::set<std::string_view> selected(lines.begin(), lines.end());
  Job job = entry_;
  job.ahead = Ahead{*entry_.tests.begin(), seconds};
  for (auto test = std::find(listed.begin(), listed.end(), *entry_.tests.begin());
       test != listed.end(); ++test) {
    if (selected.count(full_name(suite->name, *test)) > 0 && !os::exists(file_of(*test, kTried)))
      job.tests.insert(*test);
  }
  if (job.tests.size() == 1) return;

  // The first stamps stay, so after a rebuild no result of this run is taken any more.
  std::vector<std::string> programs = build.products().libraries;
  programs.push_back(suite->command.arguments.front());
  if (const Path stamps = file_of({}, kPrograms); !os::exists(stamps))
    os::write_file(stamps, stamps_of(programs));

  const double began_us = os::now_us();
  Results all = judge(job);
  // The rest was for the entry's own test, or for confirming what had met the deadline.
  const double spent = std::min((os::now_us() - began_us) / 1e6, seconds);
  os::append_file(file_of({}, kLedger), line_of(-spent));

  const double saved = kStartOfCudaSeconds + spent / static_cast<double>(job.tests.size());
  for (const std::string& test : job.tests) os::write_file(file_of(test, kTried), line_of(saved));
  for (const auto& [test, own] : split_by_test(job, std::move(all)))
    os::write_file(file_of(test, kReady), to_text(own, Detail::everything));
}

std::optional<Results> LookAhead::results(const JudgeTogether& judge) {
  if (!os::exists(folder_ / kStake)) return std::nullopt;
  const double stake = sum_of_lines(folder_ / kStake);
  const Path ledger = file_of({}, kLedger);
  const Path tried = file_of(*entry_.tests.begin(), kTried);
  if (!os::exists(ledger)) os::write_file(ledger, line_of(stake));
  if (!os::exists(tried)) {
    const double seconds = sum_of_lines(ledger);
    if (seconds >= stake / 2) {
      look_ahead(judge, seconds);
    } else {
      os::append_file(ledger, line_of(stake / 2 / kEntriesBetweenBets));
    }
  }
  if (!os::exists(tried)) os::write_file(tried, "");
  return take();
}

}  // namespace paceline
