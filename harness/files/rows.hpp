// Text as rows of cells. libcsv does the splitting.
#pragma once

#include "harness/files/formats.hpp"

namespace twinbench::files {

/// The delimiter of text that has one cell to a line.
inline constexpr char no_delimiter = '\n';

struct Row {
  uint64_t line = 0;
  std::string_view text;
  bool comment = false;      ///< It starts with '#', '%' or "//". Its cells are those after that mark.
  std::string chars;         ///< The cells, without their quotes, end to end.
  std::vector<size_t> ends;  ///< Of each cell in `chars`. An empty line has no cells.
  size_t width = 0;          ///< Up to the last cell that is not empty.

  [[nodiscard]] std::string_view cell(size_t column) const {
    if (column >= width) return {};
    return {chars.data() + (column == 0 ? 0 : ends[column - 1]), chars.data() + ends[column]};
  }
  [[nodiscard]] std::vector<std::string_view> cells() const {
    std::vector<std::string_view> all(width);
    for (size_t i = 0; i < width; ++i) all[i] = cell(i);
    return all;
  }
  /// As prose has, and as few tables do.
  [[nodiscard]] bool has_spaced_comma() const { return text.find(", ") != text.npos; }
  [[nodiscard]] std::string place() const { return "line " + std::to_string(line); }
  [[nodiscard]] std::string place(size_t column) const { return place() + ", column " + std::to_string(column + 1); }
};

bool starts_comment(std::string_view text);
/// Cuts the next line from the front of `text`, and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

/// A stretch of text, and the number of its first line.
struct Lines {
  std::string_view text;
  uint64_t first = 1;
};

/// Splits one line. A space as `delimiter` stands for any run of white space. False if the line ends inside quotes.
bool split_cells(std::string_view line, char delimiter, Row& row, bool strict = false);
/// Cuts the next row, which may be empty or a comment, from the front of `lines`. False at their end.
bool take_row(const Source& source, Lines& lines, char delimiter, Row& row);
/// The first thousand rows that have something in them.
std::vector<Row> first_rows(const Source& source, Lines lines, char delimiter);

/// Takes Excel's "sep=;" from the top of `lines`.
char find_delimiter(const Source& source, Lines& lines);

/// Throws "FILE, line 3: 'the row' CAUSE".
[[noreturn]] void refuse_row(const Source& source, const Row& row, const std::string& cause);

}  // namespace twinbench::files
