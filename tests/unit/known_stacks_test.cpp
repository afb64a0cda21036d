#include "tracer/known_stacks.hpp"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>

namespace paceline::tracer {
namespace {

/// Lays stacks out in memory. As in a program, a return address decides the size of its frame.
class LaidOutStack {
 public:
  static constexpr std::uintptr_t kOutermost = 9;

  std::uintptr_t anchor() const { return reinterpret_cast<std::uintptr_t>(words_.data()); }
  Span span() const { return {anchor(), anchor() + sizeof words_}; }

  std::vector<Return> lay_out(const std::vector<std::uintptr_t>& addresses, std::size_t first = 1) {
    words_ = {};
    std::vector<Return> returns;
    std::size_t word = first;
    for (const std::uintptr_t address : addresses) {
      words_.at(word) = address;
      returns.push_back({address, anchor() + word * sizeof address});
      word += address;
    }
    return returns;
  }

 private:
  std::array<std::uintptr_t, 64> words_{};
};

TEST(KnownStacks, FindExactlyThoseThatWereAdded) {
  std::mt19937 random(1);
  LaidOutStack stack;
  KnownStacks known;
  std::map<std::vector<std::uintptr_t>, std::size_t> numbers;
  for (int i = 0; i < 3000; ++i) {
    std::vector<std::uintptr_t> addresses(random() % 7);
    for (std::uintptr_t& address : addresses) address = 1 + random() % 3;
    addresses.push_back(LaidOutStack::kOutermost);
    const std::vector<Return> returns = stack.lay_out(addresses);
    std::size_t& number = numbers[addresses];
    ASSERT_EQ(known.find(stack.anchor(), stack.span()), number) << i;
    if (number == 0) known.add(stack.anchor(), returns, number = numbers.size());
  }
}

TEST(KnownStacks, LeaveOutOneWhoseSlotsHaveMoved) {
  LaidOutStack stack;
  KnownStacks known;
  known.add(stack.anchor(), stack.lay_out({2, 3}), 7);
  known.add(stack.anchor(), stack.lay_out({2, 4}, 2), 8);
  EXPECT_EQ(known.find(stack.anchor(), stack.span()), 0U);
  stack.lay_out({2, 3});
  EXPECT_EQ(known.find(stack.anchor(), stack.span()), 7U);
  // A thread with a smaller stack must not be read beyond its end.
  EXPECT_EQ(known.find(stack.anchor(), {stack.anchor(), stack.anchor() + 24}), 0U);
}

}  // namespace
}  // namespace paceline::tracer
