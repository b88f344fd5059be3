#include "harness/explain/counting.hpp"

#include <fmt/core.h>

#include <cmath>

#include "harness/machine/backends.hpp"

namespace twinbench::explain {
namespace {

/// In instructions, for all of a side's launches. It takes a few seconds.
constexpr uint64_t counting_budget = 24 << 20;
constexpr uint64_t least_launch_budget = 1 << 14;

constexpr std::array kind_names{"global_load", "global_store", "shared_load", "shared_store", "atomic",  "branch",
                                "local",       "barrier",      "float",       "double",       "special", "integer"};
static_assert(kind_names.size() == sim::count_kinds);

}  // namespace

void count_launches(sim::SimulatedDevice& simulator, const std::vector<CountedLaunch>& launches, bool may_sample,
                    SideProfile& side, Explanation& explanation) {
  const sim::ControlsGuard guard(simulator);
  simulator.controls.optimised = simulator.controls.count = simulator.controls.count_work = true;
  simulator.controls.check_races = false;
  simulator.take_record();
  std::map<std::tuple<std::string, uint32_t, sim::CountKind>, std::array<double, 3>> totals;
  uint64_t left = counting_budget;
  bool follows_sample = false;
  for (size_t i = 0; i < launches.size(); ++i) {
    if (may_sample)
      simulator.controls.budget = {.instructions = std::max(left / (launches.size() - i), least_launch_budget),
                                   .spread = true};
    follows_sample = follows_sample || side.groups_counted < side.groups;
    launches[i].run();
    const sim::Record record = simulator.take_record();
    left -= std::min(left, record.instructions);
    side.groups += launches[i].groups;
    side.groups_counted += record.groups_run;
    const double scale = double(launches[i].groups) / double(std::max<uint64_t>(record.groups_run, 1));
    for (const sim::Count& count : record.counts) {
      auto& [requests, transactions, lanes] = totals[{count.where.file, count.where.line, count.kind}];
      requests += scale * double(count.requests);
      transactions += scale * double(count.transactions);
      lanes += scale * double(count.lanes);
    }
  }
  for (const auto& [key, sums] : totals) {
    const auto whole = [&figures = sums](size_t i) { return uint64_t(std::llround(figures.at(i))); };
    explanation.counts.push_back({side.route, std::get<0>(key), std::get<1>(key),
                                  kind_names.at(size_t(std::get<2>(key))), whole(0), whole(1), whole(2)});
  }
  if (side.groups_counted == side.groups) return;
  explanation.notes.push_back(
      fmt::format("The {} counts are sampled: {} of {} workgroups ran, and the counts are scaled up.{}",
                  title(simulator.capabilities().api), side.groups_counted, side.groups,
                  follows_sample ? " A later launch saw only the sample's results." : ""));
}

}  // namespace twinbench::explain
