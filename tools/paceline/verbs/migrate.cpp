#include "base/error.hpp"
#include "baseline/store.hpp"
#include "publish.hpp"
#include "report/escape.hpp"
#include "verbs/options.hpp"

namespace paceline {

int run_migrate(const BaselinesOptions& where) {
  std::size_t files = 0;
  std::size_t written = 0;
  for (const Path& folder : where.folders()) {
    Store store(folder, {});
    for (const Path& file : store.files()) {
      ++files;
      if (!store.read(file).is_format_1) continue;
      store.edit(file, [](Baseline& /*baseline*/, bool /*has_changed*/) { return true; });
      print("Wrote " + printable((folder / file).string()) + "\n");
      ++written;
    }
  }
  if (files == 0) throw Error("No baseline was found. Name their folder with --baselines.");
  if (written == 0) print("Every baseline has the present format.\n");
  return exit_code::kPassed;
}

}  // namespace paceline
