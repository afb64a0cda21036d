#include "run/pattern.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdint>
#include <future>
#include <regex>

#include "base/error.hpp"

namespace paceline {
namespace {

/// Under a second, and enough for `.*x` to rule out a name of 4,096 characters.
constexpr std::int64_t kMostSteps = 200'000'000;
constexpr std::int64_t kStepsForEachSearch = 1'000'000;

/// Each look-ahead that is open holds an iterator for each state of the whole expression.
constexpr std::int64_t kMostIterators = 4'000'000;

/// std::regex recurses for each term that it compiles, and for each character that it matches. Its
/// own limit of 100,000 states bounds how far the second gets between two steps.
constexpr std::size_t kStackBytesForEachTerm = 4096;  // Enough under a sanitizer too.
constexpr std::size_t kSearchStackBytes = std::size_t{128} << 20;
constexpr std::size_t kDeepestSearchBytes = kSearchStackBytes / 4;

/// Only the pages that are used take memory.
void run_on_stack(std::size_t bytes, std::packaged_task<void()> task) {
  std::future<void> outcome = task.get_future();
  const auto start = [](void* own) -> void* {
    (*static_cast<std::packaged_task<void()>*>(own))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread{};
  const int failure = pthread_create(&thread, &attributes, start, &task);
  pthread_attr_destroy(&attributes);
  if (failure != 0) {
    throw Error("-R: cannot start its thread: " + describe_errno(failure) +
                ". Raise the limits on memory and processes, or use --case.");
  }
  pthread_join(thread, nullptr);
  outcome.get();
}

std::uintptr_t stack_position() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

struct TooMuchWork : std::exception {};

/// A place in the text. std::regex has no limits of its own, but all its work makes or compares
/// these, so each counts as a step.
class CountedIterator {
 public:
  using iterator_category = std::bidirectional_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  static inline thread_local std::int64_t steps_left = 0;
  static inline thread_local std::uintptr_t stack_end = 0;

  CountedIterator() : CountedIterator(nullptr) {
    if (alive_ > kMostIterators) throw TooMuchWork();
  }
  explicit CountedIterator(const char* place) : place_(place) {
    --steps_left;
    ++alive_;
  }
  CountedIterator(const CountedIterator& other) : CountedIterator(other.place_) {}
  CountedIterator& operator=(const CountedIterator& other) {
    if (this != &other) place_ = other.place_;
    --steps_left;
    return *this;
  }
  ~CountedIterator() { --alive_; }

  reference operator*() const { return *place_; }
  CountedIterator& operator++() {
    ++place_;
    return *this;
  }
  CountedIterator& operator--() {
    --place_;
    return *this;
  }

  bool operator==(const CountedIterator& other) const {
    if (--steps_left < 0 || stack_position() < stack_end) throw TooMuchWork();
    return place_ == other.place_;
  }
  bool operator!=(const CountedIterator& other) const { return !(*this == other); }

 private:
  static inline thread_local std::int64_t alive_ = 0;
  const char* place_;
};

std::string shortened(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  return std::string(text.substr(0, kLongest)) + (text.size() > kLongest ? "..." : "");
}

}  // namespace

struct Pattern::Compiled {
  std::string option;
  std::regex regex;
  std::int64_t steps_left = kMostSteps;
};

Pattern::Pattern(const std::string& expression) : compiled_(std::make_shared<Compiled>()) {
  const std::string& option = compiled_->option = "-R " + shortened(expression);
  try {
    run_on_stack(std::max(kSearchStackBytes, kStackBytesForEachTerm * expression.size()),
                 std::packaged_task<void()>([&] { compiled_->regex.assign(expression); }));
  } catch (const std::regex_error& error) {
    if (error.code() == std::regex_constants::error_space)
      throw Error(option + ": too large a regular expression. Shorten it, or use --case.");
    throw Error(option + ": not a regular expression (" + error.what() +
                "). Put a backslash before a special character.");
  }
}

bool Pattern::search(std::string_view text) const {
  std::int64_t& steps_left = compiled_->steps_left;
  bool found = false;
  try {
    run_on_stack(
        kSearchStackBytes, std::packaged_task<void()>([&] {
          CountedIterator::steps_left = std::min(kMostSteps, steps_left + kStepsForEachSearch);
          CountedIterator::stack_end = stack_position() - kDeepestSearchBytes;
          found = std::regex_search(CountedIterator(text.data()),
                                    CountedIterator(text.data() + text.size()), compiled_->regex);
          steps_left = CountedIterator::steps_left;
        }));
  } catch (const TooMuchWork&) {
    throw Error(
        compiled_->option + ": takes too much work to hold against " + shortened(text) +
        ". Take out repeats that nest or follow each other, as in (.*)* or .*.*, or use --case.");
  }
  return found;
}

}  // namespace paceline
