// Rows that sum up a table, which would count its data twice.
#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "harness/base/convert.hpp"
#include "harness/files/numerals.hpp"
#include "harness/files/table.hpp"

namespace twinbench::files {
namespace {

/// Whether `text` has a word for a sum; or, with `means`, for a mean.
bool speaks_of_total(std::string_view text, bool means) {
  std::string label = lower_case(text);
  for (char& c : label) c = uint8_t(c) < 'a' ? ' ' : c;
  return std::ranges::any_of(split(label, ' '), [&](const std::string& word) {
    return is_total_label(word) ||
           (means && (word == "average" || word == "avg" || word == "mean" || word == "median"));
  });
}

/// It has a word for a sum, or lacks its label.
bool is_marked(const TextTable& table, const Row& row) {
  bool unlabelled = table.labelled;
  for (size_t i = 0; i < row.width; ++i) unlabelled &= table.is_numeric(i) || row.cell(i).empty();
  return unlabelled || (row.cell(0).empty() && table.unused.empty()) || speaks_of_total(row.text, false);
}

/// Whether half the columns of `row` are the sums of the rows above it; or, for the first row, below it.
bool adds_up(const TextTable& table, const Array& values, uint64_t row, bool marked) {
  const uint64_t width = values.shape()[1];
  std::vector<double> sums(width);
  std::vector<uint64_t> terms(width);
  with_type(values.type(), [&]<class T>(T) {
    const std::span<const T> others = row == 0 ? values.as<T>().subspan(width) : values.as<T>().first(row * width);
    for (uint64_t i = 0, column = 0; i < others.size(); ++i, column = column + 1 == width ? 0 : column + 1) {
      sums[column] += double(others[i]);
      if (terms[column] < 3 && others[i] != 0) ++terms[column];
    }
  });
  uint64_t matches = 0;
  for (uint64_t i = 0; i < width; ++i) {
    // Few, small or round numbers add up by chance: 1, 2, 3 and 10, 20, 30 are data. A real total may be rounded.
    const double size = std::abs(sums[i]);
    const bool large = size >= 20 && (terms[i] > 2 || (row != 0 && std::fmod(size, 5) != 0));
    const bool telling = marked || large || (table.labelled && row != 0 && terms[i] > 2);
    const double slack = marked ? 1e-3 : size_of(values.type()) == 4 ? 1e-6 : 1e-12;
    if (terms[i] > 1 && telling && std::abs(sums[i] - element_value(values, row * width + i)) < size * slack) ++matches;
  }
  return matches * 2 >= width;
}

}  // namespace

bool is_total_label(std::string_view label) {
  // Only ASCII changes case, so other alphabets stand here as they are written in a cell.
  static const auto listed = split(
      "total totals subtotal sum overall summe zwischensumme gesamt gesamtsumme gesamtergebnis insgesamt totale totaal "
      "totalt somme suma soma summa razem celkem toplam ukupno yhteensä Σ Итого ИТОГО Всего 合計 合计 総計 总计 합계",
      ' ');
  static const std::unordered_set<std::string> sums(listed.begin(), listed.end());
  if (label.empty() || is_digit(label.back())) return false;
  return label.ends_with(" Total") || (label.size() < 16 && sums.contains(lower_case(label)));  // Excel: "May Total"
}

std::optional<Row> find_total(const Source& source, const TextTable& table, const Array& values,
                              std::span<const Lines> last) {
  const uint64_t count = values.shape()[0];
  if (count < 2 || (table.header_cells == 0 && !table.labelled)) return std::nullopt;
  // A total may come first, or close the first of several groups.
  std::vector<Row> head = first_rows(source, table.body, table.delimiter);
  std::erase_if(head, [](const Row& row) { return row.comment; });
  if (table.labelled && adds_up(table, values, 0, is_marked(table, head[0]))) return head[0];
  const auto marked = std::find_if(head.begin() + 1, head.end(), [&](const Row& row) { return is_marked(table, row); });
  if (marked != head.end() && adds_up(table, values, marked - head.begin(), true)) return *marked;
  // One that comes last may have a mean, a minimum and a maximum below it.
  Row row;
  for (uint64_t i = count - 1; i > 0 && i + (table.labelled ? last.size() : 1) >= count; --i) {
    Lines lines = last[i % last.size()];
    take_row(source, lines, table.delimiter, row);
    const auto cells = row.cells();
    const auto label = std::ranges::find_if_not(cells, may_be_value);  // "All" is the margin of a pandas pivot table.
    if (label != cells.end() && (*label == "All" || speaks_of_total(*label, true))) return row;
    if (adds_up(table, values, i, is_marked(table, row))) return row;
  }
  return std::nullopt;
}

}  // namespace twinbench::files
