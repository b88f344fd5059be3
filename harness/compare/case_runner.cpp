#include "harness/compare/case_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/interrupt.hpp"
#include "harness/measure/calibration.hpp"

namespace twinbench {

Result CompareCase::blank_row(const Contender& contender) const {
  Result row = twinbench::blank_row(contender, subject);
  row.idea = contender.variant->idea;
  if (contender.route == Route::vendor) row.variant = variant;
  if (contender.route == Route::fragment) row.notes = {fragment_warning};
  return row;
}

namespace {

/// The steps of one case. Each acts on the plans that are still active.
class CaseSteps {
 public:
  CaseSteps(CompareContext& context, const CompareCase& one) : context_(context), case_(one) {
    for (const Contender& who : one.contenders) plans_.push_back({who.device, {}, one.blank_row(who)});
    reference_.row = {.subject = one.subject, .variant = one.variant, .route = "cpu", .idea = "The reference"};
  }

  Results run(std::set<Failure>& failures) {
    const bool with_cpu = context_.machine.has(Route::cpu);
    refuse_what_cannot_fit();
    const bool needs_trial = plans_.empty() ? with_cpu : !active_plans(plans_).empty();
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

  void announce(std::string_view step) const {
    throw_if_interrupted();
    context_.progress.status(fmt::format("{}: {}", case_.subject.label(), step));
  }

  [[nodiscard]] Plan plan_of(const MeasuredPlan& one, const Task& task, Tuning settings) const {
    const Capabilities& device = one.device->capabilities();
    const Variant& variant = *contender_of(one).variant;
    return plan_within(context_.room, *case_.algorithm, variant, task, device,
                       context_.saved.settings(device, *case_.algorithm, variant, task, std::move(settings)));
  }

  /// A library's other ways to do the job, unless the user has chosen one.
  void add_rivals(MeasuredPlan& one, const Task& task) const {
    Tuning settings = context_.request.settings;
    const auto call = std::ranges::find(one.plan.settings, call_setting, &Setting::name);
    if (call == one.plan.settings.end() || settings.contains(call_setting)) return;
    for (const uint32_t other : call->candidates) {
      settings[call_setting] = other;
      if (other != call->value) refusal_of([&] { one.rivals.push_back(plan_of(one, task, settings)); });
    }
  }

  void refuse_what_cannot_fit() {
    // Bad usage is let through, since the data may yet supply what the task lacks. If not, planning fails again.
    for_each_active(plans_, [&](MeasuredPlan& one) {
      error_of([&] { (void)plan_of(one, case_.task, context_.request.settings); }, Failure::usage);
    });
  }

  void make_trial() {
    announce("making the data and the reference");
    std::vector<MeasuredPlan*> affected = active_plans(plans_);
    affected.push_back(&reference_);
    attempt(affected, [&] {
      require_host_room(context_.room.host_bytes, *case_.algorithm, case_.task);
      const Problem& problem = find_problem(case_.algorithm->name);
      Instance instance = generate_inputs(problem, case_.task, case_.input);
      reference_.row.timing = summarise({wall_us([&] { trial_.emplace(problem, std::move(instance)); })});
      for (MeasuredPlan* one : affected) {
        one->row.bytes = trial_->useful_bytes();
        if (problem.operations != nullptr) one->row.operations = problem.operations(case_.task);
      }
    });
  }

  void plan() {
    for_each_active(plans_, [&](MeasuredPlan& one) {
      one.plan = plan_of(one, trial_->task(), context_.request.settings);
      add_rivals(one, trial_->task());
      record_plan(trial_->running(one.plan), one.row);
    });
    // A plan errs only on bad usage, such as a setting's value. Then the routes that ignore it are not run either.
    const auto misused = std::ranges::find(plans_, Status::error, [](const auto& one) { return one.row.status; });
    if (misused == plans_.end()) return;
    for (MeasuredPlan* one : active_plans(plans_)) one->stop(Status::error, misused->row.reason);
  }

  void measure(const Trial& trial) {
    Timer& timer = context_.timer;
    for_each_active(plans_, [&](MeasuredPlan& one) { calibrate(timer, *one.device, context_.conditions); });
    measure_plans(trial, plans_, context_.workspaces, timer, context_.request.measuring,
                  {[&](std::string_view step) { announce(step); },
                   [&](MeasuredPlan& one, Arrays outputs) { compare_twins(one, std::move(outputs)); }});
    announce("timing a copy");
    for_each_active(plans_, [&](MeasuredPlan& one) {
      if (const uint64_t flushed = one.verdict.flushed(); flushed != 0) {
        one.row.notes.push_back(fmt::format("{} elements show subnormals flushed to zero", flushed));
      }
      if (one.row.breakdown)
        one.row.breakdown->startup_us = context_.machine.startup_us(one.device->capabilities().api);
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
    const std::string command =
        fmt::format("twinbench compare {} --variant {} --route {} {} --input {} --seed {}{}", case_.algorithm->name,
                    runs_twins(contender_of(one).route) ? row.variant : case_.variant, row.route,
                    task_flags(*case_.algorithm, case_.task), case_.subject.input, case_.input.seed,
                    context_.request.invocation.reproduce);
    context_.progress.notice(fmt::format("{}, {} {}: wrong result\n{}", case_.subject.label(), row.route, row.variant,
                                         one.verdict.report(command)));
  }

  void add_ratios() {
    const auto add = [&](const Result& row, const std::string& denominator, const std::optional<Timing>& timing) {
      if (!row.timing || !timing) return;
      results_.ratios.push_back({case_.subject, row.variant, row.route, denominator, ratio_of(*row.timing, *timing)});
    };
    for (const MeasuredPlan* over : active_plans(plans_)) {
      const Route route = contender_of(*over).route;
      for (const MeasuredPlan* under : active_plans(plans_)) {
        const Route other = contender_of(*under).route;
        const bool twins = route == Route::vulkan && other == Route::cuda && under->row.variant == over->row.variant;
        const bool legacy = route == Route::fragment && other == Route::vulkan && under->row.variant == case_.variant;
        const bool library = route != Route::vendor && other == Route::vendor;
        if (twins || legacy || library) add(over->row, under->row.route, under->row.timing);
      }
      add(over->row, over->row.route, over->control);
    }
  }

  CompareContext& context_;
  const CompareCase& case_;
  std::vector<MeasuredPlan> plans_;  ///< One for each contender.
  MeasuredPlan reference_;           ///< The `cpu` route, which has a row but no plan.
  std::optional<Trial> trial_;
  std::pair<const Variant*, Arrays> first_twin_;
  Results results_;
};

}  // namespace

Results run_case(CompareContext& context, const CompareCase& one, std::set<Failure>& failures) {
  return CaseSteps(context, one).run(failures);
}

}  // namespace twinbench
