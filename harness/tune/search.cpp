#include "harness/tune/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/base/interrupt.hpp"
#include "harness/check/conformance.hpp"
#include "harness/report/terminal.hpp"
#include "twinbench/error.hpp"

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

/// Checks and times candidates side by side, in one workspace.
class Bench {
 public:
  Bench(Device& device, Timer& timer, const Trial& trial) : timer_(&timer), trial_(&trial), workspace_(device) {}

  /// The timing of each candidate that is right; the others get their fault.
  std::vector<std::optional<Timing>> measure(std::span<Candidate> candidates) {
    Device& device = workspace_.device();
    std::vector<std::pair<Device*, const Plan*>> plans;
    scratch_bytes_ = 0;
    for (const Candidate& candidate : candidates) {
      plans.emplace_back(&device, &candidate.plan);
      scratch_bytes_ = std::max(scratch_bytes_, candidate.plan.scratch_bytes);
    }
    compile_in_parallel(plans);
    reset();

    std::vector<std::unique_ptr<Prepared>> prepared;
    std::vector<Timed> timed;
    std::vector<size_t> right;
    for (size_t i = 0; i < candidates.size(); ++i) {
      throw_if_interrupted();
      workspace_.poison();
      device.prepare(candidates[i].plan, workspace_.memory())->run();
      candidates[i].fault = trial_->inspect(workspace_).verdict.report();
      if (candidates[i].fault.empty()) {
        right.push_back(i);
      } else {
        reset();  // it may have broken a guard or an input
      }
    }
    for (const size_t i : right) {
      prepared.push_back(device.prepare(candidates[i].plan, workspace_.memory()));
      timed.push_back({&device, prepared.back().get()});
    }

    std::vector<std::optional<Timing>> timings(candidates.size());
    const std::vector<Timing> measured = timed.empty() ? std::vector<Timing>() : timer_->time(timed);
    for (size_t k = 0; k < right.size(); ++k) {
      timings[right[k]] = measured[k];
      candidates[right[k]].median_us = measured[k].median_us;
    }
    return timings;
  }

 private:
  void reset() {
    workspace_.arrange(trial_->operands(), scratch_bytes_);
    workspace_.upload(trial_->inputs());
  }

  Timer* timer_;
  const Trial* trial_;
  Workspace workspace_;
  uint64_t scratch_bytes_ = 0;
};

/// The fastest of many noisy figures is mostly the luckiest, so the best few meet the defaults afresh.
void hold_final(Bench& bench, Tuned& tuned) {
  std::vector<Candidate*> best;
  for (Candidate& candidate : tuned.candidates) {
    if (candidate.fault.empty()) best.push_back(&candidate);
  }
  std::stable_sort(best.begin() + 1, best.end(), [](auto* a, auto* b) { return a->median_us < b->median_us; });
  best.resize(std::min(best.size(), finalists + 1));
  std::vector<Candidate> round;
  round.reserve(best.size());
  for (const Candidate* candidate : best) round.push_back(*candidate);

  const auto timings = bench.measure(round);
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

Tuned tune_variant(Device& device, Timer& timer, const Trial& trial, const Variant& variant, size_t budget) {
  const Algorithm& algorithm = find_algorithm(trial.problem().name);
  Bench bench(device, timer, trial);
  size_t done = 0;
  const auto plan = [&](const Tuning& settings) {
    return make_plan(algorithm, variant, trial.task(), device.capabilities(), settings);
  };
  const auto measure = [&](std::span<Candidate> candidates) {
    progress(fmt::format("tuning {} in {}: {} of at most {} candidates", algorithm.name,
                         title(device.capabilities().api), done, budget));
    bench.measure(candidates);
    done += candidates.size();
  };
  Tuned tuned{search_settings(plan, measure, budget)};
  if (tuned.candidates[0].fault.empty()) hold_final(bench, tuned);
  return tuned;
}

}  // namespace twinbench
