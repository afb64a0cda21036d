#pragma once

// What the tracer in a process tells the tool. Both are of one build, so this is no stored format.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/json/archive.hpp"

namespace paceline::trace_log {

/// It lies beside the tool.
constexpr const char* kTracerFile = "paceline-tracer.so";
/// The folder of a run's logs. Without it, the tracer does nothing.
constexpr const char* kFolderVariable = "PACELINE_TRACE_DIR";
/// The number of the test that a process and its children belong to.
constexpr const char* kTestVariable = "PACELINE_TRACE_TEST";
/// Or else a file whose eight bytes hold the number of the test that runs now; zero between tests.
constexpr const char* kCursorVariable = "PACELINE_TRACE_CURSOR";
/// A file of one byte in that folder. Whoever cannot write a log sets it, which takes no new space.
constexpr const char* kLossFile = "lost";
constexpr const char* kExtension = ".trace";

/// A frame, which stands for the whole stack outside it. Frames and names are numbered from one in
/// the order of the log, and zero is none.
struct Frame {
  std::size_t caller = 0;
  std::size_t file = 0;
  std::size_t function = 0;    ///< Only Python's frames have one.
  std::uint64_t position = 0;  ///< Its line, or else an address as the file counts them.
};

/// What one stack added to one gauge through one CUDA call or kernel.
struct Work {
  std::size_t native = 0;
  std::size_t python = 0;
  std::size_t gauge = 0;
  std::size_t call = 0;
  double amount = 0;
  double time_us = 0;  ///< Of a kernel, a copy or a fill.
  // Of a kernel:
  double local_bytes = 0;
  std::uint32_t shapes = 0;  ///< The sum of its launches' digests.
  std::vector<double> grid;
  std::vector<double> block;
};

struct Test {
  double id = 0;
  double begin_us = 0;  ///< On a clock that all processes share.
  double end_us = 0;
  double peak_bytes = 0;
  bool is_untimed = false;  ///< Some kernel had not ended when the process did.
  std::string fault;
  std::vector<Work> work;
};

/// One line. A test that has begun and is never done has lost its work.
struct Chunk {
  std::string program;
  std::string device;
  std::string uuid;
  std::string fault;  ///< Why none of the process's work can be seen.
  bool reads_python = false;
  std::vector<std::string> libraries;
  std::vector<std::string> names;
  std::vector<Frame> frames;
  std::vector<double> begun;
  std::vector<Test> done;
};

/// The log's text for a chunk, with its line feed.
std::string to_line(const Chunk& chunk);

/// Reads a log of JSON lines. A last line without its line feed was cut off, and is left out.
void each_line(std::string_view text, const std::string& file,
               const std::function<void(const json::Node&)>& read);

/// A log's chunks as one.
Chunk parse(std::string_view text, const std::string& file);

}  // namespace paceline::trace_log
