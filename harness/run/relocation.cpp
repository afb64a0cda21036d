#include "run/relocation.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

/// Where a text names the folder, and not a longer path that holds it.
std::size_t find_folder(const std::string& text, const Path& folder, std::size_t from = 0) {
  const std::string& name = folder.native();
  for (std::size_t at = text.find(name, from); at != std::string::npos;
       at = text.find(name, at + 1)) {
    const auto next = static_cast<unsigned char>(text.c_str()[at + name.size()]);
    const std::size_t before =
        at == 0 ? std::string::npos : text.find_last_of("/ =:;,'\"\n", at - 1);
    if (before != std::string::npos && text[before] == '/') continue;
    if (std::isalnum(next) == 0 && next < 0x80 && next != '-' && next != '_' && next != '.')
      return at;
  }
  return std::string::npos;
}

class Move {
 public:
  Move(const Products& configured, const Path& build) : build_{configured.build, build} {
    const Path source = checkout_beside(configured, build);
    if (os::exists(source / "CMakeLists.txt")) source_ = {configured.source, source};
  }

  std::string operator()(std::string text) const {
    for (std::size_t at = 0;;) {
      // Where one folder holds the other, the inner one counts.
      const auto place = [&](const Step& step) {
        return std::pair(step.from.empty() ? std::string::npos : find_folder(text, step.from, at),
                         ~step.from.native().size());
      };
      const Step& step = place(source_) < place(build_) ? source_ : build_;
      at = place(step).first;
      if (at == std::string::npos) return text;
      text.replace(at, step.from.native().size(), step.to.native());
      at += step.to.native().size();
    }
  }

  /// Whether the text still names the original build.
  bool names_original(const std::string& text) const {
    const std::size_t at = find_folder(text, build_.from);
    return at != std::string::npos && at != find_folder(text, build_.to);
  }

 private:
  struct Step {
    Path from;
    Path to;
  };
  Step build_;
  Step source_;
};

/// The files among the words of a suite's command.
std::vector<Path> files_of(const Suite& suite) {
  std::vector<Path> files;
  for (const std::string& word : launched_command(suite).arguments) {
    std::error_code ignored;
    const Path file = suite.command.working_directory / word;
    if (std::filesystem::is_regular_file(file, ignored)) files.push_back(file);
  }
  return files;
}

/// The shared libraries that a program of the suite would load. None for any other file.
std::vector<std::string> libraries_of(const Path& program, const Suite& suite) {
  const std::string search_path = "LD_LIBRARY_PATH=" + setting(suite.command, "LD_LIBRARY_PATH");
  const std::string listing = os::output_of({"env", search_path, "ldd", program}).value_or("");
  std::vector<std::string> libraries;
  for (const std::string_view line : split_lines(listing)) {  // As in: libx.so => /a/libx.so (0x7f)
    const std::size_t start = line.find('/');
    if (start != std::string_view::npos)
      libraries.emplace_back(line.substr(start, line.rfind(" (") - start));
  }
  return libraries;
}

/// What of the original a suite that has been moved would still use, if anything.
std::optional<std::string> original_in(const Suite& suite, const Move& move, const Path& build) {
  constexpr std::size_t kLongestScript = std::size_t{1} << 16;
  for (const Path& file : files_of(suite)) {
    if (!os::is_within(file, build)) continue;
    if (move.names_original(os::resolved(file))) return "the link " + file.string();
    const std::string text = os::read_tail(file, kLongestScript);
    const bool is_script =
        starts_with(text, "#!") || file.extension() == ".sh" || file.extension() == ".py";
    if (is_script && move.names_original(text)) return "a path in " + file.string();
    for (const std::string& library : libraries_of(file, suite)) {
      if (move.names_original(library)) return library;
    }
  }
  return std::nullopt;
}

}  // namespace

Path checkout_beside(const Products& configured, const Path& build) {
  const Path source =
      (build / configured.source.lexically_relative(configured.build) / "").lexically_normal();
  return source.parent_path();
}

void relocate(std::vector<Suite>& suites, Products& products, const Path& build) {
  if (os::resolved(products.build) == os::resolved(build)) return;
  const Move move(products, build);
  const auto refuse = [&](const std::string& what) {
    throw Error(build.string() + ": is a copy of the build " + products.build.string() +
                ", and would run that one's code, through " + what +
                ". Configure and build it in this folder.");
  };
  for (auto* files : {&products.programs, &products.libraries}) {
    for (std::string& file : *files) {
      if (move(file) == file) refuse(file);
      file = move(file);
    }
  }
  products.source = move(products.source);
  // A program finds its libraries by paths inside itself, which only LD_LIBRARY_PATH overrides.
  std::set<std::string> folders;
  for (const std::string& library : products.libraries) folders.insert(Path(library).parent_path());

  for (Suite& suite : suites) {
    for (Path* path :
         {&suite.baselines, &suite.project_baselines, &suite.command.working_directory})
      *path = move(*path);
    const std::vector<std::string>& files = suite.command.arguments;
    for (std::size_t i = 1; suite.is_kernel_check && i < files.size(); ++i) {
      if (move(files[i]) == files[i]) refuse(files[i]);
    }
    for (auto* words :
         {&suite.launcher, &suite.wrapper, &suite.command.arguments, &suite.command.environment})
      std::transform(words->begin(), words->end(), words->begin(), move);
    if (!folders.empty()) {
      const std::string usual = setting(suite.command, "LD_LIBRARY_PATH");
      suite.command.environment.push_back(
          "LD_LIBRARY_PATH=" + join({folders.begin(), folders.end()}, ":") +
          (usual.empty() ? "" : ":" + usual));
    }
    if (const auto original = original_in(suite, move, build)) refuse(*original);
  }
}

std::optional<std::string> shared_product(const Suite& suite, const Products& a,
                                          const Products& b) {
  std::set<Path> shared;
  for (const auto& [ours, theirs] :
       {std::pair{&a.programs, &b.programs}, {&a.libraries, &b.libraries}}) {
    for (const std::string& file : *ours) {
      if (std::find(theirs->begin(), theirs->end(), file) != theirs->end())
        shared.insert(os::resolved(file));
    }
  }
  if (shared.empty()) return std::nullopt;
  for (const Path& file : files_of(suite)) {
    if (shared.count(os::resolved(file)) > 0) return file;
    for (const std::string& library : libraries_of(file, suite)) {
      if (shared.count(os::resolved(library)) > 0) return library;
    }
  }
  return std::nullopt;
}

}  // namespace paceline
