#include "import/attribution.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/gauges.hpp"

namespace paceline {
namespace {

bool is_pool(std::string_view file) {
  return ends_with(file, "/libc10_cuda.so") || contains(file, "/cupy/cuda/memory.");
}

/// A build may hold copies of these.
bool is_on_every_stack(const Path& file) {
  const std::string name = file.filename();
  return name == trace_log::kTracerFile || starts_with(name, "libcuda.") ||
         starts_with(name, "libcudart") || starts_with(name, "libcupti");
}

/// An autotuner runs each candidate for a time, and so a varying number of times.
bool is_tuner(std::string_view file, std::string_view function) {
  return ends_with(file, "/triton/testing.py") ||
         ends_with(file, "/_inductor/runtime/benchmarking.py") ||
         (ends_with(file, "/triton/runtime/autotuner.py") && ends_with(function, "_bench"));
}

/// nvcc's stubs and CUDA's inline functions are compiled into the library that calls them.
bool is_plumbing(const std::string& function) {
  return calling_function({{"libcuda.so", {}}, {"program", function}}).function.empty();
}

/// The inner of two callers on one stack, either of which may be none.
LibraryCaller within(const LibraryCaller& outer, LibraryCaller inner) {
  if (inner.function.empty()) return outer;
  if (!outer.function.empty()) inner.entry = outer.entry.empty() ? outer.function : outer.entry;
  if (inner.entry == inner.function) inner.entry.clear();
  return inner;
}

}  // namespace

void CodeIndex::prepare(const std::vector<trace_log::Chunk>& logs) {
  std::map<std::string, std::set<std::uint64_t>> addresses;
  for (const trace_log::Chunk& log : logs) {
    for (const trace_log::Frame& frame : log.frames) {
      if (frame.function != 0 || frame.file == 0) continue;
      const std::string& file = log.names[frame.file - 1];
      if (file == log.program ? !log.reads_python : project_.names_folder())
        addresses[file].insert(frame.position);
    }
  }
  for (const auto& [file, own] : addresses) {
    if (project_.holds(os::resolved(file))) binaries_.read_lines(file, own);
  }
}

bool CodeIndex::is_of_library(const std::string& file) {
  const auto [known, is_new] = is_of_library_.try_emplace(file);
  // Python names code that has no file as <string>.
  if (is_new && !starts_with(file, "<") && !is_on_every_stack(file) && os::exists(file))
    known->second = project_.owns_file(os::resolved(file));
  return known->second;
}

bool CodeIndex::is_in_project(const Path& file) {
  const auto [known, is_new] = is_in_project_.try_emplace(file);
  if (is_new) known->second = project_.holds(file);
  return known->second;
}

LibraryCaller CodeIndex::python_caller(const std::string& file, const std::string& function,
                                       std::uint64_t line) {
  if (!is_of_library(file)) return {};
  // A lambda or a comprehension goes by the function around it.
  return {function.substr(0, function.find(".<locals>.<")),
          Path(file).filename().string() + ":" + std::to_string(line)};
}

const CodeIndex::Inlined& CodeIndex::inlined_at(const std::string& file, std::uint64_t address) {
  const auto [known, is_new] = inlined_[file].try_emplace(address);
  Inlined& found = known->second;
  if (!is_new) return found;
  for (const SourceLine& each : binaries_.lines_at(file, address)) {
    found.is_in_project = found.is_in_project || is_in_project(each.file);
    const std::string function = function_name(each.symbol);
    if ((is_of_library(each.file) || project_.owns_function(function)) && !is_plumbing(each.symbol))
      found.caller =
          within({function, each.file.filename().string() + ":" + each.line}, found.caller);
  }
  return found;
}

Attribution::Attribution(const trace_log::Chunk& log, CodeIndex& code)
    : log_(log), code_(code), names_(1) {
  names_.insert(names_.end(), log.names.begin(), log.names.end());
  for (const std::string& file : log.libraries) {
    has_pool_ = has_pool_ || is_pool(file);
    is_whole_ = is_whole_ && !code.is_of_library(file);
  }
  if (log.reads_python || (code.project().names_namespace() &&
                           !code.binaries().functions_of(log.program).sources().empty()))
    is_whole_ = false;
  for (const trace_log::Frame& frame : log.frames) {
    Stack stack = stacks_[frame.caller];
    const std::string& file = name(frame.file);
    stack.is_in_pool = stack.is_in_pool || is_pool(file);
    stack.is_tuning = stack.is_tuning || is_tuner(file, name(frame.function));
    LibraryCaller caller = frame.function == 0
                               ? native_caller(frame)
                               : code.python_caller(file, name(frame.function), frame.position);
    if (!caller.function.empty()) {
      callers_.push_back(within(callers_[stack.caller], std::move(caller)));
      stack.caller = callers_.size() - 1;
    }
    stacks_.push_back(stack);
  }
}

LibraryCaller Attribution::native_caller(const trace_log::Frame& frame) {
  const std::string& file = name(frame.file);
  const Project& project = code_.project();
  const bool is_program = file == log_.program;
  const bool is_owned = !is_program && code_.is_of_library(file);
  if (!is_owned) {
    const auto& [found, is_in_project] = code_.inlined_at(file, frame.position);
    if (is_program && is_in_project) is_whole_ = false;
    if (!found.function.empty() || !project.names_namespace()) return found;
  }
  const std::string symbol(code_.binaries().functions_of(file).at(frame.position));
  const std::string function = function_name(symbol);
  const std::string library = Path(file).filename();
  if (!is_owned) return {project.owns_function(function) ? function : "", library};
  // A stripped library has only the symbols that it exports, and those outside are better names.
  if (symbol.empty() || is_plumbing(symbol))
    return {stacks_[frame.caller].caller == 0 ? library : ""};
  return {function, library};
}

LibraryCaller Attribution::first_outside_cuda(const trace_log::Work& work) {
  const auto [known, is_new] = unattributed_.try_emplace({work.native, work.call});
  if (!is_new) return known->second;
  std::vector<Frame> frames;
  for (std::size_t at = work.native; at != 0; at = log_.frames[at - 1].caller) {
    const trace_log::Frame& frame = log_.frames[at - 1];
    const std::string& file = name(frame.file);
    frames.push_back({Path(file).filename(),
                      std::string(code_.binaries().functions_of(file).at(frame.position))});
  }
  const CallingFunction found = calling_function(frames, name(work.call));
  return known->second = {found.function.empty() ? "the program" : found.function, found.through};
}

LibraryCaller Attribution::caller_of(const trace_log::Work& work) {
  const Stack& native = stacks_[work.native];
  const Stack& python = stacks_[work.python];
  const std::string& gauge = name(work.gauge);
  if (python.is_tuning ||
      (native.is_in_pool && (gauge == kDriverAllocations || gauge == kAllocatedBytes)))
    return {};
  if (is_whole_) return first_outside_cuda(work);
  LibraryCaller caller = within(callers_[python.caller], callers_[native.caller]);
  if (!caller.function.empty() || gauge != kKernelLaunches || !code_.project().names_namespace())
    return caller;
  // The function that launches a template's kernel is often inlined into the test.
  const std::string kernel = function_name(name(work.call));
  return {code_.project().owns_function(kernel) ? kernel : ""};
}

}  // namespace paceline
