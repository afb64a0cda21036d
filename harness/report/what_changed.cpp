#include "report/what_changed.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.hpp"

namespace paceline {
namespace {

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

std::string describe_dropped(const Mismatch& mismatch, const std::string& known) {
  if (mismatch.stated.first_call && mismatch.dropped == std::vector<std::string>{kFirstCall} &&
      !is_ignored(mismatch.stated.ignore, kFirstCall))
    return std::string("nothing measured ") + kFirstCallNotAlone;
  std::vector<std::string> ignored;
  std::vector<std::string> options;
  std::vector<std::string> parts;
  for (const std::string& key : mismatch.dropped) {
    const std::optional<std::string> counter = counter_of(key);
    if (kernel_of(key) || is_ignored(mismatch.stated.ignore, key)) {
      add_once(ignored, kernel_of(key) ? "the times of kernels" : key);
    } else if (key == kDefaultStream) {
      parts.emplace_back("the body no longer takes a stream, so the default one is not gated");
    } else {
      options.push_back(counter ? "counter(\"" + *counter + "\")" : "first_call()");
    }
  }
  if (!ignored.empty())
    parts.push_back("it ignores " + join(ignored, ", ") + ", which " + known + " gates");
  if (!options.empty()) {
    parts.push_back("nothing measured " + join(options, " or ") + ", which " + known +
                    " gates; the test may have dropped it");
  }
  return join(parts, ", and ");
}

std::string describe(Aspect aspect, const Mismatch& mismatch, const std::string& known) {
  const auto change = [&](const char* what, auto get) {
    return std::string(what) + " " + text_of(get(mismatch.known)) + " -> " +
           text_of(get(mismatch.now));
  };
  switch (aspect) {
    case Aspect::sweep:
      if (paceline::text_of(mismatch.known.sweep) == paceline::text_of(mismatch.now.sweep))
        return "its value changed in a part that does not print (give its type a PrintTo or a "
               "__repr__)";
      return change("value", [](const Setup& each) { return paceline::text_of(each.sweep); });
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
    case Aspect::statistic:
      return change("statistic", std::mem_fn(&Setup::statistic));
    case Aspect::optimized:
      return mismatch.now.timer.empty() ? kForDebugging : "this build is not optimized";
    case Aspect::gauges:
      return describe_dropped(mismatch, known);
    case Aspect::metrics:
      break;
  }
  return "one has times of a metric of which the other has none";
}

}  // namespace

std::string describe(const Mismatch& mismatch, const std::string& known) {
  std::vector<std::string> parts;
  parts.reserve(mismatch.aspects.size());
  for (const Aspect aspect : mismatch.aspects) parts.push_back(describe(aspect, mismatch, known));
  return join(parts, ", ");
}

std::string describe_facts(const Kernel& before, const Kernel& now) {
  std::vector<std::string> notes;
  note_change(notes, "launches", Number(before.launches), Number(now.launches));
  note_known_change(notes, "registers", before.registers, now.registers);
  note_known_change(notes, "local bytes", before.local_bytes, now.local_bytes);
  note_known_change(notes, "shared bytes", before.shared_bytes, now.shared_bytes);
  note_known_change(notes, "grid", before.grid, now.grid);
  note_known_change(notes, "block", before.block, now.block);
  return join(notes, ", ");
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
