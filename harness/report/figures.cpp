#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/report/chart.hpp"
#include "harness/report/views.hpp"

namespace twinbench::report {
namespace {

const std::array<std::string, 2> twin_routes{"cuda", "vulkan"};
const std::array<std::string, 4> device_routes{"cuda", "vulkan", "vendor", "fragment"};

/// A saved chart must say by itself where it was measured.
std::string provenance(const Platform& platform) {
  return platform.gpu + (platform.software ? " (SOFTWARE, not a GPU)" : "");
}

std::string name_of(const Result& row) { return proper_name(row.library.empty() ? row.route : row.library); }

std::string title_of(const Family& family) {
  const std::string& variant = family.sizes.front().top();
  return variant == "tuned" ? family.label : family.label + ", " + variant;
}

RowChart::Row bar(const Result& row, double length, std::string text) {
  return {name_of(row), look_of_route(row.route), {length}, std::move(text)};
}

/// In percent. One huge lead would otherwise squash every other bar.
constexpr double longest_bar = 200;

RowChart::Group headline_group(const Measured& measured) {
  RowChart::Group group{measured.label() + (measured.top() == "tuned" ? "" : ", " + measured.top())};
  const Result* vendor = measured.timed("vendor", measured.top());
  const double baseline = measured.baseline_us();
  if (baseline == 0) return group;
  group.remark = fmt::format("against {}, {}", vendor != nullptr ? name_of(*vendor) : "a copy", format_time(baseline));
  for (const std::string& route : twin_routes) {
    const Result* row = measured.row(route, measured.top());
    if (row == nullptr) continue;
    if (measured.timed(route, measured.top()) == nullptr) {
      group.rows.push_back({name_of(*row), 0, {}, std::string(name(row->status))});
      continue;
    }
    const double percent = 100 * baseline / row->timing->median_us;
    group.rows.push_back(
        bar(*row, std::min(percent, longest_bar),
            fmt::format("{}, {:.{}f}%", format_time(row->timing->median_us), percent, percent < 10 ? 1 : 0)));
  }
  return group;
}

/// At most this many, spread evenly through the sorted samples so that the extremes stay.
std::vector<double> deviations(const Timing& timing) {
  constexpr size_t most = 80;
  std::vector<double> sorted = timing.samples_us;
  std::ranges::sort(sorted);
  std::vector<double> percents(std::min(sorted.size(), most));
  for (size_t i = 0; i < percents.size(); ++i) {
    percents[i] =
        100 * (sorted[i * (sorted.size() - 1) / std::max<size_t>(percents.size() - 1, 1)] / timing.median_us - 1);
  }
  return percents;
}

}  // namespace

std::string proper_name(const std::string& name) {
  static const std::map<std::string, std::string> names{{"cuda", "CUDA"},     {"vulkan", "Vulkan"}, {"cub", "CUB"},
                                                        {"cublas", "cuBLAS"}, {"thrust", "Thrust"}, {"cpu", "CPU"}};
  return names.contains(name) ? names.at(name) : name;
}

std::vector<Figure> headline_figures(const Platform& platform) {
  RowChart chart{RowChart::Kind::bars, "",
                 provenance(platform) + ". Median device times; longer is faster, and bars end at 200%."};
  bool has_vendor = false;
  bool has_copy = false;
  for (const Family& family : platform.families) {
    const Measured* largest = family.largest_timed();
    if (largest == nullptr || largest->repeat) continue;
    RowChart::Group group = headline_group(*largest);
    if (group.rows.empty()) continue;
    (largest->timed("vendor", largest->top()) != nullptr ? has_vendor : has_copy) = true;
    chart.groups.push_back(std::move(group));
  }
  if (chart.groups.empty()) return {};
  chart.title = has_vendor ? "Speed against NVIDIA's libraries" : "Speed against a copy of as many bytes";
  chart.axis = {!has_vendor ? "% of the copy's speed"
                : has_copy  ? "% of the speed of the library, or else of a copy"
                            : "% of the library's speed",
                false, 100};
  return {{"headline", chart.svg(), chart.svg(true)}};
}

std::vector<Figure> ratio_figures(const Platform& platform) {
  std::vector<Figure> figures;
  for (const Family& family : platform.families) {
    RowChart chart{RowChart::Kind::intervals, title_of(family), provenance(platform), {"", true, 1}};
    for (const auto& [over, under] : {std::pair{"vulkan", "cuda"}, {"cuda", "vendor"}, {"vulkan", "vendor"}}) {
      RowChart::Group group;
      for (const Measured& measured : family.sizes) {
        const Ratio* ratio = measured.ratio(measured.top(), over, under);
        const Result* below = measured.row(under, measured.top());
        if (ratio == nullptr || below == nullptr) continue;
        group.label = fmt::format("{} / {}", proper_name(over), name_of(*below));
        group.remark = fmt::format("below 1, {} is faster", proper_name(over));
        RowChart::Row row{format_shape(measured.subject.shape),
                          look_of_route(under == std::string_view("cuda") ? "" : over),
                          {ratio->value},
                          fmt::format("{}{:.3f}", ratio->verdict() == Speed::unclear ? "~" : "", ratio->value)};
        if (std::isfinite(ratio->high)) row.values.insert(row.values.end(), {ratio->low, ratio->high});
        group.rows.push_back(std::move(row));
      }
      if (!group.rows.empty()) chart.groups.push_back(std::move(group));
    }
    chart.axis.label = "ratio of times, with its 95% interval";
    if (!chart.groups.empty()) figures.push_back({"ratios " + chart.title, chart.svg()});
  }
  return figures;
}

std::vector<Figure> bandwidth_figures(const Platform& platform) {
  std::vector<Figure> figures;
  for (const Family& family : platform.families) {
    const Measured* largest = family.largest_timed();
    if (largest == nullptr || largest->elements() == family.sizes.front().elements()) continue;
    LineChart chart{title_of(family), provenance(platform), {"elements", true}, {"GB/s"}};
    for (const std::string& route : device_routes) {
      LineChart::Series series{"", look_of_route(route)};
      for (const Measured& measured : family.sizes) {
        const Result* row = measured.timed(route, measured.top());
        series.points.push_back({measured.elements(), row != nullptr ? std::optional(row->gbps()) : std::nullopt});
        if (row != nullptr) series.name = name_of(*row);
      }
      if (!series.name.empty()) chart.series.push_back(std::move(series));
    }
    if (const double ceiling = largest->machine->copy_gbps; ceiling > 0)
      chart.y = {"GB/s", false, ceiling, "copy ceiling"};
    figures.push_back({"bandwidth " + chart.title, chart.svg()});
  }
  return figures;
}

std::vector<Figure> ladder_figures(const Platform& platform) {
  std::vector<Figure> figures;
  for (const Measured* measured : platform.all()) {
    if (measured->variants.size() < 2) continue;
    RowChart chart{RowChart::Kind::bars, measured->label(), provenance(platform), {"GB/s"}};
    const auto add_rung = [&](const std::string& label, std::span<const std::string> routes) {
      RowChart::Group group{label};
      for (const std::string& route : routes) {
        if (const Result* row = measured->timed(route, label))
          group.rows.push_back(bar(*row, row->gbps(), format_time(row->timing->median_us)));
      }
      if (!group.rows.empty()) chart.groups.push_back(std::move(group));
    };
    add_rung("the graphics pipeline", {{"fragment"}});
    for (const std::string& variant : measured->variants) add_rung(variant, twin_routes);
    add_rung("NVIDIA's library", {{"vendor"}});
    if (!chart.groups.empty()) figures.push_back({"ladder " + chart.title, chart.svg()});
  }
  return figures;
}

std::vector<Figure> breakdown_figures(const Platform& platform) {
  std::vector<Figure> figures;
  for (const Family& family : platform.families) {
    const auto dissected = std::find_if(family.sizes.rbegin(), family.sizes.rend(), [](const Measured& measured) {
      return std::ranges::any_of(measured.rows, [](const Result* row) { return row->breakdown.has_value(); });
    });
    if (dissected == family.sizes.rend()) continue;
    RowChart chart{
        RowChart::Kind::intervals, dissected->label(), provenance(platform), {"µs, on a logarithmic scale", true}};
    for (const char* stage : {"start-up", "compile", "upload", "launch to finish", "on the device", "download"})
      chart.groups.push_back({stage});
    for (const std::string& route : twin_routes) {
      const Result* row = dissected->timed(route, dissected->top());
      if (row == nullptr || !row->breakdown) continue;
      const Breakdown& parts = *row->breakdown;
      const std::array times{parts.startup_us, parts.compile_us,       parts.upload_us,
                             parts.wall_us,    row->timing->median_us, parts.download_us};
      for (size_t i = 0; i < times.size(); ++i)
        chart.groups[i].rows.push_back(bar(*row, times.at(i), format_time(times.at(i))));
    }
    if (!chart.groups[0].rows.empty()) figures.push_back({"breakdown " + chart.title, chart.svg()});
  }
  return figures;
}

std::vector<Figure> spread_figures(const Platform& platform) {
  std::vector<Figure> figures;
  for (const Family& family : platform.families) {
    const Measured* largest = family.largest_timed();
    if (largest == nullptr) continue;
    RowChart chart{RowChart::Kind::samples,
                   largest->label(),
                   provenance(platform),
                   {"% from the route's own median", false, 0},
                   {{}}};
    for (const std::string& route : device_routes) {
      const Result* row = largest->timed(route, largest->top());
      if (row == nullptr || row->timing->samples_us.empty()) continue;
      chart.groups[0].rows.push_back({name_of(*row), look_of_route(route), deviations(*row->timing),
                                      fmt::format("{} samples", row->timing->samples_us.size())});
    }
    if (!chart.groups[0].rows.empty()) figures.push_back({"spread " + chart.title, chart.svg()});
  }
  return figures;
}

}  // namespace twinbench::report
