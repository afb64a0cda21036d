#include "report/what_changed.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "base/text.hpp"
#include "baseline/consent.hpp"

namespace paceline {
namespace {

constexpr std::size_t kMostKernelLines = 6;

std::string text_of(const Number& number) {
  if (!number) return "none";
  return format_number(*number, *number == std::floor(*number) ? 1 : 3);
}

std::string text_of(const std::vector<double>& dimensions) {
  std::vector<std::string> parts(dimensions.size());
  std::transform(dimensions.begin(), dimensions.end(), parts.begin(),
                 [](double size) { return format_number(size, 1); });
  return join(parts, "x");
}

std::string text_of(const std::string& text) { return text; }

template <class T>
void note_change(std::vector<std::string>& notes, std::string_view what, const T& before,
                 const T& now) {
  if (before != now)
    notes.push_back(std::string(what) + " " + text_of(before) + " -> " + text_of(now));
}

/// For a fact that a source may not give.
template <class T>
void note_known_change(std::vector<std::string>& notes, std::string_view what, const T& before,
                       const T& now) {
  if (before != T{} && now != T{}) note_change(notes, what, before, now);
}

std::string changed_facts(const Kernel& before, const Kernel& now) {
  std::vector<std::string> notes;
  note_change(notes, "launches", Number(before.launches), Number(now.launches));
  note_known_change(notes, "registers", before.registers, now.registers);
  note_known_change(notes, "local bytes", before.local_bytes, now.local_bytes);
  note_known_change(notes, "shared bytes", before.shared_bytes, now.shared_bytes);
  note_known_change(notes, "grid", before.grid, now.grid);
  note_known_change(notes, "block", before.block, now.block);
  return join(notes, ", ");
}

std::vector<std::string> explain_kernels(const std::vector<Kernel>& before,
                                         const std::vector<Kernel>& now) {
  struct Line {
    double moved_us;
    bool notable;
    std::string text;
  };
  std::map<std::string, const Kernel*> unmatched;
  for (const Kernel& kernel : before) unmatched[kernel.name] = &kernel;
  std::vector<Line> lines;
  for (const Kernel& kernel : now) {
    const auto match = unmatched.extract(kernel.name);
    if (!match) {
      lines.push_back(
          {kernel.time_us, true, kernel.name + "   appeared, " + format_time(kernel.time_us)});
      continue;
    }
    const Kernel& old = *match.mapped();
    const std::string facts = changed_facts(old, kernel);
    const double moved = std::abs(kernel.time_us - old.time_us);
    if (facts.empty() && moved < std::max(0.01 * old.time_us, 0.1)) continue;
    lines.push_back({moved, !facts.empty(),
                     kernel.name + "   " + format_time(old.time_us) + " -> " +
                         format_time(kernel.time_us) + " (" +
                         format_change(old.time_us, kernel.time_us) + ")" +
                         (facts.empty() ? "" : "   " + facts)});
  }
  for (const auto& [name, kernel] : unmatched) {
    lines.push_back(
        {kernel->time_us, true, name + "   vanished, was " + format_time(kernel->time_us)});
  }

  std::stable_sort(lines.begin(), lines.end(),
                   [](const Line& a, const Line& b) { return a.moved_us > b.moved_us; });
  std::vector<std::string> texts;
  for (const Line& line : lines) {
    if (line.notable || line.moved_us >= lines.front().moved_us / 10) texts.push_back(line.text);
  }
  if (texts.size() > kMostKernelLines + 1) {
    texts[kMostKernelLines] =
        "and " + std::to_string(texts.size() - kMostKernelLines) + " more kernels";
    texts.resize(kMostKernelLines + 1);
  }
  return texts;
}

double overlap_us(const std::vector<Kernel>& kernels, double gpu_us) {
  double total = 0;
  for (const Kernel& kernel : kernels) total += kernel.time_us;
  return std::max(0.0, total - gpu_us);
}

std::string explain_metric(const Comparison& comparison, double gpu_lost_us,
                           const std::vector<Kernel>& before, const std::vector<Kernel>& now) {
  const double excess_us = comparison.now_us - comparison.baseline_us;
  if (comparison.verdict != Verdict::regressed) return {};
  if (comparison.metric == Metric::transfer) {
    return "copies between host and device take " + format_time(excess_us) + " longer";
  }
  if (comparison.metric == Metric::wall) {
    return format_time(excess_us - gpu_lost_us) + " more is spent on the host, or waiting for it";
  }
  const double had_us = overlap_us(before, comparison.baseline_us);
  const double has_us = overlap_us(now, comparison.now_us);
  if (now.empty() || had_us - has_us < excess_us / 2) return {};
  return "overlap was lost: kernels ran side by side for " + format_time(had_us) +
         ", and now for " + format_time(has_us);
}

/// As in `launches 3 -> 4`.
std::vector<std::string> describe_counts(const Processes& processes, const Reference& reference) {
  std::vector<std::string> notes;
  for (const Count count : changed_counts(processes, reference)) {
    Number most;
    for (const Measurement* process : processes) most = std::max(most, process->counts[count]);
    std::string name(name_of(count));
    std::replace(name.begin(), name.end(), '_', ' ');
    note_change(notes, name, reference.counts[count], most);
  }
  return notes;
}

std::string describe(Aspect aspect, const Mismatch& mismatch) {
  const auto change = [&](const char* what, auto get) {
    return std::string(what) + " " + text_of(get(mismatch.known)) + " -> " +
           text_of(get(mismatch.now));
  };
  switch (aspect) {
    case Aspect::timer:
      return change("timer", std::mem_fn(&Setup::timer)) +
             (mismatch.timer_note.empty() ? "" : " (" + mismatch.timer_note + ")");
    case Aspect::cache:
      return change("cache",
                    [](const Setup& each) { return each.cache.empty() ? "warm" : each.cache; });
    case Aspect::sampling:
      return change("sampling",
                    [](const Setup& each) { return each.sustained ? "sustained" : "bursts"; });
    case Aspect::bytes:
      return change("declared bytes", std::mem_fn(&Setup::bytes));
    case Aspect::flops:
      return change("declared flops", std::mem_fn(&Setup::flops));
    case Aspect::build_type:
      return change("build type", std::mem_fn(&Setup::build_type));
    case Aspect::sm_count:
      return change("SM count", std::mem_fn(&Setup::sm_count));
    case Aspect::optimized:
      return "this build is not optimized";
    case Aspect::gauges: {
      std::vector<std::string> dropped;
      for (const auto& each : mismatch.dropped.counters)
        dropped.push_back("counter(\"" + each.first + "\")");
      if (mismatch.dropped[Gauge::first_call_us]) dropped.emplace_back("first_call()");
      return "the test no longer has " + join(dropped, " or ");
    }
    case Aspect::metrics:
      break;
  }
  return "one has times of a metric of which the other has none";
}

}  // namespace

std::string describe(const Mismatch& mismatch) {
  std::vector<std::string> parts;
  parts.reserve(mismatch.aspects.size());
  for (const Aspect aspect : mismatch.aspects) parts.push_back(describe(aspect, mismatch));
  return join(parts, ", ");
}

std::vector<std::string> explain_change(const Processes& processes, const Reference& reference,
                                        const std::vector<Comparison>& comparisons) {
  std::vector<std::string> lines;
  const bool gpu_moved =
      std::any_of(comparisons.begin(), comparisons.end(), [](const Comparison& each) {
        return each.metric == Metric::gpu && each.verdict != Verdict::pass;
      });
  const std::vector<std::string> counts = describe_counts(processes, reference);
  std::vector<Kernel> kernels;
  if (gpu_moved || !counts.empty()) kernels = kernels_of(processes);
  if (!kernels.empty() && !reference.kernels.empty())
    lines = explain_kernels(reference.kernels, kernels);
  if (!counts.empty()) lines.push_back("in each call: " + join(counts, ", "));
  double gpu_lost_us = 0;
  for (const Comparison& each : comparisons) {
    if (each.metric != Metric::wall) gpu_lost_us += std::max(0.0, each.now_us - each.baseline_us);
  }
  for (const Comparison& comparison : comparisons) {
    if (is_host_case(reference.medians_us)) continue;
    std::string line = explain_metric(comparison, gpu_lost_us, reference.kernels, kernels);
    if (!line.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

std::string describe_origin(const Measurement& process, const Reference& reference) {
  const Origin& origin = reference.origin;
  std::string line = process.device.name;
  if (!origin.date.empty()) line += "; baseline of " + origin.date;
  if (!origin.commit.empty()) line += ", commit " + origin.commit;
  std::vector<std::string> changes;
  note_known_change(changes, "CUDA toolkit", origin.software.toolkit, process.software.toolkit);
  note_known_change(changes, "driver", origin.software.driver, process.software.driver);
  note_known_change(changes, "CUPTI", origin.software.cupti, process.software.cupti);
  return changes.empty() ? line : line + "; changed since: " + join(changes, ", ");
}

}  // namespace paceline
