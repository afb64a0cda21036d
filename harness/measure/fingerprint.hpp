#pragma once

// From what one call launched to its fingerprint.

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "measure/trace.hpp"

namespace paceline {

/// The arguments of launches, by the kernel's symbol. Unknown if those of any launch are.
class Arguments {
 public:
  void add(const std::string& symbol, Digest digest);
  void add(const Arguments& more);

  /// There were launches of which not even the kernel is known.
  void add_unknown() { is_complete_ = false; }

  Digest of(const std::string& symbol) const;

 private:
  std::map<std::string, Digest> by_symbol_;
  bool is_complete_ = true;
};

/// The digest of one argument. Of an address, which differs between processes, only the alignment
/// counts.
Digest digest_of_argument(std::string bytes, const std::function<bool(std::uint64_t)>& is_address);

/// Gives the sample's kernels their arguments, and returns the fingerprint of the whole call. It
/// holds no name, so a renamed kernel is the same.
Fingerprint fingerprint_call(TracedSample& sample, const Arguments& arguments);

}  // namespace paceline
