#include "harness/files/rows.hpp"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "harness/files/numerals.hpp"

namespace twinbench::files {
namespace {

constexpr size_t most_cells = size_t{1} << 24;

/// A spreadsheet's error values also start with '#', and are no comments.
bool starts_comment(std::string_view text) {
  if (text.starts_with('#')) return !is_missing_value(text.substr(0, text.substr(0, 12).find_first_of(" \t,;|")));
  return text.starts_with('%') || text.starts_with("//");
}

/// Only a number can have a comment after it: among words, '#' may mean "number".
std::string_view without_end_comment(std::string_view line, char delimiter) {
  const size_t mark = std::min(line.find('#'), line.find("//"));
  if (mark == line.npos || mark == 0 || !starts_comment(line.substr(mark))) return line;
  if (line[mark - 1] != ' ' && (line[mark - 1] != '\t' || delimiter == '\t')) return line;
  const std::string_view before = line.substr(0, line.find_last_not_of(" \t", mark - 1) + 1);
  const size_t last_cell = (delimiter == ' ' ? before.find_last_of(" \t") : before.rfind(delimiter)) + 1;
  return is_number(before.substr(last_cell)) && std::ranges::count(before, '"') % 2 == 0 ? before : line;
}

/// libcsv's callback. `cell` is null for nothing between two delimiters, which is no cell if they are spaces.
template <bool between_spaces>
void add_cell(void* cell, size_t size, void* target) {
  Row& row = *static_cast<Row*>(target);
  if (size != 0) row.chars.append(static_cast<const char*>(cell), size);
  if (size != 0) row.width = row.ends.size() + 1;
  if (cell != nullptr || !between_spaces) row.ends.push_back(row.chars.size());
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  // memchr is quick, but must not search a whole file of CRs for its first LF.
  constexpr size_t reach = 1024;
  std::string_view line = text.substr(0, 0);
  for (size_t found = reach; found == reach; line = text.substr(0, line.size() + found)) {
    const std::string_view near = text.substr(line.size(), reach);
    const std::string_view to_feed = near.substr(0, near.find('\n'));
    found = std::min(to_feed.find('\r'), to_feed.size());
  }
  text.remove_prefix(line.size());
  // Python on Windows doubles the CR of a file that was opened as text.
  text.remove_prefix(text.starts_with("\r\r\n") ? 3 : text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return line;
}

bool split_cells(std::string_view line, char delimiter, Row& row, bool strict) {
  std::string spaced;
  if (delimiter == ' ') std::ranges::replace(spaced = line, '\t', ' ');
  if (delimiter == ' ') line = spaced;
  row.chars.clear();
  row.ends.clear();
  row.width = 0;
  if (line.empty()) return true;
  csv_parser parser{};
  csv_init(&parser, CSV_EMPTY_IS_NULL | (strict ? CSV_STRICT : 0));
  csv_set_delim(&parser, delimiter);
  csv_set_blk_size(&parser, line.size() + 1);
  const auto on_cell = delimiter == ' ' ? add_cell<true> : add_cell<false>;
  bool whole = csv_parse(&parser, line.data(), line.size(), on_cell, nullptr, &row) == line.size();
  csv_set_opts(&parser, CSV_EMPTY_IS_NULL | CSV_STRICT | CSV_STRICT_FINI);
  whole &= csv_fini(&parser, on_cell, nullptr, &row) == 0;
  csv_free(&parser);
  return whole;
}

bool take_row(const Source& source, Lines& lines, char delimiter, Row& row) {
  if (lines.text.empty()) return false;
  row.line = lines.first++;
  row.text = take_line(lines.text);
  if (row.text.starts_with(byte_order_mark)) row.text.remove_prefix(byte_order_mark.size());  // Files were joined.
  const auto separates = [delimiter](char c) { return c == delimiter || c == ',' || c == ';' || c == '\t'; };
  if (row.text.size() >= most_cells && size_t(std::ranges::count_if(row.text, separates)) >= most_cells) {
    source.refuse(row.place(), "a row can have up to 2^24 cells; put one value on each line, or use .npy");
  }
  std::string_view start = row.text.substr(std::min(row.text.find_first_not_of(' '), row.text.size()));
  row.comment = source.options.comments != false && starts_comment(start);
  if (row.comment) start.remove_prefix(std::min(start.find_first_not_of("#%/"), start.size()));
  if (split_cells(without_end_comment(start, delimiter), delimiter, row) || row.comment) return true;
  // A quoted cell may hold line ends. Unless it closes as RFC 4180 has it, it would swallow the rows below.
  for (auto quotes = std::ranges::count(row.text, '"'); quotes % 2 != 0 && !lines.text.empty(); ++lines.first) {
    const std::string_view more = take_line(lines.text);
    quotes += std::ranges::count(more, '"');
    row.text = {row.text.begin(), more.end()};
  }
  if (!split_cells(row.text, delimiter, row, true)) refuse_row(source, row, "has a quote that is not closed");
  return true;
}

std::vector<Row> first_rows(const Source& source, Lines lines, char delimiter) {
  std::vector<Row> rows;
  size_t cells = 0;
  for (Row row;
       (rows.size() < 3 || (rows.size() < 1000 && cells < 1 << 18)) && take_row(source, lines, delimiter, row);) {
    if (std::ranges::any_of(row.text, [](uint8_t c) { return c < '\t'; })) {
      source.refuse(row.place(), "these bytes are not UTF-8, or UTF-16 with its mark; for raw binary, add --raw-type");
    }
    if (row.width == 0) continue;
    if (row.comment && !rows.empty() && rows.back().comment) rows.pop_back();  // Only the last can hold names.
    cells += row.ends.size();
    rows.push_back(std::exchange(row, {}));
  }
  return rows;
}

void refuse_row(const Source& source, const Row& row, const std::string& cause) {
  source.refuse(row.place(), in_quotes(row.text) + " " + cause);
}

}  // namespace twinbench::files
