// The figures that put a plan's time in context: the device's floor and ceiling, and the time of each pass.
#pragma once

#include "harness/measure/timer.hpp"
#include "harness/results/results.hpp"

namespace twinbench {

/// Copies into a row what its plan says of itself: its library call, passes, scratch and launch settings.
void record_plan(const Plan& plan, Result& row);

/// Records in `machine` how `timer` samples on `devices`. It measures nothing.
void describe_timing(const Timer& timer, const std::vector<Device*>& devices, MachineInfo& machine);

/// `describe_timing`, and the device's empty kernel and copy ceiling, unless `machine` has them already.
void calibrate(Timer& timer, Device& device, MachineInfo& machine);

/// Sets `row.copy_us` to the time of a copy of `row.bytes`. If there is no room for one, a note on the row says so.
void time_copy(Timer& timer, Device& device, Result& row);

/// Fills in the wall time, each kernel's resources and each pass's time. `work` is the `Stage::work` of `plan`,
/// prepared over `memory`. For a plan that changes its own input, `restore` puts the input back before every run.
void break_down(Timer& timer, Device& device, const Plan& plan, const Memory& memory, Prepared& work,
                Breakdown& breakdown, const Plan& restore = {});

}  // namespace twinbench
