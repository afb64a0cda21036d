#include "judge/occupancy.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "judge/thresholds.hpp"

namespace paceline {
namespace {

// The tool is built without CUDA. A test holds this file against the toolkit's cuda_occupancy.h.

struct Multiprocessor {
  unsigned long architecture;
  double warps;
  double blocks;
  double shared_kib;
};

constexpr std::array<Multiprocessor, 18> kMultiprocessors{{{50, 64, 32, 64},
                                                           {52, 64, 32, 96},
                                                           {53, 64, 32, 64},
                                                           {61, 64, 32, 96},
                                                           {62, 64, 32, 64},
                                                           {70, 64, 32, 96},
                                                           {75, 32, 16, 64},
                                                           {80, 64, 32, 164},
                                                           {86, 48, 16, 100},
                                                           {87, 48, 16, 164},
                                                           {88, 48, 16, 100},
                                                           {89, 48, 24, 100},
                                                           {90, 64, 32, 228},
                                                           {101, 48, 24, 228},
                                                           {103, 64, 32, 228},
                                                           {107, 32, 16, 228},
                                                           {110, 48, 24, 228},
                                                           {120, 48, 24, 100}}};

constexpr double kWarpThreads = 32;
constexpr double kRegistersOfSm = 65536;
constexpr double kRegisterUnit = 256;  // For each warp.

const Multiprocessor& multiprocessor_of(unsigned long architecture) {
  const auto* after =
      std::find_if(kMultiprocessors.begin() + 1, kMultiprocessors.end(),
                   [&](const Multiprocessor& each) { return each.architecture > architecture; });
  return after[-1];
}

double round_up(double amount, double unit) { return std::ceil(amount / unit) * unit; }

}  // namespace

unsigned long number_of(const std::string& architecture) {
  return std::strtoul(architecture.c_str() + (architecture.find('_') + 1), nullptr, 10);
}

double block_of(const Usage& usage) { return usage.block.value_or(kUsualBlock); }

double most_warps(const std::string& architecture) {
  return multiprocessor_of(number_of(architecture)).warps;
}

double resident_warps(const std::string& architecture, const Usage& usage) {
  const unsigned long number = number_of(architecture);
  const Multiprocessor& sm = multiprocessor_of(number);
  const double warps = std::ceil(block_of(usage) / kWarpThreads);

  // A warp's registers all lie in one partition of the SM.
  const double partitions = number == 60 ? 2 : 4;
  const double registers = round_up(std::max(usage.registers, 1.0) * kWarpThreads, kRegisterUnit);
  const double by_registers = partitions * std::floor(kRegistersOfSm / partitions / registers);
  // From Ampere on, the driver takes 1 KiB for each block.
  const double shared = number >= 80 ? round_up(usage.shared_bytes + 1024, 128)
                                     : round_up(std::max(usage.shared_bytes, 1.0), 256);
  return warps * std::floor(std::min({sm.blocks, sm.warps / warps, by_registers / warps,
                                      sm.shared_kib * 1024 / shared}));
}

double warps_to_keep(const std::string& architecture, const Usage& before, const Number& block) {
  Usage in_new_block = before;
  in_new_block.block = block;
  return std::min(resident_warps(architecture, before), resident_warps(architecture, in_new_block));
}

std::vector<double> idle_warps(const std::string& architecture, const Usage& latest,
                               const std::vector<Usage>& earlier) {
  constexpr int kMostWarpsInBlock = 32;
  std::vector<double> idle;
  for (int size = 1; size <= kMostWarpsInBlock; ++size) {
    double warps = warps_to_keep(architecture, latest, size * kWarpThreads);
    for (const Usage& each : earlier)
      warps = std::max(warps, warps_to_keep(architecture, each, size * kWarpThreads));
    idle.push_back(most_warps(architecture) - warps);
  }
  return idle;
}

}  // namespace paceline
