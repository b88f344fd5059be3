// Explaining a user's pair, in the worker.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/explain/causes.hpp"
#include "harness/explain/counting.hpp"
#include "harness/explain/experiments.hpp"
#include "harness/explain/explain.hpp"
#include "harness/port/contents.hpp"
#include "harness/port/judged.hpp"

namespace twinbench::explain {
namespace {

namespace fs = std::filesystem;

constexpr char explain_job = 'e';

void count_side(const port::JudgedPair& judged, Api api, SideProfile& profile, Explanation& explanation) {
  const port::Program& program = *judged.programs.sides.at(size_t(api));
  judged.simulation->require_ability(api, judged.sized, program);
  sim::SimulatedDevice& simulator = judged.simulation->device(api);
  const port::Contents contents = port::make_contents(judged.sized, *judged.context.files, judged.context.seed);
  port::Side side(api, simulator, judged.sized, program, contents, *judged.context.watchdog);
  side.reset(port::Poison::first);
  std::vector<CountedLaunch> launches;
  for (size_t i = 0; i < program.dispatches.size(); ++i) {
    if (program.dispatches[i]) launches.push_back({groups_of(*program.dispatches[i]), [&side, i] { side.launch(i); }});
  }
  count_launches(simulator, launches, true, profile, explanation);
}

/// Gives each file the name that the pair knows it by, and adds its text.
void add_sources(const port::Pair& pair, Explanation& explanation) {
  for (LineCount& count : explanation.counts) {
    for (const std::string& named : pair.named_files()) {
      if (std::error_code absent; fs::equivalent(named, count.file, absent)) count.file = named;
    }
    const auto is_it = [&](const Source& source) { return source.route == count.route && source.path == count.file; };
    std::error_code absent;
    if (std::ranges::none_of(explanation.sources, is_it) && fs::is_regular_file(count.file, absent)) {
      explanation.sources.push_back({count.route, count.file, compile::read_source(count.file)});
    }
  }
}

std::string why_not_imported(const port::JudgedPair& judged, const Plan& plan) {
  for (const Step& step : plan.steps) {
    const compile::CudaKernel& kernel = judged.kernels.cuda_with(*std::get<Dispatch>(step.work).kernel.code);
    if (kernel.ptx.find(".extern .func") != std::string::npos)
      return "it calls printf or assert, which need CUDA's runtime";
    if (!kernel.variables.empty()) return "it has __constant__ or __device__ variables";
  }
  return {};
}

void time_sides(const port::JudgedPair& judged, Explanation& explanation) {
  Experiments experiments{&judged.machine, &judged.timer, {}, [](const Kernel& kernel) { return *kernel.code; }};
  double seconds = Watchdog::setup_seconds;
  for (const port::PairCheck::SideRuns& runs : judged.check->sides()) {
    port::Side& side = *runs.side;
    if (side.is_simulated() || !side.device().capabilities().nvidia) return;
    experiments.sides.push_back({side.prepare_timing(judged.timer, runs.changed), &side.plan(), &side.timing_memory()});
    if (side.api() == Api::cuda) experiments.why_not_imported = why_not_imported(judged, side.plan());
    seconds += 200 * side.seconds();
  }
  if (experiments.sides.size() != explanation.sides.size()) return;
  judged.context.watchdog->watch("timing", seconds, [&] { experiments.run(explanation); });
}

Explanation explain_judged(const port::JudgedPair& judged) {
  Explanation explanation{.title = judged.heading, .verdict = std::string(verdict_name(judged.judgement.verdict()))};
  for (const port::Fault& fault : judged.judgement.faults) explanation.faults.push_back(fault.headline());
  for (const Api api : port::both_apis) {
    if (!judged.programs.sides.at(size_t(api))) continue;
    SideProfile& side = explanation.sides.emplace_back(SideProfile{std::string(name(api))});
    if (const auto error = error_of([&] { count_side(judged, api, side, explanation); })) {
      side.groups_counted = 0;
      explanation.notes.push_back(fmt::format("The {} side was not counted: {}", title(api), error->what()));
    }
  }
  add_sources(*judged.sized.pair, explanation);
  if (judged.check != nullptr) explanation.useful_bytes = judged.check->useful_bytes();
  if (judged.check != nullptr && !judged.judgement.failed() && judged.may_time) time_sides(judged, explanation);
  find_causes(explanation);
  return explanation;
}

}  // namespace

Explanation explain_pair(const port::Pair& pair, port::Request request, const WorkerOptions& worker,
                         const Progress& progress) {
  request.timeout = worker.timeout;
  request.machine.imports_binaries = true;
  std::optional<Explanation> explanation;
  run_worker(
      worker, explain_job + port::message_for(pair, request),
      [&](const std::string& reply) { explanation = parse_explanation(reply); }, progress);
  return explanation.value();
}

void serve(const std::string& message, const OnReply& reply, const Progress& progress) {
  if (!message.starts_with(explain_job)) return port::serve_pair(message, reply, progress);
  const auto on_stage = [](const port::SizeReport& size) {
    if (!size.refusal.empty()) throw Error(Failure::usage, size.heading + ": " + size.refusal);
  };
  port::serve_pair_with(message.substr(1), progress, on_stage,
                        [&](const port::JudgedPair& judged) { reply(explanation_json(explain_judged(judged), true)); });
}

}  // namespace twinbench::explain
