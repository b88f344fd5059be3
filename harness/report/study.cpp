#include "harness/report/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/report/selection.hpp"
#include "harness/report/views.hpp"
#include "twinbench/error.hpp"

namespace twinbench::report {
namespace {

constexpr std::array study_routes{"cuda", "vulkan", "vendor"};

Cell number_cell(double value) {
  Cell cell = std::isfinite(value) ? fmt::format("{:.6g}", value) : "";
  cell.number = true;
  return cell;
}

std::string key_of(const Platform& platform, const CaseRun& one, const std::string& variant, const std::string& key) {
  if (key == "gpu") return platform.label();
  if (key == "variant") return variant;
  if (key == "conditions") return one.conditions.substr(std::min<size_t>(2, one.conditions.size()));
  if (key != "options") return value_of_key(one.subject, key);
  std::vector<std::string> options;
  for (const auto& [name, value] : one.subject.options) options.push_back(fmt::format("{}={}", name, value));
  return join(options, " ");
}

std::string with_interval(const Ratio& ratio) {
  return fmt::format("{:.3f}", ratio.value) +
         (std::isfinite(ratio.high) ? fmt::format(" [{:.3f}, {:.3f}]", ratio.low, ratio.high) : "");
}

}  // namespace

Ratio geometric_mean(std::span<const Ratio> ratios) {
  double logs = 0;
  double below = 0;
  double above = 0;
  for (const Ratio& ratio : ratios) {
    logs += std::log(ratio.value);
    below = std::hypot(below, std::log(ratio.value / ratio.low));
    above = std::hypot(above, std::log(ratio.high / ratio.value));
  }
  const auto count = double(ratios.size());
  return {std::exp(logs / count), std::exp((logs - below) / count), std::exp((logs + above) / count)};
}

Study::Study(std::span<const Results> runs, const std::vector<std::string>& group_by)
    : is_grouped_(!group_by.empty()), keys_{"gpu"} {
  for (const std::string& key : group_by) {
    require_key(key, runs);
    if (key == "route") throw Error(Failure::usage, "--group-by: a ratio has two routes, so route makes no group");
    if (std::ranges::count(keys_, key) == 0) keys_.push_back(key);
  }
  if (!is_grouped_) keys_ = {"gpu", "algorithm", "type", "size", "input", "options", "variant", "conditions"};
  const bool has_every_variant = std::ranges::count(keys_, "variant") != 0;
  std::map<std::vector<std::string>, size_t> groups;
  for (const Platform& platform : group_by_platform(runs)) {
    for (const CaseRun* one : platform.cases()) {
      for (const std::string& variant : has_every_variant ? one->variants : std::vector{one->main_variant()}) {
        Row row{.label = one->label() + (variant == "tuned" || one->variants.size() == 1 ? "" : ", " + variant)};
        for (const std::string& key : keys_) row.keys.push_back(key_of(platform, *one, variant, key));
        const size_t place = is_grouped_ ? groups.try_emplace(row.keys, rows_.size()).first->second : rows_.size();
        if (place == rows_.size()) rows_.push_back(std::move(row));
        add_case(rows_[place], *one, variant);
      }
    }
  }
}

void Study::add_case(Row& row, const CaseRun& one, const std::string& variant) {
  ++row.cases;
  Caveats caveats;
  for (size_t i = 0; i < ratio_count; ++i) {
    const Result* measured = one.row(study_routes.at(i), variant);
    if (measured != nullptr && measured->status != Status::pass)
      row.caveats.insert(measured->route + ":" + std::string(name(measured->status)));
    if (measured != nullptr && measured->timing) row.times_us.at(i).push_back(measured->timing->median_us);
    if (measured != nullptr && !measured->library.empty()) row.library = proper_name(measured->library);
    const RatioResult* ratio = one.ratio(variant, compared_routes.at(i).first, compared_routes.at(i).second);
    if (ratio != nullptr && ratio->ratio.value > 0) row.ratios.at(i).push_back(ratio->ratio);
    caveats.merge(one.caveats(measured));
    caveats.merge(one.caveats(ratio));
  }
  for (const std::string& caveat : names(caveats)) row.caveats.insert(caveat);
}

Table Study::data() const {
  std::string headings = join(keys_, "|") + (is_grouped_ ? "|>cases" : "|>cuda_us|>vulkan_us|>vendor_us|library");
  for (const auto& [over, under] : compared_routes) {
    headings += fmt::format("|>{0}_over_{1}|>{0}_over_{1}_low|>{0}_over_{1}_high", over, under);
    if (is_grouped_) headings += fmt::format("|>{}_over_{}_cases", over, under);
  }
  Table table(columns_of(headings + "|caveats"));
  for (const Row& row : rows_) {
    std::vector<Cell> cells(row.keys.begin(), row.keys.end());
    if (is_grouped_) {
      cells.push_back(number_cell(double(row.cases)));
    } else {
      for (const std::vector<double>& times : row.times_us)
        cells.push_back(number_cell(times.empty() ? NAN : times[0]));
      cells.emplace_back(row.library);
    }
    for (const std::vector<Ratio>& ratios : row.ratios) {
      const Ratio mean = geometric_mean(ratios);
      cells.insert(cells.end(), {number_cell(mean.value), number_cell(std::isfinite(mean.high) ? mean.low : NAN),
                                 number_cell(mean.high)});
      if (is_grouped_) cells.push_back(number_cell(double(ratios.size())));
    }
    cells.emplace_back(join(std::vector(row.caveats.begin(), row.caveats.end()), " "));
    table.add(std::move(cells));
  }
  return table;
}

Table Study::reading() const {
  const std::string first = is_grouped_ ? join(keys_, "|") + "|>cases" : "gpu|case|>CUDA|>Vulkan|>library";
  Table table(columns_of(first + "|>Vulkan / CUDA|>CUDA / library|>Vulkan / library|caveats"));
  for (const Row& row : rows_) {
    std::vector<Cell> cells{row.keys[0], row.label};
    if (is_grouped_) {
      cells.assign(row.keys.begin(), row.keys.end());
      cells.emplace_back(std::to_string(row.cases));
    } else {
      for (const std::vector<double>& times : row.times_us)
        cells.emplace_back(times.empty() ? "" : format_time(times[0]));
    }
    for (const std::vector<Ratio>& ratios : row.ratios) {
      cells.emplace_back(ratios.empty() ? ""
                                        : with_interval(geometric_mean(ratios)) +
                                              (ratios.size() < row.cases ? fmt::format(" ({})", ratios.size()) : ""));
    }
    cells.emplace_back(join(std::vector(row.caveats.begin(), row.caveats.end()), ", "));
    table.add(std::move(cells));
  }
  const bool has_one_gpu = !rows_.empty() && rows_.front().keys[0] == rows_.back().keys[0];
  if (has_one_gpu) table.drop("gpu");
  table.title = (has_one_gpu ? rows_[0].keys[0] + ". " : "") +
                (is_grouped_ ? "Geometric means of the ratios of median device times, with 95% intervals. A count in "
                               "parentheses is of the cases that have that ratio."
                             : "Median device times, and their ratios with 95% intervals.");
  return table;
}

}  // namespace twinbench::report
