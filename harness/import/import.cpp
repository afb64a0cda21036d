#include "import/import.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "import/google_benchmark.hpp"
#include "import/nvbench.hpp"

namespace paceline {
namespace {

constexpr int kDeepestFolder = 8;

bool looks_like_lines(std::string_view text) {
  const std::string_view first = trim(text).substr(0, trim(text).find('\n'));
  return contains(first, "\"case\"") && !contains(first, "\"cases\":") &&
         !contains(first, "\"cases\" :");
}

void collect(const Path& folder, int depth, std::vector<Path>& files) {
  // Given all of <build>/paceline, as a CI artifact is, take the results and not the reports.
  if (os::exists(folder / "results") && os::exists(folder / "summary.json")) {
    collect(folder / "results", depth, files);
    return;
  }
  for (const Path& path : os::list_folder(folder)) {
    if (std::filesystem::is_directory(path)) {
      if (depth < kDeepestFolder) collect(path, depth + 1, files);
    } else if (path.extension() == ".json" || path.extension() == ".jsonl") {
      files.push_back(path);
    }
  }
}

}  // namespace

Imported import_text(std::string text, const std::string& file, bool on_host) {
  text = decode_text(std::move(text));
  if (looks_like_lines(text)) return parse_lines(text, file);
  if (contains(text, "\"benchmarks\"")) text = with_null_for_nan(text);

  const json::Document document(text, {file, "Fetch the file again, or run again what wrote it."});
  const json::Node root = document.root();
  if (root.find("cases")) return read_results(root);
  if (root.find("case")) return std::vector{read_measurement(root)};
  if (!root.find("benchmarks")) root.fail("is no result of Paceline, Google Benchmark or NVBench");
  return root.find("devices") ? read_nvbench(root) : read_google_benchmark(root, on_host);
}

std::vector<Path> result_files(const std::vector<std::string>& paths) {
  std::vector<Path> files;
  for (const std::string& path : paths) {
    const std::size_t before = files.size();
    if (std::filesystem::is_directory(path)) {
      collect(path, 0, files);
    } else {
      files.emplace_back(path);
    }
    if (files.size() == before) {
      throw Error(
          path +
          ": holds no .json or .jsonl file. Name the folder <build>/paceline/results of a run.");
    }
  }
  return files;
}

}  // namespace paceline
