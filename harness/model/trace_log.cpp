#include "model/trace_log.hpp"

#include <iterator>

#include "base/text.hpp"

namespace paceline::trace_log {
namespace {

// A large suite has a million frames and rows of work, so each is a plain list of numbers.
using Row = std::vector<double>;

Row row_of(const Frame& frame) {
  return {static_cast<double>(frame.caller), static_cast<double>(frame.file),
          static_cast<double>(frame.function), static_cast<double>(frame.position)};
}

Row row_of(const Work& work) {
  Row row{static_cast<double>(work.native),
          static_cast<double>(work.python),
          static_cast<double>(work.gauge),
          static_cast<double>(work.call),
          work.amount,
          work.time_us};
  if (work.grid.empty()) return row;
  row.insert(row.end(), {work.local_bytes, static_cast<double>(work.shapes),
                         static_cast<double>(work.grid.size())});
  for (const Row* sizes : {&work.grid, &work.block})
    row.insert(row.end(), sizes->begin(), sizes->end());
  return row;
}

template <class T>
std::vector<Row> rows_of(const std::vector<T>& items) {
  std::vector<Row> rows(items.size());
  std::transform(items.begin(), items.end(), rows.begin(), [](auto& each) { return row_of(each); });
  return rows;
}

/// Reads a row's numbers in turn.
class RowReader {
 public:
  explicit RowReader(const json::Node& node) : node_(node), items_(node.items()) {}

  bool has_more() const { return next_ < items_.size(); }

  double number() {
    constexpr double kLargestWhole = 9e15;
    if (!has_more()) node_.fail("is too short");
    const double value = items_[next_++].number();
    if (value < 0 || value > kLargestWhole) node_.fail("holds a number out of range");
    return value;
  }

  std::size_t index(std::size_t most) {
    const auto value = static_cast<std::size_t>(number());
    if (value > most) node_.fail("refers to what the log lacks");
    return value;
  }

 private:
  json::Node node_;
  std::vector<json::Node> items_;
  std::size_t next_ = 0;
};

Work read_work(const json::Node& node, const Chunk& all) {
  RowReader row(node);
  Work work;
  work.native = row.index(all.frames.size());
  work.python = row.index(all.frames.size());
  work.gauge = row.index(all.names.size());
  work.call = row.index(all.names.size());
  work.amount = row.number();
  work.time_us = row.number();
  if (!row.has_more()) return work;
  work.local_bytes = row.number();
  work.shapes = static_cast<std::uint32_t>(row.index(UINT32_MAX));
  for (std::size_t left = row.index(3); left > 0; --left) work.grid.push_back(row.number());
  while (row.has_more()) work.block.push_back(row.number());
  return work;
}

template <class A>
void test_fields(A& a, Test& value) {
  a.required("id", value.id);
  a.required("begin_us", value.begin_us);
  a.required("end_us", value.end_us);
  a.optional("peak_bytes", value.peak_bytes);
  a.optional("untimed", value.is_untimed);
  a.optional("fault", value.fault);
}

template <class A>
void process_fields(A& a, Chunk& value) {
  a.optional("program", value.program);
  a.optional("device", value.device);
  a.optional("uuid", value.uuid);
  a.optional("fault", value.fault);
  a.optional("reads_python", value.reads_python);
}

std::vector<json::Node> items_of(const json::Node& object, const char* key) {
  const std::optional<json::Node> list = object.find(key);
  return list ? list->items() : std::vector<json::Node>();
}

void add_chunk(const json::Node& root, Chunk& all) {
  json::Reader reader(root);
  process_fields(reader, all);
  for (const json::Node& each : items_of(root, "libraries")) all.libraries.push_back(each.text());
  for (const json::Node& each : items_of(root, "names")) all.names.push_back(each.text());
  for (const json::Node& each : items_of(root, "begun")) all.begun.push_back(each.number());
  for (const json::Node& each : items_of(root, "frames")) {
    RowReader row(each);
    all.frames.push_back({row.index(all.frames.size()), row.index(all.names.size()),
                          row.index(all.names.size()), static_cast<std::uint64_t>(row.number())});
  }
  for (const json::Node& each : items_of(root, "done")) {
    json::Reader of_test(each);
    Test& test = all.done.emplace_back();
    test_fields(of_test, test);
    for (const json::Node& row : items_of(each, "work")) test.work.push_back(read_work(row, all));
  }
}

}  // namespace

void fields(json::Writer& writer, Test& value) {
  test_fields(writer, value);
  writer.optional("work", rows_of(value.work));
}

std::string to_line(const Chunk& chunk) {
  std::string line;
  json::Writer writer(line);
  process_fields(writer, const_cast<Chunk&>(chunk));  // A writer only reads.
  writer.optional("libraries", chunk.libraries);
  writer.optional("names", chunk.names);
  writer.optional("frames", rows_of(chunk.frames));
  writer.optional("begun", chunk.begun);
  writer.optional("done", chunk.done);
  writer.close();
  return line += '\n';
}

void each_line(std::string_view text, const std::string& file,
               const std::function<void(const json::Node&)>& read) {
  std::size_t number = 0;
  for (const std::string_view line : split_lines(text.substr(0, text.rfind('\n') + 1))) {
    const json::Document document(line, {file, "Run the tests again.", ++number});
    read(document.root());
  }
}

Chunk parse(std::string_view text, const std::string& file) {
  Chunk all;
  each_line(text, file, [&](const json::Node& line) { add_chunk(line, all); });
  return all;
}

}  // namespace paceline::trace_log
