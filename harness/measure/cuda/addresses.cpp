#include "measure/cuda/addresses.hpp"

#include <cstring>
#include <utility>

#include "base/machine.hpp"
#include "measure/cuda/driver.hpp"

namespace paceline::cuda {
namespace {

constexpr std::uint64_t kAddressPageBytes = 4096;
/// The driver reserves much of the range between these two, and uses little.
constexpr std::uint64_t kLowestOfPools = std::uint64_t{1} << 32;
constexpr std::uint64_t kLowestOfHost = std::uint64_t{1} << 40;

bool may_be_address(std::uint64_t word) { return word >= kLowestOfPools && word >> 57 == 0; }

}  // namespace

void AddressBook::add(const MemoryEvent& event) {
  if (event.is_free) {
    block_bytes_.erase(block_bytes_.lower_bound(event.address),
                       block_bytes_.lower_bound(event.address + event.bytes));
    return;
  }
  block_bytes_[event.address] = event.bytes;
  is_mapped_by_page_.clear();
  ++allocations_;
}

bool AddressBook::lacks(std::uint64_t address) const {
  return may_be_address(address) && address < kLowestOfHost && block_bytes_.count(address) == 0;
}

bool AddressBook::has(std::uint64_t address) {
  if (address < kLowestOfHost) {
    auto block = block_bytes_.upper_bound(address);
    if (block == block_bytes_.begin()) return false;
    --block;
    return address - block->first < block->second;
  }
  const auto [known, is_new] = is_mapped_by_page_.try_emplace(address / kAddressPageBytes);
  if (is_new) known->second = os::is_mapped(address);
  return known->second;
}

KnownAddresses AddressBook::look_up(const std::vector<std::string>& values) {
  KnownAddresses known{{}, allocations_};
  std::uint64_t word = 0;
  for (const std::string& bytes : values) {
    for (std::size_t at = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
      std::memcpy(&word, &bytes[at], sizeof word);
      if (may_be_address(word) && (has(word) || has(--word))) known.mapped.insert(word);
    }
  }
  return known;
}

bool AddressFinder::is_address(std::uint64_t word, const KnownAddresses& known) {
  if (std::exchange(allocations_, known.allocations) != known.allocations)
    is_address_by_page_.clear();
  const auto is_mapped = [&](std::uint64_t address) {
    const auto [page, is_new] = is_address_by_page_.try_emplace(address / kAddressPageBytes);
    if (!is_new) return page->second;
    unsigned type = 0;
    return page->second = known.mapped.count(address) > 0 ||
                          (address < kLowestOfHost &&
                           driver().cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                                          address) == CUDA_SUCCESS);
  };
  // It may be the end of a buffer.
  return may_be_address(word) && (is_mapped(word) || is_mapped(word - 1));
}

}  // namespace paceline::cuda
