// A table's two marks: the delimiter between its cells, and the decimal mark of its numbers.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/files/numerals.hpp"
#include "harness/files/table.hpp"

namespace twinbench::files {
namespace {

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

std::optional<char> find_decimal_mark(const Source& source, const TextTable& table, std::span<const Row> rows,
                                      bool below_integers) {
  std::optional<char> mark;
  std::optional<std::pair<std::string, std::string_view>> doubt;
  for (size_t column = 0; column < table.numeric.size(); ++column) {
    const auto is_plain = [&](const Row& row) {
      return whole_number(row.cell(column).substr(row.cell(column).starts_with('-') ? 1 : 0)).has_value();
    };
    const bool integers = below_integers || std::ranges::any_of(rows, is_plain);
    for (const Row& row : table.numeric[column] ? rows : rows.first(0)) {
      const std::string_view cell = row.cell(column);
      if (cell.find_first_of(".,") == cell.npos || !is_number(cell)) continue;
      if (plain_number(cell, ',').empty()) return '.';
      if (plain_number(cell, '.').empty()) return ',';
      // Three digits follow the mark. A point is a decimal one, unless it comes with semicolons or plain integers.
      mark = '.';
      if (!doubt && (integers || table.delimiter == ';' || cell.find(',') != cell.npos) &&
          std::ranges::count(table.columns, column) != 0)
        doubt = {row.place(column), cell};
    }
  }
  if (!doubt) return mark;
  source.refuse(doubt->first,
                in_quotes(doubt->second) +
                    " may be a fraction, or thousands; give the decimal mark with --decimal point or --decimal comma");
}

}  // namespace twinbench::files
