#pragma once

// A quick hash that baselines store, so no library's version may change it.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace paceline {

/// Zero stands for an unknown one. A sum of digests is one that ignores their order.
using Digest = std::uint64_t;

Digest digest_of(std::initializer_list<std::uint64_t> words);
Digest digest_of(std::string_view bytes);

/// Sixteen hexadecimal digits; empty if it is unknown.
std::string to_hex(Digest digest);

/// Reads what `to_hex` wrote. Any other text stands for its own digest.
Digest parse_digest(std::string_view text);

}  // namespace paceline
