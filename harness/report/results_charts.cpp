#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

  template <class Chart>
  Picture finish(const std::string& kind, Chart& chart) const {
    for (const Caveat caveat : used_)
      chart.footnotes.push_back(mark(caveat) + (mark(caveat).empty() ? "" : " ") + explain(caveat));
    return {kind + " " + chart.title, chart.svg()};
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

}  // namespace

std::vector<Picture> headline_charts(const Platform& platform) {
  RowChart chart{RowChart::Kind::bars, "",
                 provenance(platform) + ". Median device times; longer is faster, and bars end at 200%."};
  Footnotes footnotes;
  bool has_vendor = false;
  bool has_copy = false;
  for (const Family& family : platform.families) {
    const CaseRun* largest = family.largest_timed();
    if (largest == nullptr || largest->repeat) continue;
    RowChart::Group group = headline_group(*largest, footnotes);
    if (group.rows.empty()) continue;
    (largest->timed("vendor", largest->main_variant()) != nullptr ? has_vendor : has_copy) = true;
    chart.groups.push_back(std::move(group));
  }
  if (chart.groups.empty()) return {};
  for (const CaseRun* one : platform.cases()) {
    if (one->subject.input == "uniform" && chart.footnotes.empty())
      chart.footnotes = {"Data is uniformly random unless it is named."};
  }
  chart.title = has_vendor ? "Speed against NVIDIA's libraries" : "Speed against a copy of as many bytes";
  chart.axis = {!has_vendor ? "% of the copy's speed"
                : has_copy  ? "% of the speed of the library, or else of a copy"
                            : "% of the library's speed",
                false, 100};
  const Picture narrow = footnotes.finish("", chart);
  return {{"headline", narrow.svg, chart.svg(true)}};
}

std::vector<Picture> ratio_charts(const Platform& platform) {
  std::vector<Picture> pictures;
  for (const Family& family : platform.families) {
    Footnotes footnotes;
    RowChart chart{RowChart::Kind::intervals, title_of(family), provenance(platform), {"", true, 1}};
    for (const auto& [over, under] : {std::pair{"vulkan", "cuda"}, {"cuda", "vendor"}, {"vulkan", "vendor"}}) {
      RowChart::Group group;
      for (const CaseRun& one : family.sizes) {
        const RatioResult* found = one.ratio(one.main_variant(), over, under);
        const Result* below = one.row(under, one.main_variant());
        if (found == nullptr || below == nullptr) continue;
        const Ratio* ratio = &found->ratio;
        group.label = fmt::format("{} / {}", proper_name(over), name_of(*below));
        group.remark = fmt::format("below 1, {} is faster", proper_name(over));
        RowChart::Row row{format_shape(one.subject.shape),
                          look_of_route(under == std::string_view("cuda") ? "" : over),
                          {ratio->value},
                          ratio_cell(found, 3).text + footnotes.marks(one.caveats(found))};
        if (std::isfinite(ratio->high)) row.values.insert(row.values.end(), {ratio->low, ratio->high});
        group.rows.push_back(std::move(row));
      }
      if (!group.rows.empty()) chart.groups.push_back(std::move(group));
    }
    chart.axis.label = "ratio of times, with its 95% interval";
    if (!chart.groups.empty()) pictures.push_back(footnotes.finish("ratios", chart));
  }
  return pictures;
}

std::vector<Picture> bandwidth_charts(const Platform& platform) {
  std::vector<Picture> pictures;
  for (const Family& family : platform.families) {
    const CaseRun* largest = family.largest_timed();
    if (largest == nullptr || largest->elements() == family.sizes.front().elements()) continue;
    Footnotes footnotes;
    LineChart chart{title_of(family), provenance(platform), {"elements", true}, {"GB/s"}};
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
    if (const double ceiling = largest->machine->copy_gbps; ceiling > 0)
      chart.y = {"GB/s", false, ceiling, "copy ceiling"};
    pictures.push_back(footnotes.finish("bandwidth", chart));
  }
  return pictures;
}

std::vector<Picture> ladder_charts(const Platform& platform) {
  std::vector<Picture> pictures;
  for (const CaseRun* one : platform.cases()) {
    if (one->variants.size() < 2) continue;
    Footnotes footnotes;
    RowChart chart{RowChart::Kind::bars, one->label(), provenance(platform), {"GB/s"}};
    const auto add_rung = [&](const std::string& label, std::span<const std::string> routes) {
      RowChart::Group group{label};
      for (const std::string& route : routes) {
        if (const Result* row = one->timed(route, label))
          group.rows.push_back(bar(
              *row, row->gbps(), format_time(row->timing->median_us) + footnotes.marks(one->caveats_with_ratios(row))));
      }
      if (!group.rows.empty()) chart.groups.push_back(std::move(group));
    };
    add_rung("the graphics pipeline", {{"fragment"}});
    for (const std::string& variant : one->variants) add_rung(variant, twin_routes);
    add_rung("NVIDIA's library", {{"vendor"}});
    if (!chart.groups.empty()) pictures.push_back(footnotes.finish("ladder", chart));
  }
  return pictures;
}

std::vector<Picture> breakdown_charts(const Platform& platform) {
  std::vector<Picture> pictures;
  for (const Family& family : platform.families) {
    const auto dissected = std::find_if(family.sizes.rbegin(), family.sizes.rend(), [](const CaseRun& one) {
      return std::ranges::any_of(one.rows, [](const Result* row) { return row->breakdown.has_value(); });
    });
    if (dissected == family.sizes.rend()) continue;
    Footnotes footnotes;
    RowChart chart{
        RowChart::Kind::intervals, dissected->label(), provenance(platform), {"µs, on a logarithmic scale", true}};
    for (const char* stage : {"start-up", "compile", "upload", "launch to finish", "on the device", "download"})
      chart.groups.push_back({stage});
    for (const std::string& route : twin_routes) {
      const Result* row = dissected->timed(route, dissected->main_variant());
      if (row == nullptr || !row->breakdown) continue;
      const Breakdown& parts = *row->breakdown;
      const std::array times{parts.startup_us, parts.compile_us,       parts.upload_us,
                             parts.wall_us,    row->timing->median_us, parts.download_us};
      for (size_t i = 0; i < times.size(); ++i)
        chart.groups[i].rows.push_back(bar(*row, times.at(i), format_time(times.at(i))));
      chart.groups[4].rows.back().text += footnotes.marks(dissected->caveats(row));  // The time on the device.
    }
    if (!chart.groups[0].rows.empty()) pictures.push_back(footnotes.finish("breakdown", chart));
  }
  return pictures;
}

std::vector<Picture> spread_charts(const Platform& platform) {
  std::vector<Picture> pictures;
  for (const Family& family : platform.families) {
    const CaseRun* largest = family.largest_timed();
    if (largest == nullptr) continue;
    Footnotes footnotes;
    RowChart chart{RowChart::Kind::samples,
                   largest->label(),
                   provenance(platform),
                   {"% from the route's own median", false, 0},
                   {{}}};
    for (const std::string& route : device_routes) {
      const Result* row = largest->timed(route, largest->main_variant());
      if (row == nullptr || row->timing->samples_us.empty()) continue;
      chart.groups[0].rows.push_back(
          {name_of(*row), look_of_route(route), deviations(*row->timing),
           fmt::format("{} samples", row->timing->samples_us.size()) + footnotes.marks(largest->caveats(row))});
    }
    if (!chart.groups[0].rows.empty()) pictures.push_back(footnotes.finish("spread", chart));
  }
  return pictures;
}

}  // namespace twinbench::report
