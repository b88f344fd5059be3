// The check that all threads reach each barrier, shuffle and vote that waits for them. Each finding ends the launch.
#pragma once

#include "simulator/machine/state.hpp"

namespace twinbench::sim {

/// As a thread arrives.
void check_same_barrier(Workgroup& group, const BarrierState& barrier, uint32_t step, uint32_t thread);
/// As the barrier opens.
void check_nobody_has_left(Workgroup& group, const BarrierState& barrier);
/// When no thread of the workgroup can run.
[[noreturn]] void report_deadlock(Workgroup& group);

void check_lanes_name_themselves(Subgroup& subgroup, uint32_t step, LaneMask lanes);
void check_whole_subgroup(Subgroup& subgroup, uint32_t step, LaneMask lanes);
/// When no lane of the subgroup can run.
void check_no_lane_waits(Subgroup& subgroup);

}  // namespace twinbench::sim
