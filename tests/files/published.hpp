// For the tests that hold a document's tables against result files.
#pragma once

#include <doctest/doctest.h>

#include "harness/base/whole_file.hpp"

namespace twinbench::test {

/// The Markdown table whose first line starts with `start`.
inline std::string table_at(const std::string& text, const std::string& start) {
  const size_t first = text.find("\n" + start);
  REQUIRE_MESSAGE(first != std::string::npos, "no table starts with ", start);
  return text.substr(first + 1, text.find("\n\n", first) - first);
}

/// Checks that the document's table which starts so is `table`. With TWINBENCH_WRITE_FIGURES set, it first makes it so.
inline void check_published(const std::string& path, const std::string& start, const std::string& table) {
  if (std::getenv("TWINBENCH_WRITE_FIGURES") != nullptr) {
    std::string text = read_whole_file(path);
    const std::string old_table = table_at(text, start);
    write_whole_file(path, text.replace(text.find(old_table), old_table.size(), table));
  }
  CHECK_MESSAGE(table_at(read_whole_file(path), start) == table, "scripts/figures rewrites ", path);
}

}  // namespace twinbench::test
