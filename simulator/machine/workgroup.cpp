// Runs a workgroup's subgroups in turn, from barrier to barrier.
#include <algorithm>
#include <utility>

#include "simulator/checks/barrier.hpp"
#include "simulator/checks/definedness.hpp"
#include "simulator/checks/wording.hpp"
#include "simulator/machine/execute.hpp"

namespace twinbench::sim {
namespace {

constexpr uint64_t instructions_between_looks = 1 << 16;
constexpr uint64_t workgroup_turn_instructions = 1 << 22;

void show_shared_memory(Workgroup& group, const SourceLine& barrier) {
  const LaunchState& state = group.state;
  if (!state.launch.watch_shared || state.group_in_turn(group.turn) != state.launch.watched_group) return;
  SharedSnapshot snapshot{.barrier = barrier};
  std::vector<std::byte> undefined(group.shared.size());
  for (size_t i = 0; i < undefined.size(); ++i) undefined[i] = ~std::byte{group.shared.defined()[i]};
  for (const Region& region : state.shared_regions) {
    if (region.address == 0) continue;
    snapshot.arrays.push_back({region.variable,
                               std::as_bytes(std::span(group.shared.bytes() + region.start, region.bytes)),
                               {undefined.data() + region.start, region.bytes}});
  }
  state.launch.watch_shared(snapshot);
}

void open_if_complete(Workgroup& group, BarrierState& barrier) {
  if (barrier.arrived == 0 ||
      barrier.arrived < (barrier.expected != 0 ? std::min(barrier.expected, group.alive) : group.alive))
    return;
  check_nobody_has_left(group, barrier);
  if (barrier.arrived >= group.alive) {
    order_workgroup(group);
    show_shared_memory(group, line_of(group.state, barrier.first_step));
  } else {
    order_part_of_workgroup(group, barrier.lanes);
  }
  for (Subgroup& subgroup : group.subgroups) {
    const LaneMask arrived = std::exchange(barrier.lanes[subgroup.index], 0);
    for (Path& path : subgroup.paths) {
      if (path.state != Path::State::at_barrier || (path.lanes & arrived) == 0) continue;
      const MachineStep& step = group.state.steps.list[path.step];
      if (step.result_used) {
        for (const uint32_t lane : LanesOf{path.lanes})
          write_register(subgroup, step.out[0], lane, barrier.votes, barrier.vote_shadow);
      }
      path = {.step = path.step + 1, .lanes = path.lanes};
    }
  }
  barrier.arrived = 0;
  barrier.votes = 0;
  barrier.vote_shadow = {};
}

void look_at_clock(Workgroup& group) {
  Worker& worker = group.worker;
  const LaunchState& state = group.state;
  worker.next_look_at_clock = worker.outcome.instructions + instructions_between_looks;
  if (state.abandoned) throw LaunchEnded{};
  const auto now = std::chrono::steady_clock::now();
  if (worker.shows_progress && now - worker.last_progress > std::chrono::milliseconds(250)) {
    worker.last_progress = now;
    state.launch.progress(state.groups_done, state.turns);
  }
  if (const uint64_t done = state.groups_done; std::exchange(worker.groups_seen_done, done) != done)
    worker.last_finish = now;
  const bool stalled = state.launch.group_seconds > 0 &&
                       std::chrono::duration<double>(now - worker.last_finish).count() > state.launch.group_seconds;
  if (!stalled && (!state.launch.deadline || now < *state.launch.deadline)) return;
  for (const Subgroup& subgroup : group.subgroups) {
    std::vector<Path> paths = subgroup.paths;
    std::sort(paths.begin(), paths.end(), [](const Path& a, const Path& b) { return a.step < b.step; });
    for (const Path& path : paths) {
      if (path.state != Path::State::ready) continue;
      // The top of a loop may have the line of what comes before it. Its first test does not.
      uint32_t step = path.step;
      while (state.steps.list[step].compute != nullptr) ++step;
      const std::string thread = thread_name(group, subgroup.first_thread + first_lane(path.lanes));
      const std::string doing =
          subgroup.idle_turns > 0 ? " was still waiting for another thread at " : " was still running at ";
      worker.end(stalled ? Ending::stalled : Ending::timed_out, step,
                 "timed out: " + thread + doing + line_name(state, step) + ". If it is only slow, raise --timeout");
    }
  }
  worker.next_look_at_clock = 0;
}

void fill_initial(Storage& storage, uint64_t start, const Variable& variable) {
  storage.write(start, variable.initial.data(), std::min<uint64_t>(variable.initial.size(), variable.bytes));
}

}  // namespace

Workgroup::Workgroup(Worker& owner)
    : worker(owner),
      state(owner.state),
      subgroups((state.threads + state.width - 1) / state.width),
      shared(state.shared_bytes),
      local(state.frame_bytes * state.threads),
      shared_log(0, state.shared_bytes) {
  for (BarrierState& barrier : barriers) barrier.lanes.resize(subgroups.size());
  for (uint32_t i = 0; i < subgroups.size(); ++i) {
    Subgroup& subgroup = subgroups[i];
    subgroup.group = this;
    subgroup.index = i;
    subgroup.width = state.width;
    subgroup.first_thread = i * state.width;
    subgroup.registers.resize(size_t{state.steps.slot_count} * state.width);
    subgroup.tainted.resize(state.steps.slot_count);
    for (uint32_t c = 0; c < state.program.constants.size(); ++c) {
      std::fill_n(subgroup.values(Steps::first_constant + c), state.width, state.program.constants[c]);
    }
  }
}

void start_workgroup(Workgroup& group, uint64_t turn) {
  const LaunchState& state = group.state;
  group.turn = turn;
  group.alive = state.threads;
  for (Storage* storage : {&group.shared, &group.local}) {
    std::fill_n(storage->bytes(), storage->size(), 0);
    storage->forget(0, storage->size());
  }
  for (const Variable& variable : state.program.variables) {
    if (variable.initial.empty()) continue;
    const uint64_t start = state.region_at(variable.address)->start;
    if (variable.space == Space::shared) fill_initial(group.shared, start, variable);
    for (uint32_t thread = 0; variable.space == Space::local && thread < state.threads; ++thread) {
      fill_initial(group.local, start + thread * state.frame_bytes, variable);
    }
  }
  for (BarrierState& barrier : group.barriers) {
    if (barrier.arrived != 0) barrier = {.lanes = std::vector<LaneMask>(group.subgroups.size())};
  }
  for (Subgroup& subgroup : group.subgroups) {
    subgroup.alive = low_bits(std::min(state.width, state.threads - subgroup.first_thread));
    subgroup.paths.assign(1, {.lanes = subgroup.alive});
    std::fill(subgroup.tainted.begin() + state.steps.first_register, subgroup.tainted.end(), ~LaneMask{0});
    subgroup.shadow_row.assign(state.steps.slot_count, 0);
    subgroup.shadows.clear();
    subgroup.instructions = subgroup.polled = subgroup.polled_before = subgroup.idle_turns = 0;
  }
  start_ordering(group);
}

void arrive_at_barrier(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  Workgroup& group = *subgroup.group;
  const MachineStep& at = group.state.steps.list[step];
  const uint32_t leader = first_lane(lanes);
  BarrierState& barrier = group.barriers[subgroup.values(at.in[1])[leader] % group.barriers.size()];
  if (barrier.arrived == 0) {
    barrier.first_step = step;
    barrier.first_thread = subgroup.first_thread + leader;
    barrier.expected = static_cast<uint32_t>(subgroup.values(at.in[2])[leader]);
  }
  check_same_barrier(group, barrier, step, subgroup.first_thread + leader);
  barrier.arrived += std::popcount(lanes);
  barrier.lanes[subgroup.index] |= lanes;
  if (at.instruction->in[0].present()) {
    for (const uint32_t lane : LanesOf{lanes}) {
      const Shadow shadow = shadow_of(subgroup, step, at.in[0], lane);
      if ((shadow.bits & 1) != 0) barrier.vote_shadow = {low_bits(32), shadow.origin};
      barrier.votes += subgroup.values(at.in[0])[lane] & 1;
    }
  }
  add_path(subgroup,
           at.instruction->has(Flag::arrive_only) ? Path{step + 1, lanes} : Path{step, lanes, Path::State::at_barrier});
  open_if_complete(group, barrier);
}

void exit_lanes(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  Workgroup& group = *subgroup.group;
  if (group.alive == group.state.threads) {
    group.exit_step = step;
    group.exit_thread = subgroup.first_thread + first_lane(lanes);
  }
  subgroup.alive &= ~lanes;
  group.alive -= std::popcount(lanes);
  for (BarrierState& barrier : group.barriers) {
    if (barrier.expected == 0 || barrier.expected >= group.state.threads) open_if_complete(group, barrier);
  }
}

Pause run_workgroup(Workgroup& group) {
  Worker& worker = group.worker;
  const uint64_t end_of_turn = worker.outcome.instructions + workgroup_turn_instructions;
  while (group.alive != 0) {
    bool advanced = false;
    bool waits = false;
    const uint64_t before = worker.outcome.instructions;
    for (Subgroup& subgroup : group.subgroups) {
      if (worker.outcome.instructions >= worker.next_look_at_clock) look_at_clock(group);
      const uint64_t own_before = subgroup.instructions;
      if (run_subgroup(subgroup) == Pause::waiting) {
        waits = true;
      } else if (subgroup.instructions != own_before) {
        advanced = true;
      }
    }
    if (worker.outcome.instructions == before) report_deadlock(group);
    if (waits && !advanced) return Pause::waiting;
    if (group.alive != 0 && worker.outcome.instructions > end_of_turn) return waits ? Pause::waiting : Pause::tired;
  }
  show_shared_memory(group, {});
  return Pause::blocked;
}

}  // namespace twinbench::sim
