// Where the numbers are in a table of text. The first rows decide; reading then holds every row to that.
//
// A file that has two sensible readings is refused, with the place, the readings and the option that settles it.
#pragma once

#include "harness/files/rows.hpp"

namespace twinbench::files {

struct TextTable {
  Lines body;  ///< From the first row of data, or from below the header.
  char delimiter = ' ';
  std::optional<char> decimal;  ///< Nothing while no number has had a mark.
  size_t header_cells = 0;      ///< 0 without a header.
  size_t row_cells = 0;         ///< Of a typical row,
  size_t row_width = 0;         ///< and up to its last cell that is not empty.
  std::vector<bool> numeric;    ///< Whether each column of a typical row has a number.
  bool labelled = false;        ///< Some column has words.
  std::vector<size_t> columns;  ///< Those to read, in order.
  std::vector<size_t> unused;   ///< Those that are left out because they are empty.
  std::optional<uint64_t> stated_rows;

  [[nodiscard]] bool is_numeric(size_t column) const { return column < numeric.size() && numeric[column]; }
};

/// With `points`, the columns are x, y and z.
TextTable find_table(const Source& source, Lines lines, bool points);

/// The decimal mark of the numbers in `rows`, if any has a mark.
std::optional<char> find_decimal_mark(const Source& source, const TextTable& table, std::span<const Row> rows,
                                      bool below_integers = false);

/// Whether the whole of `label` is a word for a sum.
bool is_total_label(std::string_view label);
/// A row that sums up others, by its label or its numbers. Row i of the last few is at `last[i % last.size()]`.
std::optional<Row> find_total(const Source& source, const TextTable& table, const Array& values,
                              std::span<const Lines> last);

}  // namespace twinbench::files
