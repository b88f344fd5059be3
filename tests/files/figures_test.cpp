// The figures that the manual publishes, against the result file that they come from.
#include <doctest/doctest.h>

#include "harness/base/text.hpp"
#include "harness/base/whole_file.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench {
namespace {

std::string table_rows_of(const std::string& markdown) {
  std::string rows;
  for (const std::string& line : split(markdown, '\n')) {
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

  const std::vector<std::string> words = split(table_rows_of(read_whole_file("README.md")), ' ');
  int times = 0;
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i] != "ms" && words[i] != "µs") continue;
    const std::string time = " " + words[i - 1] + " " + words[i];
    CHECK_MESSAGE(test::mentions(table, time), time);
    ++times;
  }
  CHECK(times > 0);
}

}  // namespace
}  // namespace twinbench
