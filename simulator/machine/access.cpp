// Loads, stores and atomics.
#include <cstring>

#include "simulator/checks/bounds.hpp"
#include "simulator/checks/definedness.hpp"
#include "simulator/machine/arithmetic.hpp"
#include "simulator/machine/execute.hpp"

namespace twinbench::sim {
namespace {

template <class T>
T read_as(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <class T>
void write_as(uint8_t* to, uint64_t bits) {
  const auto value = static_cast<T>(bits);
  std::memcpy(to, &value, sizeof(T));
}

template <class T>
T undefined_bits(const uint8_t* defined) {
  return static_cast<T>(~read_as<T>(defined));
}

Storage& storage_of(Workgroup& group, const Region& region) {
  return region.storage != nullptr ? *region.storage : region.space == Space::shared ? group.shared : group.local;
}

void note_poll(Subgroup& subgroup, uint64_t offset, uint64_t value) {
  subgroup.polled = ((subgroup.polled ^ offset) * 0x9e3779b97f4a7c15 + value) * 0xbf58476d1ce4e5b9 | 1;
}

template <class T>
void load_elements(Subgroup& subgroup, const MachineStep& step, const MemoryAccess& access) {
  const bool polls =
      access.instruction->has(Flag::is_atomic | Flag::is_volatile) && access.region->space != Space::local;
  const LaneMask lanes = access.lanes;
  for (uint32_t element = 0; element < access.instruction->count; ++element) {
    const uint8_t* const bytes = access.storage->bytes() + element * sizeof(T);
    const uint8_t* const defined = access.storage->defined() + element * sizeof(T);
    uint64_t* const out = subgroup.values(step.out[element]);
    T any_undefined = 0;
    for (const uint32_t lane : LanesOf{lanes}) {
      const uint64_t offset = access.offsets[lane];
      out[lane] = read_as<T>(bytes + offset);
      any_undefined |= undefined_bits<T>(defined + offset);
    }
    subgroup.tainted[step.out[element]] &= ~lanes;
    if (any_undefined == 0 && !polls) continue;
    for (const uint32_t lane : LanesOf{lanes}) {
      const uint64_t offset = access.offsets[lane] + element * sizeof(T);
      const T bits = undefined_bits<T>(defined + access.offsets[lane]);
      if (bits != 0)
        write_register(subgroup, step.out[element], lane, out[lane],
                       loaded_shadow(subgroup, access, lane, offset, bits));
      if (polls) note_poll(subgroup, offset, out[lane]);
    }
  }
}

template <class T>
void store_shadow(Subgroup& subgroup, const MemoryAccess& access, uint64_t offset, const Shadow& shadow) {
  write_as<T>(access.storage->defined() + offset, ~shadow.bits);
  if (static_cast<T>(shadow.bits) == 0) return;
  if (access.region->space == Space::global) subgroup.group->worker.need_fixed_order();
  access.storage->set_origin(offset, sizeof(T), shadow.origin);
}

template <class T>
void store_elements(Subgroup& subgroup, const MachineStep& step, MemoryAccess& access) {
  LaneMask changed = 0;
  for (uint32_t element = 0; element < access.instruction->count; ++element) {
    uint8_t* const bytes = access.storage->bytes() + element * sizeof(T);
    uint8_t* const defined = access.storage->defined() + element * sizeof(T);
    const uint32_t slot = step.in[1 + element];
    const uint64_t* const values = subgroup.values(slot);
    const LaneMask tainted = subgroup.tainted[slot];
    for (const uint32_t lane : LanesOf{access.lanes}) {
      const uint64_t offset = access.offsets[lane];
      const T was_defined = read_as<T>(defined + offset);
      if ((tainted & lane_bit(lane)) != 0) [[unlikely]] {
        store_shadow<T>(subgroup, access, offset + element * sizeof(T), shadow_of(subgroup, access.step, slot, lane));
      } else {
        write_as<T>(defined + offset, ~uint64_t{0});
      }
      const T differences =
          (read_as<T>(bytes + offset) ^ static_cast<T>(values[lane])) | (was_defined ^ read_as<T>(defined + offset));
      changed |= static_cast<LaneMask>(differences != 0) << lane;
      write_as<T>(bytes + offset, values[lane]);
    }
  }
  access.unchanged = access.lanes & ~changed;
}

template <class T>
void update_elements(Subgroup& subgroup, const MachineStep& step, MemoryAccess& access) {
  Instruction instruction = *access.instruction;
  // NVIDIA's atomic f32 addition flushes subnormals only in global memory.
  if (access.region->space != Space::global) instruction.flags &= ~Flag::flush_subnormals;
  LaunchState& state = subgroup.group->state;
  std::unique_lock<std::mutex> lock;
  if (state.parallel && access.region->space == Space::global) lock = std::unique_lock(state.atomics);
  for (const uint32_t lane : LanesOf{access.lanes}) {
    const uint64_t offset = access.offsets[lane];
    const uint64_t old = read_as<T>(access.storage->bytes() + offset);
    const T undefined = undefined_bits<T>(access.storage->defined() + offset);
    const Shadow old_shadow = undefined != 0 ? loaded_shadow(subgroup, access, lane, offset, undefined) : Shadow{};
    if (undefined != 0 || ((subgroup.tainted[step.in[1]] | subgroup.tainted[step.in[2]]) & lane_bit(lane)) != 0) {
      store_shadow<T>(subgroup, access, offset, updated_shadow(subgroup, access.step, lane, old, old_shadow));
    }
    const uint64_t updated =
        combine_values(instruction, old, subgroup.values(step.in[1])[lane], subgroup.values(step.in[2])[lane]);
    write_as<T>(access.storage->bytes() + offset, updated);
    if (!step.result_used) continue;
    if (updated == old) note_poll(subgroup, offset, old);
    write_register(subgroup, step.out[0], lane, old, old_shadow);
  }
}

template <class T>
void move_elements(Subgroup& subgroup, const MachineStep& step, MemoryAccess& access) {
  switch (access.instruction->op) {
    case Op::load:
      return load_elements<T>(subgroup, step, access);
    case Op::store:
      return store_elements<T>(subgroup, step, access);
    default:
      return update_elements<T>(subgroup, step, access);
  }
}

// Integer sums, extrema and bit operations come out the same in any order, as long as nobody looks at the old value.
bool depends_on_order(const MachineStep& step) {
  const Instruction& instruction = *step.instruction;
  if (instruction.op != Op::atomic) return instruction.has(Flag::is_atomic | Flag::is_volatile);
  return step.result_used || is_float(instruction.type) || instruction.combine >= Combine::exchange;
}

void perform(Subgroup& subgroup, const MachineStep& step, MemoryAccess& access) {
  Worker& worker = subgroup.group->worker;
  const Space space = access.region->space;
  if (space == Space::global && depends_on_order(step)) worker.need_fixed_order();
  switch (bytes_of(access.instruction->type)) {
    case 1:
      move_elements<uint8_t>(subgroup, step, access);
      break;
    case 2:
      move_elements<uint16_t>(subgroup, step, access);
      break;
    case 4:
      move_elements<uint32_t>(subgroup, step, access);
      break;
    default:
      move_elements<uint64_t>(subgroup, step, access);
  }
  if (space == Space::local && worker.state.launch.count_work) count_access(worker, access);
  if (space != Space::global && space != Space::shared) return;
  if (worker.state.launch.check_races) check_for_races(subgroup, access);
  if (!worker.counts.empty()) count_access(worker, access);
}

}  // namespace

void access_memory(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  Workgroup& group = *subgroup.group;
  const MachineStep& at = group.state.steps.list[step];
  const Instruction& instruction = *at.instruction;
  if ((subgroup.tainted[at.in[0]] & lanes) != 0) report_use(subgroup, step, at.in[0], lanes, Use::address);
  const uint64_t* const bases = subgroup.values(at.in[0]);
  const auto displacement = static_cast<uint64_t>(instruction.offset);
  const uint64_t misaligned = required_alignment(instruction) - 1;
  MemoryAccess access;
  access.step = step;
  access.instruction = &instruction;
  access.bytes = bytes_of(instruction.type) * instruction.count;

  // Each round serves the lanes that are within the first lane's region. That is nearly always all of them.
  while (lanes != 0) {
    const uint32_t leader = first_lane(lanes);
    const Address address = bases[leader] + displacement;
    const Region* const region = group.state.region_at(address);
    if (!is_allowed(region, instruction, address)) {
      report_bad_access(subgroup, step, leader, address);
      for (uint32_t i = 0; i < instruction.count && instruction.op != Op::store; ++i)
        write_register(subgroup, at.out[i], leader, 0, {});
      lanes &= lanes - 1;
      continue;
    }
    const uint64_t last = region->bytes - access.bytes;
    const uint64_t to_position = displacement - region->address;
    const uint64_t stride = region->space == Space::local ? group.state.frame_bytes : 0;
    const uint64_t start = region->start + subgroup.first_thread * stride;
    LaneMask elsewhere = 0;
    for (const uint32_t lane : LanesOf{lanes}) {
      const uint64_t position = bases[lane] + to_position;
      if (position > last || (position & misaligned) != 0) [[unlikely]]
        elsewhere |= lane_bit(lane);
      access.offsets[lane] = start + lane * stride + position;
    }
    access.region = region;
    access.storage = &storage_of(group, *region);
    access.lanes = lanes & ~elsewhere;
    perform(subgroup, at, access);
    lanes = elsewhere;
  }
}

std::span<const uint8_t> bytes_at(Subgroup& subgroup, uint32_t lane, Address address) {
  const LaunchState& state = subgroup.group->state;
  const Region* const region = state.region_at(address);
  if (region == nullptr || address - region->address >= region->bytes) return {};
  const uint64_t frame = region->space == Space::local ? (subgroup.first_thread + lane) * state.frame_bytes : 0;
  const uint64_t position = address - region->address;
  return {storage_of(*subgroup.group, *region).bytes() + region->start + frame + position, region->bytes - position};
}

}  // namespace twinbench::sim
