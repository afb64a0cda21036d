#pragma once

// JSON in lines that a person can read.

#include <string>
#include <string_view>
#include <vector>

namespace paceline::json {

/// A text in pieces that each fit a line when quoted, cut after a space where there is one.
std::vector<std::string> parts_of(const std::string& text);

/// A text that fits a line: itself, or its first part and a digest of it all.
std::string shortened(const std::string& text);

/// A JSON string, or a list of its parts if it has several. `Reader` joins those again.
std::string in_parts(const std::string& text);

/// Starts a line with a piece of JSON. A long one goes on in further lines, broken between members
/// rather than within one.
void append_line(std::string& out, std::size_t indent, std::string_view text);

}  // namespace paceline::json
