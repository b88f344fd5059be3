#include "harness/report/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <tuple>

namespace twinbench {
namespace {

// Two runs differ by more than the samples within either do, and device timers tick coarsely. So a change counts only
// if its whole interval is clear of both of these.
constexpr double least_share = 0.01;
constexpr double least_us = 0.2;

using Key = std::tuple<const Subject&, const std::string&, const std::string&>;
Key key_of(const Result& row) { return {row.subject, row.route, row.variant}; }

void compare_rows(const Result& before, const Result& after, double threshold, Changes& changes) {
  if (before.status != after.status) {
    const bool broke =
        before.status == Status::pass || (before.status == Status::unsupported && after.status != Status::pass);
    changes.changed.push_back({&before, &after, std::nullopt, broke});
    return;
  }
  if (!before.timing || !after.timing) {
    ++(before.timing || after.timing ? changes.unsure : changes.steady);
    return;
  }
  const Ratio ratio = ratio_of(*after.timing, *before.timing);
  if (!std::isfinite(ratio.high)) {
    ++changes.unsure;
    return;
  }
  const Speed speed = ratio.verdict(std::max(least_share, least_us / before.timing->median_us));
  if (speed == Speed::unclear) {
    ++changes.steady;
    return;
  }
  changes.changed.push_back({&before, &after, ratio, speed == Speed::slower && ratio.value > 1 + threshold});
}

}  // namespace

Changes find_changes(const Results& before, const Results& after, double threshold) {
  // `check` can run one case on several seeds. The first such row pairs with the first, and so on.
  std::map<Key, std::deque<const Result*>> waiting;
  for (const Result& row : before.results) {
    if (row.route != "cpu") waiting[key_of(row)].push_back(&row);
  }
  Changes changes;
  for (const Result& row : after.results) {
    if (row.route == "cpu") continue;
    auto& earlier = waiting[key_of(row)];
    if (earlier.empty()) {
      changes.added.push_back(&row);
      continue;
    }
    compare_rows(*earlier.front(), row, threshold, changes);
    earlier.pop_front();
  }
  for (const auto& [key, rows] : waiting) changes.dropped.insert(changes.dropped.end(), rows.begin(), rows.end());
  std::ranges::stable_sort(changes.changed, std::greater(), [](const Change& change) {
    return change.ratio ? change.ratio->value : change.regression ? INFINITY : 0.0;
  });
  return changes;
}

std::vector<std::string> changed_conditions(const MachineInfo& before, const MachineInfo& after) {
  std::vector<std::string> sentences;
  const auto note = [&](const std::string& what, const std::string& was, const std::string& is) {
    if (was != is)
      sentences.push_back(
          fmt::format("{} was {} and is now {}.", what, was.empty() ? "none" : was, is.empty() ? "none" : is));
  };
  note("The GPU", before.gpu, after.gpu);
  for (const ApiInfo& api : before.apis) {
    const auto now = std::ranges::find(after.apis, api.api, &ApiInfo::api);
    if (now != after.apis.end()) note("The " + api.api + " driver", api.driver, now->driver);
  }
  note("L2", before.hot ? "warm" : "flushed", after.hot ? "warm" : "flushed");
  note("The tuning file", before.tuning, after.tuning);
  note("--set", before.settings, after.settings);
  note("--limit", before.limits, after.limits);
  return sentences;
}

}  // namespace twinbench
