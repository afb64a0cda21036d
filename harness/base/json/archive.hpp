#pragma once

// A type states its JSON once, as `template <class A> void fields(A& a, Type& value)`. `Reader` and
// `Writer` both run that function, so the two directions cannot drift apart.

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/document.hpp"
#include "base/values.hpp"

namespace paceline::json {

/// What a number may be.
enum class Range { non_negative, positive, any };

class Reader {
 public:
  explicit Reader(Node object) : object_(object) {}

  template <class T>
  void optional(std::string_view key, T& value, Range range = Range::non_negative) {
    if (const auto node = member(key)) read(*node, value, range);
  }

  template <class T>
  void required(std::string_view key, T& value, Range range = Range::non_negative) {
    known_.push_back(key);
    read(object_.at(key), value, range);
  }

  /// A member that the caller reads itself.
  std::optional<Node> member(std::string_view key) {
    known_.push_back(key);
    return object_.find(key);
  }

  const Node& object() const { return object_; }

  /// Keeps every member that was not asked for. It comes last.
  void rest(Extra& extra) const;

  /// Fails, at this object or at one of its members, unless the condition holds.
  void expect(bool condition, const char* complaint, std::string_view key = {}) const {
    if (!condition) object_.find(key).value_or(object_).fail(complaint);
  }

  static void read(const Node& node, double& value, Range range);
  /// A text that is too long for a line may be a list of its parts.
  static void read(const Node& node, std::string& value, Range range);
  static void read(const Node& node, bool& value, Range /*range*/) { value = node.flag(); }

  template <class T>
  static void read(const Node& node, std::optional<T>& value, Range range) {
    read(node, value.emplace(), range);
  }

  template <class T>
  static void read(const Node& node, std::vector<T>& values, Range range) {
    const std::vector<Node> items = node.items();
    values.resize(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) read(items[i], values[i], range);
  }

  template <class T>
  static void read(const Node& node, std::map<std::string, T>& values, Range range) {
    for (const auto& [key, member] : node.members()) read(member, values[std::string(key)], range);
  }

  template <class T>
  static void read(const Node& node, T& value, Range /*range*/ = Range::any) {
    if constexpr (std::is_enum_v<T>) {
      const auto& known = names(T{});
      const auto match = std::find(known.begin(), known.end(), node.text());
      if (match == known.end()) node.fail("has the unknown value " + node.dump());
      value = static_cast<T>(match - known.begin());
    } else {
      Reader reader(node);
      fields(reader, value);
    }
  }

 private:
  Node object_;
  std::vector<std::string_view> known_;
};

/// Writes an object on one line. An optional member that holds nothing is left out.
class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) { out_ += '{'; }
  void close() { out_ += '}'; }

  template <class T>
  void optional(std::string_view key, const T& value, Range /*range*/ = Range::any) {
    const std::size_t before = out_.size();
    const std::size_t start = begin_member(key).size();
    write(out_, value);
    const std::string_view written = std::string_view(out_).substr(start);
    if (written == "null" || written == "\"\"" || written == "[]" || written == "{}" ||
        written == "false") {
      out_.resize(before);
    }
  }

  template <class T>
  void required(std::string_view key, const T& value, Range /*range*/ = Range::any) {
    write(begin_member(key), value);
  }

  /// Writes a list with each item on its own line, made by `write_item(out, item)`.
  template <class T, class WriteItem>
  void lines(std::string_view key, const std::vector<T>& items, std::size_t indent,
             WriteItem write_item) {
    begin_member(key) += '[';
    for (const T& item : items) {
      out_.append(&item == items.data() ? "\n" : ",\n").append(indent + 2, ' ');
      write_item(out_, item);
    }
    out_.append("\n").append(indent, ' ').append("]");
  }

  void rest(const Extra& extra) {
    for (const auto& [key, text] : extra) begin_member(key) += text;
  }

  void expect(bool /*condition*/, const char* /*complaint*/, std::string_view /*key*/ = {}) const {}

  static void write(std::string& out, double value) { append_number(out, value); }
  static void write(std::string& out, const std::string& value) { append_quoted(out, value); }
  static void write(std::string& out, bool value) { out += value ? "true" : "false"; }

  template <class T>
  static void write(std::string& out, const std::optional<T>& value) {
    if (value) {
      write(out, *value);
    } else {
      out += "null";
    }
  }

  template <class T>
  static void write(std::string& out, const std::vector<T>& values) {
    out += '[';
    for (const T& value : values) {
      if (&value != values.data()) out += ", ";
      write(out, value);
    }
    out += ']';
  }

  template <class T>
  static void write(std::string& out, const std::map<std::string, T>& values) {
    Writer writer(out);
    for (const auto& [key, value] : values) writer.required(key, value);
    writer.close();
  }

  template <class T>
  static void write(std::string& out, const T& value) {
    if constexpr (std::is_enum_v<T>) {
      append_quoted(out, name_of(value));
    } else if constexpr (std::is_integral_v<T>) {
      append_number(out, static_cast<double>(value));
    } else {
      Writer writer(out);
      writer.members_of(value);
      writer.close();
    }
  }

  /// Writes the members of `value` into this object.
  template <class T>
  void members_of(const T& value) {
    fields(*this, const_cast<T&>(value));  // A writer only reads.
  }

 private:
  std::string& begin_member(std::string_view key) {
    if (out_.back() != '{') out_ += ", ";
    append_quoted(out_, key);
    return out_ += ": ";
  }

  std::string& out_;
};

}  // namespace paceline::json
