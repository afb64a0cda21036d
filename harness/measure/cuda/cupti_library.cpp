#include "measure/cuda/cupti_library.hpp"

#include "base/machine.hpp"

namespace paceline::cuda {
namespace {

std::string meaning_of(CUptiResult result) {
  switch (static_cast<int>(result)) {
    case 15:
      return "the driver is older than CUPTI";
    case 35:
      return "this user may not profile the GPU";
    case 39:
      return "a profiler or sanitizer holds CUPTI";
    case 41:
      return "confidential computing forbids tracing";
    default:
      return "CUPTI failed";
  }
}

std::vector<std::string> library_names() {
  const std::string chosen = os::environment("PACELINE_CUPTI_LIBRARY");
  if (!chosen.empty()) return {chosen};
  return {PACELINE_CUPTI_PATH, cupti_soname()};
}

}  // namespace

const os::Library& cupti_library() {
  static const auto* const library = new os::Library(library_names());  // Callbacks outlive main.
  if (!*library) {
    throw Error("CUPTI was not found (" + library->failure() +
                "). Set PACELINE_CUPTI_LIBRARY to its file");
  }
  return *library;
}

void check_cupti(CUptiResult result) {
  if (result != CUPTI_SUCCESS)
    throw Error(meaning_of(result) + " (CUPTI error " + std::to_string(result) + ")");
}

}  // namespace paceline::cuda
