#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/files.hpp"
#include "model/verdict.hpp"

namespace paceline {

enum class Format { paceline, google_benchmark, nvbench };
constexpr std::array<std::string_view, 3> names(Format /*tag*/) {
  return {"paceline", "google-benchmark", "nvbench"};
}

/// What a file holds: the measurements of one process, or the results of a `check`.
using Imported = std::variant<Output, Results>;

/// Reads any text that Paceline knows, by its content. Throws an error that names `file`.
/// A measurement has no device name if the file gives none. `on_host` says that no time is a GPU's.
Imported import_text(std::string text, const std::string& file, bool on_host);

inline Imported import_file(const Path& file, bool on_host = false) {
  return import_text(os::read_file(file), file, on_host);
}

struct ResultFiles {
  std::vector<Path> files;
  std::vector<Path> ignored;  ///< They look like results, but are hidden or not named as JSON.
};

/// The files that paths stand for: a file for itself, a folder for the results under it.
ResultFiles result_files(const std::vector<std::string>& paths);

}  // namespace paceline
