// The check that each access lies within its buffer or variable, and is aligned.
#pragma once

#include "simulator/machine/state.hpp"

namespace twinbench::sim {

inline uint32_t required_alignment(const Instruction& access) {
  return access.alignment != 0 ? access.alignment : bytes_of(access.type);
}

inline bool is_within(const Region& region, const Instruction& access, Address address) {
  const uint64_t bytes = uint64_t{bytes_of(access.type)} * access.count;
  return bytes <= region.bytes && address - region.address <= region.bytes - bytes;
}

inline bool is_allowed(const Region* region, const Instruction& access, Address address) {
  return region != nullptr && is_within(*region, access, address) &&
         (address & (required_alignment(access) - 1)) == 0 &&
         (access.op == Op::load || region->space != Space::constant);
}

void report_bad_access(Subgroup& subgroup, uint32_t step, uint32_t lane, Address address);
void check_index(Subgroup& subgroup, uint32_t step, LaneMask lanes);

}  // namespace twinbench::sim
