// The manual's tables of the library's calls, against the file that they come from. See figures_test.cpp.
#include <doctest/doctest.h>

#include <algorithm>

#include "harness/report/views.hpp"
#include "tests/files/published.hpp"

namespace twinbench::test {
namespace {

constexpr const char* library_results = "results/library-h100.json";

std::string twin_times(const CaseRun& one) {
  return report::time_cell(one.row("cuda", "tuned")).text + " / " + report::time_cell(one.row("vulkan", "tuned")).text;
}

/// Whether `host` does with a count on the host what `counted` does with one on the device.
bool does_the_same(const Subject& host, const Subject& counted) {
  if (host.algorithm != counted.algorithm || host.options.contains("count")) return false;
  const std::string count = counted.options.at("count");
  return host.algorithm == "gather" ? host.options.at("length") == count : to_string(host.shape) == count;
}

TEST_CASE("figures: the table of the other calls is that of the library's results") {
  const Results results = read_results(library_results);
  CHECK(results.complete);
  Table table(columns_of("Call|Variant|>CUDA|>Vulkan|Baseline|>Its time|>CUDA / baseline|>Vulkan / baseline|Caveats"));
  for (const CaseRun& one : split_into_cases(results)) {
    const Result* vendor = one.timed("vendor");
    for (const char* variant : {"tuned", "wgmma", "cooperative-matrix2"}) {
      const Result* cuda = one.timed("cuda", variant);
      const Result* vulkan = one.timed("vulkan", variant);
      if (vendor == nullptr || (cuda == nullptr && vulkan == nullptr)) continue;
      table.add({one.subject.label(), variant, report::time_cell(cuda), report::time_cell(vulkan),
                 report::variant_of(*vendor), report::time_cell(vendor),
                 report::ratio_cell(one.ratio(variant, "cuda", "vendor")),
                 report::ratio_cell(one.ratio(variant, "vulkan", "vendor")),
                 report::caveats_cell(one, variant, report::Conversions::left_out)});
    }
  }
  check_published("docs/performance.md", "| Call | Variant |", table.markdown());
}

TEST_CASE("figures: the table of counts on the device is that of the library's results") {
  const Results results = read_results(library_results);
  const std::vector<CaseRun> cases = split_into_cases(results);
  Table table(columns_of("Call|>Count|>On the host|>On the device"));
  for (const char* algorithm : {"reduce", "scan", "select", "gather", "scatter", "sort", "unique"}) {
    for (const CaseRun& one : cases) {
      if (one.subject.algorithm != algorithm || !one.subject.options.contains("count")) continue;
      const auto host =
          std::ranges::find_if(cases, [&](const CaseRun& other) { return does_the_same(other.subject, one.subject); });
      REQUIRE(host != cases.end());
      table.add({algorithm, one.subject.options.at("count"), twin_times(*host), twin_times(one)});
    }
  }
  check_published("docs/performance.md", "| Call | Count |", table.markdown());
}

}  // namespace
}  // namespace twinbench::test
