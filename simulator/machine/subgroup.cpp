// The interpreter's loop: runs the lanes of one subgroup, which part at branches and meet again.
#include <algorithm>
#include <utility>

#include "simulator/checks/barrier.hpp"
#include "simulator/checks/bounds.hpp"
#include "simulator/checks/definedness.hpp"
#include "simulator/checks/wording.hpp"
#include "simulator/history/recording.hpp"
#include "simulator/machine/execute.hpp"
#include "twinbench/error.hpp"

namespace twinbench::sim {
namespace {

constexpr uint64_t subgroup_turn_instructions = 1 << 14;
constexpr uint32_t idle_turns_before_giving_way = 8;
constexpr uint32_t no_step = ~0U;

uint64_t coordinate(uint64_t index, const std::array<uint32_t, 3>& sizes, uint32_t axis) {
  for (uint32_t i = 0; i < axis; ++i) index /= sizes[i];
  return index % sizes[axis];
}

void read_special(Subgroup& subgroup, const MachineStep& step, LaneMask lanes) {
  const Workgroup& group = *subgroup.group;
  const Launch& launch = group.state.launch;
  const uint32_t index = step.instruction->index;
  const auto special =
      static_cast<Special>(index < static_cast<uint32_t>(Special::thread_index) ? index / 3 * 3 : index);
  const uint32_t axis = index % 3;
  uint64_t* const out = subgroup.values(step.out[0]);
  uint64_t first = 0;
  uint64_t stride = 0;
  subgroup.tainted[step.out[0]] &= ~lanes;
  switch (special) {
    case Special::thread_x: {
      const uint32_t shift = axis * 10;
      const uint32_t* const packed = group.state.thread_coordinates.data() + subgroup.first_thread;
      for (const uint32_t lane : LanesOf{lanes}) out[lane] = (packed[lane] >> shift) & 1023;
      return;
    }
    case Special::group_size_x:
      first = launch.block[axis];
      break;
    case Special::group_x:
      first = coordinate(group.state.group_in_turn(group.turn), launch.grid, axis);
      break;
    case Special::group_count_x:
      first = launch.grid[axis];
      break;
    case Special::thread_index:
      first = subgroup.first_thread;
      [[fallthrough]];
    case Special::lane:
      stride = 1;
      break;
    case Special::subgroup:
      first = subgroup.index;
      break;
    case Special::subgroup_count:
      first = group.subgroups.size();
      break;
    case Special::subgroup_width:
      first = subgroup.width;
      break;
    case Special::dynamic_shared_bytes:
      first = launch.dynamic_shared_bytes;
      break;
    case Special::clock:
      first = static_cast<uint32_t>(subgroup.instructions);
      break;
  }
  for (const uint32_t lane : LanesOf{lanes}) out[lane] = first + stride * lane;
}

void read_bytes_after(Subgroup& subgroup, const MachineStep& step, LaneMask lanes) {
  for (const uint32_t lane : LanesOf{lanes}) {
    const Address address = subgroup.values(step.in[0])[lane];
    const Region* region = subgroup.group->state.region_at(address);
    const bool inside = region != nullptr && address - region->address <= region->bytes;
    write_register(subgroup, step.out[0], lane, inside ? region->address + region->bytes - address : 0, {});
  }
}

void test_space(Subgroup& subgroup, const MachineStep& step, LaneMask lanes) {
  for (const uint32_t lane : LanesOf{lanes}) {
    const Region* region = subgroup.group->state.region_at(subgroup.values(step.in[0])[lane]);
    const Space space = region != nullptr ? region->space : Space::global;
    write_register(subgroup, step.out[0], lane, space == static_cast<Space>(step.instruction->index) ? 1 : 0, {});
  }
}

[[noreturn]] void refuse(const Worker& worker, uint32_t step) {
  worker.need_fixed_order();
  const LaunchState& state = worker.state;
  throw Error(Failure::unsupported,
              state.program.texts[state.steps.list[step].instruction->index] + ", at " + line_name(state, step));
}

LaneMask true_lanes(const uint64_t* values, uint32_t width) {
  LaneMask mask = 0;
  for (uint32_t lane = width; lane != 0; lane -= 4) {
    mask = mask << 4 | (values[lane - 1] & 1) << 3 | (values[lane - 2] & 1) << 2 | (values[lane - 3] & 1) << 1 |
           (values[lane - 4] & 1);
  }
  return mask;
}

[[noreturn]] void trap(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  Workgroup& group = *subgroup.group;
  const MachineStep& at = group.state.steps.list[step];
  const uint32_t lane = first_lane(lanes);
  const std::string what =
      at.instruction->op == Op::trap
          ? group.state.program.texts[at.instruction->index]
          : "the assertion `" + read_string(subgroup, lane, subgroup.values(at.in[0])[lane]) + "` failed";
  group.worker.end(Ending::trapped, step,
                   "At " + line_name(group.state, step) + ", in " + thread_name(group, subgroup.first_thread + lane) +
                       ", " + what + ".");
}

// The instructions after which the lanes always go on to the next.
void run_straight_step(Subgroup& subgroup, uint32_t step, const MachineStep& at, LaneMask lanes) {
  switch (at.instruction->op) {
    case Op::load:
    case Op::store:
    case Op::atomic:
      return access_memory(subgroup, step, lanes);
    case Op::read_texture:
      return read_texture(subgroup, step, lanes);
    case Op::texture_size:
      return read_texture_size(subgroup, step, lanes);
    case Op::special:
      return read_special(subgroup, at, lanes);
    case Op::bytes_after:
      return read_bytes_after(subgroup, at, lanes);
    case Op::is_in_space:
      return test_space(subgroup, at, lanes);
    case Op::refuse:
      refuse(subgroup.group->worker, step);
    case Op::uninitialise:
      return uninitialise(subgroup, step, lanes);
    case Op::undefined_if:
      return mark_undefined_if(subgroup, step, lanes);
    case Op::fence:
      return order_fence(subgroup, lanes, at.instruction->scope);
    case Op::check_index:
      return check_index(subgroup, step, lanes);
    case Op::print:
      return print_formatted(subgroup, step, lanes);
    default:
      trap(subgroup, step, lanes);
  }
}

bool is_collective(Op op) { return op >= Op::active_lanes && op <= Op::matrix_product; }

// At a backward branch.
std::optional<Pause> pause_after_round(Subgroup& subgroup, bool turn_is_over) {
  if (subgroup.polled == 0) return turn_is_over ? std::optional(Pause::tired) : std::nullopt;
  const bool same = subgroup.polled == subgroup.polled_before;
  subgroup.polled_before = std::exchange(subgroup.polled, 0);
  return same || turn_is_over ? std::optional(Pause::waiting) : std::nullopt;
}

// Runs one path until it reaches `limit`, where other lanes are, or parts, waits or exits.
std::optional<Pause> run_path(Subgroup& subgroup, const Path path, uint32_t limit, uint64_t end_of_turn) {
  Worker& worker = subgroup.group->worker;
  const MachineStep* const steps = worker.state.steps.list.data();
  uint64_t* const registers = subgroup.registers.data();
  LaneMask* const tainted = subgroup.tainted.data();
  History* const history = worker.state.launch.history;
  const bool is_observed = history != nullptr || worker.state.launch.count_work;
  const uint32_t width = subgroup.width;
  const LaneMask lanes = path.lanes;
  const LaneMask loop_lanes = lanes == low_bits(width) ? 0 : lanes;
  const uint64_t start = subgroup.instructions;
  uint64_t executed = start;
  std::optional<Pause> pause;
  uint32_t step = path.step;
  bool goes_on = true;
  while (step < limit && goes_on && !pause) {
    const MachineStep& at = steps[step];
    ++executed;
    if (is_observed) [[unlikely]] {
      if (history != nullptr) history->observe(subgroup, step, lanes);
      if (worker.state.launch.count_work) count_work(worker, step, lanes);
    }
    if (at.compute != nullptr) {
      if (((tainted[at.in[0]] | tainted[at.in[1]] | tainted[at.in[2]] | tainted[at.in[3]]) & lanes) != 0 ||
          (at.divides_integers && has_zero_divisor(subgroup, at, lanes))) [[unlikely]] {
        propagate_undefined(subgroup, step, lanes);
      } else {
        tainted[at.out[0]] &= ~lanes;
      }
      at.compute(at, registers, width, loop_lanes);
      ++step;
      continue;
    }
    const Op op = at.instruction->op;
    subgroup.instructions = executed;
    if (op == Op::jump || op == Op::branch) {
      LaneMask taken = lanes;
      if (op == Op::branch) {
        if ((tainted[at.in[0]] & lanes) != 0) report_use(subgroup, step, at.in[0], lanes, Use::branch);
        const LaneMask holds = true_lanes(subgroup.values(at.in[0]), width);
        taken &= at.instruction->has(Flag::negated) ? ~holds : holds;
        if (!worker.counts.empty()) count_branch(worker, step, lanes, taken);
      }
      if (taken != 0 && at.target <= step) pause = pause_after_round(subgroup, executed > end_of_turn);
      if (taken != 0 && taken != lanes) {
        add_path(subgroup, {step + 1, lanes & ~taken});
        add_path(subgroup, {at.target, taken});
        goes_on = false;
      }
      step = taken != 0 ? at.target : step + 1;
    } else if (is_collective(op)) {
      goes_on = try_collective(subgroup, step++, lanes);
    } else if (op == Op::barrier) {
      arrive_at_barrier(subgroup, step, lanes);
      goes_on = false;
      if (subgroup.paths.size() == 1) pause = Pause::blocked;
    } else if (op == Op::exit) {
      exit_lanes(subgroup, step, lanes);
      goes_on = false;
    } else {
      run_straight_step(subgroup, step++, at, lanes);
    }
  }
  if (goes_on) add_path(subgroup, {step, lanes});
  subgroup.instructions = executed;
  worker.outcome.instructions += executed - start;
  worker.outcome.lane_instructions += (executed - start) * std::popcount(lanes);
  return pause;
}

// In CUDA, lanes that wait in a loop do not hold up the other lanes of their warp for ever. GLSL promises no such
// thing.
void give_way(Subgroup& subgroup) {
  Path* lowest = nullptr;
  for (Path& path : subgroup.paths) {
    if (path.state == Path::State::ready && !path.gives_way && (lowest == nullptr || path.step < lowest->step))
      lowest = &path;
  }
  if (lowest != nullptr) lowest->gives_way = true;
}

// The ready path at the lowest step, if any. Those that give way come last.
Path* next_path(Subgroup& subgroup) {
  Path* best = nullptr;
  for (Path& path : subgroup.paths) {
    if (path.state != Path::State::ready) continue;
    if (best == nullptr || std::pair(path.gives_way, path.step) < std::pair(best->gives_way, best->step)) best = &path;
  }
  if (best != nullptr && best->gives_way) {
    for (Path& path : subgroup.paths) path.gives_way = false;
  }
  return best;
}

}  // namespace

void add_path(Subgroup& subgroup, Path path) {
  for (Path& other : subgroup.paths) {
    if (other.step != path.step || other.state != path.state) continue;
    other.lanes |= path.lanes;
    return;
  }
  subgroup.paths.push_back(path);
}

Pause run_subgroup(Subgroup& subgroup) {
  const uint64_t end_of_turn = subgroup.instructions + subgroup_turn_instructions;
  while (true) {
    Path* const next = next_path(subgroup);
    if (next == nullptr) {
      if (resume_collectives(subgroup)) continue;
      check_no_lane_waits(subgroup);
      return Pause::blocked;
    }
    Path path = *next;
    *next = subgroup.paths.back();
    subgroup.paths.pop_back();
    uint32_t limit = no_step;
    std::erase_if(subgroup.paths, [&](const Path& other) {
      if (other.state != Path::State::ready || other.gives_way) return false;
      if (other.step == path.step) path.lanes |= other.lanes;
      if (other.step != path.step) limit = std::min(limit, other.step);
      return other.step == path.step;
    });
    const std::optional<Pause> pause = run_path(subgroup, path, limit, end_of_turn);
    if (!pause) continue;
    subgroup.idle_turns = pause == Pause::waiting ? subgroup.idle_turns + 1 : 0;
    if (subgroup.idle_turns >= idle_turns_before_giving_way && subgroup.group->state.program.language == Language::cuda)
      give_way(subgroup);
    return *pause;
  }
}

}  // namespace twinbench::sim
