#include "model/throughput.hpp"

#include "base/text.hpp"

namespace paceline {
namespace {

Number billions_a_second(const Number& amount, double time_us) {
  if (!amount || time_us <= 0) return std::nullopt;
  return *amount / time_us / 1e3;
}

}  // namespace

Number gb_per_s(const Setup& setup, double time_us) {
  return billions_a_second(setup.bytes, time_us);
}

Number gflop_per_s(const Setup& setup, double time_us) {
  return billions_a_second(setup.flops, time_us);
}

std::string describe_throughput(const Measurement& measurement, double time_us) {
  std::vector<std::string> parts;
  if (const Number rate = gb_per_s(measurement.setup, time_us)) {
    parts.push_back(format_number(*rate) + " GB/s");
    const double peak = measurement.device.peak_gb_per_s.value_or(0);
    if (peak > 0 && main_metric(measurement.samples_us) == Metric::gpu) {
      parts.back() += " (" + format_number(100 * *rate / peak, 2) + "% of peak)";
    }
  }
  if (const Number rate = gflop_per_s(measurement.setup, time_us)) {
    parts.push_back(format_number(*rate) + " GFLOP/s");
  }
  return join(parts, ", ");
}

}  // namespace paceline
