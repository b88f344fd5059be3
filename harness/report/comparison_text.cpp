#include "harness/report/comparison_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/report/terminal.hpp"
#include "harness/report/views.hpp"

namespace twinbench {
namespace {

using namespace report;

constexpr std::string_view case_indent = "  ";

std::string ratio_lines(const CaseRun& one) {
  const bool ladder = one.variants.size() > 1;
  Table table(columns_of("||>|||"));
  for (const RatioResult* row : one.ratios) {
    const Ratio& ratio = row->ratio;
    const bool twins = row->numerator == "vulkan" && row->denominator == "cuda";
    const TwinResult* twin = twins ? one.twin(row->variant) : nullptr;
    // The ladder has the lower rungs' ratios to the vendor.
    if (ladder && row->denominator == "vendor" && row->variant != one.main_variant() && row->numerator != "fragment")
      continue;
    table.add({row->label(),
               ladder ? row->variant : "",
               {format_number(ratio.value, 3), Style::bold},
               std::isfinite(ratio.high)
                   ? fmt::format("[{}, {}]", format_number(ratio.low, 3), format_number(ratio.high, 3))
                   : "",
               {fmt::format("{}{}", name(ratio.verdict()),
                            one.is_launch_cost(*row) ? ", by less than the floors differ" : ""),
                ratio_cell(row).style},
               {twin != nullptr ? "outputs " + twin->summary() : "", Style::dim}});
  }
  return table.render(case_indent);
}

/// A table of the page, without the columns that the case's other lines make needless.
std::string section(Table table) {
  return table.rows.empty() ? "" : table.drop("case").drop("caveats").render(case_indent);
}

}  // namespace

std::string render_machine(const MachineInfo& machine) {
  if (machine.apis.empty()) return styled(machine.cpu, Style::bold) + "\n";
  Table table({{""}, {""}, {""}, {""}});
  for (const ApiInfo& api : machine.apis) {
    table.add({api.api + " " + api.version, api.driver,
               api.floor_us > 0 ? "empty kernel " + format_time(api.floor_us) : "",
               api.copy_gbps > 0 ? "copy " + format_number(api.copy_gbps, 3) + " GB/s" : ""});
  }
  const char* cache = machine.software_device ? "SOFTWARE timings" : machine.hot ? "L2 warm" : "L2 flushed";
  return fmt::format("{}: median device times, {}{}\n{}", styled(machine.gpu, Style::bold), cache,
                     machine.tuning.empty() ? "" : ", settings from " + machine.tuning, table.render(case_indent));
}

std::string render_case(const Results& results, const MachineInfo& machine) {
  std::string text;
  for (CaseRun& one : split_into_cases(results)) {
    one.machine = &machine;
    const std::string ladder = section(ladders_table({&one}));
    text += "\n" + styled(printable(one.subject.label()), Style::bold) + "\n" + ladder + (ladder.empty() ? "" : "\n") +
            section(rows_table({&one}).drop("against cuda")) + ratio_lines(one);
    for (const std::string& part : {section(wall_times_table({&one})), section(passes_table({&one}))}) {
      if (!part.empty()) text += "\n" + part;
    }
  }
  return text;
}

std::string render_summary(const Results& results) {
  Table table(
      columns_of("case|variant|>cuda|>vulkan|>fragment|>vendor|>cpu|>vulkan/cuda|>cuda/vendor|>vulkan/vendor|>cuda/"
                 "copy|>vulkan/copy|caveats"));
  for (const CaseRun& one : split_into_cases(results)) {
    for (const std::string& variant : one.variants) {
      const auto other = [&](const char* route) {
        return time_cell(variant == one.main_variant() ? one.row(route) : nullptr);
      };
      const auto ratio = [&](const char* over, const char* under) {
        return ratio_cell(one.ratio(variant, over, under), 3);
      };
      const Result* cuda = one.row("cuda", variant);
      const Result* vulkan = one.row("vulkan", variant);
      table.add({one.subject.label(), variant, time_cell(cuda), time_cell(vulkan), other("fragment"), other("vendor"),
                 other("cpu"), ratio("vulkan", "cuda"), ratio("cuda", "vendor"), ratio("vulkan", "vendor"),
                 over_copy(cuda), over_copy(vulkan), caveats_cell(one, variant)});
    }
  }
  return "\n" + table.render();
}

std::string render_legend(const Results& results) {
  if (std::ranges::none_of(results.results, [](const Result& row) { return row.timing && row.route != "cpu"; }))
    return "";
  std::string text =
      "Ratios are of times. A difference is clear if its whole 95% interval is over 0.5% from 1; ~ marks the rest.\n"
      "\"of copy\" is the share of the copy bandwidth, and \"× copy\" the time over that of copying as many bytes.\n";
  for (const Caveat caveat : caveats_of(results)) {
    if (caveat != Caveat::cut_short) text += caveat_sentence(caveat) + "\n";  // A run may print this before it ends.
  }
  return "\n" + styled(text, Style::dim);
}

}  // namespace twinbench
