#include "harness/check/check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/lists.hpp"
#include "harness/measure/saved_tuning.hpp"

namespace twinbench {
namespace {

void add_on_each_input(std::vector<Case>& cases, const CheckRequest& request, const Case& one) {
  for (const Distribution distribution : or_else(request.distributions, {one.input.distribution})) {
    cases.push_back({one.task, {distribution, one.input.seed}});
  }
}

/// The table's cases, with any options and inputs that the request names in place of their own.
std::vector<Case> from_table(const CheckRequest& request, const Algorithm& algorithm, bool slow_device) {
  const Problem& problem = find_problem(algorithm.name);
  const bool named = !request.types.empty();
  std::vector<Case> cases;
  for (const Type type : or_else(request.types, problem.types)) {
    for (const Case& row : table_cases(problem, type, usual_depth(problem, type, slow_device, named), request.seed)) {
      for (const Task& task : apply_options(request.options, algorithm, row.task)) {
        if (!error_of([&] { algorithm.operands(task); })) add_on_each_input(cases, request, {task, row.input});
      }
    }
  }
  return cases;
}

std::vector<Case> from_sizes(CheckRequest request, const Algorithm& algorithm) {
  if (request.types.empty()) request.types = find_problem(algorithm.name).types;
  std::vector<Case> cases;
  for (const Task& task : request.unsized_tasks(algorithm)) {
    for (const Shape& size : request.sizes) {
      add_on_each_input(cases, request, {with_size(find_problem(algorithm.name), task, size), {.seed = request.seed}});
    }
  }
  return cases;
}

std::vector<Case> for_soak(const CheckRequest& request, const Algorithm& algorithm, uint64_t runs, bool slow_device) {
  const uint64_t most = request.sizes.empty() ? uint64_t{1} << (slow_device ? 18 : 23) : request.sizes[0][0];
  const std::vector<Distribution>& chosen = request.distributions;
  std::vector<Case> cases;
  for (const Task& task : request.unsized_tasks(algorithm)) {
    for (uint64_t run = 0; run < runs; ++run) {
      Case& one = cases.emplace_back(soak_case(find_problem(algorithm.name), task, most, request.seed, run));
      if (!chosen.empty()) one.input.distribution = chosen[run % chosen.size()];
    }
  }
  return cases;
}

void check_algorithm(const CheckRequest& request, const Algorithm& algorithm, const Machine& machine,
                     SavedTuning& saved, const Progress& progress, CheckReport& report) {
  const auto variants = select_variants(algorithm, request.variants, request.repeat ? "tuned" : "all");
  Conformance suite{&find_problem(algorithm.name), machine.contenders(algorithm, variants)};
  if (request.machine.routes.empty() && (request.repeat || !request.variants.empty())) {
    std::erase_if(suite.contenders, [](const Contender& one) { return !runs_twins(one.route); });
  }
  if (suite.contenders.empty()) return;
  suite.flags = request.invocation.reproduce;
  suite.tuning = [&](const Contender& who, const Task& task) {
    return saved.settings(who.device->capabilities(), algorithm, *who.variant, task, request.settings);
  };
  suite.on_result = [&](const CaseResult& result) {
    Results& results = report.results;
    report.total.add(result);
    results.results.push_back(result.row);
    for (const Finding& finding : result.findings) finding.add_to(results.findings);
    if (const auto& twin = result.from_twin) {
      results.twins.push_back({result.row.subject, result.row.variant, twin->identical(), twin->ulps});
    }
    progress.status(fmt::format("checking {}: {} cases so far", algorithm.name, results.results.size()));
    request.on_row(result.row, result.report);
  };
  const bool slow_device = machine.is_software();
  request.on_algorithm(algorithm, suite.run(request.repeat ? for_soak(request, algorithm, *request.repeat, slow_device)
                                            : request.sizes.empty() ? from_table(request, algorithm, slow_device)
                                                                    : from_sizes(request, algorithm)));
}

}  // namespace

CheckReport check_routes(const CheckRequest& request, const Progress& progress, const Backends& backends) {
  const auto chosen =
      or_else(request.algorithms, algorithms_in({Group::core, Group::building_block, Group::application}));
  request.validate(chosen);
  if (request.machine.routes == std::vector{Route::cpu}) {
    throw Error(Failure::usage, "the cpu route is the reference: name a route to check against it");
  }
  if (const auto& sizes = request.sizes;
      request.repeat && !sizes.empty() && (sizes.size() > 1 || sizes[0].size() != 1)) {
    throw Error(Failure::usage, "with --repeat, --size is one number: the most elements in a run");
  }
  SavedTuning saved(request.tuning_file, progress);
  const Machine machine(request.machine, backends, progress);
  CheckReport report{{}, {machine.describe(), false}};
  report.keep_outcome(machine, [&] {
    for (const Algorithm* algorithm : chosen) check_algorithm(request, *algorithm, machine, saved, progress, report);
    report.results.complete = true;
  });
  request.invocation.record(report.results.machine);
  report.results.machine.seed = request.seed;
  report.results.machine.tuning = saved.path_in_use();
  return report;
}

}  // namespace twinbench
