#include "import/project.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace paceline {
namespace {

/// A file's name up to its first dot. That of a shared library loses its `lib`.
std::string bare_name(const Path& file) {
  const std::string name = file.filename();
  const std::size_t start = starts_with(name, "lib") && contains(name, ".so") ? 3 : 0;
  return name.substr(start, name.find('.', 1) - start);
}

/// Whether one of the words of a name, as in `sort_test` or `SortTests`, says that it is of tests.
bool speaks_of_tests(const std::string& name) {
  std::string words;
  for (const char c : name) {
    const bool is_capital = c >= 'A' && c <= 'Z';
    if (is_capital && !words.empty() && words.back() >= 'a') words += '_';
    words += c == '-' || c == '.' ? '_' : c;
  }
  words = lower_case(words);
  const std::vector<std::string_view> parts = split(words, '_');
  return std::any_of(parts.begin(), parts.end(), [](std::string_view word) {
    return is_any_of(word, {"test", "tests", "testing", "testsuite", "unittest", "unittests",
                            "conftest", "gtest", "gtests", "gmock", "catch2", "googletest"});
  });
}

/// Whether a name may be of a thing that the library computes, as `hit_test` and `t_test` are.
bool may_be_a_subject(const Path& relative) {
  const std::string name = lower_case(bare_name(relative));
  return ends_with(name, "test") && !starts_with(name, "test") && name != "conftest" &&
         !contains(relative.filename().native(), ".so") &&
         !is_test_path(relative.parent_path() / "a");
}

bool shows_a_test(const std::string& text) {
  const std::array signs{"TEST",     "TEST_F", "TEST_P",   "TYPED_TEST", "TEST_CASE",
                         "__main__", "pytest", "unittest", "gtest",      "catch2"};
  return contains(text, "def test") || contains(text, "int main(") ||
         std::any_of(signs.begin(), signs.end(), [&](auto* sign) { return has_word(text, sign); });
}

/// What follows `site-packages` in a path; empty if it has none.
Path installed_path(const Path& file) {
  Path inner;
  bool is_installed = false;
  for (const Path& part : file) {
    if (is_installed) inner /= part;
    is_installed = is_installed || is_any_of(part.native(), {"site-packages", "dist-packages"});
  }
  return inner;
}

}  // namespace

bool is_other_peoples(const Path& folder) {
  std::error_code ignored;
  return is_any_of(folder.filename().native(), {"_deps", "third_party", "third-party", "thirdparty",
                                                "3rdparty", "external", "extern", "vendor"}) ||
         std::filesystem::exists(folder / ".git", ignored) ||
         std::filesystem::exists(folder / "pyvenv.cfg", ignored) ||
         std::filesystem::exists(folder / "conda-meta", ignored);
}

bool is_test_path(const Path& relative) {
  const Path folder = relative.parent_path();
  return speaks_of_tests(bare_name(relative)) ||
         std::any_of(folder.begin(), folder.end(),
                     [](const Path& part) { return speaks_of_tests(part); });
}

bool is_of_tests(const Path& file, const Path& relative) {
  return is_test_path(relative) &&
         !(may_be_a_subject(relative) && os::exists(file) && !shows_a_test(os::read_file(file)));
}

Project::Project(const Path& source, const Path& build, const std::vector<std::string>& names,
                 const Path& working_directory)
    : source_(os::resolved(source)), build_(build.empty() ? build : os::resolved(build)) {
  for (const std::string& name : names) {
    std::error_code ignored;
    const Path folder = working_directory / name;
    if (std::filesystem::is_directory(folder, ignored)) folders_.push_back(os::resolved(folder));
    if (!contains(name, "/")) names_.push_back(name);
  }
  for (const char* parent : {".", "src", "python"}) {
    std::error_code ignored;
    for (const auto& each : std::filesystem::directory_iterator(source_ / parent, ignored)) {
      if (std::filesystem::exists(each.path() / "__init__.py", ignored))
        packages_.insert(each.path().filename());
    }
  }
}

Path Project::inner_path(const Path& file) const {
  if (Path installed = installed_path(file); !installed.empty())
    return packages_.count(*installed.begin()) > 0 ? installed : Path();
  for (const Path& root : {build_, source_}) {
    if (root.empty() || !os::is_within(file, root)) continue;
    for (Path folder = file.parent_path(); folder != root && folder.has_relative_path();
         folder = folder.parent_path()) {
      if (is_other_peoples(folder)) return {};
    }
    return file.lexically_relative(root);
  }
  return {};
}

bool Project::owns_file(const Path& file) const {
  Path inner = inner_path(file);
  if (names_.empty() && folders_.empty()) return !inner.empty() && !is_of_tests(file, inner);
  for (const Path& folder : folders_) {
    // A folder that holds the project holds other people's code too.
    if (os::is_within(file, folder) && (!inner.empty() || !os::is_within(source_, folder)))
      return !is_of_tests(file, file.lexically_relative(folder));
  }
  if (inner.empty()) inner = installed_path(file);
  const std::string path = "/" + (inner.empty() ? file : inner).string();
  return std::any_of(names_.begin(), names_.end(), [&](std::string name) {
    if (contains(path, ".so") && (name == bare_name(file) || name == "lib" + bare_name(file) ||
                                  starts_with(file.filename().native(), name + ".")))
      return true;
    if (name == file.filename()) return true;
    if (inner.empty() && file.extension() != ".py") return false;
    std::replace(name.begin(), name.end(), '.', '/');
    const std::size_t at = path.rfind("/" + name + "/");
    return ends_with(path, "/" + name + ".py") ||
           (at != std::string::npos && !is_of_tests(file, path.substr(at + name.size() + 2)) &&
            !is_of_tests(file, inner));
  });
}

bool Project::owns_function(const std::string& name) const {
  return std::any_of(names_.begin(), names_.end(), [&](const std::string& space) {
    return starts_with(name, space + "::") && !contains(name, "_Test::") &&
           !contains(name, "::test::") && !contains(name, "::testing::");
  });
}

}  // namespace paceline
