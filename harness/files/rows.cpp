#include "harness/files/rows.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "harness/files/numerals.hpp"

namespace twinbench::files {
namespace {

constexpr size_t most_cells = size_t{1} << 24;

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

/// Each line votes for the delimiter that leaves the most of its digits in numbers.
char most_likely_delimiter(std::string_view text, bool comments) {
  std::map<char, size_t> votes;
  char winner = no_delimiter;
  Row row;
  for (size_t voters = 0; voters < 1000 && !text.empty();) {
    const std::string_view line = take_line(text).substr(0, 1 << 12);
    if (line.empty() || (comments && (line[0] == '#' || line[0] == '%' || line[0] == '/'))) continue;
    ++voters;
    std::pair<size_t, char> best;
    for (const char candidate : {'\t', ';', '|', ',', ' ', no_delimiter}) {
      if (!split_cells(line, candidate, row) || (row.ends.size() < 2 && candidate != no_delimiter)) continue;
      size_t digits = 0;
      bool words = false;
      for (size_t i = 0; i < row.width; ++i) {
        const bool number = is_number(row.cell(i));
        digits += number ? std::max<size_t>(std::ranges::count_if(row.cell(i), is_digit), 1) : 0;
        words |= !number;
      }
      // Words have spaces in them, and numbers too: "12.5,5 Jan 2024". But "1 234,5" is hardly split at its comma.
      if (candidate == ' ' && words && best.first != 0) continue;
      if (digits > best.first || (digits == best.first && candidate == ' ' && best.second == ','))
        best = {digits, candidate};
    }
    // A tie goes to the later line, which is the less likely to be a title.
    if (best.first != 0 && ++votes[best.second] >= votes[winner]) winner = best.second;
  }
  // "900" above "1,500" is a question for `is_one_column`.
  return winner == no_delimiter && votes[','] != 0 ? ',' : winner;
}

/// Whether rows such as "1,5", "1,234.50" or "1 234" are each one number, though `delimiter` splits them.
bool is_one_column(const Source& source, std::span<const Row> rows, char delimiter) {
  const ReadOptions& options = source.options;
  const Row* heading = nullptr;
  const Row* example = nullptr;
  bool decimal_comma = options.decimal != '.' && is_float(options.type.value_or(Type::f64));
  bool thousands = true;
  bool unsplit = false;
  bool leading_zero = false;   // "1,05" and "-0,5" are not how two integers are written,
  bool trailing_zero = false;  // and "1,50" beside "1,5" is not how two fractions are.
  bool lengths_vary = false;
  bool even = true;  // "100,200,300" is three numbers.
  for (const Row& row : rows) {
    const std::string_view tail = row.cell(row.width - 1);
    const bool words = row.comment || (row.cell(0).empty() && tail == "0") || !is_number(tail);
    if (words && example == nullptr && (!row.comment || (row.width > 1 && !row.has_spaced_comma()))) heading = &row;
    if (words) continue;
    decimal_comma &= !plain_number(row.text, ',').empty();
    thousands &= !plain_number(row.text, '.').empty();
    unsplit |= row.ends.size() == 1;
    if (row.ends.size() == 1) continue;
    if (example == nullptr) example = &row;
    leading_zero |= (tail.size() > 1 && tail[0] == '0' && is_digit(tail[1])) || row.cell(0) == "-0";
    trailing_zero |= tail.size() > 1 && tail.back() == '0';
    lengths_vary |= tail.size() != example->cell(example->width - 1).size();
    even &= row.width > 2 && row.cell(0).size() == 3;
  }
  if (example == nullptr || (!decimal_comma && !thousands)) return false;
  if (delimiter == ',' && options.decimal == ',') return decimal_comma;
  if (options.matrix || (options.shape && options.shape->size() > 1)) return false;
  if (heading != nullptr ? heading->width == example->width : delimiter == ' ' || even) return false;
  if (leading_zero || (unsplit && heading != nullptr)) return true;
  if (!thousands && trailing_zero && lengths_vary && !unsplit) return false;
  refuse_row(source, *example,
             fmt::format("may be {} numbers, or one with {}; say which with --delimiter {} or {}", example->width,
                         thousands ? "its thousands set apart" : "a decimal comma",
                         delimiter == ' ' ? "space" : "comma", thousands ? "--delimiter none" : "--decimal comma"));
}

}  // namespace

// A spreadsheet's error values also start with '#', and are no comments.
bool starts_comment(std::string_view text) {
  if (text.starts_with('#')) return !is_missing_value(text.substr(0, text.substr(0, 12).find_first_of(" \t,;|")));
  return text.starts_with('%') || text.starts_with("//");
}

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
  std::string spaced(delimiter == ' ' ? line : "");
  std::ranges::replace(spaced, '\t', ' ');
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
  const auto separates = [delimiter](char c) {
    return c == delimiter || c == ',' || c == ';' || c == '\t' || c == '|';
  };
  if (row.text.size() >= most_cells && size_t(std::ranges::count_if(row.text, separates)) >= most_cells)
    source.refuse(row.place(), "a row can have up to 2^24 cells; put one value on each line, or use .npy");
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
    if (std::ranges::any_of(row.text, [](uint8_t c) { return c < '\t'; }))
      source.refuse(row.place(), "these bytes are not UTF-8, or UTF-16 with its mark; for raw binary, add --raw-type");
    if (row.width == 0) continue;
    if (row.comment && !rows.empty() && rows.back().comment) rows.pop_back();  // Only the last can hold names.
    cells += row.ends.size();
    rows.push_back(std::exchange(row, {}));
  }
  return rows;
}

char find_delimiter(const Source& source, Lines& lines) {
  std::string_view below = lines.text;
  const std::string_view hint = take_line(below).substr(lines.text.starts_with('"') ? 1 : 0);
  const bool hinted = hint.starts_with("sep=") && hint.size() == (hint.ends_with('"') ? 6 : 5);
  if (hinted) lines = {below, lines.first + 1};
  if (hinted || source.options.delimiter) return source.options.delimiter ? *source.options.delimiter : hint[4];
  const char delimiter = most_likely_delimiter(lines.text, source.options.comments != false);
  const bool doubtful = delimiter == ',' || delimiter == ' ';
  return doubtful && is_one_column(source, first_rows(source, lines, delimiter), delimiter) ? no_delimiter : delimiter;
}

void refuse_row(const Source& source, const Row& row, const std::string& cause) {
  source.refuse(row.place(), in_quotes(row.text) + " " + cause);
}

}  // namespace twinbench::files
