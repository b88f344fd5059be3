#include "simulator/checks/definedness.hpp"

#include <tuple>

#include "simulator/checks/wording.hpp"
#include "simulator/machine/arithmetic.hpp"

namespace twinbench::sim {
namespace {

constexpr const char* absent_lane = "a shuffle from a lane that takes no part in it";

// Memory keeps its origins from one launch to the next, so causes are kept for good, once each.
const Cause* lasting_cause(const Cause& cause) {
  struct Before {
    static auto key(const Cause& c) {
      return std::tie(c.kind, c.where.file, c.where.line, c.what, c.reads_memory, c.shared, c.quoted_operands,
                      c.operand_type);
    }
    bool operator()(const Cause& a, const Cause& b) const { return key(a) < key(b); }
  };
  static std::mutex mutex;
  static std::set<Cause, Before> causes;
  const std::lock_guard lock(mutex);
  return &*causes.insert(cause).first;
}

// `describe` is called once for each step and `key`.
template <class Describe>
const Cause* cause_at(Subgroup& subgroup, uint32_t step, const void* key, Describe describe) {
  Worker& worker = subgroup.group->worker;
  const Cause*& known = worker.causes[{step, key}];
  if (known == nullptr) {
    Cause cause = describe();
    cause.where = line_of(worker.state, step);
    known = lasting_cause(cause);
  }
  return known;
}

// A slot's lanes that are tainted before it has a row have never been written.
Shadow* shadow_row(Subgroup& subgroup, uint32_t slot) {
  if (subgroup.shadow_row[slot] == 0) {
    subgroup.shadows.resize(subgroup.shadows.size() + subgroup.width, {~uint64_t{0}, {}});
    subgroup.shadow_row[slot] = static_cast<uint32_t>(subgroup.shadows.size() / subgroup.width);
  }
  return subgroup.shadows.data() + size_t{subgroup.shadow_row[slot] - 1} * subgroup.width;
}

const char* remedy_for(const Cause& cause) {
  if (cause.what == absent_lane)
    return "Let the lanes without data take part too, with a neutral value, or ignore what comes from them.";
  if (cause.kind == FindingKind::undefined)
    return "Keep the operands within the defined range, or treat that case apart.";
  return cause.shared ? "Shared memory starts with arbitrary contents: write every element that is read, with a "
                        "barrier after that."
                      : "Give it a value first.";
}

std::string describe_origin(const Origin& origin) {
  const Cause& cause = *origin.cause;
  const std::string at = "At " + line_name(cause.where) + ", ";
  if (cause.reads_memory)
    return at + "element " + std::to_string(origin.detail) + " of " + cause.what +
           " is read before anything has written it.";
  if (cause.kind == FindingKind::uninitialised) {
    return cause.what.empty() ? at + "a variable has not been given a value."
                              : "The variable " + cause.what + " at " + line_name(cause.where) +
                                    " is read before it is given a value.";
  }
  std::string operands;
  if (cause.quoted_operands > 0) operands = value_text(origin.detail, cause.operand_type);
  if (cause.quoted_operands > 1) operands += " and " + value_text(origin.detail >> 32, cause.operand_type);
  return at + cause.what + (operands.empty() ? "" : " (here " + operands + ")") + " has no defined result.";
}

}  // namespace

Shadow tainted_shadow(Subgroup& subgroup, uint32_t step, uint32_t slot, uint32_t lane) {
  Shadow shadow = shadow_row(subgroup, slot)[lane];
  if (shadow.origin.cause == nullptr) {
    subgroup.values(slot)[lane] = 0;  // not what an earlier workgroup left there
    shadow.origin.cause = cause_at(subgroup, step, nullptr, [] { return Cause{}; });
  }
  return shadow;
}

void set_shadow(Subgroup& subgroup, uint32_t slot, uint32_t lane, const Shadow& shadow) {
  shadow_row(subgroup, slot)[lane] = shadow;
  subgroup.tainted[slot] |= lane_bit(lane);
}

bool has_zero_divisor(Subgroup& subgroup, const MachineStep& step, LaneMask lanes) {
  const uint64_t all = low_bits(bits_of(step.instruction->type));
  const uint64_t* const divisors = subgroup.values(step.in[1]);
  for (const uint32_t lane : LanesOf{lanes}) {
    if ((divisors[lane] & all) == 0) return true;
  }
  return false;
}

void propagate_undefined(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  const MachineStep& at = subgroup.group->state.steps.list[step];
  const Instruction& instruction = *at.instruction;
  const uint64_t all = low_bits(bits_of(instruction.type));
  LaneMask affected = at.divides_integers ? lanes : 0;
  for (size_t i = 0; i < 4; ++i) affected |= subgroup.tainted[at.in[i]] & lanes;
  subgroup.tainted[at.out[0]] &= ~(lanes & ~affected);
  for (const uint32_t lane : LanesOf{affected}) {
    std::array<uint64_t, 4> values{};
    std::array<uint64_t, 4> undefined{};
    std::array<Origin, 4> origins;
    Shadow result;
    for (size_t i = 4; i-- > 0;) {
      const Shadow shadow = shadow_of(subgroup, step, at.in[i], lane);
      values[i] = subgroup.values(at.in[i])[lane];
      undefined[i] = shadow.bits;
      origins[i] = shadow.origin;
      if (shadow.bits != 0) result.origin = shadow.origin;
    }
    if (instruction.op == Op::select)
      result.origin = origins[(undefined[2] & 1) != 0 ? 2 : (values[2] & 1) != 0 ? 0 : 1];
    result.bits = undefined_result_bits(instruction, values, undefined);
    if (at.divides_integers && result.bits == 0 && (values[1] & all) == 0) {
      const Cause* cause = cause_at(subgroup, step, &at, [] {
        return Cause{.kind = FindingKind::undefined, .what = "an integer division by zero"};
      });
      result = {all, {cause}};
    }
    subgroup.tainted[at.out[0]] &= ~lane_bit(lane);
    if (result.bits != 0) set_shadow(subgroup, at.out[0], lane, result);
  }
}

void uninitialise(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  const LaunchState& state = subgroup.group->state;
  const MachineStep& at = state.steps.list[step];
  const Cause* cause =
      cause_at(subgroup, step, &at, [&] { return Cause{.what = state.program.texts[at.instruction->index]}; });
  Shadow* const row = shadow_row(subgroup, at.out[0]);
  for (const uint32_t lane : LanesOf{lanes}) {
    row[lane] = {~uint64_t{0}, {cause}};
    subgroup.values(at.out[0])[lane] = 0;
  }
  subgroup.tainted[at.out[0]] |= lanes;
}

void mark_undefined_if(Subgroup& subgroup, uint32_t step, LaneMask lanes) {
  const LaunchState& state = subgroup.group->state;
  const MachineStep& at = state.steps.list[step];
  const Instruction& instruction = *at.instruction;
  const uint64_t all = low_bits(bits_of(instruction.type));
  const uint8_t quoted = !instruction.in[2].present()                                     ? 0
                         : instruction.in[3].present() && bits_of(instruction.from) <= 32 ? 2
                                                                                          : 1;
  for (const uint32_t lane : LanesOf{lanes}) {
    const auto operand = [&](size_t i) { return subgroup.values(at.in[i])[lane]; };
    Shadow shadow = shadow_of(subgroup, step, at.in[0], lane);
    shadow.bits &= all;
    if (shadow.bits == 0 && (operand(1) & 1) != 0) {
      const Cause* cause = cause_at(subgroup, step, &at, [&] {
        return Cause{.kind = FindingKind::undefined,
                     .what = state.program.texts[instruction.index],
                     .quoted_operands = quoted,
                     .operand_type = instruction.from};
      });
      shadow = {all, {cause, quoted == 2 ? (operand(2) & low_bits(32)) | operand(3) << 32 : operand(2)}};
    }
    write_register(subgroup, at.out[0], lane, operand(0) & all, shadow);
  }
}

Origin absent_lane_origin(Subgroup& subgroup, uint32_t step, uint32_t source_lane) {
  const auto describe = [] {
    return Cause{
        .kind = FindingKind::undefined, .what = absent_lane, .quoted_operands = 1, .operand_type = Scalar::s32};
  };
  return {cause_at(subgroup, step, &subgroup.group->state, describe), source_lane};
}

Shadow loaded_shadow(Subgroup& subgroup, const MemoryAccess& access, uint32_t lane, uint64_t offset, uint64_t bits) {
  offset += std::countr_zero(bits) / 8;
  if (const Origin stored = access.storage->origin(offset); stored.cause != nullptr) return {bits, stored};
  const LaunchState& state = subgroup.group->state;
  const Region& region = *access.region;
  const uint64_t frame = region.space == Space::local ? (subgroup.first_thread + lane) * state.frame_bytes : 0;
  const Cause* cause = cause_at(subgroup, access.step, &region, [&] {
    return Cause{.what = region_name(region), .reads_memory = true, .shared = region.space == Space::shared};
  });
  return {bits, {cause, (offset - frame - region.start) / element_size(region, *access.instruction)}};
}

Shadow updated_shadow(Subgroup& subgroup, uint32_t step, uint32_t lane, uint64_t old, const Shadow& old_shadow) {
  const MachineStep& at = subgroup.group->state.steps.list[step];
  const Instruction& instruction = *at.instruction;
  const uint64_t all = low_bits(bits_of(instruction.type));
  const Shadow b = shadow_of(subgroup, step, at.in[1], lane);
  const uint64_t operand = subgroup.values(at.in[1])[lane];
  const Origin origin = old_shadow.bits != 0 ? old_shadow.origin : b.origin;
  if (instruction.combine == Combine::exchange) return b;
  if (instruction.combine < Combine::exchange) {
    return {undefined_result_bits(combining_step(instruction), {old, operand}, {old_shadow.bits, b.bits}), origin};
  }
  if (((old_shadow.bits | b.bits) & all) != 0) return {all, origin};
  return old == (operand & all) ? shadow_of(subgroup, step, at.in[2], lane) : Shadow{};
}

void report_use(Subgroup& subgroup, uint32_t step, uint32_t slot, LaneMask lanes, Use use) {
  Workgroup& group = *subgroup.group;
  for (const uint32_t lane : LanesOf{lanes & subgroup.tainted[slot]}) {
    const Shadow shadow = shadow_of(subgroup, step, slot, lane);
    if (use == Use::branch && (shadow.bits & 1) == 0) continue;
    if (!group.worker.is_new(shadow.origin.cause->kind, step, reinterpret_cast<uintptr_t>(shadow.origin.cause)))
      continue;
    constexpr const char* uses[] = {"a branch", "an address", "a mask of lanes"};
    const std::string decided = uses[static_cast<int>(use)] + (" at " + line_name(group.state, step)) + " in " +
                                thread_name(group, subgroup.first_thread + lane);
    add_finding(group.worker.outcome.findings,
                undefined_value_finding(shadow.origin, decided, line_of(group.state, step)));
  }
}

Finding undefined_value_finding(const Origin& origin, const std::string& decided, const SourceLine& decided_at) {
  const Cause& cause = *origin.cause;
  return {.kind = cause.kind,
          .where = cause.where,
          .other = decided_at,
          .message = describe_origin(origin) + " That value decides " + decided + ". " + remedy_for(cause)};
}

}  // namespace twinbench::sim
