#include "baseline/git.hpp"

#include <map>
#include <sstream>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace paceline {

GitFolder::GitFolder(const Path& folder) : relative_(folder) {
  std::error_code failure;
  const Path full = std::filesystem::weakly_canonical(std::filesystem::absolute(folder), failure);
  if (failure) return;
  Path existing = full;
  while (!std::filesystem::is_directory(existing, failure) && existing.has_relative_path())
    existing = existing.parent_path();
  const std::string answer =
      os::output_of({"git", "-C", existing, "rev-parse", "--show-toplevel", "--short", "HEAD"})
          .value_or("");
  const std::vector<std::string_view> lines = split_lines(answer);
  if (lines.size() != 2) return;
  top_ = lines[0];
  head_ = lines[1];
  relative_ = full.lexically_relative(top_);
}

std::string GitFolder::output_of(std::vector<std::string> arguments) const {
  const std::string verb = arguments.front();
  arguments.insert(arguments.begin(), {"git", "--literal-pathspecs", "-C", top_});
  std::optional<std::string> output = os::output_of(arguments);
  if (!output)
    throw Error(relative_.string() + ": `git " + verb +
                "` failed. Check the repository with `git fsck`.");
  return std::move(*output);
}

std::string GitFolder::resolve(const std::string& revision) const {
  if (top_.empty()) {
    throw Error(relative_.string() + ": not in a git repository with a commit, so there is no " +
                revision + ". Commit the baselines first.");
  }
  const auto name = os::output_of(
      {"git", "-C", top_, "rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
  if (!name) {
    throw Error(top_.string() + ": git knows no commit \"" + revision +
                "\". Check the name; in a shallow clone, run `git fetch --tags`.");
  }
  return std::string(trim(*name));
}

std::vector<Path> GitFolder::paths_from(const std::vector<std::string>& arguments) const {
  std::istringstream listing(output_of(arguments));
  std::vector<Path> files;
  for (std::string name; std::getline(listing, name, '\0');) files.emplace_back(name);
  return files;
}

std::vector<Path> GitFolder::files_at(const std::string& commit, const Path& folder) const {
  return paths_from({"ls-tree", "-r", "-z", "--name-only", commit, "--", folder});
}

std::string GitFolder::read_at(const std::string& commit, const Path& file) const {
  return output_of({"cat-file", "blob", commit + ":" + file.lexically_normal().string()});
}

std::vector<Path> GitFolder::present_files() const {
  return paths_from({"ls-files", "-z", "--cached", "--others", "--exclude-standard"});
}

std::vector<Path> GitFolder::ignored_files() const {
  return paths_from(
      {"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", relative_});
}

std::vector<GitFolder::Commit> GitFolder::history(const Path& file, std::size_t most) const {
  if (top_.empty()) return {};
  std::istringstream log(output_of({"log", "--no-show-signature", "--diff-filter=AM",
                                    "--format=%h %cs %s", "-n", std::to_string(most), "--", file}));
  std::vector<Commit> commits;
  for (Commit commit; log >> commit.name >> commit.date && std::getline(log, commit.subject);) {
    commit.subject = trim(commit.subject);
    commits.push_back(commit);
  }
  return commits;
}

const GitFolder& git_folder(const Path& folder) {
  static std::map<Path, GitFolder> known;
  return known.try_emplace(folder, folder).first->second;
}

}  // namespace paceline
