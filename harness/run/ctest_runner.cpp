// CTest tells a test nothing of its name. So it is run in a folder of links to the build, whose
// own test file reads the build's and gives each entry one more variable.

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "import/test_sources.hpp"
#include "run/test_runner.hpp"

namespace paceline {
namespace {

struct Entry {
  std::string name;
  std::vector<std::string> words;  ///< Its command and its variables.
  bool is_fixture = false;
  bool is_perf = false;
};

/// Takes an option out of the arguments, and gives its last value.
std::string take_option(std::vector<std::string>& arguments, const std::string& name) {
  std::string value;
  for (auto each = arguments.begin(); each != arguments.end() && *each != "--";) {
    if (*each == name && each + 1 != arguments.end()) {
      value = each[1];
      each = arguments.erase(each, each + 2);
    } else if (starts_with(*each, name + "=")) {
      value = each->substr(name.size() + 1);
      each = arguments.erase(each);
    } else {
      ++each;
    }
  }
  return value;
}

/// Only the project's own run writes its reports, or submits them.
void drop_reports(os::Command& command) {
  for (const char* option : {"--output-junit", "-O", "--output-log", "-T", "--test-action", "-M",
                             "--test-model", "--repeat"})
    take_option(command.arguments, option);
}

void add_options(os::Command& command, const std::vector<std::string>& options) {
  std::vector<std::string>& words = command.arguments;
  words.insert(std::find(words.begin(), words.end(), "--"), options.begin(), options.end());
}

std::string ask_ctest(os::Command command, const std::string& option) {
  add_options(command, {option});
  const os::Captured answer = os::capture(command);
  if (!answer.exit.succeeded())
    throw Error("To list the tests, CTest " + answer.exit.description + "\n" + answer.errors);
  return answer.output;
}

/// The rest of the first line that starts so.
std::string line_after(const std::string& text, std::string_view start) {
  for (const std::string_view line : split_lines(text)) {
    if (starts_with(line, start)) return std::string(line.substr(start.size()));
  }
  return {};
}

Path folder_of(const os::Command& command) {
  return os::resolved(line_after(ask_ctest(command, "-N"), "Test project "));
}

Entry read_entry(const json::Node& test) {
  Entry entry{test.at("name").text(), {}};
  json::Reader reader(test);
  reader.optional("command", entry.words);
  const std::optional<json::Node> properties = test.find("properties");
  for (const json::Node& each : properties ? properties->items() : std::vector<json::Node>()) {
    const std::string& name = each.at("name").text();
    entry.is_fixture = entry.is_fixture || name == "FIXTURES_SETUP" || name == "FIXTURES_CLEANUP";
    if (starts_with(name, "ENVIRONMENT")) {
      for (const json::Node& variable : each.at("value").items())
        entry.words.push_back(variable.text());
    }
    if (name != "LABELS") continue;
    for (const json::Node& label : each.at("value").items())
      entry.is_perf = entry.is_perf || label.text() == "perf";
  }
  return entry;
}

std::string xml_attribute(std::string_view tag, const std::string& name) {
  const std::size_t start = tag.find(" " + name + "=\"") + name.size() + 3;
  std::string value(tag.substr(start, tag.find('"', start) - start));
  for (const auto& [entity, plain] :
       {std::pair{"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}}) {
    for (std::size_t at = 0; (at = value.find(entity, at)) != std::string::npos; ++at)
      value.replace(at, std::string_view(entity).size(), plain);
  }
  return value;
}

std::map<std::string, TestRun::Outcome> read_junit(const Path& file) {
  using Outcome = TestRun::Outcome;
  const std::string text = os::exists(file) ? os::read_file(file) : "";
  std::map<std::string, Outcome> outcomes;
  for (std::size_t at = 0; (at = text.find("<testcase ", at)) != std::string::npos; ++at) {
    const std::string_view tag = std::string_view(text).substr(at, text.find('>', at) - at);
    const std::string status = xml_attribute(tag, "status");
    Outcome& outcome =
        outcomes.try_emplace(xml_attribute(tag, "name"), Outcome::passed).first->second;
    // One whose program is missing, or whose fixture failed, is "notrun" too.
    const bool has_skipped =
        status == "disabled" ||
        (status == "notrun" &&
         starts_with(xml_attribute(std::string_view(text).substr(at), "message"), "SKIP_"));
    if (status != "run") outcome = has_skipped ? Outcome::skipped : Outcome::failed;
  }
  return outcomes;
}

class CtestRunner : public TestRunner {
 public:
  explicit CtestRunner(os::Command command) {
    // The work of a test's repeats would add up.
    if (starts_with(take_option(command.arguments, "--repeat"), "until-fail") ||
        !take_option(command.arguments, "--repeat-until-fail").empty())
      throw Error(
          "A trace counts one run of each test. Take --repeat until-fail out of the command.");
    drop_reports(command);
    const std::string listing = json::valid_utf8(ask_ctest(command, "--show-only=json-v1"));
    const json::Document document(listing, {"CTest's list of tests", {}});
    for (const json::Node& test : document.root().at("tests").items())
      entries_.push_back(read_entry(test));
    std::vector<std::string> words = command.arguments;
    build_ = command.working_directory / take_option(words, "--test-dir") / ".";
    has_preset_ = !take_option(words, "--preset").empty();
    if (has_preset_) build_ = folder_of(command);
    build_ = top_ = os::resolved(build_);
    while (!os::exists(top_ / "CMakeCache.txt") && top_.has_relative_path())
      top_ = top_.parent_path();
    if (!os::exists(top_ / "CMakeCache.txt")) {
      throw Error(build_.string() + ": is no CMake build. Give CTest one, with --test-dir.");
    }
    source_ = line_after(os::read_file(top_ / "CMakeCache.txt"), "CMAKE_HOME_DIRECTORY:INTERNAL=");
  }

  std::pair<Path, Path> folders() const override { return {source_, top_}; }

  void prepare(os::Command& command, const Path& folder, std::size_t number,
               const std::set<std::string>& wanted) override {
    // A CTest that runs this one is writing its own log there.
    const bool is_projects_own =
        number == 0 && os::environment("CTEST_INTERACTIVE_DEBUG_MODE").empty();
    if (is_projects_own) os::make_folder(build_ / "Testing");
    const Path links = folder / "build";
    os::make_folder(links);
    for (const Path& each : os::list_folder(build_)) {
      const Path name = each.filename();
      if (name != "CTestTestfile.cmake" && (name != "Testing" || is_projects_own))
        std::filesystem::create_symlink(each, links / name);
    }
    std::string text = "subdirs(" + cmake_argument(build_) + ")\n";
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const Entry& entry = entries_[i];
      // Paceline's own tests need CUPTI for themselves.
      const std::string variable = entry.is_perf
                                       ? trace_log::kFolderVariable + std::string("=")
                                       : trace_log::kTestVariable + ("=" + std::to_string(i + 1));
      const bool is_left_out =
          number > 0 && (entry.is_perf || (!entry.is_fixture && wanted.count(entry.name) == 0));
      text += "set_tests_properties(" + cmake_argument(entry.name) + " PROPERTIES ENVIRONMENT " +
              variable + (is_left_out ? " DISABLED TRUE" : "") + ")\n";
    }
    os::write_file(links / "CTestTestfile.cmake", text);

    take_option(command.arguments, "--test-dir");
    if (number > 0) drop_reports(command);
    const std::string asked = take_option(command.arguments, "--output-junit");
    junit_ = asked.empty() ? folder / "junit.xml" : build_ / asked;
    os::remove(junit_);
    add_options(command, {"--test-dir", links, "--output-junit", junit_});
    if (has_preset_ && folder_of(command) != os::resolved(links)) {
      throw Error(
          "This CTest runs a preset only in its own folder, where no test can be told from "
          "another. Use a newer CMake, or --test-dir " +
          build_.string() + " in place of --preset.");
    }
  }

  std::vector<TestRun> read(const Path& /*folder*/, const os::Exit& /*exit*/,
                            const std::vector<trace_log::Chunk>& logs, CodeIndex& code) override {
    if (!sources_) sources_.emplace(source_, files_of_project(source_));
    const std::map<std::string, TestRun::Outcome> outcomes = read_junit(junit_);
    auto programs = programs_by_test(logs);
    std::vector<TestRun> runs;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const Entry& entry = entries_[i];
      const auto outcome = outcomes.find(entry.name);
      if (entry.is_perf || outcome == outcomes.end()) continue;
      TestRun& run =
          runs.emplace_back(TestRun{static_cast<double>(i + 1), entry.name, outcome->second});
      run.source = sources_->digest(entry.name + "\n" + join(entry.words, "\n"), programs[run.id],
                                    code.binaries());
      // Its arguments are part of the test, but not the folders that they name.
      for (const std::string& word : entry.words)
        run.source += " " + Path(word).filename().string();
    }
    return runs;
  }

 private:
  std::vector<Entry> entries_;
  bool has_preset_ = false;
  Path build_;
  Path top_;
  Path source_;
  Path junit_;
  std::optional<TestSources> sources_;
};

}  // namespace

std::unique_ptr<TestRunner> ctest_runner(const os::Command& command) {
  return std::make_unique<CtestRunner>(command);
}

}  // namespace paceline
