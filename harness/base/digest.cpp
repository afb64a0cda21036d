#include "base/digest.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace paceline {
namespace {

constexpr std::size_t kHexDigits = 16;

/// For a given state no two words give the same, and a word's high bits reach the low ones.
std::uint64_t absorb(std::uint64_t state, std::uint64_t word) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const std::uint64_t product = (state ^ word) * kGoldenRatio;
  return product ^ (product >> 29);
}

}  // namespace

Digest digest_of(std::initializer_list<std::uint64_t> words) {
  std::uint64_t state = words.size() + 1;
  for (const std::uint64_t word : words) state = absorb(absorb(state, word), 1);
  return std::max<Digest>(absorb(state, 1), 1);
}

Digest digest_of(std::string_view bytes) {
  // Four lanes keep the multiplier busy: a library's module has megabytes of code.
  using Lanes = std::array<std::uint64_t, 4>;
  Lanes lanes{1, 2, 3, 4};
  const auto take = [&](const char* from, std::size_t size) {
    Lanes words{};
    std::memcpy(words.data(), from, size);
    for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = absorb(absorb(lanes[i], words[i]), 1);
  };
  std::size_t at = 0;
  for (; bytes.size() - at >= sizeof lanes; at += sizeof lanes) take(&bytes[at], sizeof lanes);
  if (at < bytes.size()) take(&bytes[at], bytes.size() - at);
  return digest_of({bytes.size(), lanes[0], lanes[1], lanes[2], lanes[3]});
}

std::string to_hex(Digest digest) {
  if (digest == 0) return {};
  std::array<char, kHexDigits> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), digest, 16).ptr;
  return std::string(static_cast<std::size_t>(digits.end() - end), '0').append(digits.begin(), end);
}

Digest parse_digest(std::string_view text) {
  if (text.empty()) return 0;
  Digest digest = 0;
  const char* end = text.data() + text.size();
  const bool is_hex =
      text.size() == kHexDigits && std::from_chars(text.data(), end, digest, 16).ptr == end;
  return is_hex ? digest : digest_of(text);
}

}  // namespace paceline
