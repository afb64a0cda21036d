#include "report/usage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "judge/occupancy.hpp"
#include "judge/usage.hpp"
#include "report/gauges.hpp"

namespace paceline {
namespace {

constexpr std::size_t kMostKernelsInNote = 3;
constexpr std::size_t kMostKernelsListed = 100;

constexpr std::array<std::pair<const char*, double Usage::*>, 4> kFigures{
    {{kStackBytes, &Usage::stack_bytes},
     {kLocalBytes, &Usage::local_bytes},
     {kRegisters, &Usage::registers},
     {kSharedBytes, &Usage::shared_bytes}}};

std::string amount_of(const char* key, double figure) {
  return fmt::format("{}{}", figure, gauge_of(key).unit == Unit::bytes ? " B" : "");
}

double occupancy_percent(const std::string& architecture, const Usage& usage) {
  return 100 * resident_warps(architecture, usage) / most_warps(architecture);
}

std::string describe_usage(const Usage& usage) {
  std::vector<std::string> parts;
  for (const auto& [key, figure] : kFigures) {
    if (usage.*figure > 0) parts.push_back(noun_of(key) + " " + amount_of(key, usage.*figure));
  }
  return join(parts, ", ");
}

std::string kernels(std::size_t count) { return count_of(count, "kernel", "kernels"); }

void list_kernels(CaseResult& result, const char* what, const std::vector<std::string>& names) {
  if (names.empty()) return;
  result.notes.push_back(fmt::format("{} {} {}: {}", kernels(names.size()),
                                     names.size() == 1 ? "is" : "are", what,
                                     join(at_most(names, kMostKernelsInNote), ", ")));
  for (const std::string& name : at_most(names, kMostKernelsListed))
    result.details.push_back(fmt::format("{}: {}", what, name));
}

/// The kernels that would fail by the baseline of their own name, and passed by a namesake's. No
/// figure tells whether the two changed places, or a spill went from one to the other.
std::vector<std::string> spills_by_name(const std::vector<CaseResult>& passed) {
  std::map<std::string, const Reference*> by_old_name;
  for (const CaseResult& each : passed) {
    if (!each.moved_from.empty()) by_old_name[each.moved_from] = &*each.reference;
  }
  std::vector<std::string> names;
  for (const CaseResult& each : passed) {
    const auto own = by_old_name.find(*each.name);
    if (own == by_old_name.end()) continue;
    const Values now = values_of(all_of(each.evidence.processes));
    if (usage_of(now).local_memory_bytes() > usage_of(own->second->values).local_memory_bytes())
      names.push_back(*each.name + " (" + describe_kernel(own->second, &now) + ")");
  }
  return names;
}

void list_changes(CaseResult& whole, const std::vector<CaseResult>& passed) {
  std::vector<std::string> renamed;
  std::vector<std::string> bounded;
  std::vector<std::string> grown;
  for (const CaseResult& each : passed) {
    if (!each.moved_from.empty()) renamed.push_back(each.moved_from + " -> " + *each.name);
    if (each.reference->values.number(kBlock) != each.evidence.processes.front().gauges.of(kBlock))
      bounded.push_back(*each.name + " (" + each.reason + ")");
    if (each.evidence.processes.front().gauges.of(kSharedBytes) >
        each.reference->values.number(kSharedBytes))
      grown.push_back(*each.name + " (" + each.reason + ")");
  }
  list_kernels(whole, "using more shared memory, for data or for spills", grown);
  list_kernels(whole, "using more local memory, unless only renumbered", spills_by_name(passed));
  list_kernels(whole, "renamed", renamed);
  list_kernels(whole, "at another block size", bounded);
}

void note_toolkit(CaseResult& whole, const std::vector<CaseResult>& own) {
  std::vector<std::string> others;
  for (const CaseResult& each : own) {
    if (each.reference && each.reference->origin.software.toolkit != whole.kernels->toolkit)
      add_once(others, each.reference->origin.software.toolkit);
  }
  if (others.empty() || whole.kernels->toolkit.empty()) return;
  whole.notes.push_back(
      whole.details.emplace_back(fmt::format("it was compiled by CUDA {}, and its baseline by {}",
                                             whole.kernels->toolkit, join(others, " and "))));
}

/// The same kernel may be a case on several architectures, and a compiler may be the whole cause.
void say_where(CaseResult& kernel) {
  std::string where = "on " + kernel.device;
  const std::vector<Measurement>& built = kernel.evidence.processes;
  if (kernel.reference && !built.empty()) {
    const std::string& was = kernel.reference->origin.software.toolkit;
    const std::string& is = built.front().software.toolkit;
    if (!was.empty() && !is.empty() && was != is)
      where = fmt::format("compiled by CUDA {} and its baseline by {}, {}", is, was, where);
  }
  if (kernel.verdict == Verdict::new_case && !kernel.reference) return;  // Its reason has it.
  kernel.reason = where + ": " + kernel.reason;
  if (!kernel.cause.empty()) kernel.cause = where + ": " + kernel.cause;
}

/// Whether the kernels of an architecture are all of its table or its baseline, and none was
/// compared, for one cause.
bool is_one_finding(const std::vector<CaseResult>& own, const UsageTable& table) {
  const CaseResult& first = own.front();
  const auto is_alike = [&](const CaseResult& each) {
    return each.verdict == first.verdict &&
           (each.verdict == Verdict::error || each.reason == first.reason);
  };
  return !is_gated(first.verdict) && own.size() >= table.kernels.size() &&
         std::all_of(own.begin(), own.end(), is_alike);
}

/// Takes out of `own` what the result stands for. `table` is null if the check has not run.
CaseResult fold(std::vector<CaseResult>& own, const UsageTable* table, bool may_be_skipped) {
  const CaseResult& first = own.front();
  CaseResult whole;
  std::tie(whole.suite, whole.variant, whole.name, whole.device, whole.baseline_file) =
      std::tie(first.suite, first.variant, first.device, first.device, first.baseline_file);
  std::set<std::string> seen;
  for (const CaseResult& each : own) {
    if (each.seen) seen.insert(each.seen->begin(), each.seen->end());
  }
  if (first.seen) whole.seen.emplace(seen.begin(), seen.end());
  if (table != nullptr) {
    whole.kernels = std::make_shared<UsageTable>(*table);
    note_toolkit(whole, own);
    list_kernels(whole, "not judged, as only PTX is built", table->ptx_only);
  }
  if (table == nullptr || is_one_finding(own, *table)) {
    whole.verdict = may_be_skipped ? Verdict::skipped : first.verdict;
    whole.kernel_count = own.size();
    whole.reason =
        (first.verdict == Verdict::new_case ? kernels(own.size()) + "; " : "") + first.reason;
    std::tie(whole.is_by_edit, whole.evidence, whole.reference, whole.mismatch) =
        std::tie(first.is_by_edit, first.evidence, first.reference, first.mismatch);
    own.clear();
    return whole;
  }
  const auto rest = std::stable_partition(own.begin(), own.end(),
                                          [](auto& each) { return each.verdict != Verdict::pass; });
  const std::vector<CaseResult> passed(std::make_move_iterator(rest),
                                       std::make_move_iterator(own.end()));
  own.erase(rest, own.end());
  whole.kernel_count = passed.size();
  whole.verdict = passed.empty() ? Verdict::skipped : Verdict::pass;
  whole.reason = passed.empty() ? "no other kernel was compared"
                                : kernels(passed.size()) + " within the baseline";
  list_changes(whole, passed);
  return whole;
}

}  // namespace

std::string describe_kernel(const Reference* before, const Values* now) {
  if (before == nullptr || now == nullptr)
    return describe_usage(usage_of(now == nullptr ? before->values : *now));
  const std::string& architecture = before->kind.name;
  const Usage is = usage_of(*now);
  const Usage was = binding_usage(*before, is);
  std::vector<std::string> parts;
  for (const auto& [key, figure] : kFigures) {
    if (was.*figure != is.*figure)
      parts.push_back(noun_of(key) + " " + amount_of(key, was.*figure) + " -> " +
                      amount_of(key, is.*figure));
  }
  if (was.block != is.block)
    parts.push_back(fmt::format("block {} -> {}", block_of(was), block_of(is)));
  if (resident_warps(architecture, was) != resident_warps(architecture, is)) {
    parts.push_back(fmt::format("occupancy {:.0f}% -> {:.0f}% at {} threads a block",
                                occupancy_percent(architecture, was),
                                occupancy_percent(architecture, is), block_of(is)));
  }
  return parts.empty() ? describe_usage(is) + ", as in the baseline" : join(parts, ", ");
}

void explain_kernel(CaseResult& result) {
  const Reference& reference = *result.reference;
  const Values now = values_of(all_of(result.evidence.processes));
  result.reason = (result.moved_from.empty() ? "" : "it was " + result.moved_from + ", ") +
                  describe_kernel(&reference, &now);
  if (!(binding_usage(reference, usage_of(now)) == usage_of(reference.values)))
    result.details.emplace_back("these are earlier figures: a plain update raises no limit");
  if (result.verdict == Verdict::faster) result.cause = "less local memory, or more occupancy";
  if (result.verdict != Verdict::regressed) return;
  std::vector<std::string> causes;
  for (const Finding& excess : result.findings) {
    causes.push_back(cause_of(excess.gauge));
    if (excess.gauge == kStackBytes) {
      result.details.emplace_back(
          "a spill, an array with a variable index, printf or another call puts data in local "
          "memory; `nvcc -Xptxas -v` counts the spills");
      continue;
    }
    result.details.push_back(
        fmt::format("up to {} {} would keep its occupancy", excess.limit, label_of(excess.gauge)));
    if (!now.has(kBlock))
      add_once(result.details, "that block size is assumed; BLOCKS or --block sets another");
  }
  result.cause = join(causes, "; ");
}

void fold_kernels(std::vector<CaseResult>& results, const std::optional<UsageTables>& tables,
                  bool demands_all) {
  std::map<std::string, std::vector<CaseResult>> by_architecture;
  for (CaseResult& result : std::exchange(results, {}))
    (result.name ? by_architecture[result.device] : results).push_back(std::move(result));
  for (auto& [architecture, own] : by_architecture) {
    const bool is_built = !tables || tables->count(architecture) > 0;
    const UsageTable none;
    CaseResult whole = fold(own, tables ? (is_built ? &tables->at(architecture) : &none) : nullptr,
                            !is_built && !demands_all);
    for (CaseResult& kernel : own) {
      kernel.kernel_count = 1;
      say_where(kernel);
    }
    std::move(own.begin(), own.end(), std::back_inserter(results));
    results.push_back(std::move(whole));
  }
}

void fold_kernels(std::vector<UpdateRow>& rows, const std::string& check) {
  std::map<std::string, std::vector<UpdateRow>> by_architecture;
  for (UpdateRow& row : std::exchange(rows, {}))
    by_architecture[row.device].push_back(std::move(row));
  for (auto& [architecture, own] : by_architecture) {
    UpdateRow whole = own.front();
    const bool is_first = whole.change == Change::added;
    const auto is_alike = [&](const UpdateRow& each) {
      return each.change == whole.change && (is_first || each.note == whole.note);
    };
    if (own.size() > 1 && whole.change != Change::unchanged &&
        std::all_of(own.begin(), own.end(), is_alike)) {
      whole.name = full_name(check, architecture);
      whole.note = kernels(own.size()) + (is_first ? "" : ": " + whole.note);
      own = {whole};
    }
    std::move(own.begin(), own.end(), std::back_inserter(rows));
  }
}

std::vector<std::string> describe_ungated_kernels(const Results& results) {
  std::map<std::pair<std::string, std::string>, std::size_t> counts;
  std::size_t all = 0;
  std::size_t ungated = 0;
  for (const CaseResult& result : results.cases) {
    const auto count = static_cast<std::size_t>(result.kernel_count.value_or(0));
    all += count;
    if (count == 0 || is_gated(result.verdict)) continue;
    ungated += count;
    counts[{std::string(name_of(result.verdict)), result.device}] += count;
  }
  if (ungated == 0) return {};
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [key, count] : counts)
    parts.push_back(fmt::format("{} {} on {}", count, key.first, key.second));
  return {fmt::format("{} of {} {} not gated: {}.", ungated, kernels(all),
                      ungated == 1 ? "is" : "are", join(parts, ", "))};
}

}  // namespace paceline
