#include "harness/compare/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "harness/base/errors.hpp"
#include "harness/base/lists.hpp"
#include "harness/compare/case_runner.hpp"
#include "harness/compare/resume.hpp"
#include "harness/machine/simulator.hpp"
#include "harness/measure/calibration.hpp"

namespace twinbench {
namespace {

/// The graphics pipeline can take minutes over more than this, so it does so only when asked.
constexpr uint64_t largest_default_fragment = uint64_t{1} << 24;

/// From a size that shows the cost of a launch to one that shows the bandwidth.
std::vector<Shape> default_sizes(const Machine& machine, const Problem& problem) {
  std::vector<uint64_t> counts{1 << 12, 1 << 18};
  if (!machine.devices().empty() && !machine.is_software()) {
    counts = {1 << 16, 1 << 20, 1 << 24};
    const uint64_t memory = std::min(machine.devices()[0]->capabilities().memory_bytes, available_host_bytes());
    const uint64_t largest = std::min(uint64_t{1} << 28, std::bit_floor(memory / 64));
    if (largest > counts.back()) counts.push_back(largest);
  }
  return map_each(counts, [&](uint64_t count) { return problem.shape_for(count / problem.size_divisor); });
}

void add_cases(std::vector<CompareCase>& cases, const CompareRequest& request, const Algorithm& algorithm,
               const Machine& machine, const Progress& progress) {
  const std::vector<const Variant*> variants = select_variants(algorithm, request.variants, "tuned");
  if (variants.empty()) return;
  const std::vector<Contender> contenders = machine.contenders(algorithm, variants);
  if (contenders.empty() && !machine.devices().empty()) {
    return progress.notice(fmt::format("None of those routes has {}.", algorithm.name));
  }
  const Problem& problem = find_problem(algorithm.name);
  const bool chosen = !request.sizes.empty() || !request.machine.routes.empty();
  for (const Task& unsized : request.unsized_tasks(algorithm)) {
    for (const Shape& size : request.sizes.empty() ? default_sizes(machine, problem) : request.sizes) {
      const Task task = with_size(problem, unsized, size);
      std::vector<Contender> able = contenders;
      if (!chosen && element_count(task.shape) > largest_default_fragment) {
        std::erase_if(able, [](const Contender& contender) { return contender.route == Route::fragment; });
      }
      for (const Distribution distribution : or_else(request.distributions, {Distribution::uniform})) {
        const Subject subject = subject_of(algorithm, task, name(distribution));
        if (std::ranges::count(cases, subject, &CompareCase::subject) != 0) continue;
        cases.push_back({&algorithm, task, {distribution, request.seed}, subject, able, variants.back()->name});
      }
    }
  }
}

/// A setting that no plan consults is a slip of the hand, which would otherwise pass for a measurement of it.
void require_settings_used(const Tuning& settings, const std::vector<CompareCase>& cases) {
  Tuning unused = settings;
  for (const CompareCase& one : cases) {
    for (const Contender& contender : one.contenders) {
      if (unused.empty()) return;
      Plan plan;
      const Capabilities& device = contender.device->capabilities();
      const auto error =
          error_of([&] { plan = make_plan(*one.algorithm, *contender.variant, one.task, device, settings); });
      // Its row will say why it failed. It might have consulted the rest, unless its route has no settings.
      if (error && runs_twins(contender.route)) return;
      for (const Setting& used : plan.settings) unused.erase(used.name);
    }
  }
  if (!unused.empty()) throw Error(Failure::usage, "--set: nothing here has the setting " + unused.begin()->first);
}

/// Replaces the conditions in `results` by this run's, but keeps what only the runs that it resumed can say.
void update_conditions(Results& results, MachineInfo now) {
  const MachineInfo& earlier = results.machine;
  if (now.copy_gbps == 0 && earlier.copy_gbps != 0) return;  // nothing new has been measured
  if (now.tuning.empty()) now.tuning = earlier.tuning;
  if (earlier.clocks) now.clocks = earlier.clocks->joined(now.clocks);
  // A resumed file holds the rows of several commands, and it takes them all to reproduce it.
  const bool listed = earlier.command == now.command || earlier.command.ends_with("\n" + now.command);
  now.command = listed ? earlier.command : earlier.command + "\n" + now.command;
  results.machine = std::move(now);
}

/// A lost device or a sticky CUDA error lasts until the process ends.
void require_devices_respond(const Machine& machine) {
  for (Device* device : machine.devices()) {
    if (!error_of([&] { device->prepare(empty_kernel(*device), {})->run(); })) continue;
    throw Error(Failure::device, "the device no longer runs kernels; only a new process can use it again");
  }
}

}  // namespace

CompareReport compare_routes(const CompareRequest& request, const Progress& progress, const Backends& backends) {
  const auto chosen = or_else(request.algorithms, algorithms_in({Group::core}));
  request.validate(chosen);
  require_timed_device(request.machine);
  CompareContext context{request, progress, SavedTuning(request.tuning_file, progress),
                         Machine(request.machine, backends, progress)};
  const Machine& machine = context.machine;
  std::vector<CompareCase> cases;
  for (const Algorithm* algorithm : chosen) add_cases(cases, request, *algorithm, machine, progress);
  require_settings_used(request.settings, cases);

  request.invocation.record(context.conditions);
  context.conditions.seed = request.seed;
  describe_timing(context.timer, machine.devices(), context.conditions);
  CompareReport report{{}, {context.conditions}};
  Results& results = report.results;
  if (std::optional<Results> earlier = request.resume(results.machine)) {
    results = std::move(*earlier);
    const size_t all = cases.size();
    cases = unfinished(std::move(cases), results, request.measuring, machine.has(Route::cpu));
    progress.notice(fmt::format("{} has {} of the {} cases already.", request.resumed_file, all - cases.size(), all));
  }
  results.complete = false;
  report.keep_outcome(machine, [&] {
    for (const CompareCase& one : cases) {
      const Results rows = run_case(context, one, report.failures);
      merge(results, rows);
      context.conditions.tuning = context.saved.path_in_use();
      context.conditions.clocks = context.timer.clocks();
      update_conditions(results, context.conditions);
      ++report.cases_run;
      request.on_case(rows, results);
      if (std::ranges::count(rows.results, Status::error, &Result::status) != 0) require_devices_respond(machine);
    }
    results.complete = true;
  });
  return report;
}

}  // namespace twinbench
