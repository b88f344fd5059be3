#include "harness/tune/tune.hpp"

#include <fmt/core.h>

#include "harness/base/errors.hpp"
#include "harness/base/lists.hpp"
#include "harness/machine/simulator.hpp"
#include "harness/measure/saved_tuning.hpp"

namespace twinbench {
namespace {

std::vector<Task> tasks_to_tune(const TuneRequest& request, const Algorithm& algorithm, bool slow_device) {
  const Problem& problem = find_problem(algorithm.name);
  // An application's output can be many times its input.
  const int size_bits = slow_device ? 16 : algorithm.group == Group::application ? 24 : 26;
  const auto sizes = or_else(request.sizes, {problem.shape_for(uint64_t{1} << size_bits)});
  std::vector<Task> tasks;
  for (const Task& task : request.unsized_tasks(algorithm)) {
    for (const Shape& size : sizes) tasks.push_back(with_size(problem, task, size));
  }
  return tasks;
}

/// Searches on each device, and saves each winner whose defaults were right. One API's error is thrown only once the
/// others have had their turn; if it merely cannot take the task, a notice says so.
TunedTask tune_task(const TuneRequest& request, const Algorithm& algorithm, const Task& task, const Machine& machine,
                    Timer& timer, SavedTuning& saved, const Progress& progress) {
  const Input input{or_else(request.distributions, {Distribution::uniform})[0], request.seed};
  const Variant& variant = algorithm.variant("tuned");
  TunedTask tuned{subject_of(algorithm, task, name(input.distribution))};
  std::optional<Trial> trial;
  std::optional<Error> fault;
  for (Device* device : machine.devices()) {
    const Capabilities& caps = device->capabilities();
    const std::optional<Error> error = error_of([&] {
      if (!trial) {
        plan_within(shared_room({device}, timer), algorithm, variant, task, caps);
        trial.emplace(find_problem(algorithm.name), task, input);
      }
      const SearchResult found = tune_variant(*device, timer, *trial, variant, request.candidates, progress);
      tuned.searches.emplace_back(caps.api, found);
      if (!found.defaults_right()) return;
      TuningEntry entry = TuningEntry::about(caps, algorithm, trial->task());
      entry.settings = found.settings;
      entry.default_us = found.default_us;
      entry.tuned_us = found.tuned_us;
      saved.save(std::move(entry));
    });
    if (error && error->failure() == Failure::unsupported) {
      progress.notice(fmt::format("{} is not tuned in {}: {}", tuned.subject.label(), title(caps.api), error->what()));
    } else if (!fault) {
      fault = error;
    }
  }
  if (!tuned.searches.empty()) request.on_task(tuned);
  if (fault) throw Error(*fault);
  return tuned;
}

}  // namespace

TuneReport tune_settings(const TuneRequest& request, const Progress& progress, const Backends& backends) {
  const auto chosen = or_else(request.algorithms, algorithms_in({Group::core, Group::building_block}));
  request.validate(chosen);
  for (const Route route : request.machine.routes) {
    if (!runs_twins(route))
      throw Error(Failure::usage, fmt::format("the {} route has no settings to tune", name(route)));
  }
  if (request.distributions.size() > 1) throw Error(Failure::usage, "tune takes one --input at a time");
  SavedTuning saved(request.tuning_file, progress, true);
  require_timed_device(request.machine);
  const Machine machine(request.machine, backends, progress);
  Timer timer(request.timing, machine.l2_bytes());
  TuneReport report;
  for (const Algorithm* algorithm : chosen) {
    for (const Task& task : tasks_to_tune(request, *algorithm, machine.is_software())) {
      report.tasks.push_back(tune_task(request, *algorithm, task, machine, timer, saved, progress));
    }
  }
  report.file = saved.path_in_use();
  report.validation_messages = machine.validation_messages();
  return report;
}

}  // namespace twinbench
