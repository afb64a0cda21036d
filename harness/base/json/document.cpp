#include "base/json/document.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace paceline::json {
namespace {

using Value = nlohmann::json;

/// Walks the text for the parser, which tells its listener no positions.
struct Cursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char** position;

  reference operator*() const { return **position; }
  Cursor& operator++() {
    ++*position;
    return *this;
  }
  bool operator==(const Cursor& other) const { return *position == *other.position; }
  bool operator!=(const Cursor& other) const { return !(*this == other); }
};

/// The keys and indices that lead from the root to a value.
using Route = std::vector<std::string>;

/// Builds the tree with the checks that the library lacks. Given a route, it stops there instead,
/// which finds a value's place in the text without keeping the place of every value.
class Builder {
 public:
  Builder(Value& root, Repeats repeats, const Route* destination)
      : slot_(&root), repeats_(repeats), destination_(destination) {}

  /// Returns the offset at which parsing stopped, if it stopped early.
  std::optional<std::size_t> parse(std::string_view text) {
    const char* position = text.data();
    const char* end = text.data() + text.size();
    if (Value::sax_parse(Cursor{&position}, Cursor{&end}, this)) return std::nullopt;
    return static_cast<std::size_t>(position - text.data());
  }
  const std::string& cause() const { return cause_; }

  bool null() { return place(nullptr); }
  bool boolean(bool value) { return place(value); }
  bool number_integer(Value::number_integer_t value) { return place(value); }
  bool number_unsigned(Value::number_unsigned_t value) { return place(value); }
  bool number_float(double value, const std::string& /*spelling*/) { return place(value); }
  bool string(std::string& value) { return place(value); }
  bool binary(Value::binary_t& /*value*/) { return place(nullptr); }
  bool start_object(std::size_t /*size*/) { return open(Value::value_t::object); }
  bool start_array(std::size_t /*size*/) { return open(Value::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    const auto [member, added] = open_.back()->get_ref<Value::object_t&>().try_emplace(name);
    if (!added) cause_ = "the key \"" + name + "\" appears twice";
    slot_ = added ? &member->second : &dropped_;
    if (destination_ != nullptr) route_.back() = name;
    return added || repeats_ == Repeats::first_kept;
  }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                   const std::exception& failure) {
    const std::string_view text = failure.what();
    const std::size_t dash = text.find(" - ");
    const std::size_t from = dash == std::string_view::npos ? text.find("] ") + 2 : dash + 3;
    cause_ = "not valid JSON: " + std::string(text.substr(from, text.find("; last read") - from));
    return false;
  }

 private:
  bool place(Value value) {
    if (!open_.empty() && open_.back()->is_array()) {
      auto& items = open_.back()->get_ref<Value::array_t&>();
      if (destination_ != nullptr) route_.back() = std::to_string(items.size());
      if (items.empty()) items.reserve(8);
      slot_ = &items.emplace_back();
    }
    slot_->swap(value);
    return destination_ == nullptr || route_ != *destination_;
  }

  bool open(Value::value_t type) {
    if (open_.size() == kMaxDepth) {
      cause_ = "nested deeper than the limit of " + std::to_string(kMaxDepth) + " levels";
      return false;
    }
    if (!place(type) || slot_ == &dropped_) return false;
    open_.push_back(slot_);
    if (destination_ != nullptr) route_.emplace_back();
    return true;
  }

  bool close() {
    open_.pop_back();
    if (destination_ != nullptr) route_.pop_back();
    return true;
  }

  Value* slot_;
  Value dropped_;
  Repeats repeats_;
  const Route* destination_;
  std::vector<Value*> open_;
  Route route_;
  std::string cause_;
};

/// Finds the route to `wanted`, and the last key on it.
bool find_route(const Value& from, const Value* wanted, Route& route, std::string& last_key) {
  if (&from == wanted) return true;
  if (!from.is_structured()) return false;
  for (const auto& child : from.items()) {
    route.push_back(child.key());
    if (find_route(child.value(), wanted, route, last_key)) {
      if (last_key.empty() && from.is_object()) last_key = child.key();
      return true;
    }
    route.pop_back();
  }
  return false;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return text.substr(0, start.size()) == start; });
}

const Value& value_at(const void* address) { return *static_cast<const Value*>(address); }

/// The library's destructor asks for memory, and so ends a process that has run out of it.
void take_apart(Value& value) noexcept {
  if (auto* items = value.get_ptr<Value::array_t*>()) {
    for (Value& item : *items) take_apart(item);
    items->clear();
  } else if (auto* members = value.get_ptr<Value::object_t*>()) {
    for (auto& member : *members) take_apart(member.second);
    members->clear();
  }
}

}  // namespace

struct Document::Tree {
  Value root = Value::object();

  ~Tree() { take_apart(root); }
};

Document::Document(std::string_view text, Source source, Repeats repeats)
    : text_(text), source_(std::move(source)), repeats_(repeats), tree_(std::make_unique<Tree>()) {
  const std::size_t last = text.find_last_not_of(" \t\r\n");
  if (last == std::string_view::npos) fail_at(0, "the file is empty");
  // The parser takes a zero byte for the end of the text, and would not see what follows.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    fail_at(zero + 1, "not valid JSON: it holds a zero byte");
  }
  Builder builder(tree_->root, repeats, nullptr);
  const std::optional<std::size_t> stop = builder.parse(text);
  if (!stop) return;

  const std::string_view rest = text.substr(std::max<std::size_t>(*stop, 1) - 1);
  if (const std::size_t marker = text.find("\n<<<<<<<");
      marker != std::string_view::npos || is_one_of(rest, {"<<<", "===", ">>>"})) {
    source_.remedy = "In a baseline, `paceline update` merges the two sides.";
    fail_at(marker < *stop ? marker + 2 : *stop, "unresolved merge conflict");
  }
  if (is_one_of(rest, {"NaN", "Infinity", "inf", "an"}))
    fail_at(*stop, "a number is NaN or infinite");
  const bool cut_off =
      *stop > last && builder.cause().find("not valid") == 0 &&
      (text[last] != '}' || builder.cause().find("end of input") != std::string::npos);
  fail_at(std::min(*stop, last + 1),
          cut_off ? "not valid JSON: the text is cut off" : builder.cause());
}

Document::~Document() = default;

void Document::fail_at(std::size_t offset, const std::string& cause) const {
  // The parser reads one character past a number, and that may be the end of the line.
  const std::string_view before = text_.substr(0, offset == 0 ? 0 : offset - 1);
  const auto breaks = static_cast<std::size_t>(std::count(before.begin(), before.end(), '\n'));
  throw Error(source_.name + ":" + std::to_string(source_.first_line + breaks) + ": " + cause +
              ". " + source_.remedy);
}

Node Document::root() const { return {*this, &tree_->root}; }
bool Node::is_object() const { return value_at(value_).is_object(); }
bool Node::is_array() const { return value_at(value_).is_array(); }
bool Node::is_text() const { return value_at(value_).is_string(); }
bool Node::is_flag() const { return value_at(value_).is_boolean(); }
bool Node::is_integer() const { return value_at(value_).is_number_integer(); }

std::optional<Node> Node::find(std::string_view key) const {
  if (!is_object()) fail("must be an object");
  const auto& object = value_at(value_).get_ref<const Value::object_t&>();
  const auto member = object.find(key);
  if (member == object.end() || member->second.is_null()) return std::nullopt;
  return Node(*document_, &member->second);
}

Node Node::at(std::string_view key) const {
  const std::optional<Node> member = find(key);
  if (!member) fail("lacks \"" + std::string(key) + "\"");
  return *member;
}

std::vector<std::pair<std::string_view, Node>> Node::members() const {
  if (!is_object()) fail("must be an object");
  std::vector<std::pair<std::string_view, Node>> members;
  members.reserve(value_at(value_).size());
  for (const auto& [key, value] : value_at(value_).get_ref<const Value::object_t&>()) {
    members.emplace_back(key, Node(*document_, &value));
  }
  return members;
}

std::vector<Node> Node::items() const {
  if (!is_array()) fail("must be a list");
  std::vector<Node> items;
  items.reserve(value_at(value_).size());
  for (const Value& item : value_at(value_).get_ref<const Value::array_t&>()) {
    items.push_back(Node(*document_, &item));
  }
  return items;
}

const std::string& Node::text() const {
  if (!is_text()) fail("must be a string");
  return value_at(value_).get_ref<const std::string&>();
}

double Node::number() const {
  if (!value_at(value_).is_number()) fail("must be a number, not " + dump().substr(0, 40));
  return value_at(value_).get<double>();
}

bool Node::flag() const {
  if (!is_flag()) fail("must be true or false");
  return value_at(value_).get<bool>();
}

std::string Node::dump() const { return value_at(value_).dump(); }

void Node::fail(const std::string& complaint) const {
  Route route;
  std::string key;
  find_route(document_->tree_->root, &value_at(value_), route, key);
  Document::Tree scratch;
  const std::size_t offset =
      Builder(scratch.root, document_->repeats_, &route).parse(document_->text_).value_or(0);
  document_->fail_at(offset, (key.empty() ? "the JSON value " : "\"" + key + "\" ") + complaint);
}

std::string valid_utf8(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; }))
    return std::string(text);
  std::string quoted;
  append_quoted(quoted, text);
  return Value::parse(quoted).get<std::string>();
}

void append_quoted(std::string& out, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += Value(std::string(text)).dump(-1, ' ', false, Value::error_handler_t::replace);
  }
}

void append_number(std::string& out, double number) {
  if (std::abs(number) < 1e18 && number == std::floor(number)) {
    out += std::to_string(static_cast<long long>(number));
  } else {
    out += Value(number).dump();
  }
}

}  // namespace paceline::json
