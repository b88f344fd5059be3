#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/report/chart.hpp"
#include "harness/report/views.hpp"

namespace twinbench::report {
namespace {

const std::array<std::string, 2> twin_routes{"cuda", "vulkan"};
const std::array<std::string, 4> device_routes{"cuda", "vulkan", "vendor", "fragment"};

/// A saved chart must say by itself where it was one.
std::string provenance(const Platform& platform) {
  return platform.gpu + (platform.software ? " (SOFTWARE, not a GPU)" : "");
}

std::string name_of(const Result& row) { return proper_name(row.library.empty() ? row.route : row.library); }

std::string title_of(const Family& family) {
  const std::string& variant = family.sizes.front().main_variant();
  return variant == "tuned" ? family.label : family.label + ", " + variant;
}

/// A chart is often shown without its page, so it marks each figure's caveats and explains them in footnotes.
class Footnotes {
 public:
  std::string marks(const Caveats& caveats) {
    std::string text;
    for (const Caveat caveat : caveats) text += mark(caveat);
    used_.insert(caveats.begin(), caveats.end());
    return text;
  }

  void add_to(std::vector<std::string>& footnotes) const {
    for (const Caveat caveat : used_)
      footnotes.push_back(mark(caveat) + (mark(caveat).empty() ? "" : " ") + caveat_sentence(caveat));
  }

 private:
  /// A caveat of the whole run needs none.
  static std::string mark(Caveat caveat) { return std::array{"†", "‡", "*", "§", "¶", "", ""}.at(size_t(caveat)); }

  Caveats used_;
};

RowChart::Row bar(const Result& row, double length, std::string text) {
  return {name_of(row), look_of_route(row.route), {length}, std::move(text)};
}

/// In percent. One huge lead would otherwise squash every other bar.
constexpr double longest_bar = 200;

RowChart::Group headline_group(const CaseRun& one, Footnotes& footnotes) {
  RowChart::Group group{one.label() + (one.main_variant() == "tuned" ? "" : ", " + one.main_variant())};
  const Result* vendor = one.timed("vendor");
  const double baseline = one.baseline_us();
  if (baseline == 0) return group;
  group.remark = fmt::format("against {}, {}", vendor != nullptr ? name_of(*vendor) : "a copy",
                             format_time(baseline) + footnotes.marks(one.caveats(vendor)));
  for (const std::string& route : twin_routes) {
    const Result* row = one.row(route, one.main_variant());
    if (row == nullptr) continue;
    if (one.timed(route, one.main_variant()) == nullptr) {
      group.rows.push_back({name_of(*row), 0, {}, std::string(name(row->status))});
      continue;
    }
    const double percent = 100 * baseline / row->timing->median_us;
    group.rows.push_back(
        bar(*row, std::min(percent, longest_bar),
            fmt::format("{}, {:.{}f}%", format_time(row->timing->median_us), percent, percent < 10 ? 1 : 0) +
                footnotes.marks(one.caveats_with_ratios(row))));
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

/// Whether it has enough sizes for a curve.
bool is_sweep(const Family& family) {
  std::set<double> counts;
  for (const CaseRun& one : family.sizes) counts.insert(one.elements());
  return counts.size() >= 5;
}

LineChart ratio_curves(const Family& family, Footnotes& footnotes) {
  LineChart chart{title_of(family), "", {"elements", true}, {"ratio of times, with its 95% interval", true, 1}};
  if (!is_sweep(family)) return chart;
  for (const auto& [over, under] : compared_routes) {
    LineChart::Series series{"", look_of_route(std::string(under) == "cuda" ? "" : over)};
    for (const CaseRun& one : family.sizes) {
      const RatioResult* found = one.ratio(one.main_variant(), over, under);
      const Result* below = one.row(under, one.main_variant());
      LineChart::Point& point = series.points.emplace_back(LineChart::Point{one.elements()});
      if (found == nullptr || below == nullptr) continue;
      series.name = fmt::format("{} / {}", proper_name(over), name_of(*below));
      point = {point.x, found->ratio.value, footnotes.marks(one.caveats(found))};
      if (std::isfinite(found->ratio.high)) point.interval = {found->ratio.low, found->ratio.high};
    }
    if (!series.name.empty()) chart.series.push_back(std::move(series));
  }
  return chart;
}

RowChart ratio_chart(const Family& family, Footnotes& footnotes) {
  RowChart chart{RowChart::Kind::intervals, title_of(family), "", {"ratio of times, with its 95% interval", true, 1}};
  if (is_sweep(family)) return chart;
  for (const auto& [over, under] : compared_routes) {
    RowChart::Group& group = chart.groups.emplace_back();
    for (const CaseRun& one : family.sizes) {
      const RatioResult* found = one.ratio(one.main_variant(), over, under);
      const Result* below = one.row(under, one.main_variant());
      if (found == nullptr || below == nullptr) continue;
      const auto [value, low, high] = found->ratio;
      group.label = fmt::format("{} / {}", proper_name(over), name_of(*below));
      group.remark = fmt::format("below 1, {} is faster", proper_name(over));
      group.rows.push_back({format_shape(one.subject.shape), look_of_route(below->route == "cuda" ? "" : over),
                            std::isfinite(high) ? std::vector{value, low, high} : std::vector{value},
                            ratio_cell(found, 3).text + footnotes.marks(one.caveats(found))});
    }
  }
  return chart;
}

LineChart bandwidth_chart(const Family& family, Footnotes& footnotes) {
  LineChart chart{title_of(family), "", {"elements", true}, {"GB/s"}};
  const CaseRun* largest = family.largest_timed();
  if (largest == nullptr || largest->elements() == family.sizes.front().elements()) return chart;
  for (const std::string& route : device_routes) {
    LineChart::Series series{"", look_of_route(route)};
    for (const CaseRun& one : family.sizes) {
      const Result* row = one.timed(route, one.main_variant());
      series.points.push_back({one.elements(), row != nullptr ? std::optional(row->gbps()) : std::nullopt,
                               footnotes.marks(one.caveats(row))});
      if (row != nullptr) series.name = name_of(*row);
    }
    if (!series.name.empty()) chart.series.push_back(std::move(series));
  }
  if (largest->machine->copy_gbps > 0) chart.y = {"GB/s", false, largest->machine->copy_gbps, "copy ceiling"};
  return chart;
}

RowChart ladder_chart(const CaseRun* one, Footnotes& footnotes) {
  RowChart chart{RowChart::Kind::bars, one->label(), "", {"GB/s"}};
  if (one->variants.size() < 2) return chart;
  const auto add_rung = [&](const std::string& label, std::span<const std::string> routes) {
    chart.groups.push_back({label});
    for (const std::string& route : routes) {
      const Result* row = one->timed(route, label);
      if (row == nullptr) continue;
      const std::string text = format_time(row->timing->median_us) + footnotes.marks(one->caveats_with_ratios(row));
      chart.groups.back().rows.push_back(bar(*row, row->gbps(), text));
    }
  };
  add_rung("the graphics pipeline", {{"fragment"}});
  for (const std::string& variant : one->variants) add_rung(variant, twin_routes);
  add_rung("NVIDIA's library", {{"vendor"}});
  return chart;
}

RowChart breakdown_chart(const Family& family, Footnotes& footnotes) {
  const auto one = std::find_if(family.sizes.rbegin(), family.sizes.rend(), [](const CaseRun& size) {
    return std::ranges::any_of(size.rows, [](const Result* row) { return row->breakdown.has_value(); });
  });
  if (one == family.sizes.rend()) return {};
  RowChart chart{RowChart::Kind::intervals, one->label(), "", {"µs, on a logarithmic scale", true}};
  chart.groups = {{"start-up"}, {"compile"}, {"upload"}, {"launch to finish"}, {"on the device"}, {"download"}};
  for (const std::string& route : twin_routes) {
    const Result* row = one->timed(route, one->main_variant());
    if (row == nullptr || !row->breakdown) continue;
    const Breakdown& parts = *row->breakdown;
    const std::array times{parts.startup_us, parts.compile_us,       parts.upload_us,
                           parts.wall_us,    row->timing->median_us, parts.download_us};
    for (size_t i = 0; i < times.size(); ++i)
      chart.groups[i].rows.push_back(bar(*row, times[i], format_time(times[i])));
    chart.groups[4].rows.back().text += footnotes.marks(one->caveats(row));  // The time on the device.
  }
  return chart;
}

RowChart spread_chart(const Family& family, Footnotes& footnotes) {
  const CaseRun* one = family.largest_timed();
  if (one == nullptr) return {};
  RowChart chart{RowChart::Kind::samples, one->label(), "", {"% from the route's own median", false, 0}, {{}}};
  for (const std::string& route : device_routes) {
    const Result* row = one->timed(route, one->main_variant());
    if (row == nullptr || row->timing->samples_us.empty()) continue;
    const std::string text =
        fmt::format("{} samples", row->timing->samples_us.size()) + footnotes.marks(one->caveats(row));
    chart.groups[0].rows.push_back({name_of(*row), look_of_route(route), deviations(*row->timing), text});
  }
  return chart;
}

/// The charts that `draw` makes of `subjects`, but for those with nothing in them.
std::vector<Picture> draw_each(const std::string& kind, const Platform& platform, const auto& subjects, auto draw,
                               Fit fit) {
  std::vector<Picture> pictures;
  for (const auto& subject : subjects) {
    Footnotes footnotes;
    auto chart = draw(subject, footnotes);
    if (chart.empty()) continue;
    chart.subtitle = provenance(platform);
    footnotes.add_to(chart.footnotes);
    for (const std::string& svg : chart.svgs(fit)) pictures.push_back({kind + " " + chart.title, svg});
  }
  return pictures;
}

/// A curve for each of some sweeps, on one route.
using Curves = std::vector<std::pair<const Family*, std::string>>;

LineChart headline_curves(const Curves& curves, Footnotes& footnotes) {
  LineChart chart{"Speed against NVIDIA's library, or else a copy",
                  "",
                  {"elements", true},
                  {"% of the baseline's speed", true, 100}};
  for (const auto& [family, route] : curves) {
    LineChart::Series series{title_of(*family) + ", " + proper_name(route), chart.series.size()};
    for (const CaseRun& one : family->sizes) {
      const Result* row = one.timed(route, one.main_variant());
      LineChart::Point& point = series.points.emplace_back(LineChart::Point{one.elements()});
      if (row != nullptr && one.baseline_us() > 0)
        point = {point.x, 100 * one.baseline_us() / row->timing->median_us,
                 footnotes.marks(one.caveats_with_ratios(row))};
    }
    if (std::ranges::any_of(series.points, [](const auto& point) { return point.y.has_value(); }))
      chart.series.push_back(std::move(series));
  }
  return chart;
}

std::vector<Picture> headline_sweeps(const Platform& platform, Fit fit) {
  constexpr size_t most_curves = 4;
  std::vector<Curves> sets;
  for (const Family& family : platform.families) {
    if (!is_sweep(family) || family.sizes[0].repeat) continue;
    if (sets.empty() || sets.back().size() == most_curves) sets.emplace_back();
    for (const std::string& route : twin_routes) sets.back().emplace_back(&family, route);
  }
  std::vector<Picture> pictures = draw_each("", platform, sets, headline_curves, fit);
  for (Picture& picture : pictures) picture.name = "headline";
  return pictures;
}

}  // namespace

std::vector<Picture> headline_charts(const Platform& platform, Fit fit) {
  std::vector<Picture> pictures = headline_sweeps(platform, fit);
  RowChart chart{RowChart::Kind::bars, "",
                 provenance(platform) + ". Median device times; longer is faster, and bars end at 200%."};
  Footnotes footnotes;
  bool has_vendor = false;
  bool has_copy = false;
  for (const Family& family : platform.families) {
    const CaseRun* largest = family.largest_timed();
    if (largest == nullptr || largest->repeat || is_sweep(family)) continue;
    RowChart::Group group = headline_group(*largest, footnotes);
    if (group.rows.empty()) continue;
    (largest->timed("vendor", largest->main_variant()) != nullptr ? has_vendor : has_copy) = true;
    chart.groups.push_back(std::move(group));
  }
  if (chart.groups.empty()) return pictures;
  for (const CaseRun* one : platform.cases()) {
    if (one->subject.input == "uniform" && chart.footnotes.empty())
      chart.footnotes = {"Data is uniformly random unless it is named."};
  }
  chart.title = has_vendor ? "Speed against NVIDIA's libraries" : "Speed against a copy of as many bytes";
  chart.axis = {!has_vendor ? "% of the copy's speed"
                : has_copy  ? "% of the speed of the library, or else of a copy"
                            : "% of the library's speed",
                false, 100};
  footnotes.add_to(chart.footnotes);
  for (const std::string& svg : chart.svgs(fit))
    pictures.push_back({"headline", svg, fit == Fit::screen ? chart.svg(true) : ""});
  return pictures;
}

std::vector<Picture> charts(ChartKind kind, const Platform& platform, Fit fit) {
  if (kind == ChartKind::bandwidth) return draw_each("bandwidth", platform, platform.families, bandwidth_chart, fit);
  if (kind == ChartKind::ladder) return draw_each("ladder", platform, platform.cases(), ladder_chart, fit);
  if (kind == ChartKind::breakdown) return draw_each("breakdown", platform, platform.families, breakdown_chart, fit);
  if (kind == ChartKind::spread) return draw_each("spread", platform, platform.families, spread_chart, fit);
  std::vector<Picture> pictures = draw_each("ratios", platform, platform.families, ratio_curves, fit);
  std::ranges::move(draw_each("ratios", platform, platform.families, ratio_chart, fit), std::back_inserter(pictures));
  return pictures;
}

}  // namespace twinbench::report
