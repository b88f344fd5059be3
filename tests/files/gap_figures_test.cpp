// The manual's tables of what `explain` found, against the file that they come from. See figures_test.cpp.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "harness/report/table.hpp"
#include "tests/files/published.hpp"

namespace twinbench::test {
namespace {

/// The explanations of the built-in algorithms, or else those of the planted pairs.
std::vector<nlohmann::json> explanations(bool of_algorithms) {
  std::vector<nlohmann::json> found;
  for (const std::string& line : split(read_whole_file("results/gaps-h100.jsonl"), '\n')) {
    if (line.empty()) continue;
    nlohmann::json one = nlohmann::json::parse(line);
    CHECK(one.at("faults").empty());
    if (one.at("title").get<std::string>().ends_with(", tuned") == of_algorithms) found.push_back(std::move(one));
  }
  REQUIRE(!found.empty());
  return found;
}

std::string times_of(const nlohmann::json& one) {
  const nlohmann::json& sides = one.at("sides");
  return fmt::format("{:.1f} / {:.1f}", double(sides.at(0).at("time_us")), double(sides.at(1).at("time_us")));
}

std::string first_cause(const nlohmann::json& one) {
  return one.at("causes").empty() ? "nothing" : one.at("causes")[0].at("name");
}

std::string first_share(const nlohmann::json& one) {
  return fmt::format("{:.1f}", double(one.at("causes").at(0).at("us")));
}

TEST_CASE("figures: the table of why the APIs differ is what explain found") {
  Table table(columns_of("Case|>CUDA / Vulkan|Largest cause|>Its share|Evidence"));
  for (const nlohmann::json& one : explanations(true)) {
    const std::string title = one.at("title");
    // The radius of neighbors has too many digits to show, and follows from the size.
    table.add({title.substr(0, std::min(title.find(", radius"), title.rfind(','))), times_of(one), first_cause(one),
               first_share(one), one.at("causes").at(0).at("evidence").get<std::string>()});
  }
  check_published("docs/performance.md", "| Case | CUDA / Vulkan |", table.markdown());
}

TEST_CASE("figures: the table of the planted gaps is what explain found") {
  Table table(columns_of("Pair|>CUDA / Vulkan|Named first|>Its share|>Mended|Then named first"));
  const std::vector<nlohmann::json> pairs = explanations(false);
  for (size_t i = 0; i < pairs.size(); i += 2) {
    table.add({split(pairs[i].at("title").get<std::string>(), ',').at(0), times_of(pairs[i]), first_cause(pairs[i]),
               first_share(pairs[i]), times_of(pairs.at(i + 1)), first_cause(pairs[i + 1])});
  }
  check_published("docs/explain.md", "| Pair | CUDA / Vulkan |", table.markdown());
}

}  // namespace
}  // namespace twinbench::test
