// The figures that the README and the manual publish, against the result file that they come from.
// `scripts/figures` runs this with TWINBENCH_WRITE_FIGURES set, which rewrites them instead.
#include <doctest/doctest.h>

#include <algorithm>
#include <utility>

#include "harness/report/views.hpp"
#include "tests/files/published.hpp"
#include "tests/support/command_line.hpp"

namespace twinbench::test {
namespace {

using Documents = std::map<std::string, std::string>;

constexpr const char* headline_results = "results/h100.json";

Documents published() {
  Documents documents;
  for (const char* path : {"README.md", "docs/performance.md", "docs/headline.svg"})
    documents[path] = read_whole_file(path);
  return documents;
}

/// The README's table, for the cases that its first two columns name. It is worked out from the rows themselves.
std::string readme_table(const std::string& old_table, const Results& results) {
  Table table({{"Work"},
               {"Data"},
               {"CUDA", true},
               {"Vulkan", true},
               {"Baseline", true},
               {"CUDA / baseline", true},
               {"Vulkan / baseline", true},
               {"The baseline is"},
               {"Caveats"}});
  const std::vector<CaseRun> cases = split_into_cases(results);
  const std::vector<std::string> lines = split(old_table, '\n');
  for (size_t i = 2; i + 1 < lines.size(); ++i) {
    const std::vector<std::string> cells = split(lines[i], '|');
    const auto one = std::ranges::find_if(cases, [&](const CaseRun& other) {
      Subject work = other.subject;
      return std::exchange(work.input, "") == cells.at(2) && work.label() == cells.at(1);
    });
    REQUIRE_MESSAGE(one != cases.end(), headline_results, " has no case for ", lines[i]);
    const auto time_us = [&](const char* route) {
      const Result* row = one->timed(route, "tuned");
      REQUIRE(row != nullptr);
      return row->timing->median_us;
    };
    const Result* vendor = one->timed("vendor");
    const double baseline_us = one->baseline_us();
    table.add({cells[1], cells[2], format_time(time_us("cuda")), format_time(time_us("vulkan")),
               format_time(baseline_us), format_number(time_us("cuda") / baseline_us),
               format_number(time_us("vulkan") / baseline_us),
               vendor == nullptr          ? "a copy of as many bytes"
               : vendor->baseline.empty() ? report::variant_of(*vendor)
                                          : vendor->baseline,
               report::caveats_cell(*one, "tuned")});
  }
  REQUIRE(!table.rows.empty());
  return table.markdown();
}

/// The documents, with every figure taken from `results`.
Documents with_figures_of(const Results& results, Documents documents) {
  const auto replace = [](std::string& text, const std::string& old_part, const std::string& new_part) {
    text.replace(text.find(old_part), old_part.size(), new_part);
  };
  const std::string short_table = table_at(documents["README.md"], "| Work |");
  replace(documents["README.md"], short_table, readme_table(short_table, results));
  const std::string heading = "| case | cuda |";
  replace(documents["docs/performance.md"], table_at(documents["docs/performance.md"], heading),
          table_at(results_markdown({&results, 1}), heading));
  documents["docs/headline.svg"] = results_pictures({&results, 1}).at(0).svg;
  return documents;
}

/// The paths of the documents that have a figure which is not that of `results`.
std::string stale(const Results& results, const Documents& documents) {
  std::vector<std::string> paths;
  for (const auto& [path, text] : with_figures_of(results, documents)) {
    if (text != documents.at(path)) paths.push_back(path);
  }
  return join(paths, " ");
}

TEST_CASE("figures: the README's and the manual's tables, and the chart, are those of the headline results") {
  const Results results = read_results(headline_results);
  CHECK(results.complete);
  CHECK(!results.machine.software_device);
  CHECK(std::ranges::none_of(
      results.results, [](const Result& row) { return row.status == Status::fail || row.status == Status::error; }));
  if (std::getenv("TWINBENCH_WRITE_FIGURES") != nullptr) {
    for (const auto& [path, text] : with_figures_of(results, published())) write_whole_file(path, text);
  }
  CHECK_MESSAGE(stale(results, published()) == "", "scripts/figures rewrites them");
}

TEST_CASE("figures: a wrong time or ratio in any of them is noticed") {
  Results results = read_results(headline_results);
  const Documents right = with_figures_of(results, published());
  const std::vector<std::string> first_row = split(split(table_at(right.at("README.md"), "| Work |"), '\n').at(2), '|');
  const auto stale_after_changing = [&](const std::string& path, const std::string& start, const std::string& figure) {
    Documents wrong = right;
    char& digit = wrong[path].at(wrong[path].find(figure, wrong[path].find(start)));
    digit = digit == '7' ? '8' : '7';
    return stale(results, wrong);
  };
  for (size_t column = 3; column <= 7; ++column)
    CHECK(stale_after_changing("README.md", "| Work |", first_row.at(column)) == "README.md");
  CHECK(stale_after_changing("docs/performance.md", "| case | cuda |", first_row[3]) == "docs/performance.md");
  CHECK(stale_after_changing("docs/headline.svg", "<text", first_row[3]) == "docs/headline.svg");

  for (Result& row : results.results) {
    if (row.route == "vendor" && row.timing) row.timing->median_us *= 0.98;
  }
  CHECK(stale(results, right) == "README.md docs/headline.svg docs/performance.md");
}

}  // namespace
}  // namespace twinbench::test
