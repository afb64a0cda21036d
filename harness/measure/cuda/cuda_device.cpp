#include <array>
#include <cmath>
#include <future>
#include <map>
#include <random>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "measure/cuda/nvml.hpp"
#include "measure/cuda/probes.hpp"
#include "measure/cuda/range_profiler.hpp"
#include "measure/cuda/tracer.hpp"
#include "measure/host_sampler.hpp"
#include "measure/work.hpp"
#include "model/protocol.hpp"

namespace paceline {
namespace cuda {
namespace {

constexpr double kTickProbeUs = 10;

std::string device_name(CUdevice device) {
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size(), device), "asking for the GPU's name");
  return name.data();
}

std::string uuid_of(CUdevice device) {
  CUuuid uuid{};
  driver().cuDeviceGetUuid_v2(&uuid, device);
  return spell_uuid(device_name(device), {uuid.bytes, sizeof uuid.bytes});
}

DeviceFacts facts_of(CUdevice device) {
  constexpr auto kMpsEnabled = static_cast<CUdevice_attribute>(133);  // Named from CUDA 12.3 on.
  const auto number = [&](CUdevice_attribute which) {
    return static_cast<double>(attribute(device, which));
  };
  DeviceFacts facts;
  facts.name = device_name(device);
  facts.uuid = uuid_of(device);
  facts.peak_gb_per_s = std::round(2 * number(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                                   number(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8 / 1e6);
  facts.nominal_mhz = number(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1e3;
  facts.display = attribute(device, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0;
  facts.mps = attribute(device, kMpsEnabled) != 0;
  return facts;
}

/// The size of a block that is allocated only to move what is allocated after it.
std::size_t shift_bytes(unsigned attempt, std::size_t unit, std::size_t most_units) {
  if (attempt == 0) return 0;
  return unit * (1 + std::mt19937(attempt + static_cast<unsigned>(unit))() % most_units);
}

using FutureNvml = std::shared_future<std::unique_ptr<Nvml>>;

/// NVML takes 15 ms to start, which hides behind the making of a context.
const FutureNvml& nvml_of(CUdevice device) {
  static auto* const started = new std::map<CUdevice, FutureNvml>;
  FutureNvml& nvml = (*started)[device];
  if (!nvml.valid()) {
    nvml = std::async(std::launch::async,
                      [uuid = uuid_of(device)] { return std::make_unique<Nvml>(uuid); });
  }
  return nvml;
}

class CudaDevice : public Device {
 public:
  CudaDevice(CUcontext context, CUdevice device, Tracing tracing, unsigned attempt)
      : context_(context),
        device_(device),
        tracing_(std::move(tracing)),
        nvml_(*nvml_of(device).get()),
        facts_(facts_of(device)),
        probes_(device),  // Before the shifts, so that the canaries read the same memory each time.
        page_shift_(shift_bytes(attempt, std::size_t{2} << 20, 32)),
        block_shift_(shift_bytes(attempt, 512, 2047)) {
    if (tracing_.tracer == nullptr) return;
    try {
      // A graph's loop gives one record for all its turns unless tracing has once been on.
      tracing_.tracer->start(Records::concurrent);
      const Probe traced = probes_.probe(kTickProbeUs);
      tracing_.tracer->stop();
      traced_tick_us = traced.tick_us;
    } catch (const Error& error) {
      tracing_ = {nullptr, error.what()};
    }
  }

  void describe(Measurement& measurement) override {
    measurement.device = facts_;
    measurement.device.power_limit_w = nvml_.power_limit_w();
    measurement.device.other_processes = nvml_.other_processes();
    measurement.setup.sm_count = attribute(device_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    const std::string& version = nvml_.driver_version();
    measurement.software = {version.empty() ? "for CUDA " + driver_api_version() : version,
                            toolkit_version(),
                            tracing_.tracer == nullptr ? "" : tracing_.tracer->version()};
  }

  CUstream_st* stream() override { return probes_.stream(); }
  double now_us() override { return os::now_us(); }
  double cpu_wait_us() override { return os::thread_wait_us(); }

  void synchronize() override {
    check(driver().cuCtxSynchronize(), "running the test's work");
    check_runtime();
  }

  void evict_cache() override { probes_.evict_cache(); }
  Probe probe(double duration_us) override { return probes_.probe(duration_us); }
  Canaries time_canaries() override {
    return probes_.time_canaries({Canary::arithmetic, Canary::read, Canary::random, Canary::copy});
  }
  double time_reads_us() override {
    return probes_.time_canaries({Canary::read})[Canary::read].value_or(0);
  }
  double time_launches_us() override { return probes_.time_launches_us(); }
  double time_enqueue_us() override { return probes_.time_enqueue_us(); }
  double launch_count() override {
    const Number all = tracing_.tracer == nullptr ? Number() : tracing_.tracer->launch_count();
    return all.value_or(probes_.launch_count());
  }
  double time_host_us() override { return this_host().probe(0).canary_us; }
  Number time_bus_us() override { return probes_.time_bus_us(); }
  double time_gated_marker_us() override { return probes_.time_gated_marker_us(); }
  std::string throttle() override { return nvml_.throttle(); }
  std::string tracing_obstacle() override { return tracing_.obstacle; }
  void mark(Activity::Kind marker) override { probes_.mark(marker); }

  Trace trace(const Work& work, Records records) override {
    tracing_.tracer->start(records);
    try {
      work();
    } catch (...) {
      driver().cuCtxSynchronize();
      try {
        tracing_.tracer->stop();
      } catch (const Error& error) {  // The body's failure is the one to report.
        tracing_ = {nullptr, error.what()};
      }
      throw;
    }
    return tracing_.tracer->stop();
  }

  void rehearse(const Work& work) override { tracing_.tracer->rehearse(work); }

  DriverCalls count_calls(const Work& work, bool with_sites) override {
    return tracing_.tracer->count_calls(context_, device_, work, with_sites);
  }

  void follow_resources(const Work& work) override { tracing_.tracer->follow_resources(work); }

  void watch_graphs() override {
    if (tracing_.tracer != nullptr) tracing_.tracer->watch_graphs();
  }

  Profiler& profiler() override {
    if (!profiler_) profiler_ = start_range_profiler(context_, device_);
    return *profiler_;
  }

  std::vector<MemoryEvent> take_memory_events() override {
    return tracing_.tracer->take_memory_events();
  }

  double graph_memory_bytes(const Work& work) override {
    const auto bytes = [&](CUgraphMem_attribute which) {
      cuuint64_t value = 0;
      driver().cuDeviceGetGraphMemAttribute(device_, which, &value);
      return static_cast<double>(value);
    };
    if (bytes(CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT) == 0) return 0;
    // A graph keeps its memory between launches, and so would not move the high-water mark.
    check(driver().cuDeviceGraphMemTrim(device_), "trimming the memory of graphs");
    cuuint64_t zero = 0;
    check(driver().cuDeviceSetGraphMemAttribute(device_, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &zero),
          "resetting the high-water mark of graphs");
    const double before = bytes(CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT);
    work();
    return std::max(0.0, bytes(CU_GRAPH_MEM_ATTR_USED_MEM_HIGH) - before);
  }

  double time_by_events_us(const Work& work) override {
    check(driver().cuEventRecord(start_.get(), CU_STREAM_LEGACY), "recording an event");
    return time_from_start_us(work);
  }

  double time_behind_gate_us(const Work& work, double gate_us) override {
    if (driver().wait_context_event == nullptr) return 0;
    probes_.hold(gate_us);
    check(driver().cuEventRecord(start_.get(), stream()), "recording an event");
    if (driver().wait_context_event(context_, start_.get()) != CUDA_SUCCESS) return 0;
    return time_from_start_us(work);
  }

 private:
  double time_from_start_us(const Work& work) {
    work();
    // An event in one stream would not wait for the non-blocking ones.
    if (driver().record_context_event == nullptr ||
        driver().record_context_event(context_, end_.get()) != CUDA_SUCCESS) {
      synchronize();
      check(driver().cuEventRecord(end_.get(), CU_STREAM_LEGACY), "recording an event");
    }
    synchronize();
    return elapsed_us(start_, end_);
  }

  CUcontext context_;
  CUdevice device_;
  Tracing tracing_;
  const Nvml& nvml_;
  DeviceFacts facts_;
  Probes probes_;
  Buffer page_shift_;
  Buffer block_shift_;
  Owned<CUevent> start_ = make_event();
  Owned<CUevent> end_ = make_event();
  std::unique_ptr<Profiler> profiler_;
};

Tracing start_tracing() {
  if (!os::environment(protocol::kProfile).empty())
    return {nullptr, "CUPTI is left to the profiler"};
  if (counts_work()) return {nullptr, "CUPTI is left to the work counters"};
  if (os::environment("PACELINE_TIMER") == "events") return {nullptr, "PACELINE_TIMER is events"};
  return attach_cupti();
}

const Tracing& tracing_of_process() {
  static const Tracing tracing = start_tracing();
  return tracing;
}

void require(CUresult result) {
  if (result != CUDA_SUCCESS) throw Unavailable{"no usable GPU: " + describe(result)};
}

/// The current context, or else the one that the CUDA runtime would make.
CUcontext current_context(unsigned long long& id) {
  CUcontext context = nullptr;
  require(driver().cuCtxGetCurrent(&context));
  if (context != nullptr && driver().cuCtxGetId(context, &id) == CUDA_SUCCESS) return context;
  CUdevice device = 0;
  if (context == nullptr || driver().cuCtxGetDevice(&device) != CUDA_SUCCESS)
    require(driver().cuDeviceGet(&device, 0));
  const FutureNvml& nvml = nvml_of(device);
  const CUresult made = driver().cuDevicePrimaryCtxRetain(&context, device);
  nvml.wait();
  require(made);
  require(driver().cuCtxSetCurrent(context));
  require(driver().cuCtxGetId(context, &id));
  return context;
}

bool driver_started = false;

/// What a test can leave changed for the next.
struct State {
  unsigned long long context = 0;
  std::size_t free_bytes = 0;
  std::size_t persisting_bytes = 0;
};

State state_now() {
  State state;
  CUcontext context = nullptr;
  driver().cuCtxGetCurrent(&context);
  if (context == nullptr || driver().cuCtxGetId(context, &state.context) != CUDA_SUCCESS) return {};
  std::size_t total_bytes = 0;
  driver().cuMemGetInfo(&state.free_bytes, &total_bytes);
  driver().cuCtxGetLimit(&state.persisting_bytes, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
  return state;
}

std::optional<State> first_state;

}  // namespace
}  // namespace cuda

Device& current_device(unsigned attempt) {
  const cuda::Driver& api = cuda::driver();
  const cuda::Tracing& tracing = cuda::tracing_of_process();
  cuda::require(api.cuInit(0));
  cuda::driver_started = true;
  if (device_is_lost()) cuda::check(api.cuCtxSynchronize(), "running the test's earlier work");

  // By id, because cudaDeviceReset gives the same handle to a new context. A device is never
  // destroyed: its context frees all that it holds, and may have done so already.
  static auto* const devices = new std::map<unsigned long long, std::unique_ptr<Device>>;
  unsigned long long id = 0;
  CUcontext context = cuda::current_context(id);
  std::unique_ptr<Device>& device = (*devices)[id];
  if (!device) {
    CUdevice card = 0;
    cuda::require(api.cuCtxGetDevice(&card));
    device = std::make_unique<cuda::CudaDevice>(context, card, tracing, attempt);
  }
  if (!cuda::first_state) cuda::first_state = cuda::state_now();
  return *device;
}

bool device_is_spent() {
  if (!cuda::first_state) return false;
  cuda::Tracer* const tracer = cuda::tracing_of_process().tracer;
  if (tracer != nullptr && tracer->is_blind_to_graphs()) return true;
  const cuda::State& first = *cuda::first_state;
  const cuda::State now = cuda::state_now();
  // Libraries keep a few hundred megabytes for good.
  return now.context != first.context || now.persisting_bytes != first.persisting_bytes ||
         now.free_bytes < first.free_bytes / 4 * 3;
}

bool device_is_lost() {
  // compute-sanitizer counts every call that fails, so none is made that is known to.
  CUcontext context = nullptr;
  if (cuda::driver_started) cuda::driver().cuCtxGetCurrent(&context);
  if (context == nullptr) return false;
  const CUresult state = cuda::driver().cuCtxSynchronize();
  return state != CUDA_SUCCESS && state != CUDA_ERROR_INVALID_CONTEXT &&
         state != CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

}  // namespace paceline
