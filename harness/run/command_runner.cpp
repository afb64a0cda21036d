#include <algorithm>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "import/test_sources.hpp"
#include "run/suite.hpp"
#include "run/test_runner.hpp"

namespace paceline {

template <class A>
void fields(A& a, TestRun::PoolUse::Line& value) {
  a.required("file", value.file);
  a.required("function", value.function);
  a.required("line", value.number);
}

template <class A>
void fields(A& a, TestRun::PoolUse& value) {
  a.required("bytes", value.bytes);
  a.required("stack", value.stack);
}

template <class A>
void fields(A& a, TestRun& value) {
  a.required("id", value.id);
  a.required("name", value.name);
  a.required("outcome", value.outcome);
  a.optional("source", value.source);
  a.optional("repeat", value.is_repeat);
  a.optional("pool_bytes", value.pool_bytes);
  a.optional("pool_peak_bytes", value.pool_peak_bytes);
  a.optional("pool_uses", value.pool_uses);
  a.optional("software", value.software);
}

namespace {

constexpr int kWholeCommand = 1;

std::string prepended(const os::Command& command, const char* name, const std::string& first,
                      const char* separator) {
  const std::string usual = setting(command, name);
  return name + ("=" + first) + (usual.empty() ? "" : separator + usual);
}

/// The top of the repository, or else the nearest folder that looks like a Python project's.
Path top_of_project(const Path& start) {
  for (const std::vector<const char*>& marks :
       {std::vector{".git"}, {"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini"}}) {
    for (Path folder = start; folder.has_relative_path(); folder = folder.parent_path()) {
      const auto is_there = [&](const char* mark) { return os::exists(folder / mark); };
      if (std::any_of(marks.begin(), marks.end(), is_there)) return folder;
    }
  }
  return start;
}

/// The plugin writes a line when a test starts, and another when it has ended.
void read_pytest_log(const Path& file, std::vector<TestRun>& runs) {
  trace_log::each_line(os::read_file(file), file, [&](const json::Node& line) {
    TestRun run;
    json::Reader::read(line, run);
    if (!runs.empty() && runs.back().id == run.id) runs.pop_back();
    runs.push_back(std::move(run));
  });
}

class CommandRunner : public TestRunner {
 public:
  explicit CommandRunner(const os::Command& command)
      : arguments_(command.arguments),
        root_(top_of_project(os::resolved(command.working_directory / "."))) {}

  std::pair<Path, Path> folders() const override { return {root_, {}}; }

  void prepare(os::Command& command, const Path& folder, std::size_t number,
               const std::set<std::string>& wanted) override {
    const Path package = folder / "python" / "paceline_trace";
    os::write_file(package / "__init__.py", plugin_init_py());
    os::write_file(package / "_allocators.py", plugin_allocators_py());
    os::write_file(package / "_pool_uses.py", plugin_pool_uses_py());
    os::write_file(package / "_sources.py", plugin_sources_py());
    if (number > 0) {
      std::string text;
      json::Writer writer(text);
      writer.required("tests", std::vector<std::string>(wanted.begin(), wanted.end()));
      writer.required("reversed", number == 1);
      writer.close();
      os::write_file(folder / "again.json", text);
      command.environment.push_back("COVERAGE_FILE=" + (folder / "coverage").string());
    }
    // Found as an installed plugin is, it breaks no pytest whose PYTHONPATH a script has replaced.
    const Path listing = package.parent_path() / "paceline_trace-0.dist-info";
    os::write_file(listing / "METADATA",
                   "Metadata-Version: 2.1\nName: paceline-trace\nVersion: 0\n");
    os::write_file(listing / "entry_points.txt", "[pytest11]\npaceline_trace = paceline_trace\n");
    std::vector<std::string>& variables = command.environment;
    variables.push_back(prepended(command, "PYTHONPATH", package.parent_path(), ":"));
    variables.push_back(trace_log::kTestVariable + ("=" + std::to_string(kWholeCommand)));
    if (!setting(command, "PYTEST_DISABLE_PLUGIN_AUTOLOAD").empty())
      variables.push_back(prepended(command, "PYTEST_PLUGINS", "paceline_trace", ","));
  }

  std::vector<TestRun> read(const Path& folder, const os::Exit& exit,
                            const std::vector<trace_log::Chunk>& logs, CodeIndex& code) override {
    std::vector<TestRun> runs;
    bool is_pytest = false;
    for (const Path& file : os::list_folder(folder)) {
      is_pytest = is_pytest || file.extension() == ".cursor";
      if (file.extension() == ".tests") read_pytest_log(file, runs);
    }
    if (is_pytest) return runs;
    TestRun whole{kWholeCommand, "command",
                  exit.succeeded() ? TestRun::Outcome::passed : TestRun::Outcome::failed};
    whole.source =
        TestSources(root_, files_of_project(root_))
            .digest(join(arguments_, "\n"), programs_by_test(logs)[kWholeCommand], code.binaries());
    return {whole};
  }

 private:
  std::vector<std::string> arguments_;
  Path root_;
};

}  // namespace

std::unique_ptr<TestRunner> command_runner(const os::Command& command) {
  return std::make_unique<CommandRunner>(command);
}

std::vector<Path> files_of_project(const Path& root) {
  std::vector<Path> files;
  std::error_code ignored;
  for (std::filesystem::recursive_directory_iterator
           each(root, std::filesystem::directory_options::skip_permission_denied, ignored),
       end;
       each != end; each.increment(ignored)) {
    const Path& path = each->path();
    if (each->is_regular_file(ignored)) {
      files.push_back(path.lexically_relative(root));
    } else if (starts_with(path.filename().native(), ".") || is_other_peoples(path) ||
               std::filesystem::exists(path / "CMakeCache.txt", ignored)) {
      each.disable_recursion_pending();
    }
  }
  return files;
}

std::map<double, std::set<std::string>> programs_by_test(
    const std::vector<trace_log::Chunk>& logs) {
  std::map<double, std::set<std::string>> programs;
  for (const trace_log::Chunk& log : logs) {
    std::set<std::string> own;
    if (!log.reads_python) own.insert(log.program);
    std::copy_if(log.names.begin(), log.names.end(), std::inserter(own, own.end()),
                 [](auto& name) { return ends_with(name, ".py"); });
    for (const double test : log.begun) programs[test].insert(own.begin(), own.end());
  }
  return programs;
}

}  // namespace paceline
