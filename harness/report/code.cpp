#include "report/code.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/code.hpp"
#include "report/kernels.hpp"
#include "report/machine.hpp"

namespace paceline {
namespace {

constexpr std::size_t kMostKernelsNamed = 4;
/// From here on a rise reads better as a factor, and sectors that outgrow instructions by it are
/// scattered ones.
constexpr double kManyTimes = 1.5;

constexpr Per<Part, const char*> kPartWords{{"machine code", "launch shape", "arguments"}};
constexpr Per<WorkCounter, const char*> kCounterWords{{"instructions", "L1 sectors"}};

std::string describe_ratio(WorkCounter counter, double ratio) {
  return std::string(kCounterWords[counter]) + " " +
         (ratio < kManyTimes ? format_change(1, ratio)
                             : fmt::format("x{}", round_to_digits(ratio, 2)));
}

std::string changed_parts(const Fingerprint& known, const Fingerprint& now) {
  std::vector<std::string> parts;
  for (const Part part : every<Part>()) {
    if (known[part] != 0 && now[part] != 0 && known[part] != now[part])
      parts.emplace_back(kPartWords[part]);
  }
  return join(parts, ", ");
}

std::string describe_changes(const Fingerprint& known, const Fingerprint& now,
                             const std::vector<KernelPair>& pairs) {
  std::vector<std::string> kernels;
  for (const KernelPair& pair : pairs) {
    std::string parts = pair.now ? "new" : "gone";
    if (pair.before && pair.now)
      parts = changed_parts(pair.before->fingerprint, pair.now->fingerprint);
    if (!parts.empty()) kernels.push_back(pair.name + " (" + parts + ")");
  }
  if (!kernels.empty()) return join(at_most(std::move(kernels), kMostKernelsNamed), ", ");
  const std::string parts = changed_parts(known, now);
  if (parts == kPartWords[Part::shape] && !pairs.empty()) return "its streams, memsets or copies";
  return parts.empty() ? "in a part that varies between processes" : parts;
}

std::string describe_sameness(const Reference& reference, const Processes& processes,
                              const std::vector<KernelPair>& pairs) {
  const Sameness code = compare_code(reference.fingerprint, processes);
  if (code == Sameness::same) return "the device code is the same";
  const Fingerprint now = fingerprint_of(processes);
  if (code == Sameness::changed)
    return "the device code changed: " + describe_changes(reference.fingerprint, now, pairs);
  std::vector<std::string> same;
  std::vector<std::string> unknown;
  for (const Part part : every<Part>())
    (reference.fingerprint[part] == 0 || now[part] == 0 ? unknown : same)
        .push_back(kPartWords[part]);
  if (same.empty()) return {};
  return "the same " + join(same, " and ") + ", but the " + join(unknown, " and ") +
         " could not be compared";
}

std::string describe_work(const WorkCounts& known, const WorkCounts& now,
                          const std::vector<KernelPair>& pairs) {
  Per<WorkCounter, double> ratios;
  std::vector<std::string> parts;
  for (const WorkCounter counter : every<WorkCounter>()) {
    if (median(known[counter]) < 1 || now[counter].empty()) continue;
    ratios[counter] = median(now[counter]) / median(known[counter]);
    parts.push_back(describe_ratio(counter, ratios[counter]));
  }
  if (parts.empty()) return {};
  const bool has_spilled = std::any_of(pairs.begin(), pairs.end(), [](const KernelPair& pair) {
    return pair.before && pair.now && pair.now->local_bytes > pair.before->local_bytes;
  });
  const char* hint = has_spilled ? ": spilled registers" : ": uncoalesced access, or more of it";
  const bool is_scattered = ratios[WorkCounter::l1_sectors] >
                            kManyTimes * std::max(1.0, ratios[WorkCounter::instructions]);
  return "work: " + join(parts, ", ") + (is_scattered ? hint : "");
}

}  // namespace

std::vector<std::string> describe_code(const Reference& reference, const Processes& processes) {
  const std::vector<KernelPair> pairs = pair_kernels(reference.kernels, kernels_of(processes));
  std::vector<std::string> lines;
  add_once(lines, describe_sameness(reference, processes, pairs));
  add_once(lines, describe_work(reference.work, work_of(processes), pairs));
  if (const std::string& note = processes.front()->work_note; !note.empty())
    lines.push_back("the work was not counted (see `paceline doctor`): " + note);
  return lines;
}

std::string describe_proof(const Finding& finding, const Reference& reference,
                           const CodeChange& change) {
  const std::string work =
      describe_ratio(pacing_counter(reference.work), change.work_ratio.value_or(1));
  switch (finding.proof) {
    case Proof::same_code:
      return "the device code is the same, and " + describe(finding.excuses);
    case Proof::beyond_the_card:
      return "the device code is the same, and " + describe(finding.excuses) +
             ", which explains only a part: the data or the host's code may have changed";
    case Proof::more_work:
      return "the kind of card is no excuse: the work rose as the time did (" + work + ")";
    case Proof::hidden_work:
      return "the work rose (" + work + "), and this kind of card may be fast enough to hide that";
    case Proof::head_start:
      return std::string("its device code ") +
             (change.code == Sameness::changed ? "changed" : "may have changed") +
             ", and this card is so much faster than the baseline's that it could hide a slowdown";
    case Proof::none:
    case Proof::overlap:
    case Proof::moved:
      break;
  }
  return {};
}

}  // namespace paceline
