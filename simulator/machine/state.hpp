// The state of a launch, of a host thread that works on it, of a workgroup and of a subgroup.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "simulator/checks/counters.hpp"
#include "simulator/checks/ordering.hpp"
#include "simulator/checks/race.hpp"
#include "simulator/launch.hpp"
#include "simulator/machine/steps.hpp"
#include "simulator/machine/storage.hpp"

namespace twinbench::sim {

/// A binding, a variable or the parameters.
struct Region {
  Address address = 0;
  uint64_t bytes = 0;
  Space space = Space::global;
  std::string name;
  uint32_t element_bytes = 0;
  Storage* storage = nullptr;  ///< Null for shared and local memory, which a workgroup holds.
  uint64_t start = 0;          ///< In the storage, or in a thread's frame of local memory.
  AccessLog* log = nullptr;    ///< For global memory.
  const Variable* variable = nullptr;
  const Texture* texture = nullptr;
};

/// What all host threads share.
struct LaunchState {
  LaunchState(const Program& launched_program, const Launch& settings, const Steps& prepared);

  /// Null if the address is near nothing.
  [[nodiscard]] const Region* region_at(Address address) const {
    const uint64_t window = address >> window_bits;
    const auto& regions = window == 0 ? shared_regions : other_regions;
    const uint64_t index = window == 0 ? static_cast<uint32_t>(address) >> shared_window_bits : window;
    return index < regions.size() && regions[index].address != 0 ? &regions[index] : nullptr;
  }
  /// The workgroup that is started in the given turn.
  [[nodiscard]] uint64_t group_in_turn(uint64_t turn) const {
    const uint64_t group = turn + (turn < first_after_gap ? 0 : gap);
    return stride == 1 ? group : static_cast<uint64_t>(__uint128_t{group} * stride % (turns + gap));
  }

  const Program& program;
  const Launch& launch;
  const Steps& steps;
  uint32_t width;
  uint32_t threads;         ///< In a workgroup.
  uint32_t padded_threads;  ///< Rounded up to a power of two, and to a whole subgroup.
  uint64_t turns = 0;       ///< How many workgroups are to run.
  uint64_t gap = 0;         ///< How many the budget has left out.
  uint64_t first_after_gap = 0;
  uint64_t stride = 1;  ///< From one turn's workgroup to the next. It shares no factor with their number.
  std::vector<uint32_t> thread_coordinates;  ///< By thread: x, y and z in 10 bits each.
  std::vector<Region> shared_regions;
  std::vector<Region> other_regions;
  uint64_t shared_bytes = 0;
  uint64_t frame_bytes = 0;
  std::vector<std::unique_ptr<Storage>> own_storage;
  /// A range of global memory that one region covers, or several that overlap.
  struct Span {
    Storage* storage = nullptr;
    uint64_t start = 0;
    uint64_t end = 0;
    std::unique_ptr<AccessLog> log;
  };
  std::vector<Span> spans;
  RaceRules race_rules;

  bool parallel = false;
  std::mutex atomics;
  std::atomic<uint64_t> next_turn = 0;
  std::atomic<uint64_t> groups_done = 0;
  std::atomic<bool> abandoned = false;
};

/// Lanes of a subgroup that are at one step.
struct Path {
  enum class State : uint8_t { ready, at_collective, at_barrier };
  uint32_t step = 0;
  LaneMask lanes = 0;
  State state = State::ready;
  bool gives_way = false;  ///< It has waited for long, so other lanes run first.
};

/// Which bits of a value are undefined, and why.
struct Shadow {
  uint64_t bits = 0;
  Origin origin;
};

struct Workgroup;

struct Subgroup {
  [[nodiscard]] uint64_t* values(uint32_t slot) { return registers.data() + size_t{slot} * width; }

  Workgroup* group = nullptr;
  uint32_t index = 0;
  uint32_t width = 0;
  uint32_t first_thread = 0;
  LaneMask alive = 0;
  std::vector<Path> paths;
  std::vector<uint64_t> registers;
  std::vector<LaneMask> tainted;     ///< By slot: the lanes that have undefined bits.
  std::vector<uint32_t> shadow_row;  ///< By slot: 0 if it has none, else one more than its row in `shadows`.
  std::vector<Shadow> shadows;
  uint64_t instructions = 0;

  // A loop whose atomic and volatile reads give the same as in its last round is waiting for another thread.
  uint64_t polled = 0;
  uint64_t polled_before = 0;
  uint32_t idle_turns = 0;

  SubgroupOrder order;
};

struct BarrierState {
  uint32_t arrived = 0;
  uint32_t expected = 0;  ///< 0 for all threads that have not exited.
  uint32_t votes = 0;
  Shadow vote_shadow;
  uint32_t first_step = 0;
  uint32_t first_thread = 0;
  std::vector<LaneMask> lanes;  ///< By subgroup.
};

struct Worker;

struct Workgroup {
  explicit Workgroup(Worker& owner);

  Worker& worker;
  LaunchState& state;
  uint64_t turn = 0;
  uint32_t alive = 0;
  uint32_t exit_step = 0;  ///< Of the first thread to exit, which is the next field.
  uint32_t exit_thread = 0;
  std::vector<Subgroup> subgroups;
  std::array<BarrierState, 16> barriers;
  Storage shared;
  Storage local;
  AccessLog shared_log;
  WorkgroupOrder order;
};

/// Thrown when `Worker::outcome` says why the launch ends early.
struct LaunchEnded {};
/// Thrown when a parallel run meets something that could depend on the order of the workgroups.
struct OrderMatters {};

/// One host thread's part in a launch.
struct Worker {
  explicit Worker(LaunchState& launch_state) : state(launch_state) {}

  void need_fixed_order() const {
    if (state.parallel) throw OrderMatters{};
  }
  /// Whether a finding for these two steps is still to be reported. Later calls say no.
  bool is_new(FindingKind kind, uint32_t step, uint64_t other, bool is_note = false);
  [[noreturn]] void end(Ending ending, uint32_t step, const std::string& reason);

  LaunchState& state;
  Outcome outcome;
  std::set<std::array<uint64_t, 2>> reported;
  std::map<std::pair<uint32_t, const void*>, const Cause*> causes;
  std::vector<StepCounts> counts;
  Messages messages;  ///< For global memory.
  bool shows_progress = false;
  uint64_t next_look_at_clock = 0;  ///< In instructions.
  std::chrono::steady_clock::time_point last_progress = std::chrono::steady_clock::now();
  uint64_t groups_seen_done = 0;  ///< At the next field's time.
  std::chrono::steady_clock::time_point last_finish = last_progress;
};

/// Lanes of one instruction that reach one region, within its bounds.
struct MemoryAccess {
  uint32_t step = 0;
  const Instruction* instruction = nullptr;
  const Region* region = nullptr;
  Storage* storage = nullptr;
  uint32_t bytes = 0;  ///< For each lane.
  LaneMask lanes = 0;
  LaneMask unchanged = 0;                   ///< The lanes that wrote what was there already.
  std::array<uint64_t, max_width> offsets;  ///< In the storage.
};

}  // namespace twinbench::sim
