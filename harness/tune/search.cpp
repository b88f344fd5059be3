#include "harness/tune/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/base/errors.hpp"
#include "harness/base/lists.hpp"
#include "harness/machine/backends.hpp"

namespace twinbench {
namespace {

constexpr size_t finalists = 3;

/// Settings whose neighbours have not been tried yet.
struct Unexplored {
  Tuning settings;
  std::vector<Setting> choices;
  double median_us = std::numeric_limits<double>::infinity();
};

/// The first neighbour along each setting, then the second, and so on: a short budget then slights no setting.
std::vector<Tuning> neighbours(const Unexplored& from, const Tuning& defaults) {
  size_t longest = 0;
  for (const Setting& setting : from.choices) longest = std::max(longest, setting.candidates.size());
  std::vector<Tuning> found;
  for (size_t i = 0; i < longest; ++i) {
    for (const Setting& setting : from.choices) {
      if (i >= setting.candidates.size()) continue;
      Tuning& changed = found.emplace_back(from.settings);
      changed[setting.name] = setting.candidates[i];
      const auto usual = defaults.find(setting.name);
      if (usual != defaults.end() && usual->second == setting.candidates[i]) changed.erase(setting.name);
    }
  }
  return found;
}

/// The fastest of many noisy figures is mostly the luckiest, so the best few meet the defaults afresh.
void hold_final(const MeasureCandidates& measure, SearchResult& tuned) {
  std::vector<Candidate*> best;
  for (Candidate& candidate : tuned.candidates) {
    if (candidate.fault.empty()) best.push_back(&candidate);
  }
  std::stable_sort(best.begin() + 1, best.end(), [](auto* a, auto* b) { return a->median_us < b->median_us; });
  best.resize(std::min(best.size(), finalists + 1));
  std::vector<Candidate> round = map_each(best, [](const Candidate* candidate) { return *candidate; });

  measure(round);
  for (size_t i = 0; i < round.size(); ++i) best[i]->fault = round[i].fault;
  if (!round[0].timing) return;
  tuned.default_us = tuned.tuned_us = round[0].median_us;
  for (const Candidate& one : std::span(round).subspan(1)) {
    if (!one.timing || one.median_us >= tuned.tuned_us) continue;
    if (ratio_of(*one.timing, *round[0].timing).verdict() != Speed::faster) continue;
    tuned.settings = one.settings;
    tuned.tuned_us = one.median_us;
  }
}

}  // namespace

std::vector<Candidate> search_settings(const std::function<Plan(const Tuning&)>& plan, const MeasureCandidates& measure,
                                       size_t budget) {
  std::vector<Candidate> all{{{}, plan({})}};
  Tuning defaults;
  for (const Setting& setting : all[0].plan.settings) defaults[setting.name] = setting.value;
  std::set<Tuning> seen{{}};
  std::vector<Unexplored> unexplored;
  // Refused settings are followed last, since others may lie beyond them; but not through a whole product of choices.
  const size_t most_seen = 100 * budget;

  for (size_t measured = 0;;) {
    if (measured < all.size()) measure(std::span(all).subspan(measured));
    for (; measured < all.size(); ++measured) {
      unexplored.push_back({all[measured].settings, all[measured].plan.settings, all[measured].median_us});
    }
    if (unexplored.empty() || all.size() >= budget || seen.size() >= most_seen) return all;

    const auto fastest = std::ranges::min_element(unexplored, {}, &Unexplored::median_us);
    const Unexplored from = *fastest;
    unexplored.erase(fastest);
    for (const Tuning& settings : neighbours(from, defaults)) {
      if (all.size() == budget || !seen.insert(settings).second) continue;
      if (refusal_of([&] { all.push_back({settings, plan(settings)}); }))
        unexplored.push_back({settings, from.choices});
    }
  }
}

SearchResult tune_variant(Device& device, Timer& timer, const Trial& trial, const Variant& variant, size_t budget,
                          const Progress& progress) {
  const Algorithm& algorithm = find_algorithm(trial.problem().name);
  const Room room = shared_room({&device}, timer);
  const auto plan = [&](const Tuning& settings) {
    Plan made = make_plan(algorithm, variant, trial.task(), device.capabilities(), settings);
    require_fit(room, device.capabilities(), trial.operands(), made, 0);
    return made;
  };
  Workspaces workspaces;
  size_t done = 0;
  const MeasureCandidates measure = [&](std::span<Candidate> candidates) {
    progress.status(fmt::format("tuning {} in {}: {} of at most {} candidates", algorithm.name,
                                title(device.capabilities().api), std::exchange(done, done + candidates.size()),
                                budget));
    auto plans = map_each(candidates, [&](const Candidate& one) { return MeasuredPlan{&device, one.plan}; });
    measure_plans(trial, plans, workspaces, timer);
    for (size_t i = 0; i < plans.size(); ++i) {
      if (plans[i].failure) throw Error(*plans[i].failure, plans[i].row.reason);
      candidates[i].fault = plans[i].verdict.report();
      candidates[i].timing = plans[i].row.timing;
      if (candidates[i].timing) candidates[i].median_us = candidates[i].timing->median_us;
    }
  };
  SearchResult found{search_settings(plan, measure, budget)};
  if (found.defaults_right()) hold_final(measure, found);
  return found;
}

}  // namespace twinbench
