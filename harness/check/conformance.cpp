#include "harness/check/conformance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <set>

#include "harness/base/interrupt.hpp"
#include "harness/base/parallel.hpp"
#include "harness/measure/fit.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

/// Small probes are generated together, one to a core. A larger one is a batch by itself, and has all the cores.
constexpr uint64_t small_elements = uint64_t{1} << 20;
constexpr uint64_t small_bytes = uint64_t{32} << 20;
/// The most host memory for a batch. After a probe that needs more, no device memory is kept: two APIs share one GPU's.
constexpr uint64_t batch_bytes = uint64_t{256} << 20;
constexpr size_t batch_probes = 64;
constexpr uint64_t most_errors = 3;

/// Options count as much as the shape: ten values may be scattered into a billion sums.
uint64_t host_bytes_of(const Algorithm& algorithm, const Probe& probe) {
  try {
    return Trial::host_bytes_needed(algorithm.operands(probe.task));
  } catch (const Error&) {
    return UINT64_MAX;  // planning it fails in the same way, and says why
  }
}

bool is_small(const Algorithm& algorithm, const Probe& probe) {
  return host_bytes_of(algorithm, probe) <= small_bytes && element_count(probe.task.shape) <= small_elements;
}

/// How many of the first probes make the next batch.
size_t batch_length(const Algorithm& algorithm, std::span<const Probe> probes) {
  size_t count = 0;
  for (uint64_t bytes = 0; count < std::min(probes.size(), batch_probes) && is_small(algorithm, probes[count]);
       ++count) {
    bytes += host_bytes_of(algorithm, probes[count]);
    if (bytes > batch_bytes) break;
  }
  return std::max<size_t>(count, 1);
}

bool takes(const Contender& contender, const Probe& probe) {
  const bool special_floats = is_float(probe.task.type) && probe.input.distribution == Distribution::special;
  return std::ranges::count(contender.variant->types, probe.task.type) != 0 &&
         !(contender.route == Route::vendor && special_floats);
}

/// One contender's part in one probe.
struct Attempt {
  bool open = false;  ///< Still to run.
  Plan plan;
  std::optional<Arrays> outputs;  ///< CUDA's, until Vulkan's have been compared with them.
};

class Sweep {
 public:
  explicit Sweep(const Conformance& suite)
      : suite_(suite), algorithm_(find_algorithm(suite.problem->name)), scores_(suite.contenders.size()) {}

  void run_batch(std::span<const Probe> probes) {
    probes_ = probes;
    attempts_.clear();
    attempts_.resize(probes.size() * scores_.size());
    for_each_attempt([&](size_t c, size_t p) {
      attempt(c, p).open = takes(suite_.contenders[c], probes[p]) && scores_[c].errors < most_errors;
    });
    if (!is_small(algorithm_, probes[0])) refuse_what_cannot_fit();
    make_trials();
    make_plans();
    // Each twin runs straight after CUDA, whose outputs can then go.
    for (size_t c = 0; c < scores_.size(); ++c) {
      run_contender(c);
      if (const auto twin = twin_of(c)) run_contender(*twin, c);
    }
  }

  std::vector<Score> take_scores() { return std::move(scores_); }

 private:
  Attempt& attempt(size_t contender, size_t probe) { return attempts_[contender * probes_.size() + probe]; }

  void for_each_attempt(const std::function<void(size_t, size_t)>& visit) const {
    for (size_t c = 0; c < scores_.size(); ++c) {
      for (size_t p = 0; p < probes_.size(); ++p) visit(c, p);
    }
  }

  /// The Vulkan contender with the same variant, if `contender` is CUDA's.
  [[nodiscard]] std::optional<size_t> twin_of(size_t contender) const {
    const auto& all = suite_.contenders;
    for (size_t other = 0; all[contender].route == Route::cuda && other < all.size(); ++other) {
      if (all[other].route == Route::vulkan && all[other].variant == all[contender].variant) return other;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string command(size_t contender, const Probe& probe) const {
    const Contender& who = suite_.contenders[contender];
    const bool own = who.route == Route::cuda || who.route == Route::vulkan;
    const Tuning tuning = tuning_for(who, probe.task);
    const std::string settings = tuning.empty() ? "" : " --set " + format_settings(tuning);
    return fmt::format("twinbench check {} --route {}{} {} --input {} --seed {}{}{}", algorithm_.name, name(who.route),
                       own ? " --variant " + who.variant->name : "", task_flags(algorithm_, probe.task),
                       name(probe.input.distribution), probe.input.seed, settings, suite_.flags);
  }

  void conclude(size_t p, const Finding& finding) {
    attempt(finding.contender, p).open = false;
    scores_[finding.contender].add(finding);
    if (suite_.on_finding) suite_.on_finding(finding);
  }

  /// Does a stage of an open attempt, which a refusal or a device error concludes.
  void advance(size_t c, size_t p, const std::function<void()>& stage) {
    if (!attempt(c, p).open || scores_[c].errors >= most_errors) return;
    try {
      stage();
    } catch (const Error& error) {
      if (error.failure() == Failure::usage) throw;
      const bool fault = error.failure() == Failure::device;
      Finding finding{c, probes_[p], fault ? Status::error : Status::unsupported, error.what()};
      if (fault) finding.report = fmt::format("{}\nto reproduce: {}\n", error.what(), command(c, probes_[p]));
      conclude(p, finding);
    }
  }

  [[nodiscard]] Tuning tuning_for(const Contender& who, const Task& task) const {
    return suite_.tuning ? suite_.tuning(who, task) : Tuning{};
  }

  void release_if_huge() {
    if (host_bytes_of(algorithm_, probes_[0]) > batch_bytes) workspaces_.clear();
  }

  void refuse_what_cannot_fit() {
    release_if_huge();
    trials_.clear();
    for_each_attempt([&](size_t c, size_t p) {
      advance(c, p, [&] {
        const Contender& who = suite_.contenders[c];
        const Task& task = probes_[p].task;
        plan_within({who.device->free_bytes(), host_bytes_}, algorithm_, *who.variant, task, who.device->capabilities(),
                    tuning_for(who, task));
      });
    });
  }

  void make_trials() {
    trials_.clear();
    trials_.resize(probes_.size());
    std::vector<std::exception_ptr> failures(probes_.size());
    parallel_tasks(probes_.size(), [&](uint64_t p) {
      bool wanted = false;
      for (size_t c = 0; c < scores_.size(); ++c) wanted = wanted || attempt(c, p).open;
      try {
        if (wanted) trials_[p].emplace(*suite_.problem, probes_[p].task, probes_[p].input);
      } catch (const Error&) {
        failures[p] = std::current_exception();
      }
    });
    for_each_attempt([&](size_t c, size_t p) {
      if (failures[p]) advance(c, p, [&] { std::rethrow_exception(failures[p]); });
    });
  }

  void make_plans() {
    std::vector<std::pair<Device*, const Plan*>> plans;
    for_each_attempt([&](size_t c, size_t p) {
      advance(c, p, [&] {
        const Contender& who = suite_.contenders[c];
        const Task& task = trials_[p]->task();
        Plan& plan = attempt(c, p).plan;
        plan = plan_within({UINT64_MAX, UINT64_MAX}, algorithm_, *who.variant, task, who.device->capabilities(),
                           tuning_for(who, task));
        plans.emplace_back(who.device, &plan);
      });
    });
    compile_in_parallel(plans);
  }

  void run_contender(size_t c, std::optional<size_t> cuda_twin = {}) {
    Device* device = suite_.contenders[c].device;
    Workspace& workspace = workspaces_.try_emplace(device, *device).first->second;
    for (size_t p = 0; p < probes_.size(); ++p) {
      throw_if_interrupted();
      const std::optional<Arrays> twin = cuda_twin ? std::exchange(attempt(*cuda_twin, p).outputs, {}) : std::nullopt;
      advance(c, p, [&] {
        Outcome outcome = trials_[p]->run(workspace, attempt(c, p).plan);
        const Verdict& verdict = outcome.verdict;
        Finding finding{c, probes_[p], verdict.passed() ? Status::pass : Status::fail, verdict.summary()};
        finding.flushed = verdict.flushed();
        finding.useful_bytes = trials_[p]->useful_bytes();
        for (const Setting& setting : attempt(c, p).plan.settings) finding.settings[setting.name] = setting.value;
        if (!verdict.passed()) {
          finding.report = verdict.report(command(c, probes_[p]));
        } else if (twin) {
          finding.from_twin = difference(*twin, outcome.outputs);
        } else if (twin_of(c)) {
          attempt(c, p).outputs = std::move(outcome.outputs);
        }
        conclude(p, finding);
      });
    }
    release_if_huge();
  }

  const Conformance& suite_;
  const Algorithm& algorithm_;
  /// Read once, since the memory that is kept from one probe for the next would count as taken.
  const uint64_t host_bytes_ = available_host_bytes();
  std::vector<Score> scores_;
  std::map<Device*, Workspace> workspaces_;
  std::span<const Probe> probes_;
  std::vector<std::optional<Trial>> trials_;
  std::vector<Attempt> attempts_;
};

}  // namespace

Depth usual_depth(const Problem& problem, Type type, bool software, bool named) {
  if (!software) return Depth::large;
  return named || type == problem.default_type ? Depth::thorough : Depth::brief;
}

std::vector<Probe> table_probes(const Problem& problem, Type type, Depth depth, uint64_t seed) {
  std::vector<Probe> probes;
  for (const Case& row : problem.cases(type, depth)) probes.push_back({row.task, {row.distribution, seed++}});
  return probes;
}

Probe soak_probe(const Problem& problem, Task base, uint64_t most, uint64_t seed, uint64_t run) {
  // Most runs are small, and spread evenly over the powers of two; one in 256 is drawn from the whole range.
  const uint64_t bits = random_bits(seed, run);
  const double place = unit_interval(bits);
  const double most_small = std::max(double(most) / 32, std::min(double(most), 32.0));
  const double count = run % 256 == 255 ? place * double(most) : std::pow(most_small, std::sqrt(place));
  base.shape = problem.shape_for(std::max<uint64_t>(uint64_t(count), 1));
  return {std::move(base), {all_distributions.at(bits % all_distributions.size()), seed + run}};
}

void Score::add(const Finding& finding) {
  passed += finding.status == Status::pass ? 1 : 0;
  failed += finding.status == Status::fail ? 1 : 0;
  errors += finding.status == Status::error ? 1 : 0;
  if (finding.status == Status::unsupported && refused++ == 0) first_refusal = finding.reason;
  flushed += finding.flushed != 0 ? 1 : 0;
  if (finding.from_twin) from_twin = from_twin.value_or(Difference{}) + *finding.from_twin;
}

std::vector<Score> Conformance::run(std::span<const Probe> probes) const {
  Sweep sweep(*this);
  while (!probes.empty()) {
    const size_t count = batch_length(find_algorithm(problem->name), probes);
    sweep.run_batch(probes.first(count));
    probes = probes.subspan(count);
  }
  return sweep.take_scores();
}

std::string format_settings(const Tuning& settings) {
  std::string text;
  for (const auto& [setting, value] : settings) text += fmt::format("{}{}={}", text.empty() ? "" : ",", setting, value);
  return text;
}

void compile_in_parallel(const std::vector<std::pair<Device*, const Plan*>>& plans) {
  std::set<std::pair<Device*, std::string>> seen;
  std::vector<std::pair<Device*, Plan>> jobs;
  for (const auto& [device, plan] : plans) {
    for (const Step& step : plan->steps) {
      if (std::holds_alternative<Dispatch>(step.work) && seen.emplace(device, step.label()).second) {
        jobs.emplace_back(device, Plan{{step}});
      }
    }
  }
  parallel_tasks(jobs.size(), [&](uint64_t i) {
    try {
      jobs[i].first->compile(jobs[i].second);
    } catch (const Error&) {
      // `prepare` meets the same error, and knows whose it is.
    }
  });
}

}  // namespace twinbench
