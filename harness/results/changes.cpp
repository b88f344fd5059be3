#include "harness/results/changes.hpp"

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

/// The share by which a time can move between two runs of one build, on a busy machine, with nothing else to show it.
constexpr double unsteady_share = 0.5;

/// The larger over the smaller; 1 unless both were measured.
double shift(double a, double b) { return a > 0 && b > 0 ? std::max(a / b, b / a) : 1; }

bool same_device(const MachineInfo& before, const MachineInfo& after) {
  return before.gpu == after.gpu && before.hot == after.hot &&
         std::ranges::all_of(before.apis, [&](const ApiInfo& api) {
           const auto now = std::ranges::find(after.apis, api.api, &ApiInfo::api);
           return now == after.apis.end() || now->driver == api.driver;
         });
}

using RowPair = std::pair<const Result*, const Result*>;

/// How far two runs differ in work that is the same in both: their empty kernels and their copies.
class RunNoise {
 public:
  RunNoise(const MachineInfo& before, const MachineInfo& after, const std::vector<RowPair>& pairs)
      : before_(before),
        after_(after),
        same_device_(same_device(before, after)),
        same_build_(same_build(before, after)) {
    if (!after.software_device) return;
    // A software device competes for the CPU, so what slowed one measurement may have slowed any other.
    software_shift_ = shift(before.copy_gbps, after.copy_gbps);
    for (const auto& [was, is] : pairs) {
      software_shift_ = std::max({software_shift_, shift(was->copy_us, is->copy_us),
                                  shift(before.floor_us(is->route), after.floor_us(is->route))});
    }
  }

  /// Whether it could account for the change between two rows.
  [[nodiscard]] bool explains(const Result& was, const Result& is, const Ratio& ratio) const {
    if (!same_device_) return false;
    const double floor_us = std::abs(after_.floor_us(is.route) - before_.floor_us(is.route));
    const double copies = (ratio.value > 1) == (is.copy_us > was.copy_us) ? shift(was.copy_us, is.copy_us) : 1;
    double factor = std::max({software_shift_, copies, 1 + (least_us + floor_us) / was.timing->median_us});
    const bool unsteady = after_.software_device || is_unsteady(*was.timing) || is_unsteady(*is.timing);
    if (same_build_ && was.settings == is.settings && unsteady) factor *= 1 + unsteady_share;
    if (ratio.verdict(factor - 1) == Speed::unclear) return true;
    // Other processes only ever add time, so a real change also moves the fastest sample.
    return after_.software_device &&
           shift(std::ranges::min(was.timing->samples_us), std::ranges::min(is.timing->samples_us)) <= factor;
  }

 private:
  static bool is_unsteady(const Timing& timing) {
    return std::ranges::any_of(timing.flags, [](const std::string& flag) { return flag != name(Caveat::near_floor); });
  }

  const MachineInfo& before_;
  const MachineInfo& after_;
  bool same_device_;
  bool same_build_;
  double software_shift_ = 1;
};

bool is_wrong(const Result& row) { return row.status == Status::fail || row.status == Status::error; }

void compare_rows(const Result& was, const Result& is, const RunNoise& noise, double threshold, Changes& changes) {
  using Kind = Change::Kind;
  if (is_wrong(is) || was.status != is.status) {
    changes.changed.push_back({is_wrong(is) || was.status == Status::pass ? Kind::broken : Kind::status, &was, &is});
    return;
  }
  if (!was.timing || !is.timing) {
    ++(was.timing || is.timing ? changes.unsure : changes.steady);
    return;
  }
  const Ratio ratio = ratio_of(*is.timing, *was.timing);
  const Speed speed = ratio.verdict(std::max(least_share, least_us / was.timing->median_us));
  if (speed == Speed::unclear) {
    ++(std::isfinite(ratio.high) ? changes.steady : changes.unsure);
    return;
  }
  const Kind kind = noise.explains(was, is, ratio) ? Kind::unsteady
                    : speed == Speed::faster       ? Kind::faster
                    : ratio.value > 1 + threshold  ? Kind::regression
                                                   : Kind::slower;
  changes.changed.push_back({kind, &was, &is, ratio});
}

}  // namespace

size_t Changes::count(Change::Kind kind) const { return size_t(std::ranges::count(changed, kind, &Change::kind)); }

Changes find_changes(const Results& before, const Results& after, double threshold) {
  // `check` can run one case on several seeds. The first such row pairs with the first, and so on.
  std::map<Key, std::deque<const Result*>> waiting;
  for (const Result& row : before.results) {
    if (row.route != "cpu") waiting[key_of(row)].push_back(&row);
  }
  Changes changes;
  std::vector<RowPair> pairs;
  for (const Result& row : after.results) {
    if (auto& earlier = waiting[key_of(row)]; !earlier.empty()) {
      pairs.emplace_back(earlier.front(), &row);
      earlier.pop_front();
    } else if (is_wrong(row)) {
      changes.changed.push_back({Change::Kind::broken, nullptr, &row});
    } else if (row.route != "cpu") {
      changes.added.push_back(&row);
    }
  }
  for (const auto& [key, rows] : waiting) changes.missing.insert(changes.missing.end(), rows.begin(), rows.end());

  const RunNoise noise(before.machine, after.machine, pairs);
  for (const auto& [was, is] : pairs) compare_rows(*was, *is, noise, threshold, changes);
  changes.compared = pairs.size();
  std::ranges::stable_sort(changes.changed, {}, [](const Change& change) {
    return std::pair(change.kind, change.ratio ? -change.ratio->value : 0);
  });
  return changes;
}

bool same_build(const MachineInfo& before, const MachineInfo& after) {
  const bool known = !before.commit.empty() && before.commit != "unknown" && !before.commit.ends_with("-dirty");
  return known && before.commit == after.commit && before.compilers == after.compilers && before.flags == after.flags;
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
