// Deals a launch's workgroups out to host threads.
//
// One thread that runs the workgroups in their order defines the outcome. Several threads are tried first. If they meet
// anything that could depend on the order, a finding included, the memory is restored and one thread starts again.
#include "simulator/launch.hpp"

#include <algorithm>
#include <thread>

#include "simulator/history/recording.hpp"
#include "simulator/machine/execute.hpp"

namespace twinbench::sim {
namespace {

using Workgroups = std::vector<std::unique_ptr<Workgroup>>;

// A GPU holds about this many workgroups at once, so a kernel cannot count on more.
size_t most_resident(const LaunchState& state) {
  const uint64_t bytes =
      (8 * uint64_t{state.steps.slot_count} + 2 * state.frame_bytes) * state.padded_threads + 12 * state.shared_bytes;
  return std::clamp<uint64_t>((uint64_t{1} << 30) / bytes, 2, 4224);
}

uint64_t take_turn(Worker& worker) {
  LaunchState& state = worker.state;
  constexpr uint64_t last_groups = 2;
  const uint64_t budget = state.launch.budget.instructions;
  if (budget != 0 && worker.outcome.instructions > budget && state.next_turn + last_groups < state.turns) {
    state.first_after_gap = state.next_turn;
    state.gap = state.turns - last_groups - state.next_turn;
    state.turns -= state.gap;
    worker.outcome.partial = true;
  }
  return state.next_turn++;
}

// A workgroup runs to its end, unless it waits or takes long. Only then does another start beside it.
void run_turns(Worker& worker) {
  LaunchState& state = worker.state;
  constexpr size_t resident_when_busy = 2;
  Workgroups resident;
  Workgroups spare;
  size_t wanted = 1;
  while (!state.abandoned) {
    while (resident.size() < wanted) {
      const uint64_t turn = take_turn(worker);
      if (turn >= state.turns) break;
      if (spare.empty()) spare.push_back(std::make_unique<Workgroup>(worker));
      start_workgroup(*resident.emplace_back(std::move(spare.back())), turn);
      spare.pop_back();
    }
    if (resident.empty()) return;
    if (const Budget& budget = state.launch.budget;
        budget.strict && worker.outcome.instructions > 2 * budget.instructions) {
      worker.outcome.partial = true;
      return;
    }
    bool all_wait = true;
    const size_t before = resident.size();
    for (std::unique_ptr<Workgroup>& group : resident) {
      const Pause pause = run_workgroup(*group);
      all_wait = all_wait && pause == Pause::waiting;
      if (pause != Pause::blocked) continue;
      spare.push_back(std::move(group));
      ++worker.outcome.groups_run;
      ++state.groups_done;
    }
    std::erase(resident, nullptr);
    if (all_wait && worker.outcome.partial) return;  // They may be waiting for workgroups that were left out.
    if (all_wait) {
      wanted = std::min(before + 1 + before / 4, most_resident(state));
    } else {
      wanted = resident.size() == before && !state.parallel ? resident_when_busy : 1;
    }
  }
}

Outcome gather_outcome(std::vector<Worker>& workers) {
  const auto ended = std::find_if(workers.begin(), workers.end(),
                                  [](const Worker& worker) { return worker.outcome.ending != Ending::finished; });
  Worker& main = ended != workers.end() ? *ended : workers.front();
  for (const Worker& worker : workers) {
    if (&worker == &main) continue;
    main.outcome.groups_run += worker.outcome.groups_run;
    main.outcome.instructions += worker.outcome.instructions;
    main.outcome.lane_instructions += worker.outcome.lane_instructions;
  }
  main.outcome.counts = counts_by_line(workers);
  return std::move(main.outcome);
}

// Gives nothing if the order of the workgroups turned out to matter.
std::optional<Outcome> attempt(LaunchState& state, uint32_t host_threads) {
  state.parallel = host_threads > 1;
  std::vector<Worker> workers;
  workers.reserve(host_threads);
  for (uint32_t i = 0; i < host_threads; ++i)
    workers.emplace_back(state).counts.resize(state.launch.count ? state.steps.list.size() : 0);
  workers.front().shows_progress = static_cast<bool>(state.launch.progress);

  std::atomic<bool> order_matters = false;
  std::vector<std::exception_ptr> errors(host_threads);
  const auto work = [&](uint32_t index) {
    try {
      run_turns(workers[index]);
      return;
    } catch (const OrderMatters&) {
      order_matters = true;
    } catch (const LaunchEnded&) {
      // The worker's outcome has the reason.
    } catch (...) {
      errors[index] = std::current_exception();
    }
    state.abandoned = true;
  };
  {
    std::vector<std::jthread> helpers;
    for (uint32_t i = 1; i < host_threads; ++i) helpers.emplace_back(work, i);
    work(0);
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  if (order_matters) return std::nullopt;
  return gather_outcome(workers);
}

uint32_t useful_host_threads(const LaunchState& state) {
  const Launch& launch = state.launch;
  // It is the race check that tells whether workgroups are independent.
  if (!launch.check_races || launch.watch_shared || launch.history != nullptr) return 1;
  if (launch.budget.instructions != 0) return 1;  // so that the same workgroups run each time
  constexpr uint64_t threads_worth_a_core = 2048;
  const uint32_t cores = launch.host_threads != 0 ? launch.host_threads : std::thread::hardware_concurrency();
  return static_cast<uint32_t>(std::max<uint64_t>(
      1, std::min({uint64_t{cores}, state.turns, state.turns * state.threads / threads_worth_a_core})));
}

Outcome run_in_any_order(const Program& program, const Launch& launch, const Steps& steps) {
  {
    LaunchState state(program, launch, steps);
    const uint32_t host_threads = useful_host_threads(state);
    if (host_threads == 1) return *attempt(state, 1);
    std::vector<Storage> saved;
    for (const LaunchState::Span& span : state.spans)
      saved.emplace_back(span.end - span.start).copy_from(*span.storage, span.start, 0, span.end - span.start);
    if (std::optional<Outcome> outcome = attempt(state, host_threads)) return std::move(*outcome);
    for (size_t i = 0; i < saved.size(); ++i)
      state.spans[i].storage->copy_from(saved[i], 0, state.spans[i].start, saved[i].size());
  }
  LaunchState state(program, launch, steps);
  return *attempt(state, 1);
}

}  // namespace

Outcome run(const Program& program, const Launch& launch) {
  if (launch.history != nullptr) launch.history->begin_launch();
  Outcome outcome = run_in_any_order(program, launch, prepare_steps(program));
  if (launch.history != nullptr) launch.history->end_launch(outcome.lane_instructions);
  return outcome;
}

}  // namespace twinbench::sim
