#include "run/look_ahead.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"
#include "run/build_tree.hpp"
#include "run/discovery.hpp"
#include "run/results_folder.hpp"

namespace paceline {
namespace {

// Looking ahead is a bet that those entries will come. A run stakes so much on it, and whatever
// the entries that did come have saved. So `-R` and shards lose little, and a hang little more.
constexpr double kStakeSeconds = 2;
constexpr double kStartOfCudaSeconds = 0.4;
constexpr double kLeastBetSeconds = 0.1;

// The files in the run's folder.
constexpr const char* kOwner = "owner";    // The CTest process.
constexpr const char* kLedger = "ledger";  // Seconds won and lost, a line each.
constexpr const char* kBegun = "begun";    // An entry has run.
constexpr const char* kTried = ".tried";   // A test that no entry need look ahead to.
constexpr const char* kReady = ".json";    // Its results.
constexpr const char* kPrograms = ".programs";

Path folder_of(const Path& build) { return reports_folder(build) / ".ahead"; }

std::string read_if_there(const Path& file) { return os::exists(file) ? os::read_file(file) : ""; }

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
  close(build);
  const std::string given = os::environment("PACELINE_AHEAD_SECONDS");
  char* end = nullptr;
  const double stake = given.empty() ? kStakeSeconds : std::strtod(given.c_str(), &end);
  if (!given.empty() && (*end != '\0' || !(stake >= 0 && stake <= 1e9)))
    throw Error("PACELINE_AHEAD_SECONDS is " + given + ". Give a number of zero or more.");
  os::write_file(folder_of(build) / kLedger, line_of(stake));
  os::write_file(folder_of(build) / kOwner, os::parent_id());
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

double LookAhead::allowance_seconds() const {
  const std::string ledger = os::read_file(folder_ / kLedger);
  double seconds = 0;
  for (const std::string_view line : split_lines(ledger))
    seconds += std::strtod(std::string(line).c_str(), nullptr);
  return seconds;
}

std::optional<Results> LookAhead::take() {
  const std::string& test = *entry_.tests.begin();
  const Path ready = file_of(test, kReady);
  if (!os::exists(ready)) return std::nullopt;
  Results results = load_results({ready});
  results.tolerance_percent = entry_.suite.tolerance_percent;
  os::remove(ready);  // `--repeat` measures again.
  if (!are_current(os::read_file(file_of({}, kPrograms)))) return std::nullopt;
  os::append_file(folder_ / kLedger, os::read_file(file_of(test, kTried)));
  return results;
}

void LookAhead::look_ahead(const JudgeTogether& judge, double seconds) {
  const BuildTree build(build_, config_);
  const Suite* suite = build.find(entry_.suite.name);
  if (suite == nullptr) return;
  const std::vector<std::string>& listed = list_tests(*suite).enabled;
  Job job = entry_;
  job.ahead_seconds = seconds;
  for (auto test = std::find(listed.begin(), listed.end(), *entry_.tests.begin());
       test != listed.end(); ++test) {
    if (!os::exists(file_of(*test, kTried))) job.tests.insert(*test);
  }
  if (job.tests.size() == 1) return;

  // The first stamps stay, so after a rebuild no result of this run is taken any more.
  std::vector<std::string> programs = build.products().libraries;
  programs.push_back(suite->command.arguments.front());
  if (const Path stamps = file_of({}, kPrograms); !os::exists(stamps))
    os::write_file(stamps, stamps_of(programs));

  const double began_us = os::now_us();
  Results all = judge(job);
  const double spent = (os::now_us() - began_us) / 1e6;
  os::append_file(folder_ / kLedger, line_of(-spent));

  std::map<std::string, std::vector<CaseResult>> by_test;
  for (CaseResult& result : std::exchange(all.cases, {})) {
    if (const std::string* test = owner_among(job.tests, result.name.value_or("")))
      by_test[*test].push_back(std::move(result));
  }
  const double saved = kStartOfCudaSeconds + spent / static_cast<double>(job.tests.size());
  for (const std::string& test : job.tests) os::write_file(file_of(test, kTried), line_of(saved));
  for (auto& [test, cases] : by_test) {
    all.cases = std::move(cases);
    os::write_file(file_of(test, kReady), to_text(all, Detail::everything));
  }
}

std::optional<Results> LookAhead::results(const JudgeTogether& judge) {
  if (read_if_there(folder_ / kOwner) != os::parent_id()) return std::nullopt;
  const Path tried = file_of(*entry_.tests.begin(), kTried);
  if (!os::exists(folder_ / kBegun)) {  // The run's first entry may be its only one.
    os::write_file(folder_ / kBegun, "");
  } else if (!os::exists(tried) && allowance_seconds() >= kLeastBetSeconds) {
    look_ahead(judge, allowance_seconds());
  }
  if (!os::exists(tried)) os::write_file(tried, "");
  return take();
}

}  // namespace paceline
