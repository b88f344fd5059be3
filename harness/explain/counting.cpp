#include "harness/explain/counting.hpp"

#include <fmt/core.h>

#include <cmath>

#include "harness/machine/backends.hpp"
#include "twinbench/error.hpp"

namespace twinbench::explain {
namespace {

/// In instructions, for all of a side's launches. It takes a few seconds.
constexpr uint64_t counting_budget = 24 << 20;
/// The same, where every workgroup has to run.
constexpr uint64_t whole_budget = 128 << 20;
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
  std::map<std::tuple<std::string, uint32_t, sim::CountKind>, std::array<double, 4>> totals;
  uint64_t left = may_sample ? counting_budget : whole_budget;
  bool follows_sample = false;
  for (size_t i = 0; i < launches.size(); ++i) {
    simulator.controls.budget = {
        .instructions = std::max(may_sample ? left / (launches.size() - i) : left, least_launch_budget),
        .spread = may_sample};
    follows_sample = follows_sample || side.groups_counted < side.groups;
    launches[i].run();
    const sim::Record record = simulator.take_record();
    if (!may_sample && record.groups_run < launches[i].groups)
      throw Error(Failure::unsupported, "it would take minutes at this size");
    left -= std::min(left, record.instructions);
    side.groups += launches[i].groups;
    side.groups_counted += record.groups_run;
    const double scale = double(launches[i].groups) / double(std::max<uint64_t>(record.groups_run, 1));
    for (const sim::Count& count : record.counts) {
      auto& [requests, transactions, lanes, bytes] = totals[{count.where.file, count.where.line, count.kind}];
      requests += scale * double(count.requests);
      transactions += scale * double(count.transactions);
      lanes += scale * double(count.lanes);
      bytes += scale * double(count.bytes);
    }
  }
  for (const auto& [key, sums] : totals) {
    const auto whole = [&figures = sums](size_t i) { return uint64_t(std::llround(figures.at(i))); };
    explanation.counts.push_back({side.route, std::get<0>(key), std::get<1>(key),
                                  kind_names.at(size_t(std::get<2>(key))), whole(0), whole(1), whole(2), whole(3)});
  }
  if (side.groups_counted == side.groups) return;
  explanation.notes.push_back(
      fmt::format("The {} counts are sampled: {} of {} workgroups ran, and the counts are scaled up.{}",
                  title(simulator.capabilities().api), side.groups_counted, side.groups,
                  follows_sample ? " A later launch saw only the sample's results." : ""));
}

}  // namespace twinbench::explain
