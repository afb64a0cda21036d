#include "measure/fingerprint.hpp"

#include <cstring>

namespace paceline {

void Arguments::add(const std::string& symbol, Digest digest) {
  const auto [place, is_new] = by_symbol_.try_emplace(symbol, digest);
  Digest& sum = place->second;
  if (!is_new) sum = sum == 0 || digest == 0 ? 0 : sum + digest;
}

void Arguments::add(const Arguments& more) {
  for (const auto& [symbol, digest] : more.by_symbol_) add(symbol, digest);
  is_complete_ = is_complete_ && more.is_complete_;
}

Digest Arguments::of(const std::string& symbol) const {
  const auto found = by_symbol_.find(symbol);
  return is_complete_ && found != by_symbol_.end() ? found->second : 0;
}

Digest digest_of_argument(std::string bytes, const std::function<bool(std::uint64_t)>& is_address) {
  constexpr std::uint64_t kWidestLoad = 16;
  constexpr std::uint64_t kAnyAddress = std::uint64_t{1} << 47;
  std::uint64_t word = 0;
  for (std::size_t at = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    if (!is_address(word)) continue;
    word = kAnyAddress + word % kWidestLoad;
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  return digest_of(bytes);
}

Fingerprint fingerprint_call(TracedSample& sample, const Arguments& arguments) {
  // A call of memsets alone has a fingerprint too.
  Fingerprint call{{1, digest_of({sample.other_operations, sample.streams}), 1}};
  for (auto& [symbol, kernel] : sample.kernels) {
    Fingerprint& own = kernel.fingerprint;
    own[Part::arguments] = arguments.of(symbol);
    for (const Part part : every<Part>()) {
      // With the code, so that two kernels cannot trade their shapes or arguments unseen.
      const Digest digest = digest_of({own[Part::code], own[part]});
      call[part] = call[part] == 0 || own[part] == 0 ? 0 : call[part] + digest;
    }
  }
  return call;
}

}  // namespace paceline
