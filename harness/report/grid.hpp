#pragma once

#include <string>
#include <vector>

namespace paceline {

enum class Colour { none, red, yellow, green };

/// A table of plain text, which can be laid out for a terminal or as Markdown.
struct Grid {
  struct Row {
    std::vector<std::string> cells;
    Colour colour = Colour::none;
  };

  std::vector<std::string> heads;
  std::string alignment;  ///< `l` or `r` for each column.
  std::vector<Row> rows;
};

std::string paint(const std::string& text, Colour colour);
std::string to_terminal(const Grid& grid, bool coloured);
std::string to_markdown(const Grid& grid);

}  // namespace paceline
