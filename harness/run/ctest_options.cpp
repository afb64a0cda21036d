#include "run/ctest_options.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/json/document.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

std::optional<std::string> option_value(const std::vector<std::string>& arguments,
                                        const std::string& option) {
  for (auto word = arguments.begin(); word != arguments.end() && *word != "--"; ++word) {
    if (starts_with(*word, option + "=")) return word->substr(option.size() + 1);
    if (*word == option && word + 1 != arguments.end()) return word[1];
  }
  return std::nullopt;
}

/// A member that is one text, or a list of them.
std::vector<std::string> texts_at(const json::Node& object, std::string_view key) {
  const std::optional<json::Node> member = object.find(key);
  if (!member) return {};
  if (member->is_text()) return {member->text()};
  std::vector<std::string> texts;
  for (const json::Node& item : member->items()) texts.push_back(item.text());
  return texts;
}

/// CTest has read the same files, so they are valid and no preset inherits from itself.
class TestPresets {
 public:
  /// `keys` lead from a preset to the setting that is sought.
  explicit TestPresets(std::vector<const char*> keys) : keys_(std::move(keys)) {}

  /// A file whose name holds a macro is not found, and so left out.
  void read(const Path& file) {
    if (!os::exists(file) || !files_.insert(os::resolved(file)).second) return;
    const std::string text = os::read_file(file);
    const json::Document document(text, {file.string(), "Mend the presets."});
    for (const std::string& included : texts_at(document.root(), "include"))
      read(file.parent_path() / included);
    const std::optional<json::Node> presets = document.root().find("testPresets");
    for (const json::Node& preset : presets ? presets->items() : std::vector<json::Node>()) {
      std::optional<json::Node> setting = preset;
      for (const char* key : keys_) setting = setting ? setting->find(key) : std::nullopt;
      presets_[preset.at("name").text()] = {setting && !setting->text().empty(),
                                            texts_at(preset, "inherits")};
    }
  }

  bool has_setting(const std::string& name) const {
    const auto preset = presets_.find(name);
    if (preset == presets_.end()) return false;
    const auto& [has_own, parents] = preset->second;
    return has_own || std::any_of(parents.begin(), parents.end(),
                                  [&](const std::string& parent) { return has_setting(parent); });
  }

 private:
  struct Preset {
    bool has_setting;
    std::vector<std::string> parents;
  };
  std::vector<const char*> keys_;
  std::set<Path> files_;
  std::map<std::string, Preset> presets_;
};

bool preset_has(const std::vector<std::string>& ctest_arguments, const Path& folder,
                std::vector<const char*> keys) {
  const std::optional<std::string> preset = option_value(ctest_arguments, "--preset");
  if (!preset) return false;
  TestPresets presets(std::move(keys));
  presets.read(folder / "CMakePresets.json");
  presets.read(folder / "CMakeUserPresets.json");
  return presets.has_setting(*preset);
}

}  // namespace

bool names_resource_spec(const std::vector<std::string>& ctest_arguments, const Path& folder) {
  return option_value(ctest_arguments, "--resource-spec-file") ||
         preset_has(ctest_arguments, folder, {"execution", "resourceSpecFile"});
}

bool selects_by_label(const std::vector<std::string>& ctest_arguments, const Path& folder) {
  const auto end = std::find(ctest_arguments.begin(), ctest_arguments.end(), "--");
  const auto is_label = [](const std::string& word) {
    return (starts_with(word, "-L") && !starts_with(word, "-LE")) ||
           starts_with(word, "--label-regex");
  };
  return std::any_of(ctest_arguments.begin(), end, is_label) ||
         preset_has(ctest_arguments, folder, {"filter", "include", "label"});
}

}  // namespace paceline
