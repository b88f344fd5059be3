#include "harness/run/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/convert.hpp"
#include "harness/measure/calibration.hpp"
#include "harness/measure/fit.hpp"
#include "harness/measure/saved_tuning.hpp"
#include "harness/run/numpy_rules.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

Task task_of(const RunRequest& request) {
  const Algorithm& algorithm = *request.algorithm;
  const std::vector<Task> tasks = apply_options(request.options, algorithm);
  if (tasks.size() != 1) throw Error(Failure::usage, "run takes one operator at a time");
  for (const OptionInfo* option : algorithm.options) {
    if (option->with_own_data != WithOwnData::required || tasks[0].options.contains(option->name)) continue;
    throw Error(Failure::usage, fmt::format("{} needs --{}", algorithm.name, option->name));
  }
  return tasks[0];
}

/// The types that the first variant takes, less those that the others and the named routes do not, while any are left.
std::vector<Type> common_types(const RunRequest& request, const std::vector<Contender>& contenders) {
  std::vector<const Variant*> variants = request.variants;
  for (const Contender& contender : contenders) {
    if (!request.machine.routes.empty()) variants.push_back(contender.variant);
  }
  std::vector<Type> types = variants.front()->types;
  for (const Variant* variant : variants) {
    std::vector<Type> shared = types;
    std::erase_if(shared, [&](Type type) { return std::ranges::count(variant->types, type) == 0; });
    if (!shared.empty()) types = shared;
  }
  return types;
}

/// The first output is the result. A later one is part of it too, unless it is a lone count or flag.
std::vector<Operand> results_among(std::vector<Operand> operands) {
  std::erase_if(operands, [](const Operand& operand) { return !operand.output; });
  const auto is_lone = [](const Operand& operand) { return operand.shape.empty(); };
  operands.erase(std::find_if(operands.begin() + 1, operands.end(), is_lone), operands.end());
  return operands;
}

/// Puts the trials through each contender in turn. There is one trial, or one for each channel of an image.
/// It keeps the first right answer, and compares the later ones with that.
class RouteRunner {
 public:
  RouteRunner(const RunRequest& request, const std::vector<Trial>& trials, const Progress& progress, RunResult& run)
      : request_(request), trials_(trials), saved_(request.tuning_file, progress), run_(run) {}

  Plan plan_for(const Contender& contender) {
    const Room room{contender.device->free_bytes(), ~uint64_t{0}};  // The host's part was checked before the trials.
    const Capabilities& device = contender.device->capabilities();
    const Task& task = trials_[0].task();
    const Tuning tuning = saved_.settings(device, *request_.algorithm, *contender.variant, task, request_.settings);
    run_.results.machine.tuning = saved_.path_in_use();
    return plan_within(room, *request_.algorithm, *contender.variant, task, device, tuning);
  }

  void add_route(const Contender& contender) {
    Result& row = add_row(contender.route, contender.variant->name);
    try {
      const Plan plan = plan_for(contender);
      record_plan(trials_[0].running(plan), row);
      run_trials(contender, plan, row);
    } catch (const Error& error) {
      if (error.failure() == Failure::usage) throw;
      row.status = error.failure() == Failure::device ? Status::error : Status::unsupported;
      row.reason = error.what();
    }
  }

  void add_reference(bool as_answer) {
    add_row(Route::cpu, "reference");
    if (!as_answer) return;
    for (const Trial& trial : trials_) {
      for (const Expected& output : trial.expected()) run_.answer.push_back(output.values.clone());
    }
    run_.answer_route = name(Route::cpu);
  }

 private:
  Result& add_row(Route route, const std::string& variant) {
    const Task& task = trials_[0].task();
    const Subject subject{request_.algorithm->name, std::string(name(task.type)), task.shape, "",
                          describe_options(*request_.algorithm, task)};
    run_.faults.emplace_back();
    run_.results.results.push_back({.subject = subject,
                                    .variant = variant,
                                    .route = std::string(name(route)),
                                    .bytes = trials_[0].useful_bytes()});
    return run_.results.results.back();
  }

  void run_trials(const Contender& contender, const Plan& plan, Result& row) {
    Arrays outputs;
    uint64_t flushed = 0;
    for (const Trial& trial : trials_) {
      Outcome outcome = trial.run(*contender.device, plan);
      if (!outcome.verdict.passed()) {
        row.status = Status::fail;
        row.reason = (trials_.size() > 1 ? fmt::format("channel {}: ", &trial - trials_.data() + 1) : "") +
                     outcome.verdict.summary();
        run_.faults.back() = outcome.verdict.report();
        for (const Finding& finding : outcome.verdict.findings) finding.add_to(run_.results.findings);
        return;
      }
      flushed += outcome.verdict.flushed();
      std::ranges::move(outcome.outputs, std::back_inserter(outputs));
    }
    if (flushed != 0) row.notes.push_back(fmt::format("subnormals were flushed to zero in {} elements", flushed));
    if (run_.answer.empty()) {
      run_.answer = std::move(outputs);
      run_.answer_route = row.route;
      first_ = contender;
      return;
    }
    const Difference apart = difference(run_.answer, outputs);
    row.notes.push_back(fmt::format("against {} {}: {}", run_.answer_route, first_.variant->name, apart.summary()));
    if (first_.route == Route::cuda && contender.route == Route::vulkan && first_.variant == contender.variant) {
      run_.results.twins.push_back({row.subject, row.variant, apart.identical(), apart.ulps});
    }
  }

  const RunRequest& request_;
  const std::vector<Trial>& trials_;
  SavedTuning saved_;
  RunResult& run_;
  Contender first_;
};

/// An instance for each channel of the first input, or just one.
std::vector<Instance> instances_of(const Problem& problem, const Task& task, Inputs inputs) {
  std::vector<Instance> instances;
  const Array& first = inputs.arrays[0];
  for (uint64_t channel = 0; channel < inputs.channels; ++channel) {
    Arrays arrays;
    arrays.push_back(take_columns(first, {channel}));
    for (size_t i = 1; i < inputs.arrays.size(); ++i) arrays.push_back(inputs.arrays[i].clone());
    instances.push_back(adopt_inputs(problem, task, std::move(arrays)));
  }
  if (inputs.channels == 0) instances.push_back(adopt_inputs(problem, task, std::move(inputs.arrays)));
  return instances;
}

Array interleave_channels(const Arrays& channels, const Shape& shape) {
  Array image(channels[0].type(), shape);
  for (uint64_t i = 0; i < image.size(); ++i) {
    set_element_bits(image, i, element_bits(channels[i % channels.size()], i / channels.size()));
  }
  return image;
}

}  // namespace

RunResult run_algorithm(const RunRequest& request, const Backends& backends, const Progress& progress) {
  const Algorithm& algorithm = *request.algorithm;
  const Problem& problem = find_problem(algorithm.name);
  Task task = task_of(request);
  // Bad input is refused before a device is opened, which takes time and memory.
  Inputs inputs = read_inputs(algorithm, task, request.inputs, progress);
  const bool type_is_free = !request.inputs.reading.type;
  const std::optional<Type> total_type = type_is_free ? widen_for_sums(algorithm, task, inputs.arrays) : std::nullopt;

  const Machine machine(request.machine, backends, progress);
  const std::vector<Contender> contenders = machine.contenders(algorithm, request.variants);
  if (contenders.empty() && (request.trace || !machine.has(Route::cpu))) {
    throw Error(Failure::usage, "no device's route that was asked for has " + algorithm.name);
  }
  if (type_is_free) choose_type(algorithm, common_types(request, contenders), inputs, progress);
  fit_bins(algorithm, task, inputs.arrays[0], progress);

  RunResult run{.input = {.type = inputs.arrays[0].type(), .shape = inputs.arrays[0].shape()}};
  const uint64_t channels = inputs.channels;
  std::vector<Instance> instances = instances_of(problem, task, std::move(inputs));
  task = instances[0].task;
  run.outputs = results_among(algorithm.operands(task));
  Operand& result = run.outputs[0];
  result.type = total_type.value_or(result.type);
  if (channels != 0) result.shape.push_back(channels);
  request.on_planned(run.outputs);
  if (channels != 0)
    progress.notice(fmt::format("{} takes the image's {} channels one at a time", algorithm.name, channels));
  if (task.shape.size() > 1 && task.shape.back() > 1 && result.shape == Shape{element_count(task.shape)}) {
    progress.notice(
        fmt::format("{} takes the {} values as one list, row after row", algorithm.name, to_string(task.shape)));
  }

  uint64_t host_room = available_host_bytes() / instances.size();
  for (const Array& input : instances[0].inputs) host_room += input.bytes().size();  // They are in it already.
  require_host_room(host_room, algorithm, task);
  progress.status("working out the reference");
  std::vector<Trial> trials;
  trials.reserve(instances.size());
  for (Instance& instance : instances) trials.emplace_back(problem, std::move(instance));

  run.results.machine = machine.describe();
  RouteRunner runner(request, trials, progress, run);
  if (request.trace) {
    const Plan plan = trials[0].running(runner.plan_for(contenders[0]));
    run.trace = trace_plan(trials[0], *contenders[0].device, plan);
    run.shared_trace = trace_shared_memory(trials[0], *contenders[0].device, plan);
  }
  for (const Contender& contender : contenders) {
    progress.status(fmt::format("running {} {}", name(contender.route), contender.variant->name));
    runner.add_route(contender);
  }
  if (machine.has(Route::cpu)) runner.add_reference(contenders.empty());
  run.validation_messages = machine.validation_messages();

  if (run.answer.empty()) return run;
  if (channels != 0) run.answer[0] = interleave_channels(run.answer, result.shape);
  run.answer.resize(run.outputs.size());
  // A variant for 32 bits alone was given the data only if that holds every sum.
  if (run.answer[0].type() != result.type) run.answer[0] = convert(run.answer[0], result.type).array;
  return run;
}

}  // namespace twinbench
