#pragma once

// Where the program and its libraries lie in memory.

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace paceline::tracer {

template <class T>
T load(std::uintptr_t address) {
  T value{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder and the loader give numbers.
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

struct Span {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  bool holds(std::uintptr_t address, std::size_t bytes = 1) const {
    return address >= begin && address < end && bytes <= end - address;
  }
};

struct Segment {
  Span span;
  std::uintptr_t base;
  std::string file;  ///< An absolute path.
};

/// The readable segments, as they were loaded when it was made.
class Segments {
 public:
  Segments();

  /// Whether a library has since been loaded or unloaded.
  bool are_stale() const;

  /// Null unless one segment holds all those bytes.
  const Segment* at(std::uintptr_t address, std::size_t bytes = 1) const;

 private:
  unsigned long long changes_;
  std::vector<Segment> all_;  ///< By their addresses.
};

}  // namespace paceline::tracer
