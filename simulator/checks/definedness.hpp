// The checks for uninitialised and undefined values. Such a value may be computed with and copied. Each register and
// byte knows which of its bits are affected, and there is a finding only when those decide an output, an address or a
// branch.
#pragma once

#include "simulator/machine/state.hpp"

namespace twinbench::sim {

Shadow tainted_shadow(Subgroup& subgroup, uint32_t step, uint32_t slot, uint32_t lane);
void set_shadow(Subgroup& subgroup, uint32_t slot, uint32_t lane, const Shadow& shadow);

/// Of an operand that `step` reads.
inline Shadow shadow_of(Subgroup& subgroup, uint32_t step, uint32_t slot, uint32_t lane) {
  return (subgroup.tainted[slot] & lane_bit(lane)) != 0 ? tainted_shadow(subgroup, step, slot, lane) : Shadow{};
}

inline void write_register(Subgroup& subgroup, uint32_t slot, uint32_t lane, uint64_t value, const Shadow& shadow) {
  subgroup.tainted[slot] &= ~lane_bit(lane);
  if (shadow.bits != 0) set_shadow(subgroup, slot, lane, shadow);
  subgroup.values(slot)[lane] = value;
}

bool has_zero_divisor(Subgroup& subgroup, const MachineStep& step, LaneMask lanes);
/// Sets the shadow of an arithmetic step's result, before the step runs.
void propagate_undefined(Subgroup& subgroup, uint32_t step, LaneMask lanes);
/// The bits of an arithmetic instruction's result that may depend on undefined bits of its operands.
uint64_t undefined_result_bits(const Instruction& instruction, const std::array<uint64_t, 4>& values,
                               const std::array<uint64_t, 4>& undefined);

void uninitialise(Subgroup& subgroup, uint32_t step, LaneMask lanes);
void mark_undefined_if(Subgroup& subgroup, uint32_t step, LaneMask lanes);
Origin absent_lane_origin(Subgroup& subgroup, uint32_t step, uint32_t source_lane);
/// Of a value with the undefined `bits` that was read at `offset` in the storage.
Shadow loaded_shadow(Subgroup& subgroup, const MemoryAccess& access, uint32_t lane, uint64_t offset, uint64_t bits);
/// Of what an atomic leaves in memory.
Shadow updated_shadow(Subgroup& subgroup, uint32_t step, uint32_t lane, uint64_t old, const Shadow& old_shadow);

enum class Use : uint8_t { branch, address, mask };
void report_use(Subgroup& subgroup, uint32_t step, uint32_t slot, LaneMask lanes, Use use);
Finding undefined_value_finding(const Origin& origin, const std::string& decided, const SourceLine& decided_at);

}  // namespace twinbench::sim
