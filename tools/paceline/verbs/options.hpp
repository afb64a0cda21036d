#pragma once

// Each verb is a function of its options that returns the exit code, and throws `Error` for code 2.

#include <string>
#include <vector>

#include "model/values.hpp"

namespace paceline {

struct WorkOptions {
  std::string test_dir;
  std::string config;
  std::string pattern;

  std::string baselines;
  std::string suite;
  std::string format = "paceline";
  std::string device;
  std::vector<std::string> command;
  std::vector<std::string> from;
  bool host = false;
  bool gpu = false;
  std::string test;
  std::string build_type;
  std::vector<std::string> environment;
  std::string working_directory;
  double timeout_seconds = 600;
  std::string entry_of;  ///< The build whose CTest entry this is.

  Number tolerance_percent;
};

struct CheckOptions {
  WorkOptions work;
  bool strict = false;
  std::string json;
  std::string results;
  std::string against;
  bool cdash = false;
  bool bisect = false;
};
int run_check(const CheckOptions& options);

struct UpdateOptions {
  WorkOptions work;
  std::optional<std::string> accept;
  bool prune = false;
  bool refresh = false;
  bool only_new = false;
  bool dry_run = false;
};
int run_update(const UpdateOptions& options);

struct BuildOptions {
  std::string test_dir;
  std::string config;
};
/// Baselines folders: the one named, else those of the build named, else ./baselines.
struct BaselinesOptions {
  std::string baselines;
  BuildOptions build;
};

struct CompareOptions {
  std::string build_a;
  std::string build_b;
  std::string config;
  std::string pattern;
  Number tolerance_percent;
  std::string json;
};
int run_compare(const CompareOptions& options);

int run_diff(const BaselinesOptions& where, const std::string& revision,
             const Number& tolerance_percent);
int run_rename(const BaselinesOptions& where, const std::string& suite, const std::string& from,
               const std::string& to);
int run_doctor(const BaselinesOptions& where);
int run_report(const std::vector<std::string>& paths, const std::string& out);
int run_resources(const std::string& out, const Number& gpus);

struct ProfileOptions {
  std::string name;
  BuildOptions build;
  std::string profiler = "ncu";
  std::vector<std::string> profiler_arguments;
  bool dry_run = false;
};
int run_profile(const ProfileOptions& options);

int run_ctest_list(const BuildOptions& options, const std::string& suite, bool has_resource_spec);
int run_ctest_start(const BuildOptions& options);
int run_ctest_summary(const BuildOptions& options);

}  // namespace paceline
