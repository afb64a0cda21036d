#include "report/grid.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/escape.hpp"

namespace paceline {
namespace {

/// A longer cell overflows its column, so that one long name does not widen every row.
constexpr std::size_t kWidestColumn = 64;

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace

std::string paint(const std::string& text, Colour colour) {
  if (colour == Colour::none) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m",
                     colour == Colour::red ? 31 : (colour == Colour::green ? 32 : 33), text);
}

std::string to_terminal(const Grid& grid, bool coloured) {
  if (grid.rows.empty()) return {};
  std::vector<std::size_t> widths(grid.heads.size());
  for (const Grid::Row& row : grid.rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (row.cells[i].empty()) continue;  // A column that is empty throughout is left out.
      widths[i] = std::max(
          {widths[i], grid.heads[i].size(), std::min(width_of(row.cells[i]), kWidestColumn)});
    }
  }
  const auto line_of = [&](const std::vector<std::string>& cells, Colour colour) {
    std::string line;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string cell = printable(cells[i]);
      const std::string gap(widths[i] - std::min(widths[i], width_of(cell)), ' ');
      line += (grid.alignment[i] == 'r' ? gap + cell : cell + gap) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    return paint(line, coloured ? colour : Colour::none) + "\n";
  };
  std::string text = line_of(grid.heads, Colour::none);
  for (const Grid::Row& row : grid.rows) text += line_of(row.cells, row.colour);
  return text;
}

std::string to_markdown(const Grid& grid) {
  if (grid.rows.empty()) return {};
  std::string text = "| " + join(grid.heads, " | ") + " |\n|";
  for (const char side : grid.alignment) text += side == 'r' ? " ---: |" : " --- |";
  for (const Grid::Row& row : grid.rows) {
    text += "\n|";
    for (const std::string& cell : row.cells) text += " " + escape_markdown(cell) + " |";
  }
  return text + "\n";
}

}  // namespace paceline
