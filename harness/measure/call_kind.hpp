#pragma once

// What each function of the CUDA driver does, as far as any gauge asks.

#include <map>
#include <optional>
#include <string_view>

#include "measure/ledger.hpp"
#include "measure/trace.hpp"

namespace paceline {

enum class CallKind {
  other,
  launch,
  graph_launch,
  synchronization,
  query,            ///< Of a stream or an event. A loop of them is a wait.
  blocking_copy,    ///< Unless it stays on the device.
  copy,             ///< It blocks only for pageable memory.
  blocking_memset,  ///< Only of pinned memory.
  memset,
  allocation,
  capture,
  unload  ///< Handles that earlier calls used may be stale.
};

/// Whether such a call puts one operation into a stream.
constexpr bool enqueues(CallKind kind) {
  return kind == CallKind::launch || (kind >= CallKind::blocking_copy && kind <= CallKind::memset);
}

/// Its first parameter is a handle or an address. If that is of memory, its second is the size.
enum class Handling { none, returns, takes, gives_back };

struct CallFacts {
  CallKind kind = CallKind::other;
  Handling handling = Handling::none;
  Resource resource = Resource::device;
  bool waits = false;  ///< It waits for the whole device, as a free does.
};

/// Of a driver function, in any of its `_v2` and `_ptsz` forms. Of the runtime's it knows the
/// launches.
CallFacts facts_of_call(std::string_view function);

/// Whether a call blocks until the GPU has done its work. `record` is null if the call has none.
bool is_wait(const CallFacts& facts, const Activity* record);

/// Follows the calls of one thread, to find the loops of queries.
class Polling {
 public:
  /// Whether this call makes a loop of the queries before it. `pending` is the stream or event of a
  /// query that found it busy.
  bool starts_loop(CallKind kind, std::optional<std::uint64_t> pending);

 private:
  std::map<std::uint64_t, std::size_t> queries_;  ///< By handle, since any other call.
  bool is_in_loop_ = false;
};

/// A function's name without such a suffix.
std::string_view plain_call_name(std::string_view function);

}  // namespace paceline
