#include "import/test_sources.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "import/project.hpp"

namespace paceline {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool has_word(std::string_view text, std::string_view word) {
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) &&
        (end == text.size() || !is_word_character(text[end])))
      return true;
  }
  return false;
}

bool is_compiled(const Path& file) {
  const std::string end = file.extension();
  return end == ".cu" || end == ".cpp" || end == ".cc" || end == ".cxx" || end == ".c";
}

/// The body of a compiled file, as where one set of tests serves several back ends.
bool is_fragment(const Path& file) { return file.extension() == ".inc"; }

bool is_header(const Path& file) {
  const std::string end = file.extension();
  return starts_with(end, ".h") || end == ".cuh" || end == ".inl" || end == ".ipp" || end == ".tpp";
}

std::string without_spaces(std::string text) {
  text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
  return text;
}

/// Whether the name or the command of an entry speaks of this test.
bool is_named_in(const std::string& words, const std::vector<std::string>& test) {
  if (test.size() == 1 && contains(without_spaces(words), without_spaces(test[0]))) return true;
  return std::all_of(test.begin(), test.end(), [&](auto& name) { return has_word(words, name); });
}

std::string read_source(const Path& file) {
  return os::exists(file) ? decode_text(os::read_file(file)) : "";
}

}  // namespace

TestSources::TestSources(Path root, const std::vector<Path>& files) : root_(std::move(root)) {
  for (const Path& file : files) {
    if (is_of_tests(root_ / file, file)) by_name_.emplace(file.filename(), file);
  }
}

const TestSources::Index& TestSources::index_of(const std::set<Path>& files) {
  const auto [known, is_new] = indexes_.try_emplace(files);
  Index& index = known->second;
  if (!is_new) return index;
  for (const Path& path : files) {
    const auto [place, is_unread] = files_.try_emplace(path);
    File& file = place->second;
    if (is_unread) file = read(path);
    for (const Declaration& each : file.declarations) {
      index.all += each.digest;
      if (each.test.empty()) {
        index.by_name.emplace(each.name, Part{&file, &each});
      } else {
        index.tests.emplace_back(&file, &each);
      }
    }
  }
  return index;
}

TestSources::File TestSources::read(const Path& path) const {
  const std::string text = read_source(root_ / path);
  if (!is_compiled(path) && !is_fragment(path) && !is_header(path))
    return {{{{}, {}, {}, digest_of(text)}}, true};
  File file{declarations_of(text)};
  file.is_shared =
      is_header(path) || std::all_of(file.declarations.begin(), file.declarations.end(),
                                     [](auto& each) { return each.test.empty(); });
  return file;
}

void TestSources::add_with_includes(const Path& file, std::set<Path>& all) const {
  if (!all.insert(file).second) return;
  const std::string text = read_source(root_ / file);
  for (const std::string_view line : split_lines(text)) {
    const std::size_t start = line.find_first_of("\"<") + 1;
    if (!starts_with(trim(line), "#") || !contains(line, "include") || start == 0) continue;
    const Path included = line.substr(start, line.find_first_of("\">", start) - start);
    for (auto [each, end] = by_name_.equal_range(included.filename()); each != end; ++each)
      add_with_includes(each->second, all);
  }
}

const std::vector<Path>& TestSources::files_of(const std::string& program, Binaries& binaries) {
  const auto [known, is_new] = by_program_.try_emplace(program);
  if (!is_new) return known->second;
  if (ends_with(program, ".py")) {  // A script of the tests may use any of their helpers.
    const Path script = os::resolved(program).lexically_relative(root_);
    if (script.empty() || *script.begin() == ".." || !is_test_path(script)) return known->second;
    for (const auto& [name, file] : by_name_) {
      if (file == script || (file.extension() == ".py" && !starts_with(name, "test_")))
        known->second.push_back(file);
    }
    return known->second;
  }
  std::set<std::string> stems;
  for (std::string_view source : binaries.functions_of(program).sources()) {
    // nvcc compiles a.cu as tmpxft_<number>-6_a.cudafe1.cpp.
    if (starts_with(source, "tmpxft_"))
      source.remove_prefix(source.find('_', source.find('-')) + 1);
    stems.emplace(source.substr(0, source.find('.')));
  }
  std::set<Path> all;
  for (const bool takes_all : {false, true}) {  // A stripped program may be of any.
    for (const auto& [name, file] : by_name_) {
      if (is_compiled(file) && (takes_all || stems.count(name.substr(0, name.find('.'))) > 0))
        add_with_includes(file, all);
    }
    if (!all.empty()) break;
  }
  return known->second = {all.begin(), all.end()};
}

std::string TestSources::digest(const std::string& words, const std::set<std::string>& programs,
                                Binaries& binaries) {
  std::set<Path> files;
  for (const std::string& program : programs) {
    const std::vector<Path>& own = files_of(program, binaries);
    files.insert(own.begin(), own.end());
  }
  for (const std::string_view word : split(words, '\n')) {  // A script, or data.
    for (auto [each, end] = by_name_.equal_range(Path(word).filename()); each != end; ++each)
      files.insert(each->second);
  }
  const Index& index = index_of(files);
  std::vector<const Declaration*> reached;
  std::set<const File*> own_files;
  for (const auto& [file, test] : index.tests) {
    if (!is_named_in(words, test->test)) continue;
    reached.push_back(test);
    own_files.insert(file);
  }
  if (reached.empty()) return to_hex(index.all);

  std::set<std::string_view> seen;
  const auto reach = [&](std::string_view name) {
    if (!seen.insert(name).second) return;
    for (auto [each, end] = index.by_name.equal_range(name); each != end; ++each) {
      const auto& [file, declaration] = each->second;
      if (file->is_shared || own_files.count(file) > 0) reached.push_back(declaration);
    }
  };
  reach("");
  Digest sum = 0;
  while (!reached.empty()) {
    const Declaration* each = reached.back();
    reached.pop_back();
    sum += each->digest;
    for (const std::string& word : each->words) reach(word);
  }
  return to_hex(sum);
}

}  // namespace paceline
