#include "import/test_sources.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "import/project.hpp"

namespace paceline {
namespace {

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

std::string unescaped(std::string_view text) {
  std::string plain(text);
  plain.erase(std::remove(plain.begin(), plain.end(), '\\'), plain.end());
  return plain;
}

/// Whether an argument selects the test of this title, or one of its types.
bool selects_title(const std::string& words, const std::string& title) {
  const std::vector<std::string_view> all = split(words, '\n');
  return std::any_of(all.begin() + 1, all.end(), [&](std::string_view word) {
    if (starts_with(word, "--")) word.remove_prefix(word.find('=') + 1);
    return starts_with(unescaped(word) + " - ", unescaped(title) + " - ");
  });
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
    for (const TestDeclaration& each : file.declarations) {
      index.all += each.digest;
      for (const std::string& name : each.names) index.by_name.emplace(name, Part{&file, &each});
      if (!each.test.empty()) index.tests.emplace_back(&file, &each);
    }
  }
  return index;
}

TestSources::File TestSources::read(const Path& path) const {
  const std::string text = read_source(root_ / path);
  if (!is_compiled(path) && !is_fragment(path) && !is_header(path))
    return {{{{""}, true, {}, {}, digest_of(text)}}, true};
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

bool TestSources::Index::is_named_in(const std::string& words, const TestDeclaration& test) const {
  if (test.test.size() == 1) return selects_title(words, test.test[0]);
  const auto is_there = [&](const std::string& name) { return has_word(words, name); };
  return std::all_of(test.test.begin(), test.test.end(), [&](const std::string& name) {
    // A macro may give the suite its name.
    const auto [first, end] = by_name.equal_range(name);
    return name.empty() || is_there(name) || std::any_of(first, end, [&](auto& each) {
             const std::set<std::string>& value = each.second.second->words;
             return value.count("define") > 0 && std::any_of(value.begin(), value.end(), is_there);
           });
  });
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
  std::vector<const TestDeclaration*> reached;
  std::set<const File*> own_files;
  for (const auto& [file, test] : index.tests) {
    if (!index.is_named_in(words, *test)) continue;
    reached.push_back(test);
    own_files.insert(file);
  }
  if (reached.empty()) return to_hex(index.all);

  std::set<std::string_view> seen;
  const auto reach = [&](std::string_view name) {
    if (!seen.insert(name).second) return;
    std::vector<const TestDeclaration*> near;
    std::vector<const TestDeclaration*> far;
    for (auto [each, end] = index.by_name.equal_range(name); each != end; ++each) {
      const auto& [file, declaration] = each->second;
      (file->is_shared || own_files.count(file) > 0 ? near : far).push_back(declaration);
    }
    reached.insert(reached.end(), near.begin(), near.end());
    // Another file of tests may define what this one only declares.
    if (!name.empty() && !near.empty() &&
        std::none_of(near.begin(), near.end(), [](auto* each) { return each->is_definition; }))
      reached.insert(reached.end(), far.begin(), far.end());
  };
  reach("");
  Digest sum = 0;
  for (std::set<const TestDeclaration*> summed; !reached.empty();) {
    const TestDeclaration* each = reached.back();
    reached.pop_back();
    if (!summed.insert(each).second) continue;
    sum += each->digest;
    for (const std::string& word : each->words) reach(word);
  }
  return to_hex(sum);
}

}  // namespace paceline
