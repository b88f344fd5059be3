// Where the numbers are in a table of text: below which title and header, and in which columns.
#pragma once

#include "harness/files/rows.hpp"

namespace twinbench::files {

struct Layout {
  Rows data;                ///< At the first row of numbers.
  size_t least_fields = 0;  ///< That a row may have.
  size_t most_fields = 0;
  std::vector<size_t> columns;     ///< Those to read, in order. None if the text holds nothing.
  std::optional<uint64_t> stated;  ///< The number of points, where the first line gives it.
};

/// With `points`, the columns are x, y and z.
Layout find_layout(const Source& source, std::string_view text, bool points);

}  // namespace twinbench::files
