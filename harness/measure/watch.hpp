#pragma once

#include <vector>

#include "measure/device.hpp"

namespace paceline {

/// Probes the card around one case's samples, and notes in the measurement what it saw.
class Watch {
 public:
  Watch(Device& device, Measurement& measurement) : device_(device), out_(measurement) {}

  /// Waits for the clock: an idle desktop card has to ramp up, and a hot one to recover.
  void settle_clock();
  /// Whether another process keeps the GPU busy. It probes only if NVML does not rule that out.
  bool finds_neighbour();
  /// Gives the case the canaries of the quiet card, once the card is quiet again. Beside a
  /// neighbour that is not to be waited for.
  void time_canaries(bool has_neighbour);
  bool clock_has_stopped_rising();

  /// Gives a clock that the body pulled down some time to come back.
  void rest();

  void begin_samples();
  void after_burst();
  /// Looks for pauses once more, and discards the samples that a brief one interrupted.
  void end_samples(double sample_us);

 private:
  double read_clock();
  Canaries steady_canaries();
  bool wait_for_quiet_memory();
  void look_for_pauses(double duration_us);
  void survey_brief_pauses(double sample_us);

  Device& device_;
  Measurement& out_;
  double last_mhz_ = 0;
  double probed_us_ = 0;
  double paused_us_ = 0;
  double samples_began_us_ = 0;
  double waited_before_us_ = 0;
  double rest_left_us_ = 5e5;
  std::vector<double> burst_clocks_;
};

/// Takes the canaries of the quiet card. Call it before any test has freed memory.
void calibrate(Device& device);

}  // namespace paceline
