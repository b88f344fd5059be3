// The one model of a table, and its forms. A new format is one more function over `columns` and `rows`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/results/results.hpp"

namespace twinbench {

enum class Style { plain, bold, dim, good, warning, bad };

struct Cell {
  Cell() = default;
  Cell(std::string content, Style look = Style::plain) : text(std::move(content)), style(look) {}
  Cell(const char* content) : text(content) {}
  std::string text;
  Style style = Style::plain;
  bool number = false;  ///< CSV leaves it bare, even with a minus sign.
};

struct Column {
  std::string heading;
  bool numeric = false;  ///< Aligned to the right.
};

/// The columns of "case|>time", in which > marks a numeric one.
std::vector<Column> columns_of(std::string_view headings);

/// A cell's text stays text in every form. All forms but CSV and JSON leave out a column that has nothing in it.
struct Table {
  explicit Table(std::vector<Column> headings, std::string name = "")
      : columns(std::move(headings)), title(std::move(name)) {}

  /// A row may have fewer cells than there are columns.
  void add(std::vector<Cell> row);
  /// Empties the column of that heading, so that it is left out; with `usual`, only if every cell says that.
  Table& drop(std::string_view heading, std::optional<std::string_view> usual = {});

  /// For a terminal.
  [[nodiscard]] std::string render(std::string_view indent = "") const;
  [[nodiscard]] std::string markdown() const;
  [[nodiscard]] std::string html() const;
  [[nodiscard]] std::string csv() const;
  /// A list of objects. An empty cell of a numeric column is null.
  [[nodiscard]] std::string json() const;
  /// Floats, with the title as their caption.
  [[nodiscard]] std::string latex() const;
  /// Those that have something in them.
  [[nodiscard]] std::vector<size_t> filled_columns() const;

  std::vector<Column> columns;
  std::string title;
  std::vector<std::vector<Cell>> rows;
};

/// Its name, in its colour.
Cell status_cell(Status status);

}  // namespace twinbench
