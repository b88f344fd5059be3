// The report of results: the verdict first, then the evidence, then how to get it again.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/base/build_info.hpp"
#include "harness/base/text.hpp"
#include "harness/base/twins.hpp"
#include "harness/problems/comparison.hpp"
#include "harness/report/views.hpp"

namespace twinbench {
namespace {

using namespace report;

constexpr const char* ratio_key =
    "Times are medians on the device. A ratio is one time over another, and ~ marks one that is not clearly other than "
    "1. The baseline is NVIDIA's library where it has the operation, and else a copy of as many bytes, in the API that "
    "copies faster.";
constexpr const char* software_warning = "This device is software on a CPU: its times say nothing about a GPU.";

void add_correctness(Page& page, const Platform& platform) {
  std::map<Status, size_t> rows;
  size_t pairs = 0;
  Difference apart;  // Its elements count the pairs that differ.
  for (const Measured* measured : platform.all()) {
    for (const Result* row : measured->rows) rows[row->status] += row->route != "cpu" ? 1 : 0;
    for (const TwinResult* twin : measured->twins) {
      ++pairs;
      apart = {apart.elements + (twin->identical ? 0 : 1), std::max(apart.ulps, twin->max_ulps)};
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
    page.paragraph(fmt::format("CUDA's and Vulkan's outputs are bit-identical in {} of {}{}.", pairs - apart.elements,
                               counted(pairs, "pair"), apart.identical() ? "" : "; at worst, " + apart.summary()));
  }
  const Grid faults = faults_table(platform);
  const bool only_refusals = !faults.rows.empty() && rows[Status::fail] + rows[Status::error] == 0;
  if (only_refusals)
    page.fold(fmt::format("{} could not run here, and so went unchecked", counted(faults.rows.size(), "more row")));
  page.table(faults);
  if (only_refusals) page.unfold();
}

void add_speed(Page& page, const Platform& platform) {
  std::map<Speed, size_t> cases;
  double log_sum = 0;
  size_t count = 0;
  for (const Measured* measured : platform.all()) {
    const Ratio* ratio = measured->ratio(measured->top(), "vulkan", "cuda");
    if (ratio == nullptr || ratio->value <= 0) continue;
    ++cases[ratio->verdict()];
    ++count;
    log_sum += std::log(ratio->value);
  }
  if (count == 0) return page.paragraph("CUDA and Vulkan were not both timed, so neither can be called the faster.");
  const double mean = std::exp(log_sum / double(count));
  if (count == 1) {
    const std::string winner = cases[Speed::slower] != 0   ? "CUDA is faster"
                               : cases[Speed::faster] != 0 ? "Vulkan is faster"
                                                           : "Neither API is clearly faster";
    return page.verdict(fmt::format("{}: Vulkan takes {:.3f} times CUDA's time.", winner, mean), Style::plain);
  }
  page.verdict(fmt::format("Of {} cases, CUDA is faster in {} and Vulkan in {}; in {} there is no clear difference.",
                           count, cases[Speed::slower], cases[Speed::faster], cases[Speed::unclear]),
               Style::plain);
  page.paragraph(fmt::format("Over all of them, Vulkan takes {:.3f} times CUDA's time (the geometric mean).", mean));
}

void add_verdict(Page& page, const Platform& platform) {
  add_correctness(page, platform);
  if (std::ranges::any_of(platform.runs, [](const Results* run) { return !run->complete; })) {
    page.verdict("A run was cut short, so cases are missing.", Style::warning);
  }
  if (platform.software) page.verdict(software_warning, Style::warning);
  add_speed(page, platform);
}

struct Section {
  const char* title;
  const char* introduction;
  std::vector<Figure> (*figures)(const Platform&);
  std::vector<Grid (*)(const Platform&)> tables;  ///< Folded away.
};

const std::vector<Section>& sections() {
  static const std::vector<Section> all{
      {"Ratios",
       "Each route's time over another's, from samples taken in turn. Where the interval comes within half a percent "
       "of 1 there is no clear difference, marked ~.",
       ratio_figures,
       {ratios_table}},
      {"Bandwidth",
       "Each input counts once and each output once, so an algorithm of many passes stays far below the ceiling, which "
       "is this device's own copy kernel.",
       bandwidth_figures,
       {}},
      {"Ladders",
       "Each rung takes on one bottleneck of the rung before it. On a recent GPU, not every step gains.",
       ladder_figures,
       {ladders_table}},
      {"Time breakdown",
       "What a whole program pays around the kernels. All but the time on the device are wall times.",
       breakdown_figures,
       {wall_times_table, passes_table}},
      {"Spread of samples",
       "Each dot is one sample at the largest size. Of many samples, an even selection is drawn, with the fastest and "
       "the slowest.",
       spread_figures,
       {}},
  };
  return all;
}

void add_evidence(Page& page, const Platform& platform, int level) {
  for (const Section& section : sections()) {
    const std::vector<Figure> figures = section.figures(platform);
    if (figures.empty() &&
        std::ranges::all_of(section.tables, [&](auto table) { return table(platform).rows.empty(); }))
      continue;
    page.heading(level, section.title);
    page.paragraph(section.introduction);
    page.figures(figures);
    for (const auto table : section.tables) {
      const Grid grid = table(platform);
      if (grid.rows.empty()) continue;
      if (!figures.empty()) page.fold("Table of " + grid.title);
      page.table(grid);
      if (!figures.empty()) page.unfold();
    }
  }
  page.heading(level, "Times");
  page.paragraph(ratio_key);
  if (std::ranges::any_of(platform.all(),
                          [](const Measured* measured) { return measured->timed("fragment", "") != nullptr; })) {
    page.paragraph(fmt::format("Fragment: {}.", fragment_warning));
  }
  page.table(times_table(platform));
  page.fold("Every row, with its bandwidth and notes");
  page.table(rows_table(platform));
  page.unfold();
}

/// Each built-in kernel behind the rows, in order of first use, with the variants that launch it.
std::vector<std::pair<std::string, std::vector<std::string>>> kernels_behind(std::span<const Results> runs) {
  std::vector<std::pair<std::string, std::vector<std::string>>> kernels;
  for (const Algorithm& algorithm : algorithms()) {
    for (const Variant& variant : algorithm.variants) {
      const auto is_of = [&](const Result& row) {
        return row.subject.algorithm == algorithm.name && row.variant == variant.name &&
               (row.route == "cuda" || row.route == "vulkan");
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
  const std::vector<Platform> platforms = arrange(runs);
  const bool one = platforms.size() == 1;
  const std::string where = one ? platforms[0].gpu : fmt::format("{} GPUs and drivers", platforms.size());
  const std::string date = runs.size() == 1 ? runs[0].machine.date.substr(0, 10) : counted(runs.size(), "run");
  Page page(where.empty() ? "CUDA and Vulkan" : "CUDA and Vulkan on " + where,
            "A twinbench report" + (date.empty() ? "" : ", " + date));

  page.heading(2, "Verdict");
  for (const Platform& platform : platforms) {
    if (!one) page.heading(3, platform.label());
    add_verdict(page, platform);
    if (!one) continue;
    page.figures(headline_figures(platform));
    page.table(winners_table(platform));
  }
  if (const Grid across = platforms_table(platforms); !across.rows.empty()) {
    page.heading(2, "Across GPUs");
    page.table(across);
  }
  for (const Platform& platform : platforms) {
    if (!one) {
      page.heading(2, platform.label());
      page.figures(headline_figures(platform));
      page.table(winners_table(platform));
    }
    add_evidence(page, platform, one ? 2 : 3);
  }
  add_sources(page, runs, sources);

  page.heading(2, "Reproducing");
  for (const Results& run : runs) {
    if (!run.machine.command.empty()) page.command(run.machine.command);
    page.table(machine_table(run.machine));
  }
  return page.finish();
}

std::string results_markdown(std::span<const Results> runs) {
  std::string text;
  for (const Platform& platform : arrange(runs)) {
    text +=
        fmt::format("**{}**{}\n\n{}\n", escape_markdown(platform.label()),
                    platform.software ? fmt::format(". {}", software_warning) : "", times_table(platform).markdown());
    if (const Grid faults = faults_table(platform); !faults.rows.empty()) text += faults.markdown() + "\n";
    for (const Results* run : platform.runs) {
      if (!run->complete) text += "This run was cut short:\n\n";
      for (const std::string& line : split(run->machine.command, '\n')) {
        if (!line.empty()) text += "    " + printable(line) + "\n";
      }
      text += "\n";
    }
  }
  return text + ratio_key + "\n";
}

std::vector<Picture> results_pictures(std::span<const Results> runs) {
  std::vector<Picture> pictures;
  std::set<std::string> taken;
  const std::vector<Platform> platforms = arrange(runs);
  for (const Platform& platform : platforms) {
    const auto add = [&](const std::vector<Figure>& figures) {
      for (const Figure& figure : figures) {
        const std::string stem = slug(platforms.size() == 1 ? figure.name : platform.gpu + " " + figure.name);
        std::string name = stem;
        for (int copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}-{}", stem, copy);
        pictures.push_back({name, figure.wide_svg.empty() ? figure.svg : figure.wide_svg});
      }
    };
    add(headline_figures(platform));
    for (const Section& section : sections()) add(section.figures(platform));
  }
  return pictures;
}

}  // namespace twinbench
