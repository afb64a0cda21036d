#include "run/kernel_check.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "baseline/names.hpp"
#include "import/code_files.hpp"
#include "import/usage_tables.hpp"
#include "judge/occupancy.hpp"
#include "run/block_sizes.hpp"

namespace paceline {
namespace {

/// The kernels that the driver would have to compile for an architecture.
std::vector<std::string> only_in(const UsageTables& ptx, const std::string& architecture,
                                 const UsageTable& compiled) {
  std::set<std::string> names;
  for (const auto& [target, table] : ptx) {
    if (number_of(target) > number_of(architecture)) continue;
    for (const auto& each : table.kernels) {
      if (compiled.kernels.count(each.first) == 0) names.insert(each.first);
    }
  }
  return {names.begin(), names.end()};
}

/// If one target cannot be read, none counts: its kernels would seem to be gone.
std::variant<UsageTables, Absence> read_tables(const Suite& suite, Baselines& baselines) {
  const std::vector<std::string>& words = suite.command.arguments;
  if (words.size() < 2) throw Error("A kernel check's command is: cuobjdump PATH...");
  const std::optional<Path> cuobjdump = find_cuobjdump(words.front());
  if (!cuobjdump) {
    return Absence{Status::unavailable,
                   std::string(kNoCuobjdump) +
                       ". To leave kernel checks out: ctest -LE kernels, or --no-kernels"};
  }
  UsageTables tables;
  UsageTables ptx;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    const Path input = suite.command.working_directory / *word;
    const os::TemporaryFolder scratch;
    std::size_t count = 0;
    bool is_intermediate = false;
    for (const Path& file : code_files(input, scratch.path())) {
      const DeviceCode code = read_device_code(*cuobjdump, file);
      const auto has_code = [](const Module& each) { return !each.usages.empty(); };
      count += add_kernels(code.modules, tables);
      if (!code.has_intermediate_code) continue;
      add_kernels(read_ptx(*cuobjdump, file), ptx);
      is_intermediate =
          is_intermediate || std::none_of(code.modules.begin(), code.modules.end(), has_code);
    }
    if (count > 0) continue;
    if (!is_intermediate)
      throw Error(input.string() +
                  ": holds no kernel. Take it out of the check's TARGETS or files.");
    return Absence{Status::unavailable,
                   input.string() +
                       " holds no machine code of a kernel, only PTX or LTO code. Give it a real "
                       "architecture, as in CUDA_ARCHITECTURES 90, or check what links it"};
  }
  for (auto& [architecture, table] : tables) {
    table.build_type = suite.build_type;
    if (!suite.toolkit.empty()) table.toolkit = suite.toolkit;
    table.ptx_only = only_in(ptx, architecture, table);
  }
  set_block_sizes(suite, baselines, tables);
  return tables;
}

/// `sm_90a` runs on the GPUs of `sm_90`. A build that went from one to the other keeps its
/// baseline.
void keep_baselines(const std::vector<std::string>& known, UsageTables& tables) {
  for (const std::string& architecture : known) {
    const auto heir = std::find_if(tables.begin(), tables.end(), [&](const auto& each) {
      return number_of(each.first) == number_of(architecture) &&
             std::count(known.begin(), known.end(), each.first) == 0;
    });
    if (heir == tables.end() || tables.count(architecture) > 0) continue;
    tables[architecture] = std::move(heir->second);
    tables.erase(heir);
  }
}

/// Results list the architectures that their build lacked. A check that is gone has no others.
void drop_unbuilt(UsageTables& tables) {
  const auto has_kernels = [](const auto& each) { return !each.second.kernels.empty(); };
  if (std::none_of(tables.begin(), tables.end(), has_kernels)) return;
  for (auto each = tables.begin(); each != tables.end();)
    each = has_kernels(*each) ? std::next(each) : tables.erase(each);
}

std::set<std::string> ptx_names(const UsageTable& table) {
  std::set<std::string> names;
  for (const std::string& name : table.ptx_only) names.insert(without_numbers(name));
  return names;
}

Usages usages_in(const Baseline& baseline) {
  Usages usages;
  for (const auto& [name, entry] : baseline.cases)
    usages[name] = usage_of(entry.references.front().values);
  return usages;
}

NewNames new_names(const Baseline& baseline, const UsageTable& now) {
  return pair_usage(usages_in(baseline), now.kernels, ptx_names(now));
}

/// Those of `all` whose names `others` lack.
Usages without(Usages all, const Usages& others) {
  for (const auto& each : others) all.erase(each.first);
  return all;
}

/// The kernels that are gone from one architecture, by the names that they have on another.
NewNames moved_kernels(const Usages& home_before, const Usages& home_now,
                       const Usages& other_before, const Usages& other_now) {
  Usages gone = without(home_before, home_now);
  Usages came = without(other_now, other_before);
  NewNames moved;
  for (const auto& each : gone) {
    if (came.erase(each.first) > 0) moved[each.first] = each.first;
  }
  for (const auto& each : moved) gone.erase(each.first);
  // Of the others, most were renamed where they are.
  for (const auto& each : pair_usage(gone, without(home_now, home_before), {}))
    gone.erase(each.first);
  for (const auto& each : pair_usage(without(other_before, other_now), came, {}))
    came.erase(each.second);
  moved.merge(pair_usage(gone, came, {}));
  return moved;
}

/// The same as `keep_baselines` for single kernels, where a library has code for both.
void keep_moved_kernels(const Suite& suite, Baselines& baselines, UsageTables& tables) {
  const auto before = [&](const std::string& architecture) {
    const Baseline* baseline = baselines.readable(suite, file_of(suite, architecture));
    return baseline == nullptr ? Usages() : usages_in(*baseline);
  };
  const UsageTables built = tables;
  for (const std::string& home : architectures_of(suite, baselines)) {
    for (const auto& [other, table] : built) {
      if (other == home || number_of(other) != number_of(home)) continue;
      const UsageTable empty{table.build_type, table.toolkit, table.unoptimized, {}, {}};
      UsageTable& own = tables.try_emplace(home, empty).first->second;
      const Usages& at_home = built.count(home) > 0 ? built.at(home).kernels : empty.kernels;
      for (const auto& [from, to] :
           moved_kernels(before(home), at_home, before(other), table.kernels)) {
        if (own.kernels.count(to) == 0) own.kernels.insert(tables.at(other).kernels.extract(to));
        own.ptx_only.erase(std::remove(own.ptx_only.begin(), own.ptx_only.end(), to),
                           own.ptx_only.end());
      }
    }
  }
}

}  // namespace

JobEvidence measure_kernels(Job& job, Baselines& baselines) {
  const Suite& suite = job.suite;
  JobEvidence evidence;
  try {
    auto read = job.kernels ? std::move(*job.kernels) : read_tables(suite, baselines);
    if (const auto* absence = std::get_if<Absence>(&read)) {
      evidence.fault = *absence;
      return evidence;
    }
    job.kernels = std::move(std::get<UsageTables>(read));
  } catch (const Error& error) {
    evidence.fault = {Status::error, error.what()};
    return evidence;
  }
  drop_unbuilt(*job.kernels);
  keep_baselines(architectures_of(suite, baselines), *job.kernels);
  keep_moved_kernels(suite, baselines, *job.kernels);
  drop_unbuilt(*job.kernels);
  for (const auto& [architecture, table] : *job.kernels) {
    if (!suite.device.empty() && dashed(suite.device) != dashed(architecture)) continue;
    baselines.follow(suite, architecture,
                     [now = table](const Baseline& baseline) { return new_names(baseline, now); });
    for (const auto& [name, usage] : table.kernels) {
      const CaseKey key(name, architecture);
      if (!job.covers(key)) continue;
      Measurement kernel = unmeasured(name, Status::measured, {}, architecture);
      kernel.setup.build_type = table.build_type;
      kernel.software.toolkit = table.toolkit;
      kernel.unoptimized = table.unoptimized;
      kernel.gauges = readings_of(usage);
      evidence.cases[key].add(std::move(kernel));
    }
  }
  return evidence;
}

std::vector<std::string> architectures_of(const Suite& suite, Baselines& baselines) {
  std::vector<std::string> found;
  for (const Path& file : baselines.files_of(suite)) {
    if (const Baseline* baseline = baselines.readable(suite, file);
        !baseline || !baseline->cases.empty())
      found.push_back(architecture_of(file.parent_path()));
  }
  return found;
}

Absence absence_of_kernel(const Job& job, const CaseKey& key) {
  const auto table = job.kernels.value().find(key.device);
  if (table == job.kernels->end()) {
    if (!job.given)
      return {Status::skipped, "it has a baseline, but this build has no machine code for it"};
    return {Status::skipped,
            "it has a baseline, but these results have no machine code for it. Give those of every "
            "build, or select with --device",
            Skip::not_run};
  }
  if (table->second.kernels.empty()) {
    return {Status::skipped,
            "it has a baseline, but this build has no kernel check " + job.suite.name,
            Skip::by_edit};
  }
  const std::vector<std::string>& ptx = table->second.ptx_only;
  const auto is_same = [&](auto& each) {
    return without_numbers(each) == without_numbers(key.name);
  };
  if (std::none_of(ptx.begin(), ptx.end(), is_same))
    return {Status::skipped, "it has a baseline, but this build has no such kernel", Skip::by_edit};
  return {
      Status::unavailable,
      "only its PTX is built. Give its target a real architecture, as in CUDA_ARCHITECTURES 90"};
}

}  // namespace paceline
