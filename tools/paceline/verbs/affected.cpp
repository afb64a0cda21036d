#include "run/affected.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "publish.hpp"
#include "report/escape.hpp"
#include "run/reference_build.hpp"
#include "verbs/options.hpp"

namespace paceline {
namespace {

std::string why_affected(const Affected& each) {
  switch (each.doubt) {
    case Doubt::changed:
      return "the machine code of " + each.kernel + " changed";
    case Doubt::no_baseline:
      return "it has no baseline to say what it launches";
    case Doubt::no_kernels:
      return "its baseline does not name every kernel that it launches";
    case Doubt::no_fingerprint:
      return "its baseline has no fingerprint of " + each.kernel;
    default:
      return "this build has no machine code of " + each.kernel +
             ": it is gone, another library's, or compiled at run time";
  }
}

std::string escape_regex(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (contains(R"(^$.|?*+()[]{}\)", std::string_view(&c, 1))) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// For `ctest -R` and `paceline -R`. An empty pattern would match every entry.
std::string regex_of(const std::vector<Affected>& cases, const BuildTree& build) {
  constexpr std::size_t kLongest = 8000;  // CTest's engine takes no pattern of any length.
  constexpr const char* kInSuite = R"((\.|$))";
  std::set<std::string> entries;
  for (const Affected& each : cases) {  // An entry's cases go on from its name.
    entries.insert("^" + escape_regex(each.entry) +
                   (build.find(each.entry) == nullptr ? "(/|$)" : kInSuite));
  }
  std::string regex = join({entries.begin(), entries.end()}, "|");
  if (regex.size() <= kLongest) return regex.empty() ? "^$" : regex;
  std::vector<std::string> suites;
  for (const Suite& suite : build.suites()) {
    const std::string start = "^" + escape_regex(suite.name);
    if (contains(regex, start + kInSuite) || contains(regex, start + "\\."))
      suites.push_back(start + kInSuite);
  }
  return join(suites, "|");
}

}  // namespace

int run_affected(const AffectedOptions& options) {
  const std::optional<BuildTree> build(std::in_place, options.build.test_dir, options.build.config);
  build->require_checkout();
  std::optional<BuildTree> reference;
  if (!options.reference.empty())
    reference = ReferenceBuild(options.reference, options.build.config, build).build();
  const auto [cases, unaffected] = find_affected(*build, reference, options.device);

  std::string names;
  std::string reasons;
  for (const Affected& each : cases) {
    names += each.name + "\n";
    reasons += printable(each.name + ": " + why_affected(each)) + "\n";
  }
  print(options.as_regex ? regex_of(cases, *build) + "\n" : names);
  fmt::print(
      stderr,
      "{}Listed {}, and left out {} whose kernels are unchanged.\nThis sees machine code "
      "alone. A change to the host's code, to a launch or to data can slow any case, so time "
      "the others too.\n",
      reasons, count_of(cases.size(), "case", "cases"), unaffected);
  return exit_code::kPassed;
}

}  // namespace paceline
