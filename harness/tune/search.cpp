#include "harness/tune/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/machine/backends.hpp"

namespace twinbench {
namespace {

constexpr size_t finalists = 3;

/// Settings whose neighbours have not been tried yet.
struct Lead {
  Tuning settings;
  std::vector<Setting> choices;
  double median_us = std::numeric_limits<double>::infinity();
};

/// The first neighbour along each setting, then the second, and so on: a short budget then slights no setting.
std::vector<Tuning> neighbours(const Lead& lead, const Tuning& defaults) {
  size_t longest = 0;
  for (const Setting& setting : lead.choices) longest = std::max(longest, setting.candidates.size());
  std::vector<Tuning> found;
  for (size_t i = 0; i < longest; ++i) {
    for (const Setting& setting : lead.choices) {
      if (i >= setting.candidates.size()) continue;
      Tuning& changed = found.emplace_back(lead.settings);
      changed[setting.name] = setting.candidates[i];
      const auto usual = defaults.find(setting.name);
      if (usual != defaults.end() && usual->second == setting.candidates[i]) changed.erase(setting.name);
    }
  }
  return found;
}

/// Checks and times candidates side by side. It gives the timing of each that is right; the others get their fault.
using MeasureCandidates = std::function<std::vector<std::optional<Timing>>(std::span<Candidate>)>;

/// The fastest of many noisy figures is mostly the luckiest, so the best few meet the defaults afresh.
void hold_final(const MeasureCandidates& measure, SearchResult& tuned) {
  std::vector<Candidate*> best;
  for (Candidate& candidate : tuned.candidates) {
    if (candidate.fault.empty()) best.push_back(&candidate);
  }
  std::stable_sort(best.begin() + 1, best.end(), [](auto* a, auto* b) { return a->median_us < b->median_us; });
  best.resize(std::min(best.size(), finalists + 1));
  std::vector<Candidate> round;
  round.reserve(best.size());
  for (const Candidate* candidate : best) round.push_back(*candidate);

  const auto timings = measure(round);
  for (size_t i = 0; i < round.size(); ++i) best[i]->fault = round[i].fault;
  if (!timings[0]) return;
  tuned.default_us = tuned.tuned_us = timings[0]->median_us;
  for (size_t i = 1; i < round.size(); ++i) {
    if (!timings[i] || timings[i]->median_us >= tuned.tuned_us) continue;
    if (ratio_of(*timings[i], *timings[0]).verdict() != Speed::faster) continue;
    tuned.settings = round[i].settings;
    tuned.tuned_us = timings[i]->median_us;
  }
}

}  // namespace

std::vector<Candidate> search_settings(const std::function<Plan(const Tuning&)>& plan,
                                       const std::function<void(std::span<Candidate>)>& measure, size_t budget) {
  std::vector<Candidate> all{{{}, plan({})}};
  Tuning defaults;
  for (const Setting& setting : all[0].plan.settings) defaults[setting.name] = setting.value;
  std::set<Tuning> seen{{}};
  std::vector<Lead> leads;
  // Refused settings are followed last, since others may lie beyond them; but not through a whole product of choices.
  const size_t most_seen = 100 * budget;

  for (size_t measured = 0;;) {
    if (measured < all.size()) measure(std::span(all).subspan(measured));
    for (; measured < all.size(); ++measured) {
      leads.push_back({all[measured].settings, all[measured].plan.settings, all[measured].median_us});
    }
    if (leads.empty() || all.size() >= budget || seen.size() >= most_seen) return all;

    const auto fastest = std::ranges::min_element(leads, {}, &Lead::median_us);
    const Lead lead = *fastest;
    leads.erase(fastest);
    for (const Tuning& settings : neighbours(lead, defaults)) {
      if (all.size() == budget || !seen.insert(settings).second) continue;
      try {
        all.push_back({settings, plan(settings)});
      } catch (const Error& error) {
        if (error.failure() != Failure::unsupported) throw;
        leads.push_back({settings, lead.choices});
      }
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
    std::vector<MeasuredPlan> plans;
    std::vector<MeasuredPlan*> all;
    plans.reserve(candidates.size());
    for (const Candidate& one : candidates) all.push_back(&plans.emplace_back(MeasuredPlan{&device, one.plan}));
    measure_plans(trial, all, workspaces, timer);
    std::vector<std::optional<Timing>> timings;
    for (const MeasuredPlan& one : plans) {
      if (one.failure) throw Error(*one.failure, one.row.reason);
      Candidate& candidate = candidates[timings.size()];
      candidate.fault = one.verdict.report();
      if (one.row.timing) candidate.median_us = one.row.timing->median_us;
      timings.push_back(one.row.timing);
    }
    return timings;
  };
  SearchResult found{search_settings(plan, measure, budget)};
  if (found.defaults_right()) hold_final(measure, found);
  return found;
}

}  // namespace twinbench
