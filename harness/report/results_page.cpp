// The report of results: the verdict first, then the evidence, then how to get it again.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/base/build_info.hpp"
#include "harness/base/text.hpp"
#include "harness/base/twins.hpp"
#include "harness/report/page.hpp"
#include "harness/report/study.hpp"
#include "harness/report/views.hpp"

namespace twinbench {
namespace {

using namespace report;

constexpr const char* ratio_key =
    "Times are medians on the device. A ratio is one time over another, and ~ marks one that is not clearly other than "
    "1. The baseline is NVIDIA's library where it has the operation, and else a copy of as many bytes, in the API that "
    "copies faster.";

void add_correctness(Page& page, const Platform& platform) {
  std::map<Status, size_t> rows;
  size_t pairs = 0;
  size_t identical = 0;
  TwinResult worst;
  for (const CaseRun* one : platform.cases()) {
    for (const Result* row : one->rows) rows[row->status] += row->route != "cpu" ? 1 : 0;
    for (const TwinResult* twin : one->twins) {
      ++pairs;
      identical += twin->identical ? 1 : 0;
      if (!twin->identical && twin->max_ulps >= worst.max_ulps) worst = *twin;
    }
  }
  const size_t checked = rows[Status::pass] + rows[Status::fail];
  std::string text =
      rows[Status::fail] != 0
          ? fmt::format("The outputs do not match: {} of {} failed.", rows[Status::fail], counted(checked, "check"))
      : checked == 0 ? "Nothing was checked on a device."
                     : fmt::format("The outputs match: {} of {} passed.", checked, counted(checked, "check"));
  if (rows[Status::error] != 0) text += fmt::format(" {} ended in an error.", counted(rows[Status::error], "run"));
  page.verdict(text, rows[Status::fail] + rows[Status::error] != 0 ? Style::bad
                     : checked == 0                                ? Style::warning
                                                                   : Style::good);

  if (pairs != 0) {
    page.paragraph(fmt::format("CUDA's and Vulkan's outputs are bit-identical in {} of {}{}.", identical,
                               counted(pairs, "pair"), worst.identical ? "" : "; at worst, " + worst.summary()));
  }
  const Table faults = faults_table(platform.cases());
  const bool only_refusals = !faults.rows.empty() && rows[Status::fail] + rows[Status::error] == 0;
  if (only_refusals)
    page.fold(fmt::format("{} could not run here, and so went unchecked", counted(faults.rows.size(), "more row")));
  page.table(faults);
  if (only_refusals) page.unfold();
}

/// Vulkan's time over CUDA's, over the cases that are long enough for launch cost to be under 1% of them.
void add_mean(Page& page, const Platform& platform) {
  double log_sum = 0;
  size_t count = 0;
  for (const CaseRun* one : platform.cases()) {
    const RatioResult* ratio = one->ratio(one->main_variant(), "vulkan", "cuda");
    const Result* cuda = one->timed("cuda", one->main_variant());
    const double gap_us = std::abs(one->machine->floor_us("cuda") - one->machine->floor_us("vulkan"));
    if (ratio == nullptr || ratio->ratio.value <= 0 || cuda == nullptr || cuda->timing->median_us < 100 * gap_us)
      continue;
    ++count;
    log_sum += std::log(ratio->ratio.value);
  }
  if (count == 0) return;
  page.paragraph(
      fmt::format("Over the {} in which the gap between the empty kernels is under 1% of the time, Vulkan "
                  "takes {:.3f} times CUDA's time (the geometric mean).",
                  counted(count, "case"), std::exp(log_sum / double(count))));
}

void add_speed(Page& page, const Platform& platform) {
  std::map<Winner, size_t> wins;
  std::vector<double> ratios;
  for (const CaseRun* one : platform.cases()) {
    const RatioResult* ratio = one->ratio(one->main_variant(), "vulkan", "cuda");
    if (ratio == nullptr) continue;
    ++wins[winner_of(*one, *ratio)];
    ratios.push_back(ratio->ratio.value);
  }
  if (ratios.empty())
    return page.paragraph("CUDA and Vulkan were not both timed, so neither can be called the faster.");
  if (ratios.size() == 1) {
    constexpr std::array findings{"CUDA is faster", "Vulkan is faster", "The difference is within launch cost",
                                  "Neither API is clearly faster"};
    return page.verdict(
        fmt::format("{}: Vulkan takes {:.3f} times CUDA's time.", findings.at(size_t(wins.begin()->first)), ratios[0]),
        Style::plain);
  }
  const size_t launch_cost = wins[Winner::launch_cost];
  page.verdict(
      fmt::format("Of {} cases, CUDA is faster in {} and Vulkan in {}; {}in {} there is no clear difference.",
                  ratios.size(), wins[Winner::cuda], wins[Winner::vulkan],
                  launch_cost != 0 ? fmt::format("in {} the difference is within launch cost, and ", launch_cost) : "",
                  wins[Winner::neither]),
      Style::plain);
  add_mean(page, platform);
}

void add_verdict(Page& page, const Platform& platform) {
  add_correctness(page, platform);
  add_speed(page, platform);
  for (const std::string& warning : warnings(platform.runs)) page.paragraph(warning, Style::warning);
}

void add_headline(Page& page, const Platform& platform) {
  page.set_table_notes(warnings(platform.runs));
  page.pictures(headline_charts(platform));
  page.table(winners_table(platform));
}

struct Section {
  const char* title;
  const char* introduction;
  ChartKind charts;
  std::vector<Table (*)(const Cases&)> tables;  ///< Folded away.
};

const std::vector<Section> sections{
    {"Ratios",
     "Each route's time over another's, from samples taken in turn. Where the interval comes within half a percent "
     "of 1 there is no clear difference, marked ~.",
     ChartKind::ratios,
     {ratios_table}},
    {"Bandwidth",
     "Each input counts once and each output once, so an algorithm of many passes stays far below the ceiling, which "
     "is this device's own copy kernel.",
     ChartKind::bandwidth,
     {}},
    {"Ladders",
     "Each rung takes on one bottleneck of the rung before it. On a recent GPU, not every step gains.",
     ChartKind::ladder,
     {ladders_table}},
    {"Time breakdown",
     "What a whole program pays around the kernels. All but the time on the device are wall times.",
     ChartKind::breakdown,
     {wall_times_table, passes_table}},
    {"Spread of samples",
     "Each dot is one sample at the largest size. Of many samples, an even selection is drawn, with the fastest and "
     "the slowest.",
     ChartKind::spread,
     {}},
};

void add_evidence(Page& page, const Platform& platform, int level) {
  for (const Section& section : sections) {
    const std::vector<Picture> pictures = charts(section.charts, platform);
    if (pictures.empty() &&
        std::ranges::all_of(section.tables, [&](auto table) { return table(platform.cases()).rows.empty(); }))
      continue;
    page.heading(level, section.title);
    page.paragraph(section.introduction);
    page.pictures(pictures);
    for (const auto table : section.tables) {
      const Table grid = table(platform.cases());
      if (grid.rows.empty()) continue;
      if (!pictures.empty()) page.fold("Table of " + grid.title);
      page.table(grid);
      if (!pictures.empty()) page.unfold();
    }
  }
  page.heading(level, "Times");
  page.paragraph(ratio_key);
  page.table(times_table(platform.cases()));
  page.fold("Every row, with its bandwidth and notes");
  page.table(rows_table(platform.cases()));
  page.unfold();
}

/// Each built-in kernel behind the rows, in order of first use, with the variants that launch it.
std::vector<std::pair<std::string, std::vector<std::string>>> kernels_behind(std::span<const Results> runs) {
  std::vector<std::pair<std::string, std::vector<std::string>>> kernels;
  for (const Algorithm& algorithm : algorithms()) {
    for (const Variant& variant : algorithm.variants) {
      const auto is_of = [&](const Result& row) {
        return row.subject.algorithm == algorithm.name && row.variant == variant.name && row.is_twin();
      };
      if (std::ranges::none_of(runs, [&](const Results& run) { return std::ranges::any_of(run.results, is_of); }))
        continue;
      for (const std::string& kernel : kernels_of(algorithm, variant)) {
        auto entry = std::ranges::find_if(kernels, [&](const auto& other) { return other.first == kernel; });
        if (entry == kernels.end()) entry = kernels.insert(entry, {kernel, {}});
        entry->second.push_back(algorithm.name + " " + variant.name);
      }
    }
  }
  return kernels;
}

void add_sources(Page& page, std::span<const Results> runs, const std::vector<SourceSet>& sources) {
  if (!sources.empty()) {
    page.heading(2, "Sources");
    for (const SourceSet& set : sources) page.sources(set);
    return;
  }
  const auto kernels = kernels_behind(runs);
  if (kernels.empty()) return;
  page.heading(2, "Sources");
  std::string text = "Each kernel in CUDA beside its GLSL twin, aligned by phase.";
  if (std::ranges::any_of(runs, [](const Results& run) { return run.machine.commit != build_info.commit; })) {
    text += fmt::format(" These are from the build that wrote this page ({}), which is not the one that was measured.",
                        build_info.commit);
  }
  page.paragraph(text);
  for (const auto& [kernel, users] : kernels) page.twins(kernel, join(users, ", "));
}

}  // namespace

std::string results_page(std::span<const Results> runs, const std::vector<SourceSet>& sources) {
  const std::vector<Platform> platforms = group_by_platform(runs);
  const bool one = platforms.size() == 1;
  const std::string where = one ? platforms[0].gpu : fmt::format("{} GPUs and drivers", platforms.size());
  const std::string date = runs.size() == 1 ? runs[0].machine.date.substr(0, 10) : counted(runs.size(), "run");
  Page page(where.empty() ? "CUDA and Vulkan" : "CUDA and Vulkan on " + where,
            "A twinbench report" + (date.empty() ? "" : ", " + date));

  page.heading(2, "Verdict");
  for (const Platform& platform : platforms) {
    if (!one) page.heading(3, platform.label());
    add_verdict(page, platform);
    if (one) add_headline(page, platform);
  }
  if (const Table across = platforms_table(platforms); !across.rows.empty()) {
    page.heading(2, "Across GPUs");
    std::vector<const Results*> every_run;
    for (const Results& run : runs) every_run.push_back(&run);
    page.set_table_notes(warnings(every_run));
    page.table(Study(runs, {"gpu"}).reading());
    page.table(across);
  }
  for (const Platform& platform : platforms) {
    if (!one) {
      page.heading(2, platform.label());
      add_headline(page, platform);
    }
    add_evidence(page, platform, one ? 2 : 3);
  }
  add_sources(page, runs, sources);

  page.heading(2, "Reproducing");
  page.set_table_notes({});
  for (const Results& run : runs) {
    if (!run.machine.command.empty()) page.command(run.machine.command);
    page.paragraph(method_paragraph(run));
    page.table(machine_table(run.machine));
  }
  return page.finish();
}

std::string sources_page(const std::string& title, const std::vector<std::pair<std::string, SourceSet>>& parts) {
  Page page(title, "From twinbench " + std::string(build_info.version));
  for (const auto& [heading, sources] : parts) {
    page.heading(sources.empty() ? 2 : 3, heading);
    if (!sources.empty()) page.sources(sources);
  }
  return page.finish();
}

std::string results_markdown(std::span<const Results> runs) {
  std::string text;
  for (const Platform& platform : group_by_platform(runs)) {
    text += fmt::format("**{}**\n\n{}\n", escape_markdown(platform.label()), times_table(platform.cases()).markdown());
    if (const Table faults = faults_table(platform.cases()); !faults.rows.empty()) text += faults.markdown() + "\n";
    for (const Results* run : platform.runs) {
      for (const std::string& line : split(run->machine.command, '\n')) {
        if (!line.empty()) text += "    " + printable(line) + "\n";
      }
      text += "\n";
    }
    // The list comes after the commands, which Markdown would otherwise take as part of its last item.
    if (const std::string list = markdown_list(warnings(platform.runs)); !list.empty())
      text += "Caveats:\n" + list + "\n";
  }
  return text + ratio_key + "\n";
}

std::vector<Picture> results_pictures(std::span<const Results> runs, Fit fit) {
  std::vector<Picture> pictures;
  std::set<std::string> taken;
  const std::vector<Platform> platforms = group_by_platform(runs);
  for (const Platform& platform : platforms) {
    const auto add = [&](const std::vector<Picture>& drawn) {
      for (const Picture& picture : drawn) {
        const std::string stem = slug(platforms.size() == 1 ? picture.name : platform.gpu + " " + picture.name);
        std::string name = stem;
        for (int copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}-{}", stem, copy);
        pictures.push_back({name, picture.wide_svg.empty() ? picture.svg : picture.wide_svg});
      }
    };
    add(headline_charts(platform, fit));
    for (const Section& section : sections) add(charts(section.charts, platform, fit));
  }
  return pictures;
}

}  // namespace twinbench
