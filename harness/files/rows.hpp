// Text as rows of fields: its encoding, its lines, its quotes and comments, and its delimiter.
#pragma once

#include "harness/files/formats.hpp"

namespace twinbench::files {

/// The file in an encoding that agrees with ASCII, without its byte-order mark. It may point into `storage`.
std::string_view plain_text(const Source& source, std::string& storage);

struct Row {
  uint64_t line = 0;
  /// Without their quotes and the spaces around them. Empty ones at the end are dropped.
  std::vector<std::string_view> fields;
  size_t count = 0;           ///< Of the fields, with those that were dropped.
  std::string_view text;      ///< The whole row.
  std::string_view comment;   ///< The last comment line above it, without its marker.
  uint64_t empty_quotes = 0;  ///< The last line above it that has only "", or 0.

  [[nodiscard]] std::string_view field(size_t column) const { return column < fields.size() ? fields[column] : ""; }
  [[nodiscard]] std::string place() const { return "line " + std::to_string(line); }
  [[nodiscard]] std::string place(size_t column) const { return place() + ", column " + std::to_string(column + 1); }
};

/// A position in text. A copy goes on from the same place.
class Rows {
 public:
  explicit Rows(std::string_view text) : rest_(text) {}

  /// A space stands for any run of white space.
  void set_delimiter(char delimiter) { delimiter_ = delimiter; }
  [[nodiscard]] char delimiter() const { return delimiter_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  void skip_lines(uint64_t count);
  /// Reads the next row that has something in it.
  bool next(Row& row);

 private:
  std::string_view take_line();
  void skip_spaces();
  std::optional<std::string_view> take_quoted();
  std::string_view take_unquoted();
  [[nodiscard]] bool ends_field(std::string_view text) const;

  std::string_view rest_;
  uint64_t line_ = 1;
  char delimiter_ = ' ';
};

/// The delimiter under which most of the first rows make the most sense as numbers.
char guess_delimiter(Rows rows);

}  // namespace twinbench::files
