#pragma once

// Which words of a kernel's arguments are addresses. Two ints side by side can look like one, so it
// must be an address that this process has at the launch.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "measure/ledger.hpp"

namespace paceline::cuda {

/// Those of a launch that were known without the driver.
struct KnownAddresses {
  std::set<std::uint64_t> mapped;
  std::size_t allocations = 0;  ///< How many came before the launch.
};

/// Follows the process's memory. It does not call the driver.
class AddressBook {
 public:
  void add(const MemoryEvent& event);

  /// Whether only the driver knows of a block at this address.
  bool lacks(std::uint64_t address) const;

  KnownAddresses look_up(const std::vector<std::string>& values);

 private:
  bool has(std::uint64_t address);

  std::map<std::uint64_t, std::uint64_t> block_bytes_;
  std::map<std::uint64_t, bool> is_mapped_by_page_;
  std::size_t allocations_ = 0;
};

/// Asks the driver about the other words, for launches in their order.
class AddressFinder {
 public:
  bool is_address(std::uint64_t word, const KnownAddresses& known);

 private:
  std::map<std::uint64_t, bool> is_address_by_page_;
  std::size_t allocations_ = 0;
};

}  // namespace paceline::cuda
