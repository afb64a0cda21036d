#pragma once

// The calling thread's stack of Python frames. PyTorch calls CUDA without Python's lock and with
// locks of its own, so to ask for Python's could deadlock. But a thread's frames stand still while
// it is in C, and so they are read as they lie in memory.

#include <unordered_map>

#include "tracer/log_writer.hpp"

namespace paceline::tracer {

class PythonStacks {
 public:
  /// Looks for an interpreter in this process.
  PythonStacks();

  /// Whether there is one, and its version is known.
  bool can_read() const { return layout_ != nullptr; }

  /// The innermost frame's number in the log; zero if the thread has none.
  std::size_t capture(LogWriter& log);

  /// Code that was freed leaves its address to other code.
  void forget() {
    known_.clear();
    frames_.clear();
  }

  struct Layout;

 private:
  template <class Visit>
  void walk(Visit visit) const;
  std::string text_of(const char* string) const;
  std::size_t frame_in(LogWriter& log, std::size_t caller, const char* code, int offset);

  const Layout* layout_ = nullptr;
  const void* code_type_;
  int (*is_initialized_)();
  const char* (*thread_state_)();
  int (*line_of_)(const char* code, int offset);
  std::ptrdiff_t (*length_of_)(const char* string);
  std::uint32_t (*character_of_)(const char* string, std::ptrdiff_t index);
  std::unordered_map<Digest, std::size_t> known_;   ///< By the whole stack.
  std::unordered_map<Digest, std::size_t> frames_;  ///< By their caller, code and instruction.
};

}  // namespace paceline::tracer
