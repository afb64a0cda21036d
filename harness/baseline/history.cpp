#include "baseline/history.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "baseline/log.hpp"
#include "judge/judge.hpp"

namespace paceline {
namespace {

/// What a reference's typical process would get by another case's.
CaseResult judge_reference(const Case& by, const Reference& known, const Case& entry,
                           const Reference& reference, const Number& tolerance_percent) {
  if (is_traced(by.setup) || is_traced(entry.setup)) {  // Its limits say it all.
    CaseResult judged;
    judged.verdict = Verdict::pass;
    if (by.setup.timer != entry.setup.timer) judged.mismatch.emplace().aspects = {Aspect::timer};
    return judged;
  }
  Evidence evidence;
  Measurement& typical = evidence.processes.emplace_back();
  typical.setup = entry.setup;
  const Limits levels = limits(reference);
  for (const auto& [key, numbers] : reference.values) {
    if (gauge_of(key).rule != Rule::band) typical.gauges[key] = numbers.front();
    if (gauge_of(key).rule == Rule::band)
      typical.samples_us[metric_of(key)] = {levels.typical(key_of(metric_of(key)))};
  }
  typical.gauges.erase(kWallInLaunches);  // It takes a host to judge that.
  Case alone;
  alone.setup = by.setup;
  alone.references = {known};
  alone.references.front().values.erase(kKindFactor);
  return judge(evidence, &alone, {}, {tolerance_percent, Sequence::given});
}

Drift drift_of(const CaseResult& judged) {
  if (judged.mismatch) return Drift::changed;
  return judged.verdict < Verdict::faster ? Drift::slower : Drift::faster;
}

/// Notes how one of the case's references stands to the nearest old one, if that is worse than what
/// is noted. Returns whether it would not pass.
bool note_drift(std::optional<Difference>& worst, const Link& link, const Reference& reference,
                const std::vector<Finding>& unexplained, const Number& tolerance_percent) {
  const Case& old = *link.old.entry;
  const KindMatch kind = match_kind(old, reference.kind.canaries_us);
  const Reference& before = old.references[kind.reference];
  const CaseResult judged =
      judge_reference(old, before, *link.now.entry, reference, tolerance_percent);
  Difference found{link, drift_of(judged), &before, &reference};
  const Finding* time = judged.worst(&Finding::is_median);
  if (time != nullptr && time->verdict != Verdict::pass) found.time = *time;
  const Limits bound = limits(before);
  for (const Finding& rise : unexplained.empty() ? rises(bound, limits(reference)) : unexplained) {
    const bool is_plain = rise.now && unexplained.empty() &&
                          rise.now <= rise.baseline + allowance(rise.gauge, rise.baseline, bound);
    if (rise.is_median() ? !unexplained.empty() && !found.time : !is_plain)
      found.gauges.push_back(rise);
  }
  if (!unexplained.empty() || (judged.verdict == Verdict::pass && !found.gauges.empty()))
    found.drift = std::min(found.drift, judged.mismatch ? Drift::changed : Drift::slower);
  const bool is_added = !kind.familiar && reference_for(*link.now.entry, before.kind) != nullptr;
  if (is_added && unexplained.empty()) found.drift = Drift::new_kind;
  const bool has_moved = judged.verdict != Verdict::pass || !found.gauges.empty();
  if (has_moved && (!worst || found.drift < worst->drift)) worst = std::move(found);
  return judged.verdict < Verdict::faster;
}

/// `is_afresh` says that the two differ by noise, and so some limit has risen.
std::optional<Difference> compare(const Link& link, bool is_afresh,
                                  const Number& tolerance_percent) {
  const Case& old = *link.old.entry;
  const Case& now = *link.now.entry;
  const std::vector<LogRow> rows = rows_since(old, now);
  std::optional<Difference> worst;
  bool unexplained = !is_afresh && has_lost_kind(old, now);
  for (const Reference& reference : now.references) {
    const std::vector<Finding> risen =
        unexplained_rises(old, now, reference, tolerance_percent.value_or(0) / 100);
    std::optional<Difference> trial;
    const bool is_noise = is_afresh && !note_drift(trial, link, reference, {}, tolerance_percent);
    note_drift(worst, link, reference, is_noise ? std::vector<Finding>() : risen,
               tolerance_percent);
    unexplained = unexplained || (!is_noise && !risen.empty());
  }
  // Another set-up starts anew, and so drops every kind.
  const auto drops = [](const LogRow& row) { return row.drops; };
  if (worst && std::none_of(rows.begin(), rows.end(), drops) && is_measured_otherwise(old, now))
    unexplained = true;
  if (!worst && unexplained)
    worst = {link, Drift::changed, &old.references.front(), &now.references.front()};
  if (worst) worst->unexplained = unexplained;
  return worst;
}

const Reference* first_reference(const Place& place) {
  const bool has_any = place.entry != nullptr && !place.entry->references.empty();
  return has_any ? &place.entry->references.front() : nullptr;
}

/// The rows of a snapshot, by device.
using Logs = std::set<std::pair<std::filesystem::path, Digest>>;

class Comparer {
 public:
  Comparer(const Snapshot& old, const Snapshot& now, const Number& tolerance_percent)
      : old_(old), now_(now), links_(link_cases(old, now)), tolerance_percent_(tolerance_percent) {
    for (const auto& [was, is] : links_) {
      if (is.entry == nullptr) continue;
      for (const LogRow& row : is.entry->log) logs_.emplace(is.file.parent_path(), digest_of(row));
      if (was.entry != nullptr && !is.is_removed)
        heirs_[was.file.parent_path() / full_name(was.file.stem(), was.name)] =
            full_name(is.file.stem(), is.name);
      if (was.entry == nullptr && is.entry->references.empty()) pruned_[is.entry->id] = is.entry;
    }
  }

  std::vector<Difference> run() const {
    std::vector<Difference> all;
    for (const Link& link : links_) {
      if (std::optional<Difference> found = difference_of(link)) all.push_back(std::move(*found));
    }
    return all;
  }

 private:
  /// Format 1 kept no rows of what it pruned, and a proof goes with its kind.
  bool has_lost_row(const Place& was) const {
    if (was.entry == nullptr || old_.at(was.file).is_format_1) return false;
    return std::any_of(was.entry->log.begin(), was.entry->log.end(), [&](const LogRow& row) {
      return row.proof.empty() && logs_.count({was.file.parent_path(), digest_of(row)}) == 0;
    });
  }

  std::optional<Difference> difference_of(const Link& link) const {
    const auto& [was, is] = link;
    const Reference* before = first_reference(was);
    const Reference* now = first_reference(is);
    std::vector<LogRow> rows;
    if (is.entry != nullptr)
      rows = was.entry == nullptr ? is.entry->log : rows_since(*was.entry, *is.entry);

    std::optional<Difference> found;
    if (before != nullptr && now != nullptr) {
      // Format 1 let a case that was pruned, or a value that had moved, be recorded afresh.
      const auto pruned = pruned_.find(was.entry->id);
      if (pruned != pruned_.end())
        rows.insert(rows.begin(), pruned->second->log.begin(), pruned->second->log.end());
      const bool is_afresh =
          old_.at(was.file).is_format_1 && was.entry->id != is.entry->id &&
          (pruned != pruned_.end() || was.name != is.name || is_kernel(now->values));
      found = compare(link, is_afresh, tolerance_percent_);
    }
    const bool was_live = was.entry != nullptr && !was.is_removed;
    const bool is_live = is.entry != nullptr && !is.is_removed;
    const bool lost_row = has_lost_row(was);
    bool unexplained = (found && found->unexplained) || lost_row;
    if (was_live && !is_live) {
      found = {link, Drift::removed, before};
      const auto removes = [](const LogRow& row) { return row.removes; };
      const auto given = removal_by_format_1(link, old_, now_);
      unexplained = unexplained || !(given || std::any_of(rows.begin(), rows.end(), removes));
      rows = given.value_or(rows);
    }
    if (!found && is_live && !was_live) found = {link, Drift::added, nullptr, now};
    std::vector<std::string> reasons;
    for (const LogRow& row : rows) {
      const std::string& words = row.proof.empty() ? row.reason : row.proof;
      unexplained = unexplained || is_blank(words);
      if (!is_blank(words)) add_once(reasons, words);
    }
    if (!found && !unexplained) return std::nullopt;
    if (!found) found = {link, Drift::changed, before, now};
    found->reasons = std::move(reasons);
    found->unexplained = unexplained;
    found->has_lost_row = lost_row;
    const auto heir = heirs_.find(is.file.parent_path() / full_name(is.file.stem(), is.name));
    if (found->drift == Drift::added && heir != heirs_.end() &&
        text_of(is.entry->setup.sweep).empty())
      found->name_was_of = heir->second;
    return found;
  }

  const Snapshot& old_;
  const Snapshot& now_;
  std::vector<Link> links_;
  Number tolerance_percent_;
  Logs logs_;
  std::map<std::filesystem::path, std::string> heirs_;  ///< Each case's name now, by its old one.
  std::map<std::string, const Case*> pruned_;           ///< By format 1, by id.
};

}  // namespace

bool is_measured_otherwise(const Case& a, const Case& b) {
  const std::optional<Mismatch> found =
      judge_reference(a, a.references.front(), b, b.references.front(), {}).mismatch;
  return found && !found->is_of_gauges();
}

std::vector<Difference> differences(const Snapshot& old, const Snapshot& now,
                                    const Number& tolerance_percent) {
  return Comparer(old, now, tolerance_percent).run();
}

void explain_by_revert(std::vector<Difference>& found, const Snapshot& before,
                       const Snapshot& after, const Snapshot& now, const std::string& reason) {
  std::map<std::string, bool> undone;  // By id: whether the commit added the case.
  for (const auto& [was, is] : link_cases(before, after)) {
    if (is.entry != nullptr && (was.entry == nullptr || !(*was.entry == *is.entry)))
      undone[is.entry->id] = was.entry == nullptr;
  }
  for (const Difference& each : differences(before, now, {})) {
    if (each.unexplained) undone.erase(each.link.latest().entry->id);
  }
  for (Difference& each : found) {
    const auto own =
        each.link.old.entry == nullptr ? undone.end() : undone.find(each.link.old.entry->id);
    if (own == undone.end() || !each.unexplained || (own->second && each.link.now.entry != nullptr))
      continue;
    each.unexplained = false;
    each.reasons.push_back(reason);
  }
}

}  // namespace paceline
