// The library that the driver loads for CUDA_INJECTION64_PATH. It follows the process's CUDA calls
// through CUPTI. Whatever goes wrong here, the test goes on, and is not judged.

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <set>

#include "base/machine.hpp"
#include "measure/cuda/cupti_library.hpp"
#include "measure/cuda/graphs.hpp"
#include "tracer/cuda_facts.hpp"
#include "tracer/native_stack.hpp"
#include "tracer/python_stack.hpp"

namespace paceline::tracer {
namespace {

constexpr std::size_t kRecordBufferBytes = std::size_t{1} << 20;

/// Which test runs now.
class Cursor {
 public:
  Cursor() : fixed_(std::strtod(os::environment(trace_log::kTestVariable).c_str(), nullptr)) {
    const std::string path = os::environment(trace_log::kCursorVariable);
    if (path.empty()) return;
    const os::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    void* bytes = ::mmap(nullptr, sizeof *shared_, PROT_READ, MAP_SHARED, file.get(), 0);
    if (bytes == MAP_FAILED) throw Error(path + ": " + describe_errno(errno));
    shared_ = static_cast<const std::atomic<std::uint64_t>*>(bytes);
  }

  double test() const { return shared_ == nullptr ? fixed_ : static_cast<double>(shared_->load()); }

 private:
  double fixed_;
  const std::atomic<std::uint64_t>* shared_ = nullptr;
};

/// Takes every call of the thread, and says whether it starts a loop of queries.
bool starts_poll(const CallFacts& facts, const CUpti_CallbackData& call) {
  thread_local Polling polling;
  const bool is_pending =
      facts.kind == CallKind::query && cuda::result_of(call) == CUDA_ERROR_NOT_READY;
  return polling.starts_loop(facts.kind,
                             is_pending ? std::optional(cuda::word_of(call, 0)) : std::nullopt);
}

class Session {
 public:
  explicit Session(LogWriter& log) : log_(log), tally_(log) {
    log_.next().reads_python = python_.can_read();
  }

  void attach();

  /// Runs one of CUPTI's callbacks. A forked child has no GPU, and none of the other threads.
  template <class Work>
  static void guard(Work work) noexcept {
    Session* session = instance;
    if (session == nullptr) return;
    const int code = errno;
    try {
      work(*session);
    } catch (...) {
      instance = nullptr;  // The tests under way are never done.
      session->fail();
    }
    errno = code;
  }

  void on_call(const CallFacts& facts, const CUpti_CallbackData& call);
  void on_unreported_wait(CUpti_CallbackData call);
  void on_buffer(std::uint8_t* buffer, std::size_t bytes);
  void write(bool has_ended);

  /// Never destroyed: CUPTI may call back until the process is gone.
  static inline std::atomic<Session*> instance = nullptr;

 private:
  using Lock = std::unique_lock<std::mutex>;

  void fail() noexcept;
  void follow_test(double test);
  std::uint32_t default_stream_of(const CUpti_CallbackData& call, Lock& lock);
  Call locate(double test, const CallFacts& facts, const CUpti_CallbackData& call, Lock& lock);
  void on_instantiated(CUgraph graph);
  void on_enqueued(const CallFacts& facts, const CUpti_CallbackData& call);
  void on_other(double test, const CallFacts& facts, const CUpti_CallbackData& call);

  const Cuda cuda_;
  const Cursor cursor_;
  const std::string blindness_ = cuda::why_blind_to_conditionals();
  const bool misses_waits_ = cuda::cupti_release() < 13000;
  std::vector<CallFacts> facts_;  ///< By the id of a driver call.
  std::atomic<double> test_ = 0;
  std::atomic<int> captures_ = 0;
  /// After a graph with a loop or a branch, an older CUPTI loses records of plain graphs too.
  std::atomic<bool> is_blind_to_graphs_ = false;

  // Neither CUPTI nor the driver is called under it, since they call back under their own.
  std::mutex mutex_;
  LogWriter& log_;
  Tally tally_;
  NativeStacks native_;
  PythonStacks python_;
  std::map<std::uint32_t, std::uint32_t> default_streams_;  ///< By context.
  std::map<CUfunction, double> local_bytes_;
  std::set<std::string> libraries_;
};

void Session::attach() {
  const auto on_call = [](void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
    guard([&](Session& session) {
      const auto& call = *static_cast<const CUpti_CallbackData*>(data);
      if (session.misses_waits_ && cuda::ends_unreported_wait(call)) {
        session.on_unreported_wait(call);
      } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        session.on_call(session.facts_.at(id), call);
      }
    });
  };
  const auto on_wanted = [](std::uint8_t** buffer, std::size_t* bytes, std::size_t* most) {
    *buffer = static_cast<std::uint8_t*>(std::malloc(kRecordBufferBytes));
    *bytes = *buffer == nullptr ? 0 : kRecordBufferBytes;
    *most = 0;
  };
  const auto on_full = [](CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                          std::size_t bytes) {
    guard([&](Session& session) { session.on_buffer(buffer, bytes); });
    std::free(buffer);
  };
  CUpti_SubscriberHandle subscriber = nullptr;
  cuda::check_cupti(cuda_.cuptiSubscribe(&subscriber, on_call, nullptr));
  cuda::check_cupti(cuda_.cuptiActivityRegisterCallbacks(on_wanted, on_full));
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMSET,
                          CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2})
    cuda::check_cupti(cuda_.cuptiActivityEnable(kind));
  const std::vector<std::string_view> names = cuda::driver_call_names();
  facts_.resize(names.size());
  for (CUpti_CallbackId id = 1; id < names.size(); ++id) {
    const CallFacts& facts = facts_[id] = facts_of_call(names[id]);
    const bool frees = facts.handling != Handling::none && facts.resource == Resource::device;
    if (facts.kind != CallKind::other || facts.waits || frees ||
        plain_call_name(names[id]) == "cuStreamEndCapture" ||
        (!blindness_.empty() && starts_with(names[id], "cuGraphInstantiate")))
      cuda::check_cupti(cuda_.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id));
  }
  if (misses_waits_) {
    cuda::check_cupti(
        cuda_.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                                  CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020));
  }
}

void Session::fail() noexcept try {
  const Lock lock(mutex_);
  log_.next().fault = "the tracer failed";
  log_.write();
} catch (...) {
  return;
}

// Unless forced, a flush holds back the records of work that still runs.
void Session::write(bool has_ended) {
  cuda_.cuptiActivityFlushAll(has_ended ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  std::size_t dropped = 0;
  cuda_.cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  const std::vector<std::string> libraries = os::loaded_libraries();
  const Lock lock(mutex_);
  if (dropped > 0) tally_.spoil("CUPTI dropped records");
  for (const std::string& file : libraries) {
    if (libraries_.insert(file).second) log_.next().libraries.push_back(file);
  }
  tally_.finish(has_ended);
  log_.write();
}

void Session::follow_test(double test) {
  if (test_ == test) return;
  {
    const Lock lock(mutex_);
    tally_.begin(test);
    python_.forget();
    test_ = test;
  }
  write(false);
}

std::uint32_t Session::default_stream_of(const CUpti_CallbackData& call, Lock& lock) {
  if (call.context == nullptr) return 0;
  const auto known = default_streams_.find(call.contextUid);
  if (known != default_streams_.end()) return known->second;
  lock.unlock();
  std::uint32_t stream = 0;
  cuda_.cuptiGetStreamIdEx(call.context, CU_STREAM_LEGACY, 0, &stream);
  const auto device = cuda_.device_name_and_uuid();
  lock.lock();
  if (default_streams_.empty()) {
    std::tie(log_.next().device, log_.next().uuid) = device;
    log_.write();
  }
  return default_streams_[call.contextUid] = stream;
}

Call Session::locate(double test, const CallFacts& facts, const CUpti_CallbackData& call,
                     Lock& lock) {
  Call made{test, facts, log_.name(plain_call_name(call.functionName))};
  made.default_stream = default_stream_of(call, lock);
  made.native = native_.capture(log_, lock);
  made.python = python_.capture(log_);
  made.is_captured = captures_ > 0;
  return made;
}

void Session::on_instantiated(CUgraph graph) {
  if (cuda::visit_kernel_nodes(cuda_, graph, [](CUgraphNode) {})) is_blind_to_graphs_ = true;
}

void Session::on_enqueued(const CallFacts& facts, const CUpti_CallbackData& call) {
  const bool has_succeeded = cuda::result_of(call) == 0;
  Lock lock(mutex_);
  if (facts.kind != CallKind::launch || !has_succeeded || call.symbolName == nullptr)
    return tally_.confirm(call.correlationId, has_succeeded, 0, {});
  CUfunction function = cuda::launch_of(call).function;
  if (local_bytes_.count(function) == 0) {
    lock.unlock();
    const double bytes = cuda_.local_bytes(function);
    lock.lock();
    local_bytes_[function] = bytes;
  }
  tally_.confirm(call.correlationId, true, local_bytes_[function], call.symbolName);
  if (starts_with(call.symbolName, "paceline_"))
    tally_.spoil("it measures with Paceline, which calls its body as often as it sees fit");
}

void Session::on_other(double test, const CallFacts& facts, const CUpti_CallbackData& call) {
  const bool is_poll = starts_poll(facts, call);
  const bool has_succeeded = cuda::result_of(call) == 0;
  if (const auto made = has_succeeded ? cuda::instantiation_by(call) : std::nullopt)
    return on_instantiated(made->second);
  if (facts.kind == CallKind::capture && has_succeeded) ++captures_;
  if (plain_call_name(call.functionName) == "cuStreamEndCapture" && captures_ > 0) --captures_;
  if (!is_poll && (!has_succeeded || facts.kind == CallKind::query)) return;
  Lock lock(mutex_);
  if (facts.kind == CallKind::unload) local_bytes_.clear();
  // cudaFree(nullptr) is how a program starts its context.
  if (test == 0 || (facts.handling == Handling::gives_back && cuda::word_of(call, 0) == 0)) return;
  const Call made = locate(test, facts, call, lock);
  if (is_poll || is_wait(facts, nullptr)) tally_.add(made, kWaits);
  if (facts.kind == CallKind::allocation) tally_.add(made, kDriverAllocations);
  if (facts.handling == Handling::none || facts.resource > Resource::pinned) return;
  const MemoryEvent event = cuda::memory_event_of(facts, call);
  if (!event.is_free) tally_.add(made, kAllocatedBytes, static_cast<double>(event.bytes));
  if (facts.resource == Resource::device) tally_.add(event);
}

void Session::on_call(const CallFacts& facts, const CUpti_CallbackData& call) {
  const double test = cursor_.test();
  const bool has_ended = call.callbackSite == CUPTI_API_EXIT;
  if (!has_ended && test != 0 && facts.kind != CallKind::query) follow_test(test);
  if (!enqueues(facts.kind) && facts.kind != CallKind::graph_launch) {
    if (has_ended && facts.kind == CallKind::query && test != 0) follow_test(test);
    if (has_ended) on_other(test == test_ ? test : 0, facts, call);
    return;
  }
  if (has_ended) return on_enqueued(facts, call);
  starts_poll(facts, call);
  if (test == 0) return;
  Lock lock(mutex_);
  const Call made = locate(test, facts, call, lock);
  tally_.announce(call.correlationId, made);
  if (facts.kind == CallKind::graph_launch && is_blind_to_graphs_) tally_.spoil_current(blindness_);
}

void Session::on_unreported_wait(CUpti_CallbackData call) {
  for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    call.callbackSite = site;
    on_call({CallKind::synchronization}, call);
  }
}

void Session::on_buffer(std::uint8_t* buffer, std::size_t bytes) {
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = cuda_.cuptiActivityGetNextRecord(buffer, bytes, &record)) == CUPTI_SUCCESS) {
    const std::optional<Record> read = read_record(*record);
    const Lock lock(mutex_);
    if (read) tally_.add(*read);
  }
  const Lock lock(mutex_);
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) tally_.spoil("CUPTI's records could not be read");
}

void start(const Path& folder) {
  static auto& log = *new LogWriter(folder);
  log.next().program = os::own_executable();
  log.write();
  try {
    static auto& session = *new Session(log);
    session.attach();
    ::pthread_atfork(nullptr, nullptr, [] { Session::instance = nullptr; });
    std::atexit([] {
      Session::guard([](Session& own) { own.write(true); });
      Session::instance = nullptr;
    });
    Session::instance = &session;
  } catch (const Error& error) {
    log.next().fault = error.what();
    log.write();
  }
}

}  // namespace
}  // namespace paceline::tracer

extern "C" [[gnu::visibility("default")]] int InitializeInjection() try {
  static std::atomic<bool> has_started = false;
  const std::string folder = paceline::os::environment(paceline::trace_log::kFolderVariable);
  if (!folder.empty() && !has_started.exchange(true)) paceline::tracer::start(folder);
  return 1;
} catch (...) {
  return 1;
}
