// The command line. This is the only file that includes CLI11, which is slow to compile.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>

#include "base/process.hpp"
#include "base/text.hpp"
#include "publish.hpp"
#include "report/escape.hpp"
#include "verbs/options.hpp"

namespace paceline {
namespace {

/// What `git bisect run` takes for a commit that cannot be judged.
constexpr int kBisectSkip = 125;

/// Whoever reads the file of `--json` after a wrong command line must not find the last verdict
/// there.
void clear_verdicts_of(const std::vector<std::string>& arguments) {
  if (arguments.empty() || (arguments[0] != "check" && arguments[0] != "compare")) return;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (starts_with(*word, "--json=")) clear_verdicts(word->substr(word->find('=') + 1));
    if (*word == "--json" && word + 1 != arguments.end()) clear_verdicts(word[1]);
  }
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", PACELINE_VERSION);
    app_.require_subcommand(1);
    app_.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
      return printable(error.what()) + "\nRun with --help for more information.\n";
    });
    app_.footer("Each verb's --help has an example.");
    add_check();
    add_update();
    add_compare();
    add_affected();
    add_baseline_verbs();
    add_report();
    add_profile();
    add_resources();
    add_ctest();
  }

  int run(std::vector<std::string> arguments) {
    // What follows `--` is a command, and none of it is ours to read.
    const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
    if (dashes != arguments.end()) command_.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
    try {
      check_values(arguments);
      app_.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const std::runtime_error& error) {
      const auto* usage = dynamic_cast<const CLI::ParseError*>(&error);
      if ((usage == nullptr ? app_.exit(CLI::ValidationError(error.what())) : app_.exit(*usage)) ==
          0) {
        expect_printed();
        return 0;
      }
      clear_verdicts_of(arguments);
      return exit_code::kError;
    }
    int code = exit_code::kError;
    try {
      const int verdict = action_();
      expect_printed();
      code = verdict;
    } catch (const os::Interrupted& interrupted) {
      os::die_of(interrupted);
    } catch (const std::bad_alloc&) {
      std::fputs("paceline: error: not enough memory. Raise its limit, or split the suite.\n",
                 stderr);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "paceline: error: %s\n", printable(error.what()).c_str());
    }
    return bisect_ && code > exit_code::kRegressed ? kBisectSkip : code;
  }

 private:
  /// CLI11 would take the next option for a value that was left out, as an unset variable leaves
  /// it.
  void check_values(const std::vector<std::string>& arguments) {
    const auto verbs = app_.get_subcommands(
        [&](const CLI::App* each) { return !arguments.empty() && each->check_name(arguments[0]); });
    if (verbs.empty()) {
      if (arguments.empty() || starts_with(arguments[0], "-")) return;
      std::vector<std::string> known;
      for (const CLI::App* each : app_.get_subcommands({})) {
        if (!each->get_group().empty()) known.push_back(each->get_name());
      }
      throw CLI::ValidationError(arguments[0] + " is no verb. The verbs are: " + join(known, ", "));
    }
    const auto option_named = [&](const std::string& name) {
      return starts_with(name, "-") ? verbs.front()->get_option_no_throw(name) : nullptr;
    };
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
      if (trim(*word).empty())
        throw CLI::ValidationError(word[-1], "an empty word follows it. Give a value.");
      const std::string name = word->substr(0, word->find('='));
      const CLI::Option* option = option_named(name);
      if (option == nullptr || option->get_items_expected_max() == 0) continue;
      const bool is_joined = name != *word;
      const std::string next = word + 1 == arguments.end() ? "" : word[1];
      const std::string value = is_joined ? word->substr(name.size() + 1) : next;
      const bool is_option =
          !is_joined && !contains(value.substr(0, value.find('=')), " ") &&
          (starts_with(value, "--") || option_named(value.substr(0, 2)) != nullptr);
      if (is_blank(value) || is_option) {
        throw CLI::ValidationError(
            name,
            "needs a value" +
                (is_option ? ", and " + value + " is an option. To mean it as the value, write " +
                                 name + "=" + value
                           : "."));
      }
    }
  }

  CLI::App& verb(CLI::App& parent, const char* name, const char* summary,
                 const std::string& example, std::function<int()> action) {
    CLI::App& verb = *parent.add_subcommand(name, summary);
    verb.footer("Example:\n  paceline " + example);
    verb.callback([this, action = std::move(action)] { action_ = action; });
    return verb;
  }

  static CLI::Option* text(CLI::App& verb, const char* name, const char* kind, std::string& value,
                           const char* help) {
    return verb.add_option(name, value, help)->type_name(kind);
  }

  static CLI::Option* texts(CLI::App& verb, const char* name, const char* kind,
                            std::vector<std::string>& values, const char* help) {
    return verb.add_option(name, values, help)->type_name(kind);
  }

  static CLI::Option* number(CLI::App& verb, const char* name, const char* kind,
                             std::function<void(double)> store, const char* help) {
    const auto parse = [name, store = std::move(store)](const std::string& given) {
      char* end = nullptr;
      const double value = std::strtod(given.c_str(), &end);
      if (end == given.c_str() || (*end != '\0' && std::string(end) != "%") ||
          !(value >= 0 && value <= 1e9)) {
        throw CLI::ValidationError(name,
                                   "takes a number of zero or more, such as 2.5, and not " + given);
      }
      store(value);
    };
    return verb.add_option_function<std::string>(name, parse, help)->type_name(kind);
  }

  static void add_tolerance(CLI::App& verb, Number& tolerance, const char* help) {
    number(
        verb, "--tolerance", "PERCENT", [&tolerance](double value) { tolerance = value; }, help);
  }

  static CLI::Option* add_build(CLI::App& verb, std::string& test_dir, std::string& config) {
    CLI::Option* option =
        text(verb, "--test-dir", "BUILD", test_dir, "A CMake build with Paceline suites");
    text(verb, "-C,--config", "CONFIG", config,
         "Its configuration, if it has several (default: Release)");
    return option;
  }

  static void add_selection(CLI::App& verb, std::string& pattern, std::vector<std::string>& cases) {
    CLI::Option* by_pattern =
        text(verb, "-R", "REGEX", pattern, "Only cases whose <suite>.<case> matches");
    texts(verb, "--case", "NAME", cases, "Exactly this <suite>.<case>; may be repeated")
        ->allow_extra_args(false)
        ->excludes(by_pattern);
  }

  static CLI::Option* parsed(CLI::App& verb, const char* name, const char* kind,
                             const std::function<void(const std::string&)>& store,
                             const char* help) {
    return verb.add_option_function<std::string>(name, store, help)->type_name(kind);
  }

  /// The options that say how to run a command. They go in place of `build`.
  static void add_command(CLI::App& verb, Suite& suite, CLI::Option* build, const char* group) {
    CLI::Option* host = verb.add_flag_callback(
        "--host", [&] { suite.host = true; }, "The command needs no GPU");
    for (CLI::Option* option : {
             text(verb, "--suite", "NAME", suite.name, "The suite's name"),
             host,
             verb.add_flag_callback(
                     "--gpu", [&] { suite.host = false; }, "The command needs a GPU")
                 ->excludes(host),
             texts(verb, "--env", "NAME=VALUE", suite.command.environment,
                   "A variable for the command"),
             parsed(
                 verb, "--working-directory", "DIR",
                 [&](const std::string& folder) { suite.command.working_directory = folder; },
                 "Where the command runs"),
         }) {
      option->group(group)->excludes(build);
    }
  }

  static void add_request(CLI::App& verb, Request& request) {
    CLI::Option* build = add_build(verb, request.test_dir, request.config);
    add_selection(verb, request.pattern, request.cases);
    add_tolerance(verb, request.tolerance_percent,
                  "How much slower a case may be, unless its test sets a tolerance");
    verb.add_flag("--no-kernels", request.no_kernels, "Leave out the kernel checks");
    Suite& suite = request.suite;
    texts(verb, "--ignore", "GAUGE", suite.ignore,
          "Report this gauge, and do not gate it; may be repeated")
        ->allow_extra_args(false);
    text(verb, "--device", "NAME", suite.device, "Names the device, or picks one of several");
    constexpr const char* kGroup = "With `-- COMMAND...` or --from, in place of --test-dir";
    add_command(verb, suite, build, kGroup);
    CLI::Option* trace =
        verb.add_flag("--trace", suite.is_trace,
                      "The command runs ordinary tests: gate the library's GPU work in them")
            ->excludes("--host");
    for (CLI::Option* option : {
             parsed(
                 verb, "--baselines", "DIR",
                 [&](const std::string& folder) { suite.baselines = folder; },
                 "The baselines folder"),
             texts(verb, "--from", "PATH", request.from,
                   "Results folders, or one file for each process"),
             text(verb, "--variant", "NAME", request.variant,
                  "Only the results of this variant; \"(none)\" for those without one"),
             parsed(
                 verb, "--format", "F",
                 [&](const std::string& name) { suite.format = parse_format(name); },
                 "The command's output: paceline, google-benchmark or nvbench"),
             verb.add_flag("--kernels", suite.is_kernel_check,
                           "A kernel check: the command is `cuobjdump PATH...`"),
             text(verb, "--toolkit", "VERSION", suite.toolkit,
                  "The CUDA version that built a kernel check's files"),
             texts(verb, "--block", "REGEX=THREADS", suite.blocks,
                   "The block size of the kernels whose names match; may be repeated")
                 ->allow_extra_args(false),
             trace,
             texts(verb, "--source", "NAME", suite.sources,
                   "The library's package, shared library, namespace or folder; may be repeated")
                 ->allow_extra_args(false)
                 ->needs(trace),
             text(verb, "--test", "NAME", request.test, "Only this test of the command"),
             text(verb, "--build-type", "TYPE", suite.build_type,
                  "The build type, for measurements that state none"),
             number(
                 verb, "--timeout", "SECONDS",
                 [&](double value) { suite.command.timeout_seconds = value; },
                 "The time limit of each test, or else each process (default: 600; none for a "
                 "trace)"),
         }) {
      option->group(kGroup)->excludes(build);
    }
  }

  void add_bisect(CLI::App& verb) {
    verb.add_flag("--bisect", bisect_,
                  "For `git bisect run`: exit 125 unless every case was judged");
  }

  void add_check() {
    CLI::App& check = verb(app_, "check", "Measure, and judge against the baselines",
                           "check --test-dir build -R Spmm --strict", [this] {
                             check_.request.suite.command.arguments = command_;
                             check_.bisect = bisect_;
                             return run_check(check_);
                           });
    add_request(check, check_.request);
    check.add_flag("--strict", check_.strict,
                   "Fail a case that could not be judged (default where CI is set)");
    text(check, "--json", "FILE", check_.json, "Write the verdicts here");
    text(check, "--results", "DIR", check_.results,
         "Save the results here, for `update --from` and `report`");
    text(check, "--against", "GIT_REF", check_.against,
         "Judge by the baselines of that commit or tag");
    text(check, "--reference", "BUILD", check_.reference,
         "A reference build or checkout, for the cases that the baselines cannot decide")
        ->excludes("--from", "--against");
    check.add_flag("--cdash", check_.cdash, "Print the times as CDash measurements");
    add_bisect(check);
    text(check, "--entry-of", "BUILD", check_.request.entry_of, "")->group("");
    check.add_flag("--isolated", check_.request.suite.isolated)->group("");
    parsed(
        check, "--framework", "F",
        [this](const std::string& name) { check_.request.suite.framework = parse_framework(name); },
        "")
        ->group("");
  }

  void add_update() {
    CLI::App& update = verb(
        app_, "update", "Record baselines, and merge those in conflict; a slowdown needs --accept",
        R"(update --test-dir build --case sparse_perf.Spmm.Batch8 --accept "checks its bounds now")",
        [this] {
          request_.suite.command.arguments = command_;
          return run_update(request_, update_);
        });
    add_request(update, request_);
    parsed(
        update, "--accept", "REASON",
        [this](const std::string& reason) { update_.consent.reason = reason; },
        "Record slower cases, and store this reason; with --prune, allow only the removals");
    CLI::Option* prune =
        update.add_flag("--prune", update_.consent.prune, "Remove the baselines of missing cases");
    CLI::Option* refresh = update.add_flag("--refresh", update_.consent.refresh,
                                           "Record every case again, as after a toolkit upgrade");
    update
        .add_flag("--only-new", update_.only_new,
                  "Only the cases that have no baseline on this device")
        ->excludes(prune, refresh);
    update
        .add_flag(
            "--regressed", update_.regressed,
            "Only the cases that regressed in the build's last run, or in the results of --from")
        ->excludes("-R", "--case");
    texts(update, "--finding", "NAME", update_.findings,
          "Only the traced tests that have this finding; may be repeated")
        ->allow_extra_args(false);
    update.add_flag("--dry-run", update_.dry_run, "Say what would change, and write nothing");
  }

  void add_compare() {
    CLI::App& compare =
        verb(app_, "compare", "Time two builds in turns on this GPU; needs no baseline",
             "compare build-main build-branch -R Spmm", [this] {
               compare_.suite.command.arguments = command_;
               return run_compare(compare_);
             });
    text(compare, "BUILD_A", "", compare_.build_a,
         "The build to compare with; for a command, a checkout")
        ->required();
    text(compare, "BUILD_B", "", compare_.build_b, "The build to judge")->required();
    CLI::Option* config = text(compare, "-C,--config", "CONFIG", compare_.config,
                               "Their configuration, if they have several");
    add_command(compare, compare_.suite, config,
                "With `-- COMMAND...`, which runs in each checkout");
    add_selection(compare, compare_.pattern, compare_.cases);
    add_tolerance(compare, compare_.tolerance_percent,
                  "The smallest slowdown that fails (default: 0.5; 5 on the host)");
    text(compare, "--json", "FILE", compare_.json, "Write the verdicts here");
    add_bisect(compare);
  }

  void add_affected() {
    CLI::App& affected =
        verb(app_, "affected", "List the cases whose kernels have changed; needs no GPU",
             "affected --test-dir build --reference ../base/build --regex",
             [this] { return run_affected(affected_); });
    add_build(affected, affected_.build.test_dir, affected_.build.config)->required();
    text(affected, "--reference", "BUILD", affected_.reference,
         "Compare with this reference build, and not with the baselines' fingerprints");
    text(affected, "--device", "NAME", affected_.device, "Read only this device's baselines");
    affected.add_flag("--regex", affected_.as_regex, "Print one pattern, for -R of ctest or check");
  }

  void add_baseline_verbs() {
    CLI::App& diff = verb(
        app_, "diff", "List how the baselines changed since a commit; needs no GPU",
        "diff v1.0 > notes.md", [this] { return run_diff(where_, revision_, tolerance_percent_); });
    text(diff, "GIT_REF", "", revision_, "A tag or commit")->required();
    add_tolerance(diff, tolerance_percent_, "Leave out smaller changes");

    CLI::App& rename =
        verb(app_, "rename", "Give a case, a test or a suite its new name, on every device",
             "rename sparse_perf.Spmm.Batch8 sparse_perf.Spmm.Wide",
             [this] { return run_rename(where_, renaming_); });
    text(rename, "OLD", "", renaming_.from, "<suite>.<case>, or <suite>")->required();
    text(rename, "NEW", "", renaming_.to, "The new name, in the same form")->required();
    parsed(
        rename, "--suite", "NAME", [this](const std::string& suite) { renaming_.suite = suite; },
        "OLD and NEW are cases of this suite");
    rename.add_flag("--exact", renaming_.exact,
                    "Rename only this case, and not the cases with labels under it");

    CLI::App& migrate =
        verb(app_, "migrate", "Rewrite the baselines in the present format; no verdict changes",
             "migrate --baselines baselines", [this] { return run_migrate(where_); });
    CLI::App& doctor = verb(app_, "doctor", "Say whether this machine is fit to measure",
                            "doctor --baselines baselines", [this] { return run_doctor(where_); });
    for (CLI::App* each : {&diff, &rename, &migrate, &doctor}) {
      CLI::Option* build = add_build(*each, where_.build.test_dir, where_.build.config);
      text(*each, "--baselines", "DIR", where_.baselines,
           "The baselines folder (default: baselines)")
          ->excludes(build);
    }
  }

  void add_report() {
    CLI::App& report = verb(
        app_, "report",
        "Merge results into reports; for several commits, list when each case changed",
        "report h100/results h200/results --out report", [this] { return run_report(report_); });
    texts(report, "PATH,--from", "", report_.paths,
          "Results folders (default: build/paceline/results)");
    text(report, "-o,--out", "DIR", report_.out,
         "Write the files here; without it, only the table or the steps are printed");
    text(report, "--repository", "DIR", report_.repository,
         "The checkout that has the results' commits (default: the current folder)");
    const auto choose = [this](const std::string& name) {
      for (const Export each : every<Export>()) {
        if (name == name_of(each)) report_.format = each;
      }
      if (!report_.format) {
        throw CLI::ValidationError(
            "--export", "takes bencher, github-action-benchmark or csv, and not " + name);
      }
    };
    parsed(report, "--export", "FORMAT", choose,
           "Print only this, for a dashboard: bencher, github-action-benchmark or csv");
  }

  void add_profile() {
    CLI::App& profile =
        verb(app_, "profile", "Run one case under Nsight Compute or Nsight Systems",
             "profile sparse_perf.Spmm.Batch8 --test-dir build -- --set full -o spmm", [this] {
               auto rest = command_.begin();
               if (!profile_.suite.name.empty()) {
                 rest = std::find(command_.begin(), command_.end(), "--");
                 profile_.suite.command.arguments.assign(command_.begin(), rest);
                 if (rest != command_.end()) ++rest;
               }
               profile_.profiler_arguments.assign(rest, command_.end());
               return run_profile(profile_);
             });
    text(profile, "CASE", "", profile_.name, "<suite>.<case>; what follows -- goes to the profiler")
        ->required();
    add_command(profile, profile_.suite,
                add_build(profile, profile_.build.test_dir, profile_.build.config),
                "With `-- COMMAND... [-- PROFILER OPTIONS]`, in place of --test-dir");
    text(profile, "--with", "PROFILER", profile_.profiler,
         "ncu or nsys, or the path of either (default: ncu)");
    profile.add_flag("--dry-run", profile_.dry_run, "Print the command, and run nothing");
  }

  void add_resources() {
    CLI::App& resources = verb(
        app_, "resources", "Write a CTest resource spec, to run one test on each GPU at a time",
        "resources --out gpus.json && ctest -L perf -j8 --resource-spec-file $PWD/gpus.json",
        [this] { return run_resources(out_, gpus_); });
    text(resources, "-o,--out", "FILE", out_, "Write it here (default: print it)");
    number(
        resources, "--gpus", "COUNT", [this](double value) { gpus_ = value; },
        "The number of GPUs (default: the visible ones)");
  }

  void add_ctest() {
    CLI::App& ctest = *app_.add_subcommand("ctest", "The steps that CTest runs")
                           ->group("")
                           ->require_subcommand(1);
    CLI::App& list = verb(ctest, "list", "Print a suite's entries as CMake code",
                          "ctest list --test-dir build --suite sparse_perf",
                          [this] { return run_ctest_list(build_, suite_, has_resource_spec_); });
    text(list, "--suite", "NAME", suite_, "The suite")->required();
    list.add_flag("--has-resource-spec", has_resource_spec_, "CTest hands out the GPUs");
    for (CLI::App* step :
         {&list,
          &verb(ctest, "start", "Clear the last run", "ctest start --test-dir build",
                [this] { return run_ctest_start(build_); }),
          &verb(ctest, "summary", "Write the reports", "ctest summary --test-dir build",
                [this] { return run_ctest_summary(build_); })}) {
      add_build(*step, build_.test_dir, build_.config)->required();
    }
  }

  CLI::App app_{"Paceline makes a GPU slowdown fail ctest, and makes nothing else fail it.",
                "paceline"};
  std::function<int()> action_;
  std::vector<std::string> command_;
  bool bisect_ = false;
  CheckOptions check_;
  Request request_;
  UpdateSettings update_;
  Renaming renaming_;
  CompareOptions compare_;
  AffectedOptions affected_;
  ProfileOptions profile_;
  BaselinesOptions where_;
  BuildOptions build_;
  std::string revision_;
  ReportOptions report_;
  std::string out_;
  Number tolerance_percent_;
  Number gpus_;
  std::string suite_;
  bool has_resource_spec_ = false;
};

}  // namespace
}  // namespace paceline

int main(int argc, char** argv) try {
  paceline::os::survive_write_limits();
  return paceline::CommandLine().run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "paceline: error: %s\n", paceline::printable(error.what()).c_str());
  return paceline::exit_code::kError;
}
