#include "harness/check/conformance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/base/errors.hpp"
#include "harness/base/interrupt.hpp"
#include "harness/base/lists.hpp"
#include "harness/base/parallel.hpp"
#include "harness/measure/bound_plan.hpp"
#include "harness/measure/calibration.hpp"
#include "harness/measure/fit.hpp"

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
  uint64_t bytes = UINT64_MAX;  // if the task makes no sense, which planning it will report
  error_of([&] { bytes = Trial::host_bytes_needed(algorithm.operands(one.task)); });
  return bytes;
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

bool takes(const Algorithm& algorithm, const Contender& contender, const Case& one) {
  if (contender.variant->lacking(one.task, algorithm.options) != nullptr) return false;
  const bool special_floats = is_float(one.task.type) && one.input.distribution == Distribution::special;
  return is_among(one.task.type, contender.variant->types) && !(contender.route == Route::vendor && special_floats);
}

/// A case of the batch in hand.
struct BatchCase : Case {
  bool wanted = false;  ///< Some contender is still to run it.
  std::optional<Trial> trial;
  std::optional<Error> no_trial;       ///< Why the trial could not be made.
  std::optional<Arrays> cuda_outputs;  ///< Kept until those of `awaited_twin` have been compared with them.
  std::optional<size_t> awaited_twin;
};

/// One contender's part in one case.
struct Attempt {
  size_t contender = 0;
  BatchCase* one = nullptr;
  bool open = true;  ///< Still to run.
  Plan plan;
};

/// Takes a batch of cases through each step together, so that the cores can share generating and compiling.
class BatchRunner {
 public:
  explicit BatchRunner(const Conformance& suite) : suite_(suite), algorithm_(find_algorithm(suite.problem->name)) {
    // Each twin runs straight after CUDA, whose outputs can then go.
    for (size_t c = 0; c < suite.contenders.size(); ++c) {
      tallies.push_back({suite.contenders[c]});
      add_once(order_, c);
      if (const auto twin = twin_of(c)) add_once(order_, *twin);
    }
  }

  void run_batch(std::span<const Case> cases) {
    cases_ = map_each(cases, [](const Case& one) { return BatchCase{one}; });
    attempts_.clear();
    for (const size_t c : order_) {
      for (BatchCase& one : cases_) attempts_.push_back({c, &one, takes(algorithm_, suite_.contenders[c], one)});
    }
    const bool huge = host_bytes_of(algorithm_, cases[0]) > batch_bytes;
    if (huge) workspaces_.release();
    for_each_open([&](Attempt& attempt, const Contender& who) {
      if (!is_small(algorithm_, *attempt.one))
        plan_for(who, attempt.one->task, {who.device->free_bytes(), host_bytes_});
      attempt.one->wanted = true;
    });
    parallel_tasks(cases_.size(), [&](uint64_t i) {
      BatchCase& one = cases_[i];
      if (one.wanted) one.no_trial = error_of([&] { one.trial.emplace(*suite_.problem, one.task, one.input); });
    });
    make_plans();
    for_each_open([&](Attempt& attempt, const Contender& who) {
      throw_if_interrupted();
      if (huge) workspaces_.release();
      run(attempt, workspaces_.on(*who.device));
    });
    if (huge) workspaces_.release();
    cases_.clear();
  }

  std::vector<Tally> tallies;

 private:
  /// The Vulkan contender with the same variant, if `contender` is CUDA's.
  [[nodiscard]] std::optional<size_t> twin_of(size_t contender) const {
    const auto& all = suite_.contenders;
    for (size_t other = 0; all[contender].route == Route::cuda && other < all.size(); ++other) {
      if (all[other].route == Route::vulkan && all[other].variant == all[contender].variant) return other;
    }
    return std::nullopt;
  }

  Plan plan_for(const Contender& who, const Task& task, const Room& room) const {
    return plan_within(room, algorithm_, *who.variant, task, who.device->capabilities(), suite_.tuning(who, task));
  }

  [[nodiscard]] std::string command(const Attempt& attempt) const {
    const Contender& who = suite_.contenders[attempt.contender];
    const Case& one = *attempt.one;
    const Tuning tuning = suite_.tuning(who, one.task);
    const std::string settings = tuning.empty() ? "" : " --set " + format_settings(tuning);
    return fmt::format("twinbench check {} --route {}{} {} --input {} --seed {}{}{}", algorithm_.name, name(who.route),
                       runs_twins(who.route) ? " --variant " + who.variant->name : "", task_flags(algorithm_, one.task),
                       name(one.input.distribution), one.input.seed, settings, suite_.flags);
  }

  void conclude(Attempt& attempt, CaseResult& result, Status status, std::string reason) {
    attempt.open = false;
    result.row.status = status;
    result.row.reason = std::move(reason);
    tallies[attempt.contender].add(result);
    suite_.on_result(result);
  }

  [[nodiscard]] CaseResult blank_result(const Attempt& attempt) const {
    const Subject subject = subject_of(algorithm_, attempt.one->task, name(attempt.one->input.distribution));
    return {attempt.contender, blank_row(suite_.contenders[attempt.contender], subject)};
  }

  /// Does a step of each open attempt. A refusal or a device error concludes that attempt.
  void for_each_open(const std::function<void(Attempt&, const Contender&)>& step) {
    for (Attempt& attempt : attempts_) {
      if (!attempt.open || tallies[attempt.contender].errors >= most_errors) continue;
      const std::optional<Error> error = error_of([&] { step(attempt, suite_.contenders[attempt.contender]); });
      if (!error) continue;
      if (error->failure() == Failure::usage) throw Error(*error);
      const bool fault = error->failure() == Failure::device;
      CaseResult result = blank_result(attempt);
      if (fault) result.report = fmt::format("{}\nto reproduce: {}\n", error->what(), command(attempt));
      conclude(attempt, result, fault ? Status::error : Status::unsupported, error->what());
    }
  }

  void make_plans() {
    std::vector<std::pair<Device*, const Plan*>> plans;
    for_each_open([&](Attempt& attempt, const Contender& who) {
      if (attempt.one->no_trial) throw Error(*attempt.one->no_trial);
      attempt.plan = plan_for(who, attempt.one->trial->task(), {UINT64_MAX, UINT64_MAX});
      plans.emplace_back(who.device, &attempt.plan);
    });
    compile_in_parallel(plans);
  }

  void run(Attempt& attempt, Workspace& workspace) {
    BatchCase& one = *attempt.one;
    const std::optional<Arrays> earlier = std::exchange(one.cuda_outputs, {});
    Outcome outcome = one.trial->run(workspace, attempt.plan);
    const OutputCheck& verdict = outcome.verdict;
    CaseResult result = blank_result(attempt);
    record_plan(one.trial->running(attempt.plan), result.row);
    result.row.bytes = one.trial->useful_bytes();
    result.flushed = verdict.flushed();
    result.findings = verdict.findings;
    if (result.flushed != 0) result.row.notes.emplace_back("subnormals were flushed to zero");
    if (!verdict.passed()) {
      result.report = verdict.report(command(attempt));
    } else if (earlier && one.awaited_twin == attempt.contender) {
      result.from_twin = difference(*earlier, outcome.outputs);
    } else if (twin_of(attempt.contender)) {
      one.awaited_twin = twin_of(attempt.contender);
      one.cuda_outputs = std::move(outcome.outputs);
    }
    conclude(attempt, result, verdict.passed() ? Status::pass : Status::fail, verdict.summary());
  }

  const Conformance& suite_;
  const Algorithm& algorithm_;
  /// Read once, since the memory that is kept from one case for the next would count as taken.
  const uint64_t host_bytes_ = available_host_bytes();
  std::vector<size_t> order_;  ///< The contenders, in the order in which they run.
  Workspaces workspaces_;
  std::vector<BatchCase> cases_;
  std::vector<Attempt> attempts_;
};

}  // namespace

Depth usual_depth(const Problem& problem, Type type, bool slow_device, bool named) {
  if (!slow_device) return Depth::large;
  return named || type == problem.default_type ? Depth::thorough : Depth::brief;
}

std::vector<Case> table_cases(const Problem& problem, Type type, Depth depth, uint64_t seed) {
  std::vector<Case> cases;
  if (!is_among(type, problem.types)) return cases;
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
  return runner.tallies;
}

}  // namespace twinbench
