// Reads a baseline's file. baseline_writer.cpp has the layout.

#include <cmath>
#include <set>

#include "model/format1.hpp"
#include "model/schema.hpp"

namespace paceline {
namespace {

/// A gauge has a number, or a list with one for each process.
void read_values(json::Reader& reader, Values& values) {
  const bool has_gpu = reader.object().find(kGpu).has_value();
  for (const auto& [key, member] : reader.object().members()) {
    const Gauge* gauge = find_gauge(key);
    if (gauge == nullptr || !reader.member(key)) continue;
    // Tracing can make an overhead negative. Beside kernels, a call may copy nothing.
    const bool is_positive = (gauge->rule == Rule::band && !(key == kTransfer && has_gpu)) ||
                             key == kClock || key == kBlock;
    json::Range range = is_positive ? json::Range::positive : json::Range::non_negative;
    if (key == kOverhead) range = json::Range::any;
    std::vector<double>& numbers = values[std::string(key)];
    for (const json::Node& each : member.is_array() ? member.items() : std::vector{member}) {
      json::Reader::read(each, numbers.emplace_back(), range);
      if (std::abs(numbers.back()) > kLargestNumber) each.fail("must be under 1e30");
    }
    if (gauge->rule != Rule::band && numbers.size() > 1) member.fail("must be one number");
  }
}

void add_zeros_of_trace(json::Reader& reader, Values& values) {
  std::vector<std::string> left_out;
  reader.optional("left_out", left_out);
  for (const char* key : kTraceCounts) {
    if (std::count(left_out.begin(), left_out.end(), key) == 0) values.try_emplace(key, 1, 0.0);
  }
}

class FileReader {
 public:
  explicit FileReader(const json::Node& root) : root_(root), evidence_(root.find("evidence")) {}

  Baseline read() {
    json::Reader reader(root_);
    for (const char* key : {"format", "cases", "evidence"}) reader.member(key);
    reader.optional("device", baseline_.device);
    if (evidence_) {
      for (const auto& [name, member] : evidence_->members()) {
        if (member.is_array()) continue;
        Kind& kind = baseline_.kinds[std::string(name)];
        kind.name = name;
        json::Reader::read(member, kind.canaries_us);
      }
    }
    for (const auto& [key, member] : root_.at("cases").members()) {
      std::string name(key);
      Case entry = read_case(member, name);
      if (entry.references.empty()) member.fail("has no \"references\"");
      if (!baseline_.cases.emplace(name, std::move(entry)).second) member.fail("appears twice");
    }
    if (const auto removed = reader.member("removed")) {
      for (const json::Node& node : removed->items()) {
        std::string name;
        Case entry = read_case(node, name);
        baseline_.removed.emplace(name, std::move(entry));
      }
    }
    reader.rest(baseline_.extra);
    return std::move(baseline_);
  }

 private:
  /// The kind "any" and an architecture have no canaries.
  Kind read_kind(json::Reader& reader) const {
    Kind kind;
    reader.optional("kind", kind.name);
    const auto known = baseline_.kinds.find(kind.name);
    if (known != baseline_.kinds.end()) return known->second;
    reader.expect(kind.name.size() != kind_name_size_ || kind.name.front() != 'k',
                  "is not in \"evidence\"", "kind");
    return kind;
  }

  Reference read_reference(const json::Node& node, const Setup& setup) const {
    Reference reference;
    json::Reader reader(node);
    reference.kind = read_kind(reader);
    Values& values = reference.values;
    read_values(reader, values);
    if (is_traced(setup)) add_zeros_of_trace(reader, values);
    for (const auto& [key, numbers] : values) reader.expect(!numbers.empty(), "is empty", key);
    reader.expect(!values.empty(), "has no times and no gauges");
    const bool is_on_gpu = main_metric(values) != Metric::wall;
    reader.expect(!values.has(is_on_gpu ? kWall : kOverhead),
                  "must have wall_us on the host, and overhead_us on a GPU");
    reader.optional("throttle", reference.throttle);
    reader.optional("origin", reference.origin);
    read_ceiling(node, reference);
    reader.rest(reference.extra);
    return reference;
  }

  LogRow read_row(const json::Node& node) const {
    LogRow row;
    json::Reader reader(node);
    row_fields(reader, row);
    row.kind = read_kind(reader);
    read_values(reader, row.values);
    read_limits(node, row);
    reader.rest(row.extra);
    return row;
  }

  /// A case's records are in the order of its references. A merge may have left others there.
  void read_evidence(Case& entry) const {
    const std::optional<json::Node> records = evidence_ ? evidence_->find(entry.id) : std::nullopt;
    if (!records) return;
    std::vector<json::Node> nodes = records->items();
    for (Reference& reference : entry.references) {
      const auto own = std::find_if(nodes.begin(), nodes.end(), [&](const json::Node& each) {
        return each.at("kind").text() == reference.kind.name;
      });
      if (own == nodes.end()) continue;
      json::Reader reader(*own);
      for (const char* key : {"id", "kind"}) reader.member(key);
      evidence_fields(reader, reference);
      reader.rest(reference.extra_evidence);
      nodes.erase(own);
    }
  }

  /// A name that is too long for a line, or is of a removed case, stands inside.
  Case read_case(const json::Node& node, std::string& name) const {
    Case entry;
    json::Reader reader(node);
    reader.optional("case", name);
    reader.optional("id", entry.id);
    fields(reader, entry.setup);
    reader.optional("former_names", entry.former_names);
    if (const auto references = reader.member("references")) {
      for (const json::Node& each : references->items()) {
        const Reference& reference =
            entry.references.emplace_back(read_reference(each, entry.setup));
        reader.expect(!has_times(reference.values) || !entry.setup.timer.empty(),
                      "lacks \"timer\"");
      }
    }
    if (const auto log = reader.member("log")) {
      for (const json::Node& each : log->items()) entry.log.push_back(read_row(each));
    }
    reader.rest(entry.extra);
    read_evidence(entry);
    return entry;
  }

  const std::size_t kind_name_size_ = 1 + short_id(0).size();
  json::Node root_;
  std::optional<json::Node> evidence_;
  Baseline baseline_;
};

}  // namespace

void make_ids_distinct(Baseline& baseline) {
  std::set<std::string> ids;
  const auto claim = [&](const std::string& name, std::string& id) {
    while (id.size() != short_id(0).size() || !ids.insert(id).second)
      id = short_id(digest_of(id + name));
  };
  for (auto& [name, entry] : baseline.cases) claim(name, entry.id);
  for (auto& [name, entry] : baseline.removed) claim(name, entry.id);
}

Baseline parse_baseline(std::string_view text, const std::string& file) {
  const json::Document document(text, {file,
                                       "After a merge, run `paceline update`. Else restore the "
                                       "file from git, or delete it and record it again."});
  const json::Node root = document.root();
  check_format(root.at("format"), kBaselineFormat);
  Baseline baseline = root.at("format").number() == kBaselineFormat
                          ? FileReader(root).read()
                          : read_format_1(root, std::filesystem::path(file).stem());
  make_ids_distinct(baseline);
  return baseline;
}

}  // namespace paceline
