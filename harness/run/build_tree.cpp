#include "run/build_tree.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "run/relocation.hpp"

namespace paceline {
namespace {

/// Reads what cmake/PacelineRegister.cmake wrote: `key=value` lines, with a line for each list
/// item.
Suite read_suite(const Path& file, const Path& build) {
  const std::string text = os::read_file(file);
  std::map<std::string, std::vector<std::string>> lists;
  for (const std::string_view line : split_lines(text)) {
    const std::size_t equals = line.find('=');
    if (equals != std::string_view::npos)
      lists[std::string(line.substr(0, equals))].emplace_back(line.substr(equals + 1));
  }
  const auto value = [&](const char* key) { return lists[key].empty() ? "" : lists[key].front(); };
  if (lists["argument"].empty())
    throw Error(file.string() + ": names no command. Run CMake on the build again.");

  Suite suite;
  suite.name = value("name");
  suite.baselines = value("baselines");
  suite.project_baselines = value("project_baselines");
  suite.launcher = lists["launcher"];
  suite.command.arguments = lists["argument"];
  suite.command.environment = lists["environment"];
  suite.command.working_directory = value("working_directory");
  if (!value("timeout").empty())
    suite.command.timeout_seconds = std::strtod(value("timeout").c_str(), nullptr);
  if (!value("tolerance").empty())
    suite.tolerance_percent = std::strtod(value("tolerance").c_str(), nullptr);
  suite.format = parse_format(value("format"));
  suite.host = os::is_on(value("host"));
  suite.build_type = value("build_type");
  suite.strict = os::is_on(value("strict"));
  suite.has_googletest = os::is_on(value("googletest"));
  suite.one_process = os::is_on(value("one_process"));
  suite.labels = lists["label"];
  relocate(suite, {value("build"), value("source")}, build);
  apply_settings(suite);
  return suite;
}

}  // namespace

std::set<Path> BuildTree::baselines_folders() const {
  std::set<Path> folders;
  for (const Suite& suite : suites_) folders.insert(os::resolved(suite.baselines));
  return folders;
}

BuildTree::BuildTree(const Path& folder, std::string config)
    : folder_(std::filesystem::absolute(folder).lexically_normal()), config_(std::move(config)) {
  if (!folder_.has_filename()) folder_ = folder_.parent_path();
  const Path all_suites = reports_folder(folder_) / "suites";
  std::vector<std::string> configs;
  for (const Path& path : os::list_folder(all_suites)) configs.push_back(path.filename());
  if (configs.empty()) {
    throw Error(folder.string() +
                ": no Paceline suite is registered there. Name the top folder of a configured "
                "build whose CMake code calls paceline_add_tests.");
  }
  several_configs_ = configs.size() > 1;
  if (config_.empty()) config_ = several_configs_ ? "Release" : configs.front();
  const auto match = std::find_if(configs.begin(), configs.end(), [&](const std::string& each) {
    return lower_case(each) == lower_case(config_);
  });
  if (match == configs.end()) {
    throw Error(folder.string() + ": has no configuration " + config_ +
                ". Pass --config with one of: " + join(configs, ", ") + ".");
  }
  config_ = *match;
  for (const Path& file : os::list_folder(all_suites / config_)) {
    if (file.extension() == ".suite") suites_.push_back(read_suite(file, folder_));
  }
}

}  // namespace paceline
