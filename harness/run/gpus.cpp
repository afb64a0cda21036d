#include "run/gpus.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <sstream>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"
#include "run/countdown.hpp"

namespace paceline {
namespace {

constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";

std::vector<std::string> split_at_commas(std::string_view text) {
  std::istringstream stream{std::string(text)};
  std::vector<std::string> parts;
  for (std::string part; std::getline(stream, part, ',');) parts.emplace_back(trim(part));
  return parts;
}

std::vector<Gpu> whole_gpus() {
  const std::string answer =
      os::output_of(
          {"nvidia-smi", "--query-gpu=index,uuid,name,mig.mode.current", "--format=csv,noheader"})
          .value_or("");
  std::vector<Gpu> gpus;
  for (const std::string_view line : split_lines(answer)) {
    const std::vector<std::string> fields = split_at_commas(line);
    if (fields.size() < 3) continue;
    const bool is_whole = fields.back() == "Disabled" || fields.back() == "[N/A]";
    gpus.push_back({fields[0], fields[1], fields[2], is_whole});
  }
  return gpus;
}

/// Only -L lists them, each under its GPU: `  MIG 1g.5gb  Device  0: (UUID: MIG-...)`.
std::vector<Gpu> mig_instances() {
  const std::string answer = os::output_of({"nvidia-smi", "-L"}).value_or("");
  std::vector<Gpu> instances;
  std::string whole;
  for (const std::string_view padded : split_lines(answer)) {
    constexpr std::string_view kLead = " (UUID: ";
    const std::string_view line = trim(padded);
    const std::size_t lead = line.rfind(kLead);
    if (lead == std::string_view::npos) continue;
    const std::string_view title = line.substr(0, lead);
    const std::string uuid(line.substr(lead + kLead.size(), line.size() - lead - kLead.size() - 1));
    if (starts_with(title, "GPU ")) {
      whole = trim(title.substr(title.find(':') + 1));
    } else {
      const std::string profile(trim(title.substr(0, title.find(" Device"))));
      instances.push_back({uuid, uuid, whole + " " + profile});
    }
  }
  return instances;
}

std::optional<Gpu> find_gpu(const std::vector<Gpu>& gpus, const std::string& id) {
  const bool is_uuid = starts_with(id, "GPU-") || starts_with(id, "MIG-");
  for (const Gpu& gpu : gpus) {
    if (gpu.index == id || (is_uuid && starts_with(gpu.uuid, id))) return gpu;
  }
  // CUDA still takes MIG-<its GPU's UUID>/<instance>/<instance>, which newer drivers do not list.
  if (!starts_with(id, "MIG-GPU-")) return std::nullopt;
  const std::optional<Gpu> whole = find_gpu(gpus, id.substr(4, id.find('/') - 4));
  return whole ? std::optional(Gpu{id, id, whole->name + " MIG"}) : std::nullopt;
}

/// Whether CUDA numbers the GPUs as nvidia-smi does. By default it puts the fastest first.
bool numbers_agree(const Suite& suite, const std::vector<Gpu>& all) {
  const auto is_alike = [&](const Gpu& gpu) { return gpu.name == all.front().name; };
  return suite.format == Format::google_benchmark ||  // See name_gpu_of.
         setting(suite.command, "CUDA_DEVICE_ORDER") == "PCI_BUS_ID" ||
         std::all_of(all.begin(), all.end(), is_alike);
}

/// The UUID of each GPU that a suite may use: its number differs from one container to the next.
/// Where nvidia-smi does not know the GPU, the name that it is given by has to do.
std::set<std::string> gpu_keys(const Suite& suite) {
  const std::optional<std::string> visible = visible_devices(suite);
  const std::vector<std::string> ids = split_at_commas(visible.value_or("0"));
  if (ids.empty()) return {};
  static std::map<std::optional<std::string>, std::vector<Gpu>> known;  // nvidia-smi is slow.
  const auto ask = [](const std::optional<std::string>& which) -> const std::vector<Gpu>& {
    if (known.count(which) == 0) known[which] = visible_gpus(which);
    return known[which];
  };
  const bool is_uuid = starts_with(ids.front(), "GPU-") || starts_with(ids.front(), "MIG-");
  std::vector<Gpu> gpus = ask(visible);
  if (gpus.empty()) return {is_uuid ? ids.front() : "GPU " + ids.front()};
  if (!is_uuid && !numbers_agree(suite, ask(std::nullopt))) {
    gpus = ask(std::nullopt);
  } else if (suite.format != Format::nvbench) {  // That runs on every GPU that it sees.
    gpus.resize(1);
  }
  std::set<std::string> keys;
  for (const Gpu& gpu : gpus) keys.insert(gpu.uuid);
  return keys;
}

}  // namespace

std::optional<std::string> visible_devices(const Suite& suite) {
  const std::vector<std::string>& own = suite.command.environment;
  for (auto each = own.rbegin(); each != own.rend(); ++each) {
    if (*each == kVisible) return std::nullopt;
    if (starts_with(*each, kVisible + std::string("="))) return each->substr(each->find('=') + 1);
  }
  const char* inherited = std::getenv(kVisible);
  return inherited == nullptr ? std::nullopt : std::optional<std::string>(inherited);
}

std::vector<Gpu> visible_gpus(const std::optional<std::string>& visible) {
  std::vector<Gpu> all = whole_gpus();
  const bool may_be_slice = all.size() == 1 && !all[0].is_whole && visible.value_or("0") == "0";
  const std::vector<Gpu> instances =
      may_be_slice || contains(visible.value_or(""), "MIG-") ? mig_instances() : std::vector<Gpu>();
  // CUDA takes the first instance for its GPU, as in a container that was given one.
  if (may_be_slice && !instances.empty()) return {instances.front()};
  if (!visible) return all;
  all.insert(all.begin(), instances.begin(), instances.end());
  std::vector<Gpu> gpus;
  for (const std::string& id : split_at_commas(*visible)) {
    const std::optional<Gpu> gpu = find_gpu(all, id);
    if (!gpu) break;  // CUDA too stops at the first that it does not know.
    gpus.push_back(*gpu);
  }
  return gpus;
}

std::string name_gpu_of(Suite& suite) {
  if (suite.format == Format::google_benchmark)
    suite.command.environment.emplace_back("CUDA_DEVICE_ORDER=PCI_BUS_ID");
  const std::vector<Gpu> gpus = visible_gpus(visible_devices(suite));
  return gpus.empty() ? "" : gpus.front().name;
}

void take_ctest_gpu(Suite& suite) {
  const std::string given = os::environment("CTEST_RESOURCE_GROUP_0_GPUS");  // As in id:1,slots:1.
  if (!starts_with(given, "id:")) return;
  std::string id = given.substr(3, given.find(',') - 3);
  if (const std::optional<std::string> listed = visible_devices(suite)) {
    const std::vector<std::string> visible = split_at_commas(*listed);
    if (visible.empty()) return;  // Every GPU is hidden, and stays so.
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
  const std::string chosen = setting(suite.command, "PACELINE_LOCK_DIR");
  const Path folder =
      chosen.empty() ? "/tmp" : chosen;  // Not TMPDIR, which each CI job has its own of.
  os::make_folder(folder);
  os::Lock lock;
  for (const std::string& device : *suite.host ? std::set<std::string>{"host"} : gpu_keys(suite)) {
    lock.add(folder / ("paceline-" + file_stem(device) + ".lock"),
             [&] { tell("Waiting for another Paceline run to finish with " + device + "."); });
  }
  return lock;
}

}  // namespace paceline
