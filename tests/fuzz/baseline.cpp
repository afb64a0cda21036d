// Any text is refused, or is a baseline that can be written and read again, and equals itself.

#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "baseline/history.hpp"
#include "baseline/merge.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace paceline;
  Baseline baseline;
  try {
    baseline = parse_baseline(decode_text({data, data + size}), "file");
  } catch (const Error&) {
    return 0;
  }
  const std::string text = to_text(baseline);
  if (to_text(parse_baseline(text, "written")) != text) std::abort();
  const Snapshot snapshot{{"device/file.json", baseline}};
  if (!differences(snapshot, snapshot, {}).empty()) std::abort();
  parse_baseline(to_text(merge({}, baseline, baseline)), "merged");
  return 0;
}
