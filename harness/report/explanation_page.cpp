// The page of an explanation: its causes, a roofline, and both sources with their costs in the margin.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/report/chart.hpp"
#include "harness/report/explanation_views.hpp"
#include "harness/report/page.hpp"
#include "harness/report/views.hpp"

namespace twinbench::explain {
namespace {

using report::LineChart, report::Page;

/// Empty unless both the time and the arithmetic of some side are known.
std::vector<Picture> roofline(const Explanation& explanation) {
  const Peaks& peaks = explanation.peaks;
  LineChart chart{"Roofline of " + explanation.title,
                  explanation.gpu + ". The roof is this run's measured copy and multiply-add.",
                  {"operations on floats for each useful byte", true},
                  {"GFLOP/s", true}};
  const double ridge = peaks.gflops / peaks.copy_gbps;
  double least = ridge / 16;
  double most = ridge * 4;
  for (const SideProfile& side : explanation.sides) {
    const double integers = double(explanation.total(side.route, "integer").lanes);
    const double floats = operations_of(explanation, side.route);
    const double operations = floats > 0 ? floats : integers;
    if (floats == 0) chart.x.label = "operations on integers for each useful byte";
    if (floats == 0) chart.y.label = "GOP/s";
    if (!explanation.is_timed() || operations == 0 || explanation.useful_bytes == 0) continue;
    const double intensity = operations / double(explanation.useful_bytes);
    least = std::min(least, intensity / 2);
    most = std::max(most, intensity * 2);
    chart.series.push_back({report::proper_name(side.route),
                            report::look_of_route(side.route),
                            {{intensity, operations / side.time_us / 1e3}}});
  }
  if (chart.empty()) return {};
  chart.series.push_back(
      {"the roof", 2, {{least, least * peaks.copy_gbps}, {ridge, peaks.gflops}, {most, peaks.gflops}}});
  return {{"roofline", chart.svg()}};
}

std::string abridged(uint64_t count) {
  const auto amount = double(count);
  return count < 10000  ? std::to_string(count)
         : amount < 1e6 ? fmt::format("{:.3g}k", amount / 1e3)
         : amount < 1e9 ? fmt::format("{:.3g}M", amount / 1e6)
                        : fmt::format("{:.3g}G", amount / 1e9);
}

report::AnnotatedSource annotated(const Explanation& explanation, const Source& source) {
  report::AnnotatedSource result{{source.path, source.text}};
  for (const LineCount& count : explanation.counts) {
    const bool tells =
        count.kind != "integer" && count.kind != "local" && (count.kind != "branch" || count.transactions != 0);
    if (count.route != source.route || count.file != source.path || !tells) continue;
    std::string kind = count.kind;
    std::ranges::replace(kind, '_', ' ');
    result.margins[count.line].push_back(abridged(count.requests) + " " + kind +
                                         (cost_of(count).empty() ? "" : ", " + cost_of(count)));
  }
  for (const Cause& cause : explanation.causes) {
    if (cause.route != source.route || cause.file != source.path) continue;
    result.margins[cause.line].push_back(cause.name);
    result.marked.insert(cause.line);
  }
  return result;
}

}  // namespace

std::string explanation_page(const Explanation& explanation, const std::string& command_line) {
  Page page("Why: " + explanation.title,
            "A twinbench report. " + (explanation.is_timed() ? explanation.gpu : "From the simulator."));
  page.verdict(join(explanation.summary, " "), explanation.faults.empty() ? Style::plain : Style::bad);
  for (const std::string& note : explanation.notes) page.paragraph(note, Style::dim);
  if (!explanation.causes.empty()) page.heading(2, "Causes");
  page.table(causes_table(explanation));
  for (const Cause& cause : explanation.causes)
    page.paragraph(fmt::format("On {}: {}. {}", cause.name, cause.evidence,
                               cause.us < 0 ? "That favours the slower side." : cause.advice));
  if (explanation.is_timed()) page.heading(2, "Against the peaks");
  page.table(roofline_table(explanation));
  page.pictures(roofline(explanation));

  page.heading(2, "Sources");
  page.paragraph(
      "The margin counts requests: instructions, each run by one warp. The counts are a model, taken before the last "
      "compiler.",
      Style::dim);
  page.table(totals_table(explanation));
  std::vector<std::vector<report::AnnotatedSource>> columns;
  for (const SideProfile& side : explanation.sides) {
    columns.emplace_back();
    for (const Source& source : explanation.sources) {
      if (source.route == side.route) columns.back().push_back(annotated(explanation, source));
    }
  }
  page.annotated_sources(columns);

  if (explanation.is_timed()) page.heading(2, "Machine code");
  page.table(kernels_table(explanation));
  page.table(mix_table(explanation));
  for (size_t i = 0; !explanation.sides.empty() &&
                     i < std::ranges::max(
                             explanation.sides, {}, [](const auto& side) { return side.kernels.size(); })
                             .kernels.size();
       ++i) {
    SourceSet listings;
    for (const SideProfile& side : explanation.sides) {
      if (i < side.kernels.size() && !side.kernels[i].listing.empty())
        listings.push_back({report::proper_name(side.route) + ": " + side.kernels[i].name, side.kernels[i].listing});
    }
    if (listings.empty()) continue;
    page.fold(listings[0].path);
    page.sources(listings);
    page.unfold();
  }
  page.heading(2, "Reproducing");
  page.command(command_line);
  return page.finish();
}

}  // namespace twinbench::explain
