#include "base/machine.hpp"
#include "report/escape.hpp"
#include "report/text.hpp"
#include "run/build_tree.hpp"
#include "run/publish.hpp"

namespace paceline {

int run_report(const std::vector<std::string>& paths, const std::string& out) {
  Results results =
      load_results(paths.empty() ? std::vector<std::string>{results_folder("build")} : paths);
  results.whole_run = true;
  print(describe_run(results, wants_colour(os::output_is_terminal())));
  add_to_step_summary(results);
  if (!out.empty()) {
    write_reports(out, results);
    print("Reports: " + printable((Path(out) / "report.html").string()) + "\n");
  }
  return exit_code::kPassed;  // The verdict is the checks' to give; summary.json has it.
}

}  // namespace paceline
