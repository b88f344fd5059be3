// Watching a plan's shared memory on the simulator.
#pragma once

#include "harness/measure/trial.hpp"
#include "harness/results/shared_trace.hpp"

namespace twinbench {

/// Follows the first workgroup of each step. It is empty unless `device` is the simulator.
SharedTrace trace_shared_memory(const Trial& trial, Device& device, const Plan& plan);

}  // namespace twinbench
