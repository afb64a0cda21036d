#include <cupti.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "base/error.hpp"
#include "measure/cuda/argument_reader.hpp"
#include "measure/cuda/call_counter.hpp"
#include "measure/cuda/cupti_library.hpp"
#include "measure/cuda/driver.hpp"
#include "measure/cuda/record_reader.hpp"
#include "measure/cuda/tracer.hpp"

namespace paceline::cuda {
namespace {

/// CUPTI clears each buffer before use, and every burst takes a new one.
constexpr std::size_t kBufferBytes = std::size_t{256} << 10;

std::array<CUpti_ActivityKind, 4> kinds_of(Records records) {
  return {records == Records::serial ? CUPTI_ACTIVITY_KIND_KERNEL
                                     : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
          CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2};
}

class Cupti : public Tracer {
 public:
  /// Never destroyed: CUPTI may call back until the process is gone, and cuptiFinalize is unsafe.
  static Cupti& instance() {
    static auto* const cupti = new Cupti;
    return *cupti;
  }

  void attach() {
    PACELINE_CUPTI(cuptiSubscribe, &subscriber_, on_callback, this);
    next_record_ = find_cupti<decltype(cuptiActivityGetNextRecord)>("cuptiActivityGetNextRecord");
    PACELINE_CUPTI(cuptiEnableCallback, 1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE,
                   CUPTI_CBID_RESOURCE_MODULE_LOADED);
    PACELINE_CUPTI(cuptiActivityRegisterCallbacks, on_buffer_wanted, on_buffer_full);
    const std::vector<std::string_view> names = driver_call_names();
    for (CUpti_CallbackId id = 1; id < names.size(); ++id) {
      const CallFacts facts = facts_of_call(names[id]);
      if (changes_graph(names[id]) || facts.kind == CallKind::unload) watched_calls_.push_back(id);
      if (facts.kind == CallKind::launch) launch_calls_.push_back(id);
      if (facts.handling != Handling::none || facts.kind == CallKind::capture ||
          enqueues(facts.kind))
        resource_calls_.push_back(id);
      if (facts.handling != Handling::none && facts.resource == Resource::device)
        memory_calls_.push_back(id);
    }
    watch_graphs();
  }

  void watch_graphs() override {
    reads_arguments_ = true;
    report(watched_calls_, 1);
  }

  std::string version() override {
    std::uint32_t number = 0;
    PACELINE_CUPTI(cuptiGetVersion, &number);
    return std::to_string(number);
  }

  void start(Records records) override {
    records_ = records;
    reader_.take();  // A graph launched between two traces can leave records.
    for (const auto kind : kinds_of(records_)) PACELINE_CUPTI(cuptiActivityEnable, kind);
    counter_.take_memory_events();
    report(memory_calls_, 1);
  }

  std::vector<MemoryEvent> take_memory_events() override { return counter_.take_memory_events(); }

  Trace stop() override {
    report(memory_calls_, 0);
    for (const auto kind : kinds_of(records_)) PACELINE_CUPTI(cuptiActivityDisable, kind);
    // Unless forced, a flush holds back a buffer with an incomplete record, and so hides the fault.
    PACELINE_CUPTI(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    std::size_t dropped = 0;
    PACELINE_CUPTI(cuptiActivityGetNumDroppedRecords, nullptr, 0, &dropped);
    reader_.on_dropped(dropped);
    return reader_.take();
  }

  void rehearse(const Device::Work& work) override {
    watch_graphs();
    arguments_.begin_rehearsal();
    const auto turn = [&](std::uint32_t on) {
      report(launch_calls_, on);
      report(memory_calls_, on);
    };
    while_on(turn, work);
    arguments_.end_rehearsal();
  }

  DriverCalls count_calls(CUcontext context, CUdevice device, const Device::Work& work,
                          bool with_sites) override {
    counter_.begin(context, with_sites);
    while_on([&](std::uint32_t on) { report_calls(on); }, work);
    DriverCalls calls = counter_.finish(device);
    if (arguments_.has_launched_conditional()) {
      calls.unseen = why_blind_to_conditionals();
      is_blind_to_graphs_ = !calls.unseen.empty();
    } else if (is_blind_to_graphs_ && calls.graph_launches > 0) {
      calls.unseen = "earlier in this process " + why_blind_to_conditionals();
    }
    if (cupti_release() < runtime_release()) {
      calls.older_cupti = "This is CUPTI " + version_text(cupti_release()) +
                          "; use that of the test's CUDA, " + toolkit_version();
    }
    calls.arguments = arguments_.take();
    PACELINE_CUPTI(cuptiGetStreamIdEx, context, CU_STREAM_LEGACY, 0, &calls.default_stream);
    return calls;
  }

  void follow_resources(const Device::Work& work) override {
    counter_.take_memory_events();
    reads_arguments_ = false;
    const auto turn = [&](std::uint32_t on) {
      is_following_ = on != 0;
      report(resource_calls_, on);
    };
    while_on(turn, work);
  }

  bool is_blind_to_graphs() override { return is_blind_to_graphs_; }

  Number launch_count() override { return is_following_ ? counter_.launch_count() : Number(); }

 private:
  template <class Switch>
  static void while_on(Switch turn, const Device::Work& work) {
    turn(1);
    try {
      work();
    } catch (...) {
      turn(0);
      throw;
    }
    turn(0);
  }

  void report(const std::vector<CUpti_CallbackId>& calls, std::uint32_t on) {
    const auto enable = find_cupti<decltype(cuptiEnableCallback)>("cuptiEnableCallback");
    for (const auto call : calls)
      check_cupti(enable(on, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, call));
  }

  void report_calls(std::uint32_t on) {
    PACELINE_CUPTI(cuptiEnableDomain, on, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API);
    PACELINE_CUPTI(cuptiEnableDomain, on, subscriber_, CUPTI_CB_DOMAIN_RUNTIME_API);
  }

  static void CUPTIAPI on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/,
                                   const void* data) {
    Cupti& cupti = *static_cast<Cupti*>(self);
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      const auto* module = static_cast<const CUpti_ModuleResourceData*>(
          static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
      if (module->pCubin != nullptr) cupti.reader_.on_module({module->pCubin, module->cubinSize});
    } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
      const auto& call = *static_cast<const CUpti_CallbackData*>(data);
      cupti.counter_.on_call(domain, call);
      if (domain == CUPTI_CB_DOMAIN_DRIVER_API && cupti.reads_arguments_)
        cupti.arguments_.on_call(call);
    }
  }

  static void CUPTIAPI on_buffer_wanted(std::uint8_t** buffer, std::size_t* bytes,
                                        std::size_t* most_records) {
    *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
    *bytes = *buffer == nullptr ? 0 : kBufferBytes;
    *most_records = 0;
  }

  static void CUPTIAPI on_buffer_full(CUcontext /*context*/, std::uint32_t /*stream*/,
                                      std::uint8_t* buffer, std::size_t /*bytes*/,
                                      std::size_t valid_bytes) {
    Cupti& cupti = instance();
    CUpti_Activity* record = nullptr;
    CUptiResult result = CUPTI_SUCCESS;
    while ((result = cupti.next_record_(buffer, valid_bytes, &record)) == CUPTI_SUCCESS) {
      cupti.reader_.on_record(*record);
    }
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) cupti.reader_.on_dropped(1);
    std::free(buffer);
  }

  CUpti_SubscriberHandle subscriber_ = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record_ = nullptr;
  std::vector<CUpti_CallbackId> resource_calls_;  ///< Those that enqueue, or handle a resource.
  std::vector<CUpti_CallbackId> memory_calls_;    ///< Of those, the ones that a trace reports.
  std::vector<CUpti_CallbackId> launch_calls_;
  std::vector<CUpti_CallbackId> watched_calls_;  ///< Those that change a graph, or unload kernels.
  std::atomic<bool> reads_arguments_ = true;
  bool is_following_ = false;
  bool is_blind_to_graphs_ = false;
  Records records_ = Records::concurrent;
  RecordReader reader_;
  CallCounter counter_;
  ArgumentReader arguments_;
};

}  // namespace

Tracing attach_cupti() {
  try {
    Cupti::instance().attach();
    return {&Cupti::instance(), {}};
  } catch (const Error& error) {
    return {nullptr, error.what()};
  }
}

}  // namespace paceline::cuda
