// Tables of text. A first pass settles the decimal mark, the type and the length; a second stores the numbers.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/convert.hpp"
#include "harness/files/layout.hpp"
#include "harness/files/numerals.hpp"

namespace twinbench {
namespace files {
namespace {

constexpr const char* missing_value = "the value is missing; write nan if that is meant";

struct Example {
  std::string place;
  std::string_view text;
};

/// What all the fields of a table have in common under one decimal mark.
struct Reading {
  char decimal = '.';
  std::optional<Example> against;  ///< The first field that is no number with this mark.
  bool integers = true;
  bool beyond_i64 = false;

  bool see(const Numeral& numeral) {
    if (!numeral) return false;
    integers &= numeral.integer;
    std::array<std::byte, 8> element{};
    beyond_i64 |=
        numeral.integer && numeral.plain.size() > 18 && store(numeral, Type::i64, element.data()) == Fit::misfit;
    return true;
  }
};

/// How one column's numbers are written, while they could have either decimal mark.
struct Habits {
  bool plain_integers = false;
  std::optional<Example> padded;  ///< The first that has a mark and ends in a zero.
};

class TableReader {
 public:
  TableReader(const Source& source, Layout layout) : source_(source), layout_(std::move(layout)) {}

  /// Always has two dimensions.
  Array read() {
    survey();
    const Reading& reading = choose_reading();
    const Type own_type = !reading.integers || height_ == 0 ? Type::f64 : reading.beyond_i64 ? Type::u64 : Type::i64;
    const Type wanted = source_.options.type.value_or(own_type);
    Array array(size_of(wanted) < 4 ? own_type : wanted, {height_, layout_.columns.size()});
    fill(array, reading.decimal);
    return array;
  }

 private:
  void check_width(const Row& row) const {
    if (row.count >= layout_.least_fields && row.fields.size() <= layout_.most_fields) return;
    source_.refuse(row.place(),
                   fmt::format("{} has {} value{}, but other rows have {}", in_quotes(row.text), row.fields.size(),
                               row.fields.size() == 1 ? "" : "s", layout_.least_fields));
  }

  /// In a single column, pandas writes "" for a missing value, so that it cannot pass for an empty row.
  void check_gap(const Row& row) const {
    if (row.empty_quotes == 0 || layout_.most_fields != 1) return;
    source_.refuse(fmt::format("line {}", row.empty_quotes), missing_value);
  }

  void survey() {
    // A column that was empty in the rows that decided the layout must stay so.
    std::vector<size_t> blank;
    Row row;
    Row last;
    habits_.resize(layout_.columns.size());
    if (Rows rows = layout_.data; source_.options.columns.empty() && rows.next(row)) {
      for (size_t column = 0; column < layout_.most_fields; ++column) {
        if (row.field(column).empty() && !std::ranges::binary_search(layout_.columns, column)) blank.push_back(column);
      }
    }
    for (Rows rows = layout_.data; rows.next(row); ++height_) {
      check_gap(row);
      check_width(row);
      for (size_t i = 0; i < layout_.columns.size(); ++i) survey_field(row, layout_.columns[i], habits_[i]);
      if (row.fields.size() > layout_.columns.size()) last = row;
      for (const size_t column : blank) {
        if (row.field(column).empty()) continue;
        source_.refuse(row.place(column), in_quotes(row.field(column)) + " is in a column that is empty above it");
      }
    }
    check_gap(row);
    for (const std::string_view field : last.fields) {
      const std::string label = lower_case(field.substr(0, field.find(':')));
      if (label != "total" && label != "totals" && label != "grand total" && label != "sum") continue;
      source_.refuse(last.place(),
                     in_quotes(last.text) + " sums up the rows above it, and would count as one of them; remove it");
    }
    if (layout_.stated && *layout_.stated != height_) {
      source_.refuse("line 1", fmt::format("it promises {} points, but {} follow", *layout_.stated, height_));
    }
  }

  void survey_field(const Row& row, size_t column, Habits& habits) {
    const std::string_view field = row.field(column);
    if (field.empty()) source_.refuse(row.place(column), missing_value);
    bool understood = false;
    for (Reading& reading : readings_) {
      if (reading.against) continue;
      if (reading.see(reader_.read(field, reading.decimal))) {
        understood = true;
      } else {
        reading.against = {row.place(column), field};
      }
    }
    if (!understood && !reader_.is_number(field))
      source_.refuse(row.place(column), in_quotes(field) + " is not a number");
    if (readings_[0].against || readings_[1].against) return;
    const size_t mark = field.find_first_of(".,");
    if (mark == std::string_view::npos) {
      habits.plain_integers = true;
      return;
    }
    if (auto& example = two_ways_.at(field[mark] == ',' ? 1 : 0); !example) example = {row.place(column), field};
    if (field.ends_with('0') && !habits.padded) habits.padded = {row.place(column), field};
  }

  [[nodiscard]] const Reading& choose_reading() const {
    const auto& [point, comma] = readings_;
    if (const auto decimal = source_.options.decimal) {
      const Reading& stated = decimal == ',' ? comma : point;
      if (!stated.against) return stated;
      source_.refuse(stated.against->place,
                     fmt::format("{} does not have the decimal mark '{}'", in_quotes(stated.against->text), *decimal));
    }
    if (point.against && comma.against) {
      source_.refuse(point.against->place,
                     fmt::format("{} has a decimal comma, but {} on {} has a decimal point",
                                 in_quotes(point.against->text), in_quotes(comma.against->text), comma.against->place));
    }
    if (point.against || comma.against) return point.against ? comma : point;

    // Every mark has three digits after it, so it could also set thousands apart. Semicolons go with decimal commas.
    const auto& [with_point, with_comma] = two_ways_;
    const bool semicolons = layout_.data.delimiter() == ';' && layout_.most_fields > 1;
    if (with_comma && semicolons) return comma;
    std::optional<Example> doubtful = with_comma;
    for (const Habits& habits : habits_) {
      // Whoever writes 2.500 for a fraction does not write 3 in the same column.
      if (!doubtful && habits.plain_integers) doubtful = semicolons ? with_point : habits.padded;
    }
    if (!doubtful) return point;
    source_.refuse(
        doubtful->place,
        fmt::format("{} may be a fraction, or thousands; give the decimal mark with --decimal point or --decimal comma",
                    in_quotes(doubtful->text)));
  }

  void fill(Array& array, char decimal) {
    std::byte* element = array.bytes().data();
    uint64_t rounded = 0;
    Row row;
    for (Rows rows = layout_.data; rows.next(row);) {
      for (const size_t column : layout_.columns) {
        const Fit fit = store(reader_.read(row.field(column), decimal), array.type(), element);
        if (fit == Fit::misfit) {
          const bool guessed = !source_.options.type && !is_float(array.type());
          source_.refuse(
              row.place(column),
              fmt::format("{} cannot hold {}{}", name(array.type()), in_quotes(row.field(column)),
                          guessed ? ", and no integer type holds all the values; --type f64 would round them" : ""));
        }
        rounded += fit == Fit::rounded_integer ? 1 : 0;
        element += size_of(array.type());
      }
    }
    if (rounded != 0)
      source_.note(
          fmt::format("rounded {} of {} values from integers to {}", rounded, array.size(), name(array.type())));
  }

  const Source& source_;
  Layout layout_;
  NumeralReader reader_;
  uint64_t height_ = 0;
  std::array<Reading, 2> readings_{Reading{'.'}, Reading{','}};
  /// The first field with a point, and with a comma, while both readings stood.
  std::array<std::optional<Example>, 2> two_ways_;
  std::vector<Habits> habits_;
};

Array as_list_or_matrix(Array table, const Source& source) {
  const Shape& shape = table.shape();
  if (!source.options.matrix && (shape[0] <= 1 || shape[1] <= 1)) table.reshape({table.size()});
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
  Layout layout{Rows(text)};
  Row first;
  Rows(text).next(first);
  layout.least_fields = layout.most_fields = first.fields.size();
  for (size_t column = 0; column < first.fields.size(); ++column) layout.columns.push_back(column);
  ReadOptions options = source.options;
  options.decimal = '.';  // Commas separate here, whatever they do in a file beside it.
  const Source list{text, source.path, options};
  return as_list_or_matrix(TableReader(list, std::move(layout)).read(), source);
}

Array read_text(const Source& source) {
  std::string storage;
  const std::string_view text = plain_text(source, storage);
  if (source.options.columns.empty() && is_bracketed(text)) return read_list({text, source.path, source.options});
  Array table = TableReader(source, find_layout(source, text, false)).read();
  if (table.size() == 0) source.note("it is empty");
  return as_list_or_matrix(std::move(table), source);
}

Array read_xyz(const Source& source) {
  std::string storage;
  Array points = TableReader(source, find_layout(source, plain_text(source, storage), true)).read();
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

}  // namespace files

bool is_typed_values(std::string_view word) {
  if (word.starts_with('[')) return true;
  // A first number is enough, so that a slip in a later one is reported as that and not as a missing file.
  return static_cast<bool>(files::NumeralReader().read(word.substr(0, word.find_first_of(" \t\n,;")), '.'));
}

}  // namespace twinbench
