// The figures that the manual publishes, against the result file that they come from.
#include <doctest/doctest.h>

#include <sstream>

#include "harness/results/whole_file.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench {
namespace {

std::string table_rows_of(const std::string& markdown) {
  std::istringstream lines(markdown);
  std::string rows;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('|')) rows += line + '\n';
  }
  return rows;
}

TEST_CASE("the manual's table and chart, and the README's times, are those of the headline results") {
  const std::string table = table_rows_of(test::run_line("report results/h100.json").out);
  REQUIRE(test::mentions(table, "| sort u32 2^28 |"));
  CHECK(test::mentions(read_whole_file("docs/performance.md"), table));

  const test::ScratchFolder folder;
  REQUIRE(test::run_line("report results/h100.json --svg " + folder / "headline.svg").code == exit_ok);
  CHECK(read_whole_file("docs/headline.svg") == read_whole_file(folder / "headline.svg"));

  std::istringstream words(table_rows_of(read_whole_file("README.md")));
  int times = 0;
  for (std::string number, word; words >> word; number = word) {
    if (word != "ms" && word != "µs") continue;
    CHECK_MESSAGE(test::mentions(table, number.insert(0, " ").append(" ").append(word)), number);
    ++times;
  }
  CHECK(times > 0);
}

}  // namespace
}  // namespace twinbench
