#include "baseline/conflicts.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "baseline/git.hpp"
#include "baseline/identity.hpp"
#include "baseline/merge.hpp"

namespace paceline {
namespace {

/// The base, ours and theirs.
using Sides = std::array<std::string, 3>;

bool has_markers(std::string_view text) {
  return starts_with(text, "<<<<<<<") || contains(text, "\n<<<<<<<");
}

/// The two sides that the markers in a text show. They seldom show the base.
Sides sides_in(std::string_view text) {
  Sides sides;
  std::optional<std::size_t> side;
  for (const std::string_view line : split_lines(text)) {
    constexpr std::array<std::string_view, 4> kMarkers{"|||||||", "<<<<<<<", "=======", ">>>>>>>"};
    const auto marker = static_cast<std::size_t>(
        std::find(kMarkers.begin(), kMarkers.end(), line.substr(0, 7)) - kMarkers.begin());
    if (marker < kMarkers.size())
      side = marker < sides.size() ? std::optional(marker) : std::nullopt;
    for (const std::size_t each :
         {1U, 2U})  // With every line, so that an error names the right one.
      sides[each].append(marker == kMarkers.size() && side.value_or(each) == each ? line : "") +=
          '\n';
  }
  return sides;
}

/// Git merges cleanly two branches that each gave a name to another case, in another place.
std::optional<std::string> with_distinct_names(std::string_view text) {
  std::string out;
  bool has_changed = false;
  std::set<std::string> names;
  for (const std::string_view line : split_lines(text)) {
    const std::size_t end = line.find("\": {");
    const bool is_case = starts_with(line, "    \"") && end != std::string_view::npos;
    std::string name(line.substr(0, end));
    while (is_case && !names.insert(name).second) name += kReplaced;
    has_changed = has_changed || (is_case && name.size() != end);
    out.append(name).append(line.substr(std::min(end, line.size()))) += '\n';
  }
  return has_changed ? std::optional(out) : std::nullopt;
}

void write(const Path& file, const Baseline& baseline) {
  os::Draft(file).commit(storable_text(file, baseline));
}

/// A case that one side changed may lie in another suite's file, where the other side renamed it.
void follow_to_other_suites(const Path& file, const Baseline& base, Baseline& merged) {
  for (const Path& other : os::list_folder(file.parent_path())) {
    if (other == file || other.extension() != ".json" || has_markers(os::read_file(other)))
      continue;
    Baseline baseline = load_baseline(other);
    const std::size_t before = merged.cases.size();
    for (auto& each : baseline.cases) {
      const auto is_same = [&](const auto& own) { return own.second.id == each.second.id; };
      const auto own = std::find_if(merged.cases.begin(), merged.cases.end(), is_same);
      if (own == merged.cases.end() || each.second.former_names.empty()) continue;
      each.second = merge(find_by_id(base, each.second.id), each.second, own->second);
      merged.cases.erase(own);
    }
    if (merged.cases.size() == before) continue;
    write(other, baseline);
    git_folder(file.parent_path().parent_path()).mark_resolved(os::resolved(other));
  }
}

}  // namespace

std::map<Path, std::string> merge_conflicts(const Path& folder, bool dry_run) {
  const GitFolder& git = git_folder(folder);
  const std::map<Path, Sides> unmerged = git.sides("--unmerged");
  std::map<Path, std::string> files;
  for (const Path& each : list_baselines(folder)) {
    const Path file = folder / each;
    const Path path = git.relative() / each;
    const auto parse = [&](const std::string& side) {
      return side.empty() ? Baseline() : parse_baseline(decode_text(side), file);
    };
    try {
      const std::string text = decode_text(os::read_file(file));
      const std::optional<std::string> distinct = with_distinct_names(text);
      const bool is_marked = has_markers(text);
      const bool is_conflict = is_marked || unmerged.count(path) > 0;
      if (!is_conflict && !distinct) continue;
      files.try_emplace(file);
      // Git remembers the sides of a file that was staged with its markers.
      const std::map<Path, Sides> known =
          is_marked && unmerged.count(path) == 0 ? git.sides("--resolve-undo") : unmerged;
      const bool is_known = known.count(path) > 0;
      const Sides sides = is_known ? known.at(path) : (is_marked ? sides_in(text) : Sides());
      const Baseline base = parse(sides[0]);
      Baseline merged = merge(base, parse(sides[1]), parse(sides[2]));
      if (!is_marked)
        merged = merge(base, parse(distinct.value_or(text)), merged);  // It may have been edited.
      if (dry_run) continue;
      if (is_known) follow_to_other_suites(file, base, merged);
      write(file, merged);
      if (is_known) git.mark_resolved(path);
    } catch (const Error& error) {  // One that is broken otherwise is for its own cases to report.
      if (files.count(file) > 0) files[file] = error.what();
    }
  }
  return files;
}

}  // namespace paceline
