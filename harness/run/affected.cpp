#include "run/affected.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"
#include "import/cuobjdump.hpp"
#include "model/kernel_name.hpp"
#include "run/discovery.hpp"

namespace paceline {
namespace {

/// The machine code that a suite can launch, by family of kernel and architecture.
class Catalogue {
 public:
  void add(const DeviceCode& code) {
    for (const Module& module : code.modules) {
      for (const auto& [symbol, function] : module.cubin.functions) {
        if (!function.is_kernel) continue;
        Family& family = families_[kernel_family(short_kernel_name(symbol))];
        Versions& versions = family[{module.architecture, full_kernel_name(symbol)}];
        versions.code.insert(function.code);
        if (const auto listed = module.usages.find(symbol); listed != module.usages.end())
          versions.figures.insert(listed->second.figures());
      }
    }
  }

  bool knows(const Kernel& kernel) const { return !family_of(kernel).empty(); }

  /// Whether it has the very code of a fingerprint, and no other under the same name.
  bool has_code_of(const Kernel& kernel) const {
    const Family& family = family_of(kernel);
    const std::set<Digest> code{kernel.fingerprint[Part::code]};
    return std::any_of(family.begin(), family.end(),
                       [&](const auto& each) { return each.second.code == code; });
  }

  bool agrees_on(const Kernel& kernel, const Catalogue& other) const {
    return family_of(kernel) == other.family_of(kernel);
  }

 private:
  /// Those of one name. The same instructions may come with more shared memory.
  struct Versions {
    std::set<Digest> code;
    std::set<decltype(Usage().figures())> figures;

    bool operator==(const Versions& other) const {
      return code == other.code && figures == other.figures;
    }
  };

  /// A stored name may be too short to tell its members apart.
  using Family = std::map<std::pair<std::string, std::string>, Versions>;

  const Family& family_of(const Kernel& kernel) const {
    static const Family none;
    const auto found = families_.find(kernel_family(kernel.name));
    return found == families_.end() ? none : found->second;
  }

  std::map<std::string, Family> families_;
};

/// Reads the programs and libraries of a build, each once.
class BuiltCode {
 public:
  BuiltCode(const BuildTree& build, Path cuobjdump)
      : build_(build), cuobjdump_(std::move(cuobjdump)) {}

  /// That of the suite's program, and of every shared library that the build makes.
  Catalogue of(const std::string& name) {
    const Suite* suite = build_.find(name);
    if (suite == nullptr) return {};
    if (!libraries_) {
      libraries_.emplace();
      for (const std::string& file : build_.products().libraries) {
        if (os::exists(file)) libraries_->add(read_device_code(cuobjdump_, file));
      }
    }
    Catalogue catalogue = *libraries_;
    const std::vector<std::string>& programs = build_.products().programs;
    const std::string& program = suite->command.arguments.front();
    if (std::count(programs.begin(), programs.end(), program) > 0)
      catalogue.add(read_device_code(cuobjdump_, program));
    return catalogue;
  }

 private:
  const BuildTree& build_;
  Path cuobjdump_;
  std::optional<Catalogue> libraries_;
};

struct Suspect {
  Doubt doubt;
  std::string kernel;
};

/// Nothing if each kernel that the reference launched is unchanged.
std::optional<Suspect> doubt_about(const Reference& reference, const Catalogue& now,
                                   const std::optional<Catalogue>& before) {
  std::optional<Suspect> worst;
  const auto note = [&](Doubt doubt, const std::string& kernel) {
    if (!worst || doubt < worst->doubt) worst = {doubt, kernel};
  };
  double launches = 0;
  for (const Kernel& kernel : reference.kernels) {
    launches += kernel.launches;
    if (!now.knows(kernel)) {
      note(before && before->knows(kernel) ? Doubt::changed : Doubt::not_in_build, kernel.name);
    } else if (!before && kernel.fingerprint[Part::code] == 0) {
      note(Doubt::no_fingerprint, kernel.name);
    } else if (!(before ? now.agrees_on(kernel, *before) : now.has_code_of(kernel))) {
      note(Doubt::changed, kernel.name);
    }
  }
  const Number all = reference.values.number(kLaunches);
  if (!all || launches < *all) note(Doubt::no_kernels, {});
  return worst;
}

/// An update renews one kind's fingerprint at a time, so no kind vouches for another.
std::optional<Suspect> doubt_about(const Case& entry, const Catalogue& now,
                                   const std::optional<Catalogue>& before) {
  std::optional<Suspect> worst;
  for (const Reference& reference : entry.references) {
    if (is_host_case(reference.values)) return std::nullopt;
    const std::optional<Suspect> found = doubt_about(reference, now, before);
    if (found && (!worst || found->doubt < worst->doubt)) worst = found;
  }
  return worst;
}

void add_affected(const Suite& suite, const std::vector<const Baseline*>& baselines,
                  const Catalogue& now, const std::optional<Catalogue>& before,
                  AffectedCases& all) {
  const std::vector<std::string>& listed = list_tests(suite).enabled;
  const std::set<std::string> tests(listed.begin(), listed.end());
  const auto entry_of = [&](const std::string* test) {
    return test == nullptr || suite.one_process ? suite.name : full_name(suite.name, *test);
  };
  std::map<std::string, std::optional<Suspect>> findings;
  for (const Baseline* baseline : baselines) {
    for (const auto& [name, entry] : baseline->cases) {
      if (!tests.empty() && owner_among(tests, name) == nullptr) continue;
      std::optional<Suspect>& known = findings[name];
      const std::optional<Suspect> found = doubt_about(entry, now, before);
      if (found && (!known || found->doubt < known->doubt)) known = found;
    }
  }
  std::set<const std::string*> recorded;
  for (const auto& [name, found] : findings) {
    const std::string* test = owner_among(tests, name);
    recorded.insert(test);
    if (found) {
      all.cases.push_back(
          {full_name(suite.name, name), entry_of(test), found->doubt, found->kernel});
    } else {
      ++all.unaffected;
    }
  }
  for (const std::string& test : tests) {
    if (recorded.count(&test) == 0)
      all.cases.push_back(
          {full_name(suite.name, test + "/*"), entry_of(&test), Doubt::no_baseline, {}});
  }
  if (tests.empty() && findings.empty())
    all.cases.push_back({suite.name + ".*", suite.name, Doubt::no_baseline, {}});
}

}  // namespace

AffectedCases find_affected(const BuildTree& build, const std::optional<BuildTree>& reference,
                            const std::string& device) {
  const std::optional<Path> cuobjdump = find_cuobjdump(build.products().cuobjdump);
  if (!cuobjdump) throw Error(std::string(kNoCuobjdump) + ".");
  BuiltCode own(build, *cuobjdump);
  std::optional<BuiltCode> other;
  if (reference) other.emplace(*reference, *cuobjdump);

  Baselines baselines;
  AffectedCases all;
  for (const Suite& suite : build.suites()) {
    if (suite.host == true) continue;
    std::vector<const Baseline*> known;
    for (const Path& file : baselines.store(suite.baselines).files()) {
      const bool is_own = device.empty() ? file.stem() == suite.name &&
                                               variant_of(file.parent_path()) == suite.variant
                                         : file == baseline_path(device, suite.variant, suite.name);
      if (is_own) known.push_back(&baselines.store(suite.baselines).read(file));
    }
    std::optional<Catalogue> before;
    if (other) before = other->of(suite.name);
    add_affected(suite, known, own.of(suite.name), before, all);
  }
  return all;
}

}  // namespace paceline
