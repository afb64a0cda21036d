// Timed cases on the simulated GPU.

#include <cstdlib>
#include <deque>
#include <paceline/paceline.hpp>
#include <utility>

#include "stand_in.h"

// As if it linked the runtime of CUDA 13.0.
extern "C" int cudaRuntimeGetVersion(int* version) { return *version = 13000, 0; }

PACELINE_TEST(StandIn, Call) {
  const bool is_slow = std::getenv("SLOW") != nullptr;
  paceline::gpu().measure([&] {
    const long scratch = gpu_allocate(1 << 22);
    gpu_launch("scale", is_slow ? 150 : 100, 256, 16, 1);
    gpu_download(64, 1);
    gpu_free(scratch);
  });
}

PACELINE_TEST(StandIn, Wait) {
  paceline::gpu().measure([] {
    gpu_launch("scale", 100, 256, 0, 1);
    gpu_wait_for_device();
  });
}

PACELINE_TEST(StandIn, Loop) {
  gpu_begin_capture();
  gpu_launch("step", 100, 256, 0, 1);
  gpu_end_capture();
  gpu_add_loop(100);
  paceline::gpu().measure([] { gpu_launch_graph(); });
}

PACELINE_TEST(StandIn, PlainGraph) {
  gpu_begin_capture();
  gpu_launch("step", 100, 256, 0, 1);
  gpu_end_capture();
  gpu_add_loop(0);
  paceline::gpu().measure([] { gpu_launch_graph(); });
}

// Each of these passes the end of a buffer, and two ints that look like an address.
constexpr long kBytes = 4096;
constexpr long kTwoInts = 200L << 32;

PACELINE_TEST(Arguments, Kept) {
  const long buffer = gpu_allocate(kBytes);
  paceline::gpu().measure([&] { gpu_launch_with("fill", buffer + kBytes, kTwoInts); });
}

PACELINE_TEST(Arguments, Scratch) {
  paceline::gpu().measure([] {
    const long buffer = gpu_allocate(kBytes);
    gpu_launch_with("fill", buffer + kBytes, kTwoInts);
    gpu_free(buffer);
  });
}

PACELINE_TEST(Arguments, OfTheCallBefore) {
  long buffer = gpu_allocate(kBytes);
  paceline::gpu().measure([&] {
    gpu_launch_with("fill", buffer + kBytes, kTwoInts);
    gpu_free(std::exchange(buffer, gpu_allocate(kBytes)));
  });
}

PACELINE_TEST(Unforeseen, OldBuffer) {
  std::deque<long> buffers{gpu_allocate(kBytes), gpu_allocate(kBytes), gpu_allocate(kBytes)};
  paceline::gpu().measure([&] {
    buffers.push_back(gpu_allocate(kBytes));
    gpu_launch_with("fill", buffers.front() + kBytes, kTwoInts);
    gpu_free(buffers.front());
    buffers.pop_front();
  });
}

PACELINE_TEST(Unforeseen, ReloadedKernel) {
  const long buffer = gpu_allocate(kBytes);
  paceline::gpu().measure([&] {
    gpu_launch_with("fill", buffer + kBytes, kTwoInts);
    gpu_unload();
  });
}

PACELINE_TEST(Unknown, Alone) {
  paceline::gpu().measure([] { gpu_unknown_work(300); });
}

PACELINE_TEST(Unknown, AfterAKernel) {
  paceline::gpu().measure([] {
    gpu_launch("scale", 100, 256, 0, 1);
    gpu_unknown_work(300);
  });
}
