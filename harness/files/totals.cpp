// Rows that sum up a table, which would count its data twice.
#include <algorithm>
#include <cmath>

#include "harness/files/table.hpp"

namespace twinbench::files {

bool is_total_label(std::string_view label) {
  // Only ASCII changes case, so the Russian words stand here as they start a cell.
  constexpr std::string_view sums =
      " total totals subtotal sum summe zwischensumme gesamt gesamtsumme insgesamt totale totaal totalt somme suma "
      "soma summa razem celkem Σ Итого Всего 合計 合计 总计 합계 ";
  if (label.ends_with(" Total")) return true;  // How Excel labels a subtotal.
  return label.size() > 1 && label.size() < 16 && sums.find(" " + lower_case(label) + " ") != sums.npos;
}

bool ends_in_totals(const TextTable& table, const Array& values, uint64_t rows, const Row& last) {
  if (table.header_cells == 0 && !table.labelled) return false;
  for (size_t column = 0; column < last.width; ++column) {
    std::string label = lower_case(last.cell(column));
    if (label == "all") return true;  // The margin of a pivot table in pandas.
    std::ranges::replace_if(
        label, [](uint8_t c) { return c < 'a'; }, ' ');
    for (const std::string& word : split(label, ' ')) {
      if (is_total_label(word) || word == "average" || word == "avg" || word == "mean" || word == "median") return true;
    }
  }
  const uint64_t width = table.columns.size();
  std::vector<double> sums(width);
  std::vector<uint64_t> terms(width);
  uint64_t matches = 0;
  with_type(values.type(), [&]<class T>(T) {
    const std::span<const T> cells = values.as<T>().first(rows * width);
    for (uint64_t i = 0, column = 0; i < cells.size() - width; ++i, column = column + 1 == width ? 0 : column + 1) {
      sums[column] += double(cells[i]);
      terms[column] += cells[i] != 0 ? 1 : 0;
    }
    for (uint64_t i = 0; i < width; ++i) {
      // Few, small or round numbers add up by chance: 1, 2, 3 and 10, 20, 30 are data, unless the last has no label.
      const double size = std::abs(sums[i]);
      const bool telling =
          (last.cell(0).empty() && table.unused.empty()) || (size >= 20 && (terms[i] > 2 || std::fmod(size, 5) != 0));
      const double error = std::abs(sums[i] - double(cells.last(width)[i]));
      if (terms[i] > 1 && telling && error < size * (sizeof(T) == 4 ? 1e-6 : 1e-12)) ++matches;
    }
  });
  return matches * 2 >= width;
}

}  // namespace twinbench::files
