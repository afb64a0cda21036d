#include "model/measurement.hpp"

#include <future>
#include <thread>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "model/schema.hpp"

namespace paceline {
namespace {

/// Leaves in `measurement` what it read before a fault, which names the case that it belongs to.
void read_into(Measurement& measurement, const json::Node& object) {
  if (const auto format = object.find("format")) check_format(*format);
  json::Reader::read(object, measurement);
}

Measurement parse_line(std::string_view line, const std::string& file, std::size_t number) {
  Measurement measurement;
  try {
    const json::Document document(
        line, {file, "Correct the command that wrote it: one JSON object a line.", number});
    read_into(measurement, document.root());
  } catch (const Error& error) {
    return unmeasured(measurement.name, Status::error, error.what(), measurement.device.name);
  }
  return measurement;
}

std::vector<Measurement> parse_part(const std::vector<std::string_view>& lines, std::size_t first,
                                    std::size_t end, const std::string& file) {
  // A file of another kind would give an error for each of its lines.
  constexpr std::size_t kMostBrokenLines = 10;
  std::vector<Measurement> measurements;
  std::size_t broken = 0;
  for (std::size_t i = first; i < end && broken < kMostBrokenLines; ++i) {
    if (trim(lines[i]).empty()) continue;
    measurements.push_back(parse_line(lines[i], file, i + 1));
    if (measurements.back().name.empty()) ++broken;
  }
  return measurements;
}

}  // namespace

Measurement unmeasured(std::string name, Status status, std::string reason, std::string device) {
  Measurement measurement;
  measurement.name = std::move(name);
  measurement.status = status;
  measurement.reason = std::move(reason);
  measurement.device.name = std::move(device);
  return measurement;
}

Metric main_metric(const Times& times) {
  if (!times[Metric::gpu].empty()) return Metric::gpu;
  return times[Metric::transfer].empty() ? Metric::wall : Metric::transfer;
}

double main_time_us(const Measurement& measurement) {
  return median(measurement.samples_us[main_metric(measurement.samples_us)]);
}

std::string to_line(const Measurement& measurement) {
  std::string line;
  json::Writer writer(line);
  writer.required("format", kFormat);
  writer.members_of(measurement);
  writer.close();
  return line + '\n';
}

Measurement read_measurement(const json::Node& object) {
  Measurement measurement;
  read_into(measurement, object);
  return measurement;
}

std::vector<Measurement> parse_lines(std::string_view text, const std::string& file) {
  const std::vector<std::string_view> lines = split_lines(text);
  // Reading JSON is most of the time that a suite of thousands of cases takes to judge.
  constexpr std::size_t kFewestLinesInPart = 500;
  const std::size_t cores = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  const std::size_t step = std::max(kFewestLinesInPart, lines.size() / cores + 1);
  std::vector<std::future<std::vector<Measurement>>> parts;
  for (std::size_t first = 0; first < lines.size(); first += step) {
    parts.push_back(std::async(first == 0 ? std::launch::deferred : std::launch::async, [&, first] {
      return parse_part(lines, first, std::min(first + step, lines.size()), file);
    }));
  }
  std::vector<Measurement> measurements;
  for (auto& part : parts) {
    std::vector<Measurement> more = part.get();
    measurements.insert(measurements.end(), std::make_move_iterator(more.begin()),
                        std::make_move_iterator(more.end()));
  }
  return measurements;
}

}  // namespace paceline
