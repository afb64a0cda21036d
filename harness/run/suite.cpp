#include "run/suite.hpp"

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"

namespace paceline {

std::string setting(const Suite& suite, const char* name) {
  const std::string start = std::string(name) + "=";
  const std::vector<std::string>& own = suite.command.environment;
  for (auto each = own.rbegin(); each != own.rend(); ++each) {
    if (starts_with(*each, start)) return each->substr(start.size());
  }
  return os::environment(name);
}

void apply_settings(Suite& suite) {
  checked_suite(suite.name);
  suite.strict = suite.strict || os::is_on(setting(suite, "PACELINE_STRICT"));
  suite.variant = checked_variant(setting(suite, "PACELINE_VARIANT"));
  if (suite.device.empty() && suite.format != Format::paceline && suite.host != true)
    suite.device = setting(suite, "PACELINE_DEVICE");
}

Format parse_format(const std::string& name) {
  for (const Format format : every<Format>()) {
    if (name == name_of(format)) return format;
  }
  throw Error("The format \"" + name + "\" is unknown. Use paceline, google-benchmark or nvbench.");
}

os::Command launched_command(const Suite& suite) {
  os::Command command = suite.command;
  command.arguments.insert(command.arguments.begin(), suite.launcher.begin(), suite.launcher.end());
  return command;
}

}  // namespace paceline
