#include "import/nvbench.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/text.hpp"

namespace paceline {
namespace {

struct Card {
  std::string name;
  Number sm_count;
};

struct Source {
  std::string_view tag;
  Metric metric;
  const char* cache;
};

/// The summaries that can stand for a state, best first. The long names are from before 2022.
constexpr std::array<Source, 7> kSources{{{"nv/cold/time/gpu/median", Metric::gpu, "cold"},
                                          {"nv/cold/time/gpu/mean", Metric::gpu, "cold"},
                                          {"Average GPU Time (Cold)", Metric::gpu, "cold"},
                                          {"nv/batch/time/gpu/mean", Metric::gpu, ""},
                                          {"Average GPU Time (Batch)", Metric::gpu, ""},
                                          {"nv/cpu_only/time/cpu/median", Metric::wall, ""},
                                          {"nv/cpu_only/time/cpu/mean", Metric::wall, ""}}};

/// NVBench writes its numbers as strings. Zero if there is none.
double number_in(const std::optional<json::Node>& value) {
  if (!value) return 0;
  return value->is_text() ? std::strtod(value->text().c_str(), nullptr) : value->number();
}

Number summary_value(const json::Node& state, std::string_view tag) {
  const auto summaries = state.find("summaries");
  if (!summaries) return std::nullopt;
  if (summaries->is_object()) {
    const auto summary = summaries->find(tag);
    return summary ? Number(number_in(summary->at("value").find("value"))) : std::nullopt;
  }
  for (const json::Node& summary : summaries->items()) {
    if (summary.at("tag").text() != tag) continue;
    for (const json::Node& datum : summary.at("data").items()) {
      if (datum.at("name").text() == "value") return number_in(datum.find("value"));
    }
  }
  return std::nullopt;
}

/// The least change that NVBench's time can show. It reads an empty kernel to within 0.3 us, and
/// its events also count copies and waits for the host, which scatter the samples and drift between
/// runs.
double resolution_us(const json::Node& state, double time_us) {
  const double quartiles_apart_us =
      1e6 * summary_value(state, "nv/cold/time/gpu/iqr/absolute").value_or(0);
  return std::max(0.3, std::min(0.15 * time_us, 1.5 * quartiles_apart_us));
}

/// The device's number is left out: it differs between machines.
std::string case_name(const std::string& benchmark, std::string_view state) {
  if (starts_with(state, "Device="))
    state = trim(state.substr(std::min(state.find(' '), state.size())));
  return state.empty() ? benchmark : benchmark + "/" + std::string(state);
}

Measurement read_state(const std::string& name, const json::Node& state, const Card& card) {
  if (const auto skipped = state.find("is_skipped"); skipped && skipped->flag()) {
    const auto given = state.find("skip_reason");
    const std::string reason = given ? given->text() : "the benchmark skipped it";
    // NVBench files an exception or a CUDA error as a skip.
    return unmeasured(name,
                      starts_with(reason, "Unexpected error") ? Status::error : Status::skipped,
                      reason, card.name);
  }
  for (const Source& source : kSources) {
    const Number seconds = summary_value(state, source.tag);
    if (!seconds) continue;
    if (!is_time(*seconds * 1e6)) break;
    Measurement measurement;
    measurement.name = name;
    measurement.device.name = card.name;
    measurement.setup = {"nvbench", source.cache, false, {}, {}, {}, card.sm_count};
    measurement.samples_us[source.metric] = {*seconds * 1e6};
    measurement.tick_us = resolution_us(state, *seconds * 1e6) / 2;  // A band's floor is two ticks.
    const double mhz = summary_value(state, "nv/cold/sm_clock_rate/mean").value_or(0) / 1e6;
    if (mhz > 1 && mhz < 1e6) measurement.sm_mhz = mhz;
    return measurement;
  }
  return unmeasured(
      name, Status::error,
      "NVBench gave no time above zero for it. Run the benchmark by hand, and read its log",
      card.name);
}

std::map<double, Card> read_cards(const json::Node& root) {
  std::map<double, Card> cards;
  for (const json::Node& device : root.at("devices").items()) {
    Card& card = cards[device.at("id").number()];
    card.name = device.at("name").text();
    const double sm_count = number_in(device.find("number_of_sms"));
    if (sm_count >= 1 && sm_count < 1e6) card.sm_count = sm_count;
  }
  return cards;
}

}  // namespace

std::vector<Measurement> read_nvbench(const json::Node& root) {
  std::map<double, Card> cards = read_cards(root);
  std::map<std::string, double> first_of_name;
  std::vector<Measurement> measurements;
  for (const json::Node& benchmark : root.at("benchmarks").items()) {
    const auto read = [&](std::string_view title, const json::Node& state) {
      const auto device = state.find("device");
      const double id = device ? device->number() : -1;
      const Card& card = cards[id];
      if (first_of_name.emplace(card.name, id).first->second != id) return;
      measurements.push_back(
          read_state(case_name(benchmark.at("name").text(), title), state, card));
    };
    const auto states = benchmark.find("states");
    if (states && states->is_object()) {
      for (const auto& [title, state] : states->members()) read(title, state);
    } else if (states) {
      for (const json::Node& state : states->items()) read(state.at("name").text(), state);
    }
  }
  return measurements;
}

}  // namespace paceline
