// Lays a baseline out for a reviewer and for git. Numbers that change together share a line, and a
// case starts with its name and ends with its id, so that no merge takes its lines for another's.

#include "base/json/layout.hpp"
#include "base/text.hpp"
#include "model/schema.hpp"

namespace paceline {
namespace {

constexpr std::size_t kCaseIndent = 4;
constexpr std::size_t kItemIndent = 6;

/// An object's members, without its braces.
template <class Write>
std::string members(Write write) {
  std::string text;
  json::Writer writer(text);
  write(writer);
  return text.substr(1);
}

void write_text(json::Writer& writer, const char* key, const std::string& text) {
  if (!text.empty()) writer.rest({{key, json::in_parts(text)}});
}

void write_gauge(json::Writer& writer, const std::string& key, const std::vector<double>& numbers) {
  if (gauge_of(key).rule == Rule::band || numbers.empty()) return writer.required(key, numbers);
  writer.required(key, numbers.front());
}

/// A line for each time with its group, and one each for leaks, sizes, kernels, the noisy rest and
/// counts.
std::vector<std::string> lines_of(const Values& values) {
  std::vector<std::pair<std::string, std::string>> lines;
  for (const std::string& key : values.keys()) {
    const Gauge& gauge = gauge_of(key);
    std::string topic = gauge.is_exact ? "sizes" : "noisy";
    if (gauge.rule == Rule::hint || gauge.rule == Rule::count || key == kDefaultStream)
      topic = "counts";
    if (is_leak(key)) topic = "leaks";
    if (gauge.rule == Rule::kernel) topic = "kernels";
    if (gauge.rule == Rule::band || gauge.rule == Rule::condition) topic = group_of(key);
    auto line =
        std::find_if(lines.begin(), lines.end(), [&](auto& each) { return each.first == topic; });
    if (line == lines.end()) line = lines.insert(line, {topic, {}});
    line->second += line->second.empty() ? "" : ", ";
    line->second +=
        members([&](json::Writer& writer) { write_gauge(writer, key, values.of(key)); });
  }
  std::vector<std::string> texts;
  texts.reserve(lines.size());
  for (auto& line : lines) texts.push_back(std::move(line.second));
  return texts;
}

/// An item of a list, from the members of each of its lines.
void write_item(std::string& out, std::vector<std::string> lines, bool is_one_line) {
  lines.erase(std::remove(lines.begin(), lines.end(), ""), lines.end());
  if (is_one_line || lines.empty()) lines = {join(lines, ", ")};
  out += out.back() == '[' ? "" : ",";
  for (std::size_t i = 0; i < lines.size(); ++i) {
    json::append_line(out, kItemIndent + (i == 0 ? 0 : 1),
                      (i == 0 ? "{" : "") + lines[i] + (i + 1 == lines.size() ? "}" : ","));
  }
}

/// Most of a traced test's counts are zero, so the file names those that it lacks instead.
std::vector<std::string> lines_of_trace(Values values) {
  std::vector<std::string> left_out = left_out_of(values);
  for (const char* key : kTraceCounts) {
    if (values.number(key) == 0) values.erase(key);
  }
  std::vector<std::string> lines = lines_of(values);
  lines.push_back(members([&](json::Writer& writer) { writer.optional("left_out", left_out); }));
  return lines;
}

void write_reference(std::string& out, const Reference& reference, const Setup& setup) {
  std::vector<std::string> lines =
      is_traced(setup) ? lines_of_trace(reference.values) : lines_of(reference.values);
  lines.insert(lines.begin(), members([&](json::Writer& writer) {
                 writer.required("kind", reference.kind.name);
               }));
  lines.push_back(members([&](json::Writer& writer) {
    write_text(writer, "throttle", reference.throttle);
    writer.optional("origin", reference.origin);
  }));
  lines.push_back(members([&](json::Writer& writer) { writer.rest(reference.extra); }));
  write_item(out, std::move(lines), !has_times(reference.values));
}

void write_row(std::string& out, LogRow row) {
  std::vector<std::string> lines = lines_of(row.values);
  lines.insert(lines.begin(), members([&](json::Writer& writer) {
                 if (row.proof.empty() || !row.reason.empty())
                   writer.rest({{"reason", json::in_parts(std::exchange(row.reason, {}))}});
                 row_fields(writer, row);
                 writer.optional("kind", row.kind.name);
               }));
  lines.push_back(members([&](json::Writer& writer) { writer.rest(row.extra); }));
  write_item(out, std::move(lines), true);
}

std::string head_of(const std::string& inner_name, const Case& entry) {
  return members([&](json::Writer& writer) {
    write_text(writer, "case", inner_name);
    Setup setup = entry.setup;
    const Sweep sweep = std::exchange(setup.sweep, {});
    writer.members_of(setup);
    const std::string point = members([&](json::Writer& parts) {
      write_text(parts, "parameter", sweep.parameter);
      write_text(parts, "type", sweep.type);
      write_text(parts, "state", sweep.state);
    });
    if (!point.empty()) writer.rest({{"sweep", "{" + point + "}"}});
    std::vector<std::string> names = entry.former_names;
    std::transform(names.begin(), names.end(), names.begin(), json::in_parts);
    if (!names.empty()) writer.rest({{"former_names", "[" + join(names, ", ") + "]"}});
    writer.rest(entry.extra);
  });
}

/// `start` is what goes before its brace.
void write_case(std::string& out, const std::string& start, const std::string& inner_name,
                const Case& entry) {
  const std::string head = head_of(inner_name, entry);
  out += out.back() == '}' ? "," : "";
  json::append_line(out, kCaseIndent,
                    start + "{" + head + (head.empty() ? "" : ", ") + R"("references": [)");
  for (const Reference& reference : entry.references) write_reference(out, reference, entry.setup);
  if (!entry.log.empty()) json::append_line(out, kCaseIndent, R"(], "log": [)");
  for (const LogRow& row : entry.log) write_row(out, row);
  const std::string id = members([&](json::Writer& writer) { writer.required("id", entry.id); });
  json::append_line(out, kCaseIndent, "], " + id + "}");
}

void write_live_case(std::string& out, const std::string& name, const Case& entry) {
  const std::string key = json::shortened(name);
  std::string start;
  json::append_quoted(start, key);
  write_case(out, start + ": ", key == name ? "" : name, entry);
}

std::string& begin_evidence(std::string& out, const std::string& id) {
  out += out.back() == '{' ? "\n    " : ",\n    ";
  json::append_quoted(out, id);
  return out += ": ";
}

void write_evidence(std::string& out, const Case& entry) {
  std::vector<std::string> records;
  bool has_any = false;
  for (const Reference& reference : entry.references) {
    const std::string evidence = members([&](json::Writer& writer) {
      evidence_fields(writer, const_cast<Reference&>(reference));  // A writer only reads.
      writer.rest(reference.extra_evidence);
    });
    has_any = has_any || !evidence.empty();
    const std::string tag = members([&](json::Writer& writer) {
      writer.required("id", entry.id);
      writer.required("kind", reference.kind.name);
    });
    records.push_back("\n      {" + tag + (evidence.empty() ? "" : ", ") + evidence + "}");
  }
  if (has_any) begin_evidence(out, entry.id) += "[" + join(records, ",") + "\n    ]";
}

/// The kinds, then the cases by their first names: two branches' new cases then meet here only if
/// they do above, and a rename moves nothing.
void write_evidence(std::string& out, const Baseline& baseline) {
  std::map<std::string, Kind> kinds = baseline.kinds;
  std::map<std::pair<std::string, std::string>, const Case*> in_order;
  const auto add = [&](const std::string& name, const Case& entry) {
    const std::string first = entry.former_names.empty() ? "." + name : entry.former_names.front();
    in_order[{first.substr(first.find('.') + 1), entry.id}] = &entry;
    for (const Reference& each : entry.references) kinds.try_emplace(each.kind.name, each.kind);
    for (const LogRow& each : entry.log) kinds.try_emplace(each.kind.name, each.kind);
  };
  for (const auto& [name, entry] : baseline.cases) add(name, entry);
  for (const auto& [name, entry] : baseline.removed) add(name, entry);
  for (const auto& [name, kind] : kinds) {
    if (kind.canaries_us.values != CanaryTimes().values || starts_with(name, "k"))
      json::Writer::write(begin_evidence(out, name), kind.canaries_us);
  }
  for (const auto& each : in_order) write_evidence(out, *each.second);
}

}  // namespace

std::string to_text(const Baseline& baseline) {
  std::string out = "{\n  \"format\": " + std::to_string(kBaselineFormat) + ",";
  json::append_line(out, 2, "\"device\": " + json::in_parts(baseline.device) + ",");
  for (const auto& member : baseline.extra)
    json::append_line(out, 2, members([&](json::Writer& writer) { writer.rest({member}); }) + ",");
  out += "\n  \"cases\": {";
  for (const auto& [name, entry] : baseline.cases) write_live_case(out, name, entry);
  out += "\n  },";
  if (!baseline.removed.empty()) {
    out += "\n  \"removed\": [";
    for (const auto& [name, entry] : baseline.removed) write_case(out, "", name, entry);
    out += "\n  ],";
  }
  write_evidence(out += "\n  \"evidence\": {", baseline);
  return out += "\n  }\n}\n";
}

bool operator==(const Case& a, const Case& b) {
  const auto text_of = [](const Case& entry) {
    std::string text = "{";
    write_case(text, "", "", entry);
    write_evidence(text, entry);
    return text;
  };
  return text_of(a) == text_of(b);
}

}  // namespace paceline
