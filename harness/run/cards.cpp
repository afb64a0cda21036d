#include "run/cards.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"
#include "model/schema.hpp"

namespace paceline {
namespace {

std::string id_of(const DeviceFacts& device) { return dashed(device.name) + " " + device.uuid; }

}  // namespace

Cards::Cards(Path shared_file) : shared_file_(std::move(shared_file)) {
  if (!os::exists(*shared_file_)) return;
  const std::string text = os::read_file(*shared_file_);
  // An entry on another GPU may be in the middle of a line.
  for (const std::string_view line :
       split_lines(std::string_view(text).substr(0, text.rfind('\n') + 1))) {
    const json::Document document(line, {*shared_file_, "Delete the file."});
    Canaries canaries_us;
    json::Reader::read(document.root().at("canaries_us"), canaries_us);
    cards_[document.root().at("card").text()].observe(canaries_us);
  }
}

void Cards::observe(const Processes& lines) {
  std::map<std::string, Processes> by_card;
  for (const Measurement* line : lines) {
    if (line->status == Status::measured) by_card[id_of(line->device)].push_back(line);
  }
  for (const auto& [id, own] : by_card) {
    const Canaries canaries_us = quiet_canaries(own);
    if (!cards_[id].observe(canaries_us) || !shared_file_) continue;
    std::string line;
    json::Writer writer(line);
    writer.required("card", id);
    writer.required("canaries_us", canaries_us);
    writer.close();
    os::append_file(*shared_file_, line + "\n");
  }
}

void Cards::hear(const Suite& suite, const Processes& lines, Baselines& baselines) try {
  for (const Measurement* line : lines) {
    const Case* entry =
        has_times(*line) ? baselines.entry(suite, {line->name, line->device.name}) : nullptr;
    if (entry == nullptr) continue;
    Card& card = cards_[id_of(line->device)];
    card.witnesses.add(suite.name, *line, *entry, card.canaries_us());
  }
} catch (const Error&) {
  return;  // Its cases report a broken file.
}

const Card& Cards::of(const Evidence& evidence) {
  return cards_[evidence.processes.empty() ? "" : id_of(evidence.processes.front().device)];
}

}  // namespace paceline
