#include "run/discovery.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

constexpr double kLongestListingSeconds = 60;

bool is_disabled(const std::string& name) {
  return starts_with(name, "DISABLED_") || contains(name, "/DISABLED_");
}

Listing ask(const Suite& suite) {
  const os::TemporaryFolder folder;
  const Path file = folder.path() / "tests.json";
  os::Command command = suite.command;  // Listing needs no GPU, and so no launcher.
  command.timeout_seconds = std::min(command.timeout_seconds, kLongestListingSeconds);
  command.arguments.insert(command.arguments.end(),
                           {"--gtest_list_tests", "--gtest_output=json:" + file.string()});
  if (!os::run(command, "/dev/null", "/dev/null").succeeded()) return {};

  const std::string text =
      json::valid_utf8(os::read_file(file));  // It prints parameters as they are.
  const json::Document document(text, {file, {}});
  Listing listing;
  for (const json::Node& group : document.root().at("testsuites").items()) {
    const std::string group_name = group.at("name").text();
    for (const json::Node& test : group.at("testsuite").items()) {
      const std::string name = group_name + "." + test.at("name").text();
      if (is_disabled(group_name) || is_disabled(test.at("name").text())) {
        listing.disabled.insert(name);
      } else {
        listing.enabled.push_back(name);
      }
    }
  }
  return listing;
}

}  // namespace

const Listing& list_tests(const Suite& suite) {
  static std::map<std::pair<std::string, std::vector<std::string>>, Listing> known;
  const auto [listing, is_new] = known.try_emplace({suite.name, suite.command.arguments});
  if (is_new && suite.has_googletest) {
    try {
      listing->second = ask(suite);
    } catch (const Error&) {
      listing->second = {};
    }
  }
  return listing->second;
}

}  // namespace paceline
