// Any text is refused, or is a result that can be recorded, judged and reported.

#include <cstdint>

#include "base/error.hpp"
#include "import/import.hpp"
#include "judge/update.hpp"
#include "model/kernel_name.hpp"
#include "report/documents.hpp"
#include "report/html.hpp"
#include "report/text.hpp"

namespace paceline {
namespace {

Results judged(const std::vector<Measurement>& lines) {
  Results results;
  std::optional<Entry> entry;
  for (const Measurement& line : lines) {
    CaseResult& result =
        results.cases.emplace_back(judge({line}, entry ? &*entry : nullptr, {}).result);
    result.processes = {line};
    if (!entry) entry = plan_update({line}, nullptr, {}).entry;
  }
  if (entry) parse_baseline(to_text(Baseline{"device", {{"case", *entry}}, {}, {}}), "written");
  return results;
}

}  // namespace
}  // namespace paceline

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace paceline;
  Imported imported;
  try {
    imported = import_text({data, data + size}, "file", false);
  } catch (const Error&) {
    return 0;
  }
  const auto* lines = std::get_if<std::vector<Measurement>>(&imported);
  const Results results = lines == nullptr ? std::get<Results>(imported) : judged(*lines);
  for (const auto report : {markdown_report, junit_report, bencher_report, csv_report})
    report(results);
  describe_run(results, true);
  html_report(results, {});
  return 0;
}
