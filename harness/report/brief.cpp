#include "harness/report/brief.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/report/study.hpp"
#include "harness/report/terminal.hpp"
#include "harness/report/views.hpp"

namespace twinbench {
namespace {

std::vector<Ratio> ratios_of_routes(const std::vector<CaseRun>& cases, const char* over, const char* under) {
  std::vector<Ratio> ratios;
  for (const CaseRun& one : cases) {
    if (const RatioResult* found = one.ratio(one.main_variant(), over, under)) ratios.push_back(found->ratio);
  }
  return ratios;
}

std::string conclusion_of(const Results& results, const std::vector<CaseRun>& cases) {
  const auto rows = [&](Status status) {
    return std::ranges::count_if(results.results,
                                 [&](const Result& row) { return row.status == status && row.route != "cpu"; });
  };
  const auto ran = rows(Status::pass) + rows(Status::fail) + rows(Status::error);
  if (ran == 0) return "No kernel ran.";
  if (ran != rows(Status::pass)) return fmt::format("{} of {} results are not right.", ran - rows(Status::pass), ran);
  const std::string right = ran == 1 ? "The result is right" : fmt::format("All {} results are right", ran);
  if (results.machine.software_device) return right + ", but a CPU ran them, so the times say nothing about a GPU.";
  const std::vector<Ratio> twins = ratios_of_routes(cases, "vulkan", "cuda");
  if (twins.empty()) return right + ".";
  return fmt::format("{}, and Vulkan takes {:.2f} times CUDA's time{}.", right, report::geometric_mean(twins).value,
                     twins.size() == 1 ? "" : " (geometric mean)");
}

bool has_greater_size(const CaseRun& one, const std::vector<CaseRun>& cases) {
  return std::ranges::any_of(cases, [&](const CaseRun& other) {
    Subject resized = other.subject;
    resized.shape = one.subject.shape;
    return resized == one.subject && other.elements() > one.elements();
  });
}

std::string next_step(const Results& results) {
  const RatioResult* widest = nullptr;
  for (const RatioResult& each : results.ratios) {
    // A subject with options of its own would need their flags.
    if (each.numerator != "vulkan" || each.denominator != "cuda" || !each.subject.particulars().empty()) continue;
    if (widest == nullptr || std::abs(std::log(each.ratio.value)) > std::abs(std::log(widest->ratio.value)))
      widest = &each;
  }
  if (widest == nullptr) return "Next, a lesson from an H100:  twinbench lesson coalescing --saved\n";
  const Subject& subject = widest->subject;
  return fmt::format("Next, see why they differ:  twinbench explain {} --type {} --size {}\n", subject.algorithm,
                     subject.type, to_string(subject.shape));
}

}  // namespace

std::string render_brief(const Results& results, bool largest_only) {
  using namespace report;
  const std::vector<CaseRun> cases = split_into_cases(results);
  Table table(columns_of("case|>cuda|>vulkan|>fragment|>vendor|>cpu|>vulkan/cuda|>cuda/vendor|caveats"));
  for (const CaseRun& one : cases) {
    if (largest_only && has_greater_size(one, cases)) continue;
    const std::string& variant = one.main_variant();
    table.add({one.subject.label(), time_cell(one.row("cuda", variant)), time_cell(one.row("vulkan", variant)),
               time_cell(one.row("fragment")), time_cell(one.row("vendor")), time_cell(one.row("cpu")),
               ratio_cell(one.ratio(variant, "vulkan", "cuda")), ratio_cell(one.ratio(variant, "cuda", "vendor")),
               caveats_cell(one, variant, Conversions::left_out)});
  }
  const std::string shown = table.rows.size() == cases.size() ? "" : ", at the largest sizes";
  return fmt::format("{}\n\nMedian times on {}{}:\n{}\n--detail shows every row, and says what the caveats mean.\n{}",
                     styled(conclusion_of(results, cases), Style::bold),
                     printable(results.machine.apis.empty() ? results.machine.cpu : results.machine.gpu), shown,
                     table.render("  "), next_step(results));
}

}  // namespace twinbench
