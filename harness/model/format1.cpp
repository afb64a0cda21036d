#include "model/format1.hpp"

#include <limits>

#include "base/text.hpp"
#include "model/schema.hpp"

namespace paceline {
namespace {

constexpr std::array kCounts{kOperations,       kLaunches,    kBytesCopied,
                             kSynchronizations, kAllocations, kLaunchCalls};

bool is_stated(std::string_view key) {
  const Gauge* gauge = find_gauge(key);
  return gauge != nullptr && gauge->rule != Rule::band && gauge->rule != Rule::kernel &&
         gauge->rule != Rule::condition;
}

void read_number(const json::Node& node, const std::string& key, Readings& gauges) {
  json::Reader::read(node, gauges[key], key == kBlock ? json::Range::positive : json::Range{});
}

Values one_each(const Readings& gauges) {
  Values values;
  for (const auto& [key, number] : gauges) {
    if (number) values[key] = {*number};
  }
  return values;
}

/// A number that is left out bounds nothing.
Limits limits_in(const json::Node& node) {
  Limits limits;
  json::Reader reader(node);
  for (const char* key : {kGpu, kTransfer, kWall, kOverhead}) {
    const std::optional<json::Node> level = reader.member(key);
    if (!level) continue;
    for (const char* statistic : {"typical", "slowest", "fast_mode", "far"}) {
      const std::optional<json::Node> number = level->find(statistic);
      limits[key].push_back(number ? number->number() : std::numeric_limits<double>::infinity());
    }
  }
  Readings gauges;
  gauge_fields(reader, gauges);
  for (const auto& [key, numbers] : one_each(gauges)) {
    if (gauge_of(key).rule != Rule::occupancy) limits[key] = numbers;
  }
  return limits;
}

/// Keeps the unknown keys. One that format 2 has a use for gets another name.
void keep_rest(const json::Reader& reader, Extra& extra, std::initializer_list<const char*> taken) {
  reader.rest(extra);
  for (auto& member : extra) {
    std::string& key = member.first;
    if (find_gauge(key) != nullptr || std::count(taken.begin(), taken.end(), key) > 0)
      key.insert(0, "own ");
  }
}

/// What told a case from any other: its first name, and how many had that before it.
std::string id_from(const std::string& first_name, const std::string& generation) {
  return short_id(digest_of(first_name + "\n" + generation));
}

void read_identity(json::Reader& reader, const std::string& name, Case& entry) {
  double generation = 0;
  reader.optional("former_names", entry.former_names);
  reader.optional("generation", generation);
  entry.id = id_from(entry.former_names.empty() ? name : entry.former_names.front(),
                     format_number(generation, 1));
}

LogRow read_reason(json::Reader& reader) {
  LogRow row;
  reader.required("reason", row.reason);
  reader.optional("date", row.date);
  reader.optional("commit", row.commit);
  reader.optional("from_us", row.from_us, json::Range::positive);
  reader.optional("to_us", row.to_us, json::Range::positive);
  return row;
}

constexpr std::initializer_list<const char*> kKeysOfRow{"kind", "proof", "drops", "removes"};

LogRow read_acceptance(const json::Node& node) {
  json::Reader reader(node);
  LogRow row = read_reason(reader);
  CanaryTimes canaries_us;
  bool one_kind = false;
  reader.optional("canaries_us", canaries_us);
  reader.optional("one_kind", one_kind);
  read_limits(node, row);
  if (!row.limits.empty()) row.kind = kind_of(canaries_us);
  row.drops = !one_kind;
  keep_rest(reader, row.extra, kKeysOfRow);
  return row;
}

std::vector<json::Node> items_of(const std::optional<json::Node>& list) {
  return list ? list->items() : std::vector<json::Node>();
}

Case read_timed_case(const json::Node& node, const std::string& name) {
  Case entry;
  json::Reader reader(node);
  fields(reader, entry.setup);
  reader.expect(!entry.setup.timer.empty(), "lacks \"timer\"");
  read_identity(reader, name, entry);
  reader.required("references", entry.references);
  reader.expect(!entry.references.empty(), "is empty", "references");
  for (const json::Node& each : items_of(reader.member("accepted")))
    entry.log.push_back(read_acceptance(each));
  const std::vector<json::Node> nodes = node.at("references").items();
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Reference& reference = entry.references[i];
    if (!has_times(reference.values))
      nodes[i].fail("has no times in gpu_us, transfer_us or wall_us");
    if (const auto is_proven = nodes[i].find("same_code"); is_proven && is_proven->flag())
      entry.log.push_back(proof_for(reference, kGpu));
    if (reference.values.has(kKindFactor)) entry.log.push_back(proof_for(reference, kKindFactor));
  }
  keep_rest(reader, entry.extra, {"id", "log", "case"});
  return entry;
}

void read_removal(const json::Node& node, const std::string& suite, Baseline& baseline) {
  json::Reader reader(node);
  std::string name;
  reader.required("case", name);
  Case& entry = baseline.removed.emplace(name, Case())->second;
  read_identity(reader, full_name(suite, name), entry);
  LogRow& row = entry.log.emplace_back(read_reason(reader));
  row.removes = true;
  keep_rest(reader, row.extra, kKeysOfRow);
}

Values read_usage(json::Reader& reader) {
  Usage usage;
  fields(reader, usage);
  return one_each(readings_of(usage));
}

/// `entry` has what the kernels of its check share. `checks` are the check's names, oldest first.
Case read_kernel(const json::Node& node, const std::string& name,
                 const std::vector<std::string>& checks, Case entry) {
  json::Reader reader(node);
  Reference& reference = entry.references.front();
  reference.values = read_usage(reader);
  read_ceiling(node, reference);
  if (const auto earlier = reader.member("earlier"))
    reference.extra = {{"earlier", earlier->dump()}};
  std::string first_name = name;
  reader.optional("first_name", first_name);
  reader.optional("since", reference.origin.commit);
  entry.id = id_from(full_name(checks.front(), first_name), reference.origin.commit);
  if (first_name != name) entry.former_names = {full_name(checks.front(), first_name)};
  for (auto check = checks.begin(); check + 1 != checks.end(); ++check)
    entry.former_names.push_back(full_name(*check, name));
  for (const json::Node& each : items_of(reader.member("accepted"))) {
    json::Reader accepted(each);
    LogRow& row = entry.log.emplace_back(read_reason(accepted));
    row.kind = reference.kind;
    row.values = read_usage(accepted);
    row.values.try_emplace(kBlock);
  }
  keep_rest(reader, entry.extra, {"id", "log", "case", "references", "former_names"});
  return entry;
}

void read_kernels(const json::Node& node, const std::string& suite, Baseline& baseline) {
  json::Reader reader(node);
  Case shared;
  Reference& reference = shared.references.emplace_back();
  reference.kind.name = baseline.device;
  std::vector<std::string> checks;
  reader.optional("build_type", shared.setup.build_type);
  reader.optional("toolkit", reference.origin.software.toolkit);
  reader.optional("former_names", checks);
  checks.push_back(suite);
  if (const auto kernels = reader.member("kernels")) {
    for (const auto& [name, member] : kernels->members())
      baseline.cases.emplace(name, read_kernel(member, std::string(name), checks, shared));
  }
  Extra rest;
  reader.rest(rest);
  for (const auto& [key, text] : rest) baseline.extra.emplace_back("resource_usage " + key, text);
}

}  // namespace

void gauge_fields(json::Reader& reader, Readings& gauges) {
  for (const char* key : kCounts) {
    if (const auto member = reader.member(key)) read_number(*member, key, gauges);
  }
  const std::optional<json::Node> object = reader.member("gauges");
  if (!object) return;
  for (const auto& [key, member] : object->members()) {
    if (!object->find(key)) continue;  // It is null.
    if (is_stated(key)) read_number(member, std::string(key), gauges);
    if (key != "counters") continue;
    for (const auto& [name, counter] : member.members())
      read_number(counter, kCounter + std::string(name), gauges);
  }
}

void gauge_fields(json::Writer& writer, Readings& gauges) {
  for (const char* key : kCounts) writer.optional(key, gauges.of(key));
  std::string text;
  json::Writer object(text);
  std::map<std::string, Number> counters;
  for (const auto& [key, number] : gauges) {
    if (const std::optional<std::string> name = counter_of(key)) {
      counters[*name] = number;
    } else if (is_stated(key) && std::count(kCounts.begin(), kCounts.end(), key) == 0) {
      object.optional(key, number);
    }
  }
  object.optional("counters", counters);
  object.close();
  if (text != "{}") writer.rest({{"gauges", text}});
}

void fields(json::Reader& reader, Reference& reference) {
  Times times;
  Readings gauges;
  fields(reader, times);
  gauge_fields(reader, gauges);
  reader.optional(kClock, gauges[kClock], json::Range::positive);
  reader.optional(kPowerLimit, gauges[kPowerLimit]);
  reader.optional(kKindFactor, gauges[kKindFactor], json::Range::positive);
  Values& values = reference.values = one_each(gauges);
  for (const Metric metric : every<Metric>()) {
    if (times[metric].empty()) continue;
    const bool is_overhead = metric == Metric::wall && !is_host_case(times);
    values[is_overhead ? kOverhead : key_of(metric)] =
        is_overhead ? plus_busy_times(times[metric], values, -1) : times[metric];
  }
  reader.optional("throttle", reference.throttle);
  reader.optional("origin", reference.origin);
  evidence_fields(reader, reference);
  set_canaries(reference, CanaryTimes(reference.canaries_us));
  read_ceiling(reader.object(), reference);
  reader.member("case");
  reader.member("same_code");
  keep_rest(reader, reference.extra, {"kind"});
}

void fields(json::Writer& writer, Reference& reference) {
  writer.optional(kGpu, reference.values.of(kGpu));
  writer.optional(kTransfer, reference.values.of(kTransfer));
  std::vector<double> wall_us = wall_times_us(reference.values);
  for (double& time_us : wall_us) time_us = std::max(time_us, kSmallestNumber);
  writer.optional(kWall, wall_us);
  Readings gauges;
  for (const auto& each : reference.values)
    gauges[each.first] = reference.values.number(each.first);
  gauge_fields(writer, gauges);
  for (const char* key : {kClock, kPowerLimit, kKindFactor}) writer.optional(key, gauges.of(key));
  writer.optional("throttle", reference.throttle);
  writer.optional("origin", reference.origin);
  Reference whole = reference;
  for (const Canary canary : every<Canary>()) {
    if (whole.canaries_us[canary].empty())
      whole.canaries_us[canary] = whole.kind.canaries_us[canary];
  }
  evidence_fields(writer, whole);
  writer.rest(reference.extra);
}

void read_ceiling(const json::Node& object, Reference& reference) {
  json::Reader reader(object);
  if (const auto ceiling = object.find("ceiling")) reference.ceiling = limits_in(*ceiling);
  reader.optional("earlier", reference.earlier);
}

void read_limits(const json::Node& object, LogRow& row) {
  if (const auto limits = object.find("limits")) row.limits = limits_in(*limits);
}

Baseline read_format_1(const json::Node& root, const std::string& suite) {
  Baseline baseline;
  baseline.is_format_1 = true;
  json::Reader reader(root);
  reader.member("format");
  reader.member("cases");
  reader.optional("device", baseline.device);
  for (const auto& [name, member] : root.at("cases").members())
    baseline.cases.emplace(name, read_timed_case(member, full_name(suite, std::string(name))));
  for (const json::Node& node : items_of(reader.member("removed")))
    read_removal(node, suite, baseline);
  if (const auto usage = reader.member("resource_usage")) read_kernels(*usage, suite, baseline);
  keep_rest(reader, baseline.extra, {"evidence"});
  return baseline;
}

}  // namespace paceline
