#include "run/gpus.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"

namespace paceline {
namespace {

constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";

std::vector<std::string> split_at_commas(std::string_view text) {
  std::istringstream stream{std::string(text)};
  std::vector<std::string> parts;
  for (std::string part; std::getline(stream, part, ',');) parts.emplace_back(trim(part));
  return parts;
}

/// One name for a GPU, whether CUDA_VISIBLE_DEVICES gives its number or its UUID.
std::string gpu_key(const Suite& suite) {
  const std::vector<std::string> visible = split_at_commas(setting(suite, kVisible));
  if (visible.empty()) return "0";
  const std::vector<Gpu> gpus =
      starts_with(visible.front(), "GPU-") ? visible_gpus(visible.front()) : std::vector<Gpu>();
  return gpus.empty() ? visible.front() : gpus.front().index;
}

}  // namespace

std::vector<Gpu> visible_gpus(const std::string& visible_devices) {
  const std::string answer =
      os::output_of({"nvidia-smi", "--query-gpu=index,uuid,name", "--format=csv,noheader"})
          .value_or("");
  std::vector<Gpu> all;
  for (const std::string_view line : split_lines(answer)) {
    const std::vector<std::string> fields = split_at_commas(line);
    if (fields.size() == 3) all.push_back({fields[0], fields[1], fields[2]});
  }
  if (visible_devices.empty()) return all;
  std::vector<Gpu> visible;
  for (const std::string& wanted : split_at_commas(visible_devices)) {
    const auto gpu = std::find_if(all.begin(), all.end(), [&](const Gpu& each) {
      return each.index == wanted ||
             (starts_with(wanted, "GPU-") && starts_with(each.uuid, wanted));
    });
    if (gpu == all.end()) break;  // CUDA too stops at the first that it does not know.
    visible.push_back(*gpu);
  }
  return visible;
}

void take_ctest_gpu(Suite& suite) {
  const std::string given = os::environment("CTEST_RESOURCE_GROUP_0_GPUS");  // As in id:1,slots:1.
  if (!starts_with(given, "id:")) return;
  std::string id = given.substr(3, given.find(',') - 3);
  const std::vector<std::string> visible = split_at_commas(setting(suite, kVisible));
  if (!visible.empty()) {
    const std::size_t position = std::strtoul(id.c_str(), nullptr, 10);
    if (position >= visible.size()) {
      throw Error("The resource spec has GPU " + id + ", but CUDA_VISIBLE_DEVICES lists " +
                  std::to_string(visible.size()) +
                  ". Write the spec again with `paceline resources`.");
    }
    id = visible[position];
  }
  suite.command.environment.push_back(std::string(kVisible) + "=" + id);
}

std::optional<os::Lock> reserve_device(const Suite& suite) {
  // Under srun the GPU is another machine's, and Slurm's to hand out.
  if (!suite.host || Path(launched_command(suite).arguments.front()).filename() == "srun")
    return std::nullopt;
  const std::string device = *suite.host ? "host" : "GPU " + gpu_key(suite);
  const std::string chosen = setting(suite, "PACELINE_LOCK_DIR");
  const Path folder =
      chosen.empty() ? "/tmp" : chosen;  // Not TMPDIR, which each CI job has its own of.
  os::make_folder(folder);
  return os::Lock(folder / ("paceline-" + file_stem(device) + ".lock"), [&] {
    std::fprintf(stderr, "Waiting for another Paceline run to leave %s.\n", device.c_str());
  });
}

}  // namespace paceline
