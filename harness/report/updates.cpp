#include "report/updates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "baseline/record.hpp"
#include "judge/code.hpp"
#include "judge/limits.hpp"
#include "report/escape.hpp"
#include "report/lead.hpp"
#include "report/machine.hpp"
#include "report/text.hpp"
#include "report/trace.hpp"
#include "report/usage.hpp"
#include "report/what_changed.hpp"

namespace paceline {
namespace {

constexpr const char* kStale = "these results were judged by an older baseline; give newer ones";

Colour colour_for(Change change) {
  if (change <= Change::refused) return Colour::red;
  return change == Change::disturbed || change == Change::missing ? Colour::yellow : Colour::none;
}

std::string explanation_of(const UpdateRow& row) {
  std::string text;
  if (row.change == Change::failed) {
    for (const std::string_view line : split_lines(row.note)) text += "  " + printable(line) + "\n";
  }
  for (const std::string& line : row.details) text += "  " + printable(line) + "\n";
  return text.empty() ? text : printable(row.name) + ":\n" + text;
}

std::string why_failed(const CaseResult& result, const Update& update) {
  if (result.evidence.absence) return result.reason;
  if (update.mismatch)
    return "its processes were not measured alike: " + describe(*update.mismatch, "the first");
  if (!result.time_us) return kForDebugging;
  return "an unoptimized build is not recorded. Configure with -DCMAKE_BUILD_TYPE=Release";
}

std::string why_refused(const CaseResult& result, const Update& update) {
  if (update.is_stale) return kStale;
  if (update.failed_pairs) return "it was slower than the reference build";
  if (update.need == Need::removal) return "--prune would remove it";
  if (update.need == Need::refresh) return "--refresh would replace it";
  if (result.mismatch) return "measured otherwise than the baseline: " + describe(*result.mismatch);
  const std::string held = result.has_precedent ? "; " + result.details.front() : "";
  if (!result.time_us) return result.reason + (result.verdict == Verdict::regressed ? held : "");
  if (const Finding* excess = deciding_excess(result))
    return describe(*excess, result.evidence.processes.size());
  const Finding& slow = *worst_median(result);
  return fmt::format("{} is slower{}: {} -> {}{}", label_of(slow.gauge),
                     update.need == Need::slower_kind ? ", by the code or the kind of card" : "",
                     format_time(slow.baseline), time_cell(slow.now),
                     result.verdict == Verdict::regressed ? held : "");
}

/// The groups that a plain update left, as in `launches 3 -> 4`.
std::string describe_held(const CaseResult& result, const Update& update) {
  const Values& known = result.reference->values;
  const Values now = values_of(all_of(result.evidence.processes));
  std::vector<std::string> parts;
  for (const std::string& group : in_table_order({update.held.begin(), update.held.end()})) {
    const bool is_one_number =
        gauge_of(group).rule != Rule::band && !is_kernel(known) && known.has(group);
    parts.push_back(is_one_number ? describe_move(group, *known.number(group), now.number(group))
                                  : noun_of(group));
  }
  return "a limit would rise with " + join(parts, ", ") + "; --accept records that";
}

void remark_on_evidence(const CaseResult& result, const Reference& reference,
                        std::vector<std::string>& remarks) {
  const Reference& known = *result.reference;
  if (const auto added = added_gauges(known.values, reference.values); !added.empty())
    remarks.push_back("now gated: " + join(added, ", "));
  if (const auto falls = fallen_gauges(known.values, reference.values); !falls.empty())
    remarks.push_back("tightened: " + join(falls, ", "));
  if (reference.fingerprint.values != known.fingerprint.values)
    remarks.emplace_back(empty(known.fingerprint) ? "fingerprint added" : "fingerprint renewed");
  if (empty(known.work) && !empty(reference.work)) remarks.emplace_back("work counted");
  if (result.is_sweep_new) remarks.emplace_back("sweep value added");
}

void remark_on_times(const CaseResult& result, const Update& update, const Reference& reference,
                     std::vector<std::string>& remarks) {
  const char* main = key_of(main_metric(reference.values));
  if (update.change == Change::new_kind && update.from_us && result.change.code == Sameness::same)
    remarks.emplace_back("the device code is the same");
  if (update.change == Change::new_kind && main_time_us(reference) < update.to_us)
    remarks.emplace_back("it keeps the limit of a faster kind");
  if (update.dropped_kinds) remarks.emplace_back("other kinds of card must record it again");
  if (result.kind && !result.kind->familiar)
    remarks.push_back("canaries: " + describe(result.kind->canary_ratios));
  if (update.change == Change::faster && worst_median(result)->gauge != main)
    remarks.push_back(fmt::format("only {} time gained", label_of(worst_median(result)->gauge)));
  if (const std::vector<Mode> modes = modes_of(reference.values, main); modes.size() > 1) {
    std::vector<std::string> times(modes.size());
    std::transform(modes.begin(), modes.end(), times.begin(),
                   [](const Mode& mode) { return format_time(mode.median_us); });
    remarks.push_back((modes.size() == 2 ? "two" : std::to_string(modes.size())) +
                      " modes: " + join(times, ", "));
  }
  if (update.outlier_us)
    remarks.push_back("left out an outlier of " + format_time(*update.outlier_us));
  if (const std::size_t count = reference.values.of(main).size(); count < kProcesses)
    remarks.push_back("from only " + count_of(count, "process", "processes"));
  const Measurement& first = result.evidence.processes.front();
  if (!reference.throttle.empty() && !first.setup.sustained)
    remarks.push_back("throttled: " + reference.throttle);
  if (!first.timer_note.empty()) remarks.push_back("timed by events: " + first.timer_note);
}

std::string remark_on_kernel(const CaseResult& result, const Reference& recorded) {
  if (!result.reference || result.has_precedent) return describe_kernel(nullptr, &recorded.values);
  const bool is_as_it_was =
      result.reference->values == recorded.values && result.moved_from.empty() && !result.mismatch;
  return is_as_it_was ? "compiled by CUDA " + recorded.origin.software.toolkit : result.reason;
}

std::string remarks_on(const CaseResult& result, const Update& update) {
  const Reference& reference = update.recorded ? *update.recorded : *result.reference;
  std::vector<std::string> remarks;
  const std::optional<Lead> lead = lead_of(result);
  if (is_kernel(reference.values)) {
    remarks.push_back(remark_on_kernel(result, reference));
  } else if (update.need == Need::slower && lead && !lead->label.empty()) {
    remarks.push_back(fmt::format("{} {} -> {}", lead->label,
                                  format_amount(lead->baseline, lead->unit),
                                  format_amount(lead->now, lead->unit)));
  } else if (is_host_bound(result.evidence)) {
    remarks.push_back("wall " + format_time(wall_us(result.evidence)));
  }
  if (!is_kernel(reference.values)) {
    if (!result.moved_from.empty()) remarks.push_back("it was " + result.moved_from);
    if (result.has_precedent) remarks.emplace_back("it is back, with the baseline that was pruned");
    if (was_isolated(result.evidence))
      remarks.emplace_back("it differs after other tests, so it runs alone");
    if (update.entry && update.entry->setup.untried)
      remarks.emplace_back("it runs alone until a whole update tries it after the other tests");
    if (update.change == Change::recounted) remark_on_evidence(result, reference, remarks);
  }
  if (has_times(reference.values)) remark_on_times(result, update, reference, remarks);
  if (!update.held.empty() && update.change != Change::accepted)
    remarks.push_back(describe_held(result, update));
  return join(remarks, "; ");
}

std::string note_on(const CaseResult& result, const Update& update, const Consent& consent) {
  switch (update.change) {
    case Change::failed:
      return why_failed(result, update);
    case Change::refused:
      return why_refused(result, update);
    case Change::disturbed:
      return (update.need == Need::better_machine ? "slow, but " : "") + describe(update.obstacles);
    case Change::unconfirmed:
      return "it takes three processes that agree to record a time; a strict check leaves seven";
    case Change::left:
      if (!update.held.empty()) return "it passes, but " + describe_held(result, update);
      if (is_optional(update.need)) {
        return fmt::format("it passes; to record its {} takes three fresh, undisturbed processes",
                           update.need == Need::evidence ? "fingerprint" : "gauges");
      }
      if (update.need == Need::kind && is_other_code(result.change))
        return "it passes, but its code or work changed, and this kind of card may hide the cost; "
               "update on a known kind first, or --accept";
      if (update.need == Need::kind && empty(result.reference->fingerprint) &&
          !empty(update.recorded->fingerprint))
        return "it passes, but its baseline has no fingerprint to show that the code is the same; "
               "update on a known kind first, or --accept";
      if (update.need == Need::kind)
        return "it passes, but this card is set higher than the baseline's, or is slower than "
               "another kind; --accept records it";
      return "it passes, but with the gain alone its overhead, slow calls or copies would fail, or "
             "nearly; --accept records them too";
    case Change::pruned:
      return consent.reason.value_or("");
    case Change::missing:
      if (consent.prune && update.need == Need::removal)
        return "not pruned: another of the results given has measured it";
      return result.reason + "; `rename` keeps it, --prune removes it";
    case Change::not_measured:
      return result.reason;
    default:
      return update.change == Change::unchanged ? "" : remarks_on(result, update);
  }
}

/// A long run of like rows that need no decision would push the others off the screen.
std::vector<UpdateRow> fold_routine(const std::vector<UpdateRow>& rows) {
  constexpr std::size_t kMostAlike = 10;
  std::map<std::pair<Change, std::string>, std::vector<const UpdateRow*>> alike;
  for (const UpdateRow& row : rows) {
    if (row.change >= Change::recounted && row.change <= Change::new_kind)
      alike[{row.change, row.note}].push_back(&row);
  }
  std::vector<UpdateRow> shown;
  for (const UpdateRow& row : rows) {
    const std::vector<const UpdateRow*>& group = alike[{row.change, row.note}];
    if (group.size() <= kMostAlike + 1 || &row < group[kMostAlike]) {
      shown.push_back(row);
    } else if (&row == group[kMostAlike]) {
      std::size_t cases = 0;
      for (std::size_t i = kMostAlike; i < group.size(); ++i) cases += group[i]->cases;
      shown.push_back(
          {fmt::format("and {} more", cases), {}, row.change, {}, {}, row.note, {}, cases});
    }
  }
  return shown;
}

}  // namespace

UpdateRow describe_update(const CaseResult& result, const Update& update, const Consent& consent) {
  if (result.is_traced) {
    const bool is_stale = update.is_stale && update.change == Change::refused;
    return {shown_name(result),
            result.device,
            update.change,
            {},
            {},
            is_stale ? kStale : note_on_trace(result, update),
            {}};
  }
  const bool has_details = update.change == Change::refused && update.need == Need::slower;
  return {shown_name(result),
          result.device,
          update.change,
          update.from_us,
          update.to_us,
          note_on(result, update, consent),
          has_details ? result.details : std::vector<std::string>()};
}

void fold_traces(std::vector<UpdateRow>& rows, const std::string& suite) {
  std::map<std::tuple<Change, std::string, std::string>, std::size_t> places;
  for (UpdateRow& row : std::exchange(rows, {})) {
    const auto [place, is_new] =
        places.try_emplace({row.change, row.note, row.device}, rows.size());
    if (is_new) {
      rows.push_back(std::move(row));
    } else {
      UpdateRow& first = rows[place->second];
      first.name = fmt::format("{} ({} cases)", suite, ++first.cases);
    }
  }
}

std::string describe_updates(const std::vector<UpdateRow>& rows, const Consent& consent,
                             const Printing& printing) {
  std::vector<const UpdateRow*> sorted;
  std::set<std::string> devices;
  std::map<Change, std::size_t> counts;
  std::map<std::string, std::size_t> skips;
  std::size_t all = 0;
  const std::vector<UpdateRow> shown = printing.verbose ? rows : fold_routine(rows);
  for (const UpdateRow& row : shown) {
    all += row.cases;
    counts[row.change] += row.cases;
    if (row.change == Change::not_measured) skips[row.note] += row.cases;
    if (row.change >= Change::not_measured) continue;
    sorted.push_back(&row);
    if (!row.device.empty()) devices.insert(row.device);
  }
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](auto* a, auto* b) { return a->change < b->change; });

  Grid grid{{"case", "device", "before", "now", "change", "update", "note"}, "llrrrll", {}};
  std::string explanations;
  std::set<std::string> errors;  // A file that cannot be written fails all its cases alike.
  for (const UpdateRow* row : sorted) {
    grid.rows.push_back(
        {{row->name, devices.size() > 1 ? row->device : "", time_cell(row->from_us),
          time_cell(row->to_us), change_cell(row->from_us, row->to_us),
          std::string(name_of(row->change)), row->change == Change::failed ? "" : row->note},
         colour_for(row->change)});
    if (row->change != Change::failed || errors.insert(row->note).second)
      explanations += explanation_of(*row);
  }
  std::string text =
      "\n" + to_terminal(grid, printing.coloured) + (sorted.empty() ? "" : "\n") + explanations;
  for (const auto& [reason, count] : skips)
    text += fmt::format("Skipped {}: {}\n", count_of(count, "case", "cases"), printable(reason));
  const auto takes_reason = [](const UpdateRow& row) {
    return row.change == Change::refused && row.note != kStale;
  };
  if (std::any_of(rows.begin(), rows.end(), takes_reason))
    text += consent.reason ? "With --prune, the reason covers removals alone. Accept the rest in "
                             "an update of its own.\n"
                           : "To record what was refused, say why: add --accept \"reason\".\n";
  if (counts.count(Change::disturbed) > 0)
    text +=
        "A disturbed case is not recorded. Run it again on a quiet machine; `paceline doctor` "
        "helps. If the machine has changed for good, add --refresh --accept \"reason\".\n";

  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [change, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(change)));
  return text + count_of(all, "case", "cases") + ": " + join(parts, ", ") + ".\n";
}

}  // namespace paceline
