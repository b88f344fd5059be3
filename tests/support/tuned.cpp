#include "tests/support/tuned.hpp"

#include <algorithm>

#include "harness/base/lists.hpp"
#include "params/sort.h"

namespace twinbench::test {

std::vector<Arrays> check_tuned(const Trial& trial, const Tuning& tuning, const Tamper& tamper,
                                const std::vector<Device*>& on) {
  const Algorithm& algorithm = find_algorithm(trial.problem().name);
  std::vector<Arrays> results;
  for (Device* device : on) {
    Plan plan = make_plan(algorithm, algorithm.variant("tuned"), trial.task(), device->capabilities(), tuning);
    if (tamper) tamper(plan);
    Outcome outcome = trial.run(*device, plan);
    const std::string where =
        algorithm.name + " " + task_flags(algorithm, trial.task()) + " on " + device->capabilities().driver;
    CHECK_MESSAGE(outcome.verdict.passed(), where, "\n", outcome.verdict.report());
    results.push_back(std::move(outcome.outputs));
  }
  return results;
}

void check_state(const Trial& trial, const Tuning& tuning, uint32_t word, uint32_t wanted, const Tamper& tamper,
                 const std::vector<Device*>& on) {
  const Algorithm& algorithm = find_algorithm(trial.problem().name);
  for (Device* device : on) {
    Plan plan = make_plan(algorithm, algorithm.variant("tuned"), trial.task(), device->capabilities(), tuning);
    if (tamper) tamper(plan);
    Workspace workspace(*device, trial.operands(), plan.scratch_bytes);
    const Outcome outcome = trial.run(workspace, plan);
    CHECK_MESSAGE(outcome.verdict.passed(), outcome.verdict.report());
    const Plan ran = trial.running(plan);
    const auto survey = std::ranges::find_if(
        ran.steps, [](const Step& step) { return step.label().find("/survey") != std::string::npos; });
    REQUIRE(survey != ran.steps.end());
    const View state = std::get<BufferArgument>(std::get<Dispatch>(survey->work).arguments.at(1)).view;
    uint32_t found = 0;
    device->download(&found, workspace.memory().resolve(state.slice(uint64_t{word} * 4, 4)));
    CHECK(found == wanted);
  }
}

void reverse_overlapping(Plan& plan) {
  REQUIRE(std::ranges::any_of(plan.steps, &Step::overlaps));
  for (auto first = plan.steps.begin(); first != plan.steps.end();) {
    const auto end = std::ranges::find(first + 1, plan.steps.end(), false, &Step::overlaps);
    std::reverse(first, end);
    for (; first != end; ++first) first->overlaps = false;
  }
}

Tuning by_steps() { return {{"sort.steps_up_to", 1 << 22}, {"sort.sample_up_to", 0}}; }

void check_passes_run(uint32_t passes, const Trial& trial, const std::vector<Device*>& on) {
  check_state(trial, by_steps(), STATE_PASSES, passes,
              editing<StepParams>("sort/count_digits", [](StepParams& s) { s.seed = 1; }), on);
}

Trial trial_of(const char* algorithm, const Task& task, Distribution distribution) {
  return {find_problem(algorithm), task, {distribution}};
}

Trial trial_with(const char* algorithm, Array input) {
  Arrays inputs;
  inputs.push_back(std::move(input));
  return {find_problem(algorithm), adopt_inputs(find_problem(algorithm), {}, std::move(inputs))};
}

Trial descending(const Trial& sort) {
  Task task = sort.task();
  task.set(option::descending, true);
  return {sort.problem(), Instance{task, map_each(sort.inputs(), &Array::clone)}};
}

}  // namespace twinbench::test
