// The numbers of a table of text, and of typed values.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "harness/base/convert.hpp"
#include "harness/files/numerals.hpp"
#include "harness/files/table.hpp"

namespace twinbench::files {
namespace {

constexpr size_t not_read = SIZE_MAX;
constexpr const char* gap_advice =
    "this empty row may be a missing value; write nan for that, or add --empty-rows skip";
constexpr const char* total_advice =
    "seems to sum up other rows; remove it, leave out the last N rows with --skip-footer N, or take it as data with "
    "--skip-footer 0";

/// Reads every row in one pass, which starts again if a value needs a wider type than those above it.
class TableReader {
 public:
  TableReader(const Source& source, TextTable table)
      : source_(source), options_(source.options), table_(std::move(table)), places_(table_.row_cells, not_read) {
    bool simple = !table_.columns.empty() && table_.unused.empty();
    for (size_t i = 0; const size_t column : table_.columns)
      simple &= column < places_.size() && std::exchange(places_[column], i++) == not_read;
    if (simple) plain_ = table_.body.text.substr(0, table_.body.text.rfind('\n') + 1);
  }

  /// Always has two dimensions.
  Array read() {
    uint64_t lines = 0;
    for (std::string_view rest = table_.body.text; !rest.empty();) lines += take_line(rest).empty() ? 0 : 1;
    // A row has a byte for each of its cells. One more is room for a short row, until it is refused.
    lines = std::min(lines, table_.body.text.size() / std::max<size_t>(table_.row_width, 1)) + 1;
    const Type wanted = options_.type.value_or(table_.columns.empty() ? Type::f64 : Type::i64);
    type_ = is_float(wanted) && size_of(wanted) < 4 ? Type::f64 : widened(wanted);  // An f16 is rounded only once.
    for (;;) {
      require_room(source_, lines * table_.columns.size() * size_of(type_));
      Array values(type_, {lines, table_.columns.size()});
      if (with_type(type_, [&]<class T>(T) { return fill<T>(values); })) return values;
    }
  }

 private:
  template <class T>
  bool fill(Array& values) {
    uint64_t rows = 0;
    std::array<Lines, 4> last;
    Row row;
    Row gap;  // The first empty row since the last full one that may be a missing value.
    for (Lines lines = table_.body; !lines.text.empty();) {
      const Lines start = lines;
      T* const target = values.as<T>().data() + rows * table_.columns.size();
      if (gap.line != 0 || !take_plain_row(lines, target)) {
        take_row(source_, lines, table_.delimiter, row);
        if (row.comment) check_comment(row);
        if (row.width == 0 && gap.line == 0 && may_be_missing(row, rows)) gap = row;
        if (row.width == 0 || row.comment) continue;
        if (gap.line != 0) source_.refuse(gap.place(), gap_advice);
        check_cells(row);
        for (size_t i = 0; i < table_.columns.size(); ++i) {
          if (!store(row, table_.columns[i], reinterpret_cast<std::byte*>(target + i))) return false;
        }
      }
      last[rows++ % last.size()] = start;
    }
    if (gap.text == R"("")") source_.refuse(gap.place(), gap_advice);  // pandas writes that for a last missing value.
    values.reshape({rows, table_.columns.size()});
    if (table_.stated_rows.value_or(rows) != rows)
      source_.refuse("line 1", fmt::format("it promises {} points, but {} follow", *table_.stated_rows, rows));
    if (const auto total = options_.skip_footer ? std::nullopt : find_total(source_, table_, values, last))
      refuse_row(source_, *total, total_advice);
    if (rounded_ != 0) source_.note(fmt::format("rounded {} to {}", counted(rounded_, "integer"), name(type_)));
    return true;
  }

  /// Nearly every line of a large file has the usual cells, and plain numbers where they are wanted. Reading those in
  /// place is several times as fast as splitting the line. At anything else it gives up, and has taken nothing.
  template <class T>
  bool take_plain_row(Lines& lines, T* target) const {
    const char* at = lines.text.data();
    if (plain_.empty() || at >= plain_.end() || (std::is_floating_point_v<T> && table_.decimal != '.')) return false;
    for (size_t column = 0; column < places_.size(); ++column) {
      if (column != 0 && *at++ != table_.delimiter) return false;
      while (*at == ' ') ++at;
      const bool quoted = *at == '"';
      const char* const start = quoted ? ++at : at;
      if (places_[column] != not_read) {
        T& value = target[places_[column]];
        const auto [end, error] = std::from_chars(at, plain_.end(), value);
        // From here on a float skips integers, so it may have rounded one.
        const bool huge = std::is_floating_point_v<T> && std::abs(double(value)) >= (sizeof(T) == 4 ? 0x1p24 : 0x1p53);
        if (error != std::errc() || huge) return false;
        at = end;
      } else {
        for (const char stop = quoted ? '"' : table_.delimiter; *at != stop && uint8_t(*at) > '\r';) ++at;
        if (at == start && table_.delimiter == ' ') return false;
        if (starts_comment({start, at}) || (column == 0 && is_total_label({start, at}))) return false;
      }
      if (quoted && *at++ != '"') return false;
    }
    while (*at == ' ') ++at;
    if (*at == '\r') ++at;
    if (*at != '\n') return false;
    lines = {{at + 1, lines.text.end()}, lines.first + 1};
    return true;
  }

  /// A spreadsheet saves a row of empty cells as its delimiters, so in a lone column as an empty line.
  [[nodiscard]] bool may_be_missing(const Row& empty, uint64_t rows_above) const {
    const bool has_header = table_.header_cells != 0;
    if (empty.comment || options_.skip_empty_rows || (rows_above == 0 && !has_header)) return false;
    const bool shifts_rows = options_.paired || (has_header && rows_above != 0 && !options_.unordered);
    return !empty.ends.empty() || (table_.row_cells == 1 && empty.text.empty() && shifts_rows);
  }

  /// Among labels, "#8 screw,200" may be a row, or a row that was commented out.
  void check_comment(const Row& row) const {
    const auto is_value = [&](size_t column) { return column < row.ends.size() && may_be_value(row.cell(column)); };
    if (options_.comments || table_.columns.empty() || row.ends.size() > table_.row_cells) return;
    if (table_.is_numeric(0) && (places_[0] != not_read || !is_number(row.cell(0)))) return;
    if (std::ranges::all_of(table_.columns, is_value))
      refuse_row(source_, row, "may be a comment, or a row; say which with --comments yes or --comments no");
  }

  void check_cells(const Row& row) const {
    const size_t cells = row.ends.size();
    const size_t usual = table_.row_width;
    if (row.width != usual && cells != table_.row_cells && cells != table_.header_cells)
      refuse_row(source_, row, fmt::format("has {}, but other rows have {}", counted(row.width, "value"), usual));
    for (const size_t column : table_.unused) {
      if (!row.cell(column).empty()) source_.refuse(row.place(column), "this column is empty in the rows above");
    }
    if (places_[0] == not_read && !options_.skip_footer && is_total_label(row.cell(0)))
      refuse_row(source_, row, total_advice);
  }

  /// False if the pass must start again.
  bool store(const Row& row, size_t column, std::byte* element) {
    const std::string_view cell = row.cell(column);
    if (!table_.decimal && cell.find_first_of(".,") != cell.npos)
      table_.decimal = find_decimal_mark(source_, table_, {&row, 1}, true);
    const Parsed parsed = store_number(cell, table_.decimal.value_or('.'), type_, element);
    rounded_ += parsed == Parsed::rounded_integer ? 1 : 0;
    if (parsed == Parsed::stored || (options_.type && parsed < Parsed::out_of_range)) return true;
    const Type wider = parsed == Parsed::out_of_range && type_ != Type::f64 ? Type::u64 : Type::f64;
    if (!options_.type && parsed != Parsed::no_number && std::exchange(type_, wider) != wider) return false;

    const std::string place = row.place(column);
    if (cell.empty()) source_.refuse(place, "the value is missing; write nan if that is meant");
    const bool guessed = !options_.type && (type_ == Type::u64 || parsed == Parsed::rounded_integer);
    const char* const remedy = guessed ? ", and no type holds all the values; --type f64 would round them" : "";
    const std::string shown = in_quotes(cell);
    if (parsed != Parsed::no_number)
      source_.refuse(place, fmt::format("{} cannot hold {}{}", name(type_), shown, remedy));
    if (is_number(cell))
      source_.refuse(place, shown + " lacks the table's decimal mark, '" + table_.decimal.value_or('.') + "'");
    const bool label = !table_.is_numeric(column) && options_.columns.empty();
    const std::string advice = fmt::format("; choose the columns to read, as with --column {}", table_.numeric.size());
    source_.refuse(place, shown + " is not a number" + (label ? advice : ""));
  }

  const Source& source_;
  const ReadOptions& options_;
  TextTable table_;
  std::vector<size_t> places_;  ///< Where each cell of a line goes in its row of the array.
  std::string_view plain_;      ///< What `take_plain_row` may read. It ends in a line feed, which ends each loop.
  Type type_ = Type::i64;
  uint64_t rounded_ = 0;
};

Array read_table(const Source& source, std::string_view text, bool points) {
  Lines lines{text};
  for (; lines.first <= source.options.skip_lines.value_or(0) && !lines.text.empty(); ++lines.first)
    take_line(lines.text);
  for (uint64_t left = source.options.skip_footer.value_or(0); left != 0 && !lines.text.empty(); --left) {
    lines.text = lines.text.substr(0, lines.text.find_last_not_of(" \t\r\n,;|") + 1);
    lines.text = lines.text.substr(0, lines.text.find_last_of("\r\n") + 1);
  }
  return TableReader(source, find_table(source, lines, points)).read();
}

Array as_list_or_matrix(Array table, const Source& source) {
  if (!source.options.matrix && std::ranges::min(table.shape()) <= 1) table.reshape({table.size()});
  return table;
}

/// A list as rows between spaces. Inside brackets only a closing bracket or a semicolon ends a row.
std::string list_as_rows(const Source& source, std::string_view list) {
  std::string text;
  int depth = 0;
  bool after_comma = false;
  for (const char c : list) {
    depth += c == '[' ? 1 : c == ']' ? -1 : 0;
    if (depth < 0 || depth > 2 || (c == ',' && after_comma)) {
      source.refuse(fmt::format("character {}", text.size() + 1),
                    depth > 2 ? "lists can be two deep; for more, give a flat list and --shape"
                              : fmt::format("this '{}' has no place", c));
    }
    if (c != ' ') after_comma = c == ',';
    const bool line_end = c == '\n' || c == '\r';
    text += c == ';' || c == ']' ? '\n' : c == ',' || c == '[' || (line_end && depth != 0) ? ' ' : c;
  }
  if (depth != 0) source.refuse("a '[' is never closed");
  return text;
}

bool is_bracketed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && text[first] == '[' && text[text.find_last_not_of(" \t\r\n")] == ']';
}

}  // namespace

Array read_list(const Source& source) {
  const std::string text = list_as_rows(source, source.bytes);
  // Commas separate here, whatever they do in a file beside it, and every row is data.
  ReadOptions options{.type = source.options.type, .delimiter = ' ', .decimal = '.', .skip_lines = 0, .header = false};
  options.comments = false;
  options.on_note = source.options.on_note;
  return as_list_or_matrix(read_table({text, source.path, options}, text, false), source);
}

Array read_text(const Source& source) {
  std::string storage;
  const std::string_view text = decode_text(source.bytes, source.path, storage);
  if (source.options.columns.empty() && is_bracketed(text)) return read_list({text, source.path, source.options});
  Array table = read_table(source, text, false);
  if (table.size() == 0) source.note("it is empty");
  return as_list_or_matrix(std::move(table), source);
}

Array read_xyz(const Source& source) {
  std::string storage;
  Array points = read_table(source, decode_text(source.bytes, source.path, storage), true);
  if (points.size() == 0) points.reshape({0, 3});
  if (points.shape()[1] == 1) return as_list_or_matrix(std::move(points), source);
  // "1 2 3" is a point like any other, though it was written without fractions.
  if (source.options.type || is_float(points.type())) return points;
  Conversion floats = convert(points, Type::f64);
  return floats.exact() ? std::move(floats.array) : std::move(points);
}

std::string write_text(const Array& array, char delimiter, const Target& target) {
  const Shape& shape = array.shape();
  const uint64_t width = shape.size() < 2 ? 1 : shape.back();
  if (shape.size() > 2)
    target.note(fmt::format("text has only rows and columns; read it back with --shape {}", to_string(shape)));
  std::string text;
  for (uint64_t i = 0; i < array.size(); ++i) {
    text += spell_element(array, i);
    text += (i + 1) % width == 0 ? '\n' : delimiter;
  }
  return text;
}

}  // namespace twinbench::files
