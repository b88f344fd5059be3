#include "harness/compare/case_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/interrupt.hpp"
#include "harness/measure/calibration.hpp"

namespace twinbench {

Result CompareCase::blank_row(const Contender& contender) const {
  const bool vendor = contender.route == Route::vendor;
  return {.subject = subject,
          .variant = vendor ? variant : contender.variant->name,
          .route = std::string(name(contender.route)),
          .library = vendor ? contender.variant->name : "",
          .idea = contender.variant->idea,
          .notes = contender.route == Route::fragment ? std::vector<std::string>{fragment_warning}
                                                      : std::vector<std::string>{}};
}

/// The steps of one case. Each acts on the plans that are still active.
class CaseRunner::Steps {
 public:
  Steps(CaseRunner& runner, const CompareCase& one) : runner_(runner), request_(runner.request_), case_(one) {
    for (const Contender& contender : one.contenders)
      plans_.push_back({contender.device, {}, one.blank_row(contender)});
    reference_.row = {.subject = one.subject, .variant = one.variant, .route = "cpu", .idea = "The reference"};
  }

  Results run(std::set<Failure>& failures) {
    const bool with_cpu = runner_.machine_.has(Route::cpu);
    refuse_what_cannot_fit();
    const bool needs_trial = plans_.empty() ? with_cpu : !active().empty();
    if (needs_trial) make_trial();
    if (trial_) {
      plan();
      measure(*trial_);
    }
    for (const MeasuredPlan& one : plans_) {
      if (one.row.status == Status::fail) report_mismatch(one);
      if (one.failure) failures.insert(*one.failure);
      results_.results.push_back(one.row);
    }
    if (needs_trial && with_cpu) results_.results.push_back(reference_.row);
    add_ratios();
    return std::move(results_);
  }

 private:
  [[nodiscard]] const Contender& contender_of(const MeasuredPlan& one) const {
    return case_.contenders.at(size_t(&one - plans_.data()));
  }

  std::vector<MeasuredPlan*> active() {
    std::vector<MeasuredPlan*> found;
    for (MeasuredPlan& one : plans_) {
      if (one.active()) found.push_back(&one);
    }
    return found;
  }

  void announce(std::string_view step) const {
    throw_if_interrupted();
    runner_.progress_.status(fmt::format("{}: {}", case_.subject.label(), step));
  }

  void for_each_active(const std::function<void(MeasuredPlan&)>& work) {
    for (MeasuredPlan* one : active()) {
      throw_if_interrupted();
      attempt({one}, [&] { work(*one); });
    }
  }

  [[nodiscard]] Plan plan_of(const MeasuredPlan& one, const Task& task) const {
    const Capabilities& device = one.device->capabilities();
    const Variant& variant = *contender_of(one).variant;
    return plan_within(runner_.room_, *case_.algorithm, variant, task, device,
                       runner_.saved_.settings(device, *case_.algorithm, variant, task, request_.settings));
  }

  void refuse_what_cannot_fit() {
    for_each_active([&](MeasuredPlan& one) {
      try {
        (void)plan_of(one, case_.task);
      } catch (const Error& error) {
        // The data may yet supply what the task lacks. If not, planning with it fails again.
        if (error.failure() != Failure::usage) throw;
      }
    });
  }

  void make_trial() {
    announce("making the data and the reference");
    std::vector<MeasuredPlan*> affected = active();
    affected.push_back(&reference_);
    attempt(affected, [&] {
      require_host_room(runner_.room_.host_bytes, *case_.algorithm, case_.task);
      const Problem& problem = find_problem(case_.algorithm->name);
      Instance instance = generate_inputs(problem, case_.task, case_.input);
      reference_.row.timing = summarise({wall_us([&] { trial_.emplace(problem, std::move(instance)); })});
      for (MeasuredPlan* one : affected) one->row.bytes = trial_->useful_bytes();
    });
  }

  void plan() {
    for_each_active([&](MeasuredPlan& one) {
      one.plan = plan_of(one, trial_->task());
      record_plan(one.plan, one.row);
    });
    // A plan errs only on bad usage, such as a setting's value. Then the routes that ignore it are not run either.
    const auto misused = std::ranges::find(plans_, Status::error, [](const auto& one) { return one.row.status; });
    if (misused == plans_.end()) return;
    for (MeasuredPlan* one : active()) one->stop(Status::error, misused->row.reason);
  }

  void measure(const Trial& trial) {
    Timer& timer = runner_.timer_;
    for_each_active([&](MeasuredPlan& one) { calibrate(timer, *one.device, runner_.conditions_); });
    measure_plans(trial, active(), runner_.workspaces_, timer, request_.measuring,
                  {[&](std::string_view step) { announce(step); },
                   [&](MeasuredPlan& one, Arrays outputs) { compare_twins(one, std::move(outputs)); }});
    announce("timing a copy");
    for_each_active([&](MeasuredPlan& one) {
      if (const uint64_t flushed = one.verdict.flushed(); flushed != 0) {
        one.row.notes.push_back(fmt::format("{} elements show subnormals flushed to zero", flushed));
      }
      if (one.row.breakdown)
        one.row.breakdown->startup_us = runner_.machine_.startup_us(one.device->capabilities().api);
      time_copy(timer, *one.device, one.row);
    });
  }

  /// A variant's Vulkan plan comes straight after its CUDA plan, so only one set of outputs is ever held.
  void compare_twins(const MeasuredPlan& one, Arrays outputs) {
    const Contender& contender = contender_of(one);
    if (contender.route == Route::cuda) {
      first_twin_ = {contender.variant, std::move(outputs)};
    } else if (first_twin_.first == contender.variant) {
      const Difference apart = difference(std::exchange(first_twin_, {}).second, outputs);
      results_.twins.push_back({case_.subject, one.row.variant, apart.identical(), apart.ulps});
    }
  }

  void report_mismatch(const MeasuredPlan& one) const {
    const Result& row = one.row;
    const std::string command = fmt::format(
        "twinbench compare {} --variant {} --route {} {} --input {} --seed {}{}", case_.algorithm->name,
        runs_twins(contender_of(one).route) ? row.variant : case_.variant, row.route,
        task_flags(*case_.algorithm, case_.task), case_.subject.input, case_.input.seed, request_.invocation.reproduce);
    runner_.progress_.notice(fmt::format("{}, {} {}: wrong result\n{}", case_.subject.label(), row.route, row.variant,
                                         one.verdict.report(command)));
  }

  void add_ratios() {
    const auto add = [&](const Result& row, const std::string& denominator, const std::optional<Timing>& timing) {
      if (!row.timing || !timing) return;
      results_.ratios.push_back({case_.subject, row.variant, row.route, denominator, ratio_of(*row.timing, *timing)});
    };
    for (const MeasuredPlan* over : active()) {
      const Route route = contender_of(*over).route;
      for (const MeasuredPlan* under : active()) {
        const Route other = contender_of(*under).route;
        const bool twins = route == Route::vulkan && other == Route::cuda && under->row.variant == over->row.variant;
        const bool legacy = route == Route::fragment && other == Route::vulkan && under->row.variant == case_.variant;
        const bool library = route != Route::vendor && other == Route::vendor;
        if (twins || legacy || library) add(over->row, under->row.route, under->row.timing);
      }
      add(over->row, over->row.route, over->control);
    }
  }

  CaseRunner& runner_;
  const CompareRequest& request_;
  const CompareCase& case_;
  std::vector<MeasuredPlan> plans_;  ///< One for each contender.
  MeasuredPlan reference_;           ///< The `cpu` route, which has a row but no plan.
  std::optional<Trial> trial_;
  std::pair<const Variant*, Arrays> first_twin_;
  Results results_;
};

CaseRunner::CaseRunner(const CompareRequest& request, const Machine& machine, SavedTuning& saved,
                       const Progress& progress)
    : request_(request),
      machine_(machine),
      saved_(saved),
      progress_(progress),
      timer_(request.timing, machine.l2_bytes()),
      conditions_(machine.describe()),
      room_(shared_room(machine.devices(), timer_)) {
  request.invocation.record(conditions_);
  conditions_.seed = request.seed;
  describe_timing(timer_, machine.devices(), conditions_);
}

Results CaseRunner::run(const CompareCase& one, std::set<Failure>& failures) { return Steps(*this, one).run(failures); }

MachineInfo CaseRunner::conditions() const {
  MachineInfo now = conditions_;
  now.tuning = saved_.path_in_use();
  return now;
}

}  // namespace twinbench
