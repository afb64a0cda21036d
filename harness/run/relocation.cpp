#include "run/relocation.hpp"

#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

/// Release 0.1.0 wrote these folders into CMake's cache alone.
Configured read_cache(const Path& build) {
  const Path cache = build / "CMakeCache.txt";
  const std::string text = os::exists(cache) ? os::read_file(cache) : "";
  Configured configured;
  for (const std::string_view line : split_lines(text)) {
    const std::string_view value = line.substr(line.find('=') + 1);
    if (starts_with(line, "CMAKE_CACHEFILE_DIR:")) configured.build = value;
    if (starts_with(line, "CMAKE_HOME_DIRECTORY:")) configured.source = value;
  }
  return configured;
}

/// Where a text names the folder, and not a longer name that starts like it.
std::size_t find_folder(const std::string& text, const Path& folder, std::size_t from = 0) {
  const std::string& name = folder.native();
  for (std::size_t at = text.find(name, from); at != std::string::npos;
       at = text.find(name, at + 1)) {
    const auto next = static_cast<unsigned char>(text.c_str()[at + name.size()]);
    if (std::isalnum(next) == 0 && next < 0x80 && next != '-' && next != '_' && next != '.')
      return at;
  }
  return std::string::npos;
}

class Move {
 public:
  Move(const Configured& configured, const Path& build)
      : was_(configured), from_(configured.build), to_(build) {
    // A build inside its checkout may have travelled with it.
    const Path inside = configured.build.lexically_relative(configured.source);
    if (inside.empty() || *inside.begin() == "..") return;
    Path source = build;
    for (auto part = inside.begin(); part != inside.end(); ++part) source = source.parent_path();
    if (source / inside == build && os::exists(source / "CMakeLists.txt")) {
      from_ = configured.source;
      to_ = source;
    }
  }

  std::string operator()(std::string text) const {
    for (std::size_t at = find_folder(text, from_); at != std::string::npos;
         at = find_folder(text, from_, at + to_.native().size()))
      text.replace(at, from_.native().size(), to_.native());
    return text;
  }

  /// Whether the text still names the original build.
  bool names_original(const std::string& text) const {
    const std::size_t at = find_folder(text, was_.build);
    return at != std::string::npos && at != find_folder(text, to_);
  }

 private:
  Configured was_;
  Path from_;
  Path to_;
};

/// The files of the shared libraries that a program would load. None for a script.
std::vector<std::string> libraries_of(const Path& program, const std::string& search_path) {
  const std::string listing =
      os::output_of({"env", "LD_LIBRARY_PATH=" + search_path, "ldd", program}).value_or("");
  std::vector<std::string> libraries;
  for (const std::string_view line : split_lines(listing)) {  // As in: libx.so => /a/libx.so (0x7f)
    const std::size_t start = line.find('/');
    if (start != std::string_view::npos)
      libraries.emplace_back(line.substr(start, line.rfind(" (") - start));
  }
  return libraries;
}

/// What of the original a file of the copy would still use, if anything. A program finds its
/// libraries by paths inside itself, which only LD_LIBRARY_PATH overrides.
std::optional<std::string> redirect(const Path& file, const Move& move, std::string& search_path) {
  constexpr std::size_t kLongestScript = std::size_t{1} << 16;
  const std::string start =
      std::filesystem::file_size(file) < kLongestScript ? os::read_file(file) : "";
  if (starts_with(start, "#!") || file.extension() == ".sh" || file.extension() == ".py")
    return move.names_original(start) ? std::optional("paths that stand in " + file.string())
                                      : std::nullopt;
  for (const std::string& library : libraries_of(file, search_path)) {
    if (!move.names_original(library)) continue;
    search_path =
        move(Path(library).parent_path()) + (search_path.empty() ? "" : ":") + search_path;
  }
  for (const std::string& library : libraries_of(file, search_path)) {
    if (move.names_original(library)) return library;
  }
  return std::nullopt;
}

}  // namespace

void relocate(Suite& suite, Configured configured, const Path& build) {
  if (configured.build.empty()) configured = read_cache(build);
  if (configured.build.empty() || os::resolved(configured.build) == os::resolved(build)) return;

  const Move move(configured, build);
  const auto refuse = [&](const std::string& what) {
    throw Error(build.string() + ": is a copy of the build " + configured.build.string() +
                ", and the suite " + suite.name + " would run that one's code, through " + what +
                ". Configure and build it in this folder.");
  };
  const std::string& program = suite.command.arguments.front();
  if (!suite.build_type.empty() && move(program) == program) refuse(program);  // A target's file.
  for (Path* path : {&suite.baselines, &suite.project_baselines, &suite.command.working_directory})
    *path = move(*path);
  for (std::string& variable : suite.command.environment) variable = move(variable);

  const std::string usual_path = setting(suite, "LD_LIBRARY_PATH");
  std::string search_path = usual_path;
  for (auto* words : {&suite.launcher, &suite.command.arguments}) {
    for (std::string& word : *words) {
      word = move(word);
      std::error_code ignored;
      const Path file = suite.command.working_directory / word;
      if (!starts_with(file.native(), build.native()) ||
          !std::filesystem::is_regular_file(file, ignored))
        continue;
      if (move.names_original(os::resolved(file))) refuse("the link " + file.string());
      if (const auto original = redirect(file, move, search_path)) refuse(*original);
    }
  }
  if (search_path != usual_path)
    suite.command.environment.push_back("LD_LIBRARY_PATH=" + search_path);
}

}  // namespace paceline
