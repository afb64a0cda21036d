#pragma once

#include <string_view>

namespace paceline {

/// After an `unload`, handles that earlier calls used may be stale.
enum class CallKind { other, launch, graph_launch, synchronization, allocation, capture, unload };

/// What a function of the CUDA driver does, in any of its `_v2` and `_ptsz` forms.
/// Of the runtime's functions it knows the launches.
CallKind kind_of_call(std::string_view function);

}  // namespace paceline
