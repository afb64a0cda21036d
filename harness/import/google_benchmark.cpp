#include "import/google_benchmark.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/text.hpp"

namespace paceline {
namespace {

/// Manual time is nearly always that of CUDA events, which resolve about this much.
constexpr double kEventTickUs = 0.5;

struct Row {
  json::Node node;
  std::string name;
  std::string aggregate;  ///< Empty for a repetition.
};

bool is_set(const json::Node& row, std::string_view key) {
  const auto member = row.find(key);
  return member && member->flag();
}

std::string text_or(const json::Node& row, std::string_view key, const std::string& otherwise) {
  const auto member = row.find(key);
  return member && !member->text().empty() ? member->text() : otherwise;
}

/// Before version 1.5 only the end of its name marks an aggregate, and a benchmark may end so too.
Row classify(const json::Node& node, const std::set<std::string>& all_names) {
  const std::string name = node.at("name").text();
  if (const auto type = node.find("run_type");
      type && (type->text() != "aggregate" || node.find("aggregate_name"))) {
    if (type->text() != "aggregate") return {node, name, {}};
    return {node, text_or(node, "run_name", name.substr(0, name.rfind('_'))),
            node.at("aggregate_name").text()};
  }
  const std::string base = name.substr(0, name.rfind('_'));
  const std::string end = name.substr(base.size());
  const bool complexity = end == "_BigO" || end == "_RMS";
  const bool statistic = (end == "_mean" || end == "_median" || end == "_stddev" || end == "_cv") &&
                         all_names.count(base + "_mean") > 0 &&
                         all_names.count(base + "_stddev") > 0;
  return complexity || statistic ? Row{node, base, end.substr(1)} : Row{node, name, {}};
}

double unit_in_us(const json::Node& row) {
  static const std::map<std::string, double> units{
      {"ns", 1e-3}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}};
  const auto unit = units.find(text_or(row, "time_unit", "ns"));
  if (unit == units.end()) row.at("time_unit").fail("must be ns, us, ms or s");
  return unit->second;
}

Measurement read_case(const std::string& name, const std::vector<json::Node>& rows, bool on_host) {
  Measurement measurement;
  measurement.name = name;
  measurement.setup.timer = "google-benchmark";
  const bool on_gpu = !on_host && contains(name, "/manual_time");
  if (on_gpu) measurement.tick_us = kEventTickUs;
  std::set<double> repetitions;
  for (const json::Node& row : rows) {
    if (is_set(row, "error_occurred"))
      return unmeasured(name, Status::error, text_or(row, "error_message", "the benchmark failed"));
    if (is_set(row, "skipped"))
      return unmeasured(name, Status::skipped,
                        text_or(row, "skip_message", "the benchmark skipped itself"));
    const auto index = row.find("repetition_index");
    if (index && !repetitions.insert(index->number()).second) {
      return unmeasured(name, Status::error,
                        "measured twice: two benchmarks have this name. Rename one");
    }
    const auto time = row.find("real_time");
    const double time_us = time ? time->number() * unit_in_us(row) : 0;
    if (!is_time(time_us)) {
      return unmeasured(name, Status::error,
                        "its real_time is zero, negative or no number. Check that the benchmark "
                        "does work, and sets its time");
    }
    measurement.samples_us[on_gpu ? Metric::gpu : Metric::wall].push_back(time_us);
  }
  return measurement;
}

}  // namespace

std::string with_null_for_nan(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at + 1;
    if (text[at] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      ++end;
    } else if (text[at] == '-' || std::isalpha(static_cast<unsigned char>(text[at])) != 0) {
      while (end < text.size() && std::isalpha(static_cast<unsigned char>(text[end])) != 0) ++end;
    }
    const std::string_view token = text.substr(at, end - at);
    const std::string_view word = token.substr(token.front() == '-' ? 1 : 0);
    out += word == "NaN" || word == "nan" || word == "Infinity" || word == "inf" ? "null" : token;
    at = end;
  }
  return out;
}

std::vector<Measurement> read_google_benchmark(const json::Node& root, bool on_host) {
  const std::vector<json::Node> nodes = root.at("benchmarks").items();
  std::set<std::string> all_names;
  for (const json::Node& node : nodes) all_names.insert(node.at("name").text());

  std::map<std::string, std::map<std::string, std::vector<json::Node>>> rows;
  for (const json::Node& node : nodes) {
    const Row row = classify(node, all_names);
    if (row.name.empty()) node.fail("holds a benchmark without a name");
    rows[row.name][row.aggregate].push_back(row.node);
  }
  std::vector<Measurement> measurements;
  for (auto& [name, by_aggregate] : rows) {
    // An aggregate stands in only where the repetitions were left out of the file.
    for (const char* source : {"", "median", "mean"}) {
      if (by_aggregate.count(source) == 0) continue;
      measurements.push_back(read_case(name, by_aggregate[source], on_host));
      break;
    }
  }
  return measurements;
}

std::vector<std::string> google_benchmark_arguments(const std::string& output,
                                                    const std::vector<std::string>& wanted) {
  constexpr std::size_t kLongestFilter = 4000;
  std::vector<std::string> arguments{"--benchmark_out=" + output, "--benchmark_out_format=json"};
  std::vector<std::string> patterns = wanted;
  for (std::string& pattern : patterns) {
    // Its builds differ in what a backslash may escape. A dot matches in all of them.
    std::replace_if(
        pattern.begin(), pattern.end(),
        [](char c) {
          return contains("\\^$|?*+()[]{}", {&c, 1});
        },
        '.');
  }
  const std::string filter = join(patterns, "|");
  if (!wanted.empty() && filter.size() < kLongestFilter)
    arguments.push_back("--benchmark_filter=^(" + filter + ")$");
  return arguments;
}

}  // namespace paceline
