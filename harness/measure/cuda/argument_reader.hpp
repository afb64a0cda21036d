#pragma once

#include <cupti.h>

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "measure/call_kind.hpp"
#include "measure/cuda/addresses.hpp"
#include "measure/fingerprint.hpp"

namespace paceline::cuda {

/// Whether a driver call gives an executable graph its kernels' arguments, or destroys it.
bool changes_graph(std::string_view function);

/// Reads the arguments of kernels from the driver calls that CUPTI reports, on any thread. A
/// graph's are read when it is instantiated: its launch shows none.
///
/// CUPTI's guide says that calling the driver in a callback may hang. So a rehearsal finds the
/// kernels, whose parameters are asked for before the call that is read, and its addresses after
/// it. A callback asks only for what may be gone by then: a graph that is instantiated, a kernel
/// that the rehearsal did not leave loaded, and a pool's block from before the rehearsal.
class ArgumentReader {
 public:
  void begin_rehearsal();
  void end_rehearsal();
  void on_call(const CUpti_CallbackData& call);

  /// Those of the launches since the rehearsal.
  Arguments take();

  /// Whether any of those launches was of a graph with a loop or a branch.
  bool has_launched_conditional() const { return state_.has_launched_conditional; }

 private:
  /// The offset and size of each parameter. Nothing if the driver cannot say.
  using Layout = std::optional<std::vector<std::pair<std::size_t, std::size_t>>>;
  using Lock = std::unique_lock<std::mutex>;
  enum class Phase { idle, rehearsing, reading };

  /// What the driver says of a kernel. CUPTI 12.1's callbacks do not name those of cuBLAS 13.
  struct Signature {
    std::string symbol;
    Layout layout;
  };

  /// A copy of its arguments, which outlives the callback.
  struct Launch {
    std::string symbol;
    std::optional<std::vector<std::string>> values;
    KnownAddresses addresses;
  };

  struct Graph {
    Arguments arguments;
    bool has_conditional = false;
  };

  struct State {
    Phase phase = Phase::idle;
    std::set<CUfunction> rehearsed;
    std::map<CUfunction, Signature> signatures;
    AddressBook book;
    std::vector<Launch> launches;  ///< Not yet in `arguments`.
    Arguments arguments;
    bool has_launched_conditional = false;
  };

  static Layout layout_of(CUfunction function);
  static Signature signature_of(CUfunction function);
  static Launch copy(const Signature& kernel, void** values, void** extra, AddressBook& book);
  static Arguments arguments_of(std::vector<Launch> launches);
  static Graph read(CUgraph graph);

  void on_launch(const CUpti_CallbackData& call, Lock& lock);
  void on_memory(const CallFacts& facts, const CUpti_CallbackData& call, Lock& lock);
  void settle(Lock& lock);

  std::mutex mutex_;  // The driver is not called under it, since it may call back.
  State state_;
  std::map<CUgraphExec, Graph> graphs_;
};

}  // namespace paceline::cuda
