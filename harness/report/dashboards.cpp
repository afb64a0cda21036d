#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/json/document.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "model/throughput.hpp"
#include "report/documents.hpp"
#include "report/escape.hpp"

namespace paceline {
namespace {

std::string number_field(const Number& number) {
  return number ? fmt::format("{}", round_to_digits(*number, 6)) : "";
}

}  // namespace

std::string bencher_report(const Results& results) {
  std::map<std::string, std::map<std::string, std::vector<double>>> times_ns;
  for (const CaseResult& result : results.cases) {
    if (!result.time_us) continue;
    for (const Measurement& process : result.evidence.processes) {
      times_ns[full_name(result)][result.device].push_back(main_time_us(process) * 1e3);
    }
  }
  std::string text = "{";
  for (const auto& [name, by_device] : times_ns) {
    for (const auto& [device, times] : by_device) {
      text += text.size() == 1 ? "\n  " : ",\n  ";
      json::append_quoted(text,
                          by_device.size() == 1 ? name : fmt::format("{} on {}", name, device));
      const auto [least, most] = std::minmax_element(times.begin(), times.end());
      text +=
          fmt::format(R"(: {{"latency": {{"value": {}, "lower_value": {}, "upper_value": {}}}}})",
                      number_field(median(times)), number_field(*least), number_field(*most));
    }
  }
  return text + "\n}\n";
}

std::string csv_report(const Results& results) {
  std::string text =
      "suite,case,device,verdict,metric,time_us,baseline_us,limit_us,gb_per_s,gflop_per_s,"
      "processes\n";
  for (const CaseResult& result : results.cases) {
    std::vector<std::string> fields{csv_field(result.suite), csv_field(result.name.value_or("")),
                                    csv_field(result.device), std::string(name_of(result.verdict))};
    fields.resize(10);
    if (result.time_us && !result.evidence.processes.empty()) {
      const Measurement& first = result.evidence.processes.front();
      const Metric metric = main_metric(first.samples_us);
      fields[4] = name_of(metric);
      fields[5] = number_field(result.time_us);
      for (const Comparison& comparison : result.comparisons) {
        if (comparison.metric != metric) continue;
        fields[6] = number_field(comparison.baseline_us);
        fields[7] = number_field(comparison.limit_us);
      }
      fields[8] = number_field(gb_per_s(first.setup, *result.time_us));
      fields[9] = number_field(gflop_per_s(first.setup, *result.time_us));
    }
    text += fmt::format("{},{}\n", join(fields, ","),
                        result.time_us ? result.evidence.processes.size() : 0);
  }
  return text;
}

std::string cdash_measurements(const Results& results) {
  std::string text;
  for (const CaseResult& result : results.cases) {
    if (!result.time_us) continue;
    text += fmt::format(
        "<CTestMeasurement type=\"numeric/double\" name=\"{} (us)\">{}</CTestMeasurement>\n",
        escape_xml(result.name.value_or("")), number_field(result.time_us));
  }
  // CTest cuts a passing test's output at 1,024 bytes unless it holds this word.
  return text.empty() ? text : text + "CTEST_FULL_OUTPUT\n";
}

}  // namespace paceline
