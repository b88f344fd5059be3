#include "harness/check/conformance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "harness/base/interrupt.hpp"
#include "harness/base/parallel.hpp"
#include "harness/measure/bound_plan.hpp"
#include "harness/measure/calibration.hpp"
#include "harness/measure/fit.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

/// Small cases are generated together, one to a core. A larger one is a batch by itself, and has all the cores.
constexpr uint64_t small_elements = uint64_t{1} << 20;
constexpr uint64_t small_bytes = uint64_t{32} << 20;
/// The most host memory for a batch. After a case that needs more, no device memory is kept: two APIs share one GPU's.
constexpr uint64_t batch_bytes = uint64_t{256} << 20;
constexpr size_t batch_cases = 64;
constexpr uint64_t most_errors = 3;

/// Options count as much as the shape: ten values may be scattered into a billion sums.
uint64_t host_bytes_of(const Algorithm& algorithm, const Case& one) {
  try {
    return Trial::host_bytes_needed(algorithm.operands(one.task));
  } catch (const Error&) {
    return UINT64_MAX;  // planning it fails in the same way, and says why
  }
}

bool is_small(const Algorithm& algorithm, const Case& one) {
  return host_bytes_of(algorithm, one) <= small_bytes && element_count(one.task.shape) <= small_elements;
}

/// How many of the first cases make the next batch.
size_t batch_length(const Algorithm& algorithm, std::span<const Case> cases) {
  size_t count = 0;
  for (uint64_t bytes = 0; count < std::min(cases.size(), batch_cases) && is_small(algorithm, cases[count]); ++count) {
    bytes += host_bytes_of(algorithm, cases[count]);
    if (bytes > batch_bytes) break;
  }
  return std::max<size_t>(count, 1);
}

bool takes(const Contender& contender, const Case& one) {
  const bool special_floats = is_float(one.task.type) && one.input.distribution == Distribution::special;
  return std::ranges::count(contender.variant->types, one.task.type) != 0 &&
         !(contender.route == Route::vendor && special_floats);
}

/// One contender's part in one one.
struct Attempt {
  bool open = false;  ///< Still to run.
  Plan plan;
  std::optional<Arrays> outputs;  ///< CUDA's, until Vulkan's have been compared with them.
};

class BatchRunner {
 public:
  explicit BatchRunner(const Conformance& suite) : suite_(suite), algorithm_(find_algorithm(suite.problem->name)) {
    for (const Contender& contender : suite.contenders) tallies_.push_back({contender});
  }

  void run_batch(std::span<const Case> cases) {
    cases_ = cases;
    attempts_.clear();
    attempts_.resize(cases.size() * tallies_.size());
    for_each_attempt([&](size_t c, size_t p) {
      attempt(c, p).open = takes(suite_.contenders[c], cases[p]) && tallies_[c].errors < most_errors;
    });
    if (!is_small(algorithm_, cases[0])) refuse_what_cannot_fit();
    make_trials();
    make_plans();
    // Each twin runs straight after CUDA, whose outputs can then go.
    for (size_t c = 0; c < tallies_.size(); ++c) {
      run_contender(c);
      if (const auto twin = twin_of(c)) run_contender(*twin, c);
    }
  }

  std::vector<Tally> take_tallies() { return std::move(tallies_); }

 private:
  Attempt& attempt(size_t contender, size_t index) { return attempts_[contender * cases_.size() + index]; }

  void for_each_attempt(const std::function<void(size_t, size_t)>& visit) const {
    for (size_t c = 0; c < tallies_.size(); ++c) {
      for (size_t p = 0; p < cases_.size(); ++p) visit(c, p);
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

  [[nodiscard]] std::string command(size_t contender, const Case& one) const {
    const Contender& who = suite_.contenders[contender];
    const Tuning tuning = tuning_for(who, one.task);
    const std::string settings = tuning.empty() ? "" : " --set " + format_settings(tuning);
    return fmt::format("twinbench check {} --route {}{} {} --input {} --seed {}{}{}", algorithm_.name, name(who.route),
                       runs_twins(who.route) ? " --variant " + who.variant->name : "", task_flags(algorithm_, one.task),
                       name(one.input.distribution), one.input.seed, settings, suite_.flags);
  }

  [[nodiscard]] CaseResult make_result(size_t c, size_t p, Status status, std::string reason) const {
    const Contender& who = suite_.contenders[c];
    return {c,
            {.subject = subject_of(algorithm_, cases_[p].task, name(cases_[p].input.distribution)),
             .variant = who.variant->name,
             .route = std::string(name(who.route)),
             .library = who.route == Route::vendor ? who.variant->name : "",
             .status = status,
             .reason = std::move(reason)}};
  }

  void conclude(size_t p, const CaseResult& result) {
    attempt(result.contender, p).open = false;
    tallies_[result.contender].add(result);
    if (suite_.on_result) suite_.on_result(result);
  }

  /// Does a stage of an open attempt, which a refusal or a device error concludes.
  void advance(size_t c, size_t p, const std::function<void()>& stage) {
    if (!attempt(c, p).open || tallies_[c].errors >= most_errors) return;
    try {
      stage();
    } catch (const Error& error) {
      if (error.failure() == Failure::usage) throw;
      const bool fault = error.failure() == Failure::device;
      CaseResult result = make_result(c, p, fault ? Status::error : Status::unsupported, error.what());
      if (fault) result.report = fmt::format("{}\nto reproduce: {}\n", error.what(), command(c, cases_[p]));
      conclude(p, result);
    }
  }

  [[nodiscard]] Tuning tuning_for(const Contender& who, const Task& task) const {
    return suite_.tuning ? suite_.tuning(who, task) : Tuning{};
  }

  void release_if_huge() {
    if (host_bytes_of(algorithm_, cases_[0]) > batch_bytes) workspaces_.release();
  }

  void refuse_what_cannot_fit() {
    release_if_huge();
    trials_.clear();
    for_each_attempt([&](size_t c, size_t p) {
      advance(c, p, [&] {
        const Contender& who = suite_.contenders[c];
        const Task& task = cases_[p].task;
        plan_within({who.device->free_bytes(), host_bytes_}, algorithm_, *who.variant, task, who.device->capabilities(),
                    tuning_for(who, task));
      });
    });
  }

  void make_trials() {
    trials_.clear();
    trials_.resize(cases_.size());
    std::vector<std::exception_ptr> failures(cases_.size());
    parallel_tasks(cases_.size(), [&](uint64_t p) {
      bool wanted = false;
      for (size_t c = 0; c < tallies_.size(); ++c) wanted = wanted || attempt(c, p).open;
      try {
        if (wanted) trials_[p].emplace(*suite_.problem, cases_[p].task, cases_[p].input);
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
    Workspace& workspace = workspaces_.on(*suite_.contenders[c].device);
    for (size_t p = 0; p < cases_.size(); ++p) {
      throw_if_interrupted();
      const std::optional<Arrays> twin = cuda_twin ? std::exchange(attempt(*cuda_twin, p).outputs, {}) : std::nullopt;
      advance(c, p, [&] {
        Outcome outcome = trials_[p]->run(workspace, attempt(c, p).plan);
        const OutputCheck& verdict = outcome.verdict;
        CaseResult result = make_result(c, p, verdict.passed() ? Status::pass : Status::fail, verdict.summary());
        record_plan(attempt(c, p).plan, result.row);
        result.row.bytes = trials_[p]->useful_bytes();
        result.flushed = verdict.flushed();
        if (result.flushed != 0) result.row.notes.emplace_back("subnormals were flushed to zero");
        if (!verdict.passed()) {
          result.report = verdict.report(command(c, cases_[p]));
        } else if (twin) {
          result.from_twin = difference(*twin, outcome.outputs);
        } else if (twin_of(c)) {
          attempt(c, p).outputs = std::move(outcome.outputs);
        }
        conclude(p, result);
      });
    }
    release_if_huge();
  }

  const Conformance& suite_;
  const Algorithm& algorithm_;
  /// Read once, since the memory that is kept from one case for the next would count as taken.
  const uint64_t host_bytes_ = available_host_bytes();
  std::vector<Tally> tallies_;
  Workspaces workspaces_;
  std::span<const Case> cases_;
  std::vector<std::optional<Trial>> trials_;
  std::vector<Attempt> attempts_;
};

}  // namespace

Depth usual_depth(const Problem& problem, Type type, bool slow_device, bool named) {
  if (!slow_device) return Depth::large;
  return named || type == problem.default_type ? Depth::thorough : Depth::brief;
}

std::vector<Case> table_cases(const Problem& problem, Type type, Depth depth, uint64_t seed) {
  std::vector<Case> cases;
  for (const TableCase& row : problem.cases(type, depth)) cases.push_back({row.task, {row.distribution, seed++}});
  return cases;
}

Case soak_case(const Problem& problem, Task base, uint64_t most, uint64_t seed, uint64_t run) {
  // Most runs are small, and spread evenly over the powers of two; one in 256 is drawn from the whole range.
  const uint64_t bits = random_bits(seed, run);
  const double place = unit_interval(bits);
  const double most_small = std::max(double(most) / 32, std::min(double(most), 32.0));
  const double count = run % 256 == 255 ? place * double(most) : std::pow(most_small, std::sqrt(place));
  base.shape = problem.shape_for(std::max<uint64_t>(uint64_t(count), 1));
  return {std::move(base), {all_distributions.at(bits % all_distributions.size()), seed + run}};
}

void Tally::add(const CaseResult& result) {
  passed += result.row.status == Status::pass ? 1 : 0;
  failed += result.row.status == Status::fail ? 1 : 0;
  errors += result.row.status == Status::error ? 1 : 0;
  if (result.row.status == Status::unsupported && refused++ == 0) first_refusal = result.row.reason;
  flushed += result.flushed != 0 ? 1 : 0;
  if (result.from_twin) from_twin = from_twin.value_or(Difference{}) + *result.from_twin;
}

std::vector<Tally> Conformance::run(std::span<const Case> cases) const {
  BatchRunner runner(*this);
  while (!cases.empty()) {
    const size_t count = batch_length(find_algorithm(problem->name), cases);
    runner.run_batch(cases.first(count));
    cases = cases.subspan(count);
  }
  return runner.take_tallies();
}

}  // namespace twinbench
