// The simulator as a pair of back ends, which `--device sim` chooses.
#pragma once

#include "harness/machine/machine.hpp"
#include "simulator/device.hpp"

namespace twinbench {

/// As `--device` takes it.
inline constexpr std::string_view simulator_name = "sim";

/// `subgroup_width` is the shaders'. Built-in kernels are compiled from their embedded sources, so that findings have
/// lines; for CUDA that needs NVRTC, but no driver.
std::unique_ptr<sim::SimulatedDevice> open_simulator(Api api, uint32_t subgroup_width,
                                                     const Limits& imposed = Limits::none());
/// Has long launches say how far they are, and heed Ctrl-C.
void report_progress(sim::SimulatedDevice& device, const Progress& progress);
/// Throws `unavailable` if the request names a route that the simulator lacks.
Backends simulator_backends(const MachineRequest& request);
/// For commands that exist to time: throws a usage error if the request is for the simulator.
void require_timed_device(const MachineRequest& request);

/// Defined in backends.cpp, which knows whether there is a CUDA Toolkit. `option` goes to NVRTC.
KernelCode compile_built_in_ptx(const Kernel& kernel, const std::string& option);

/// Those that are faults, and not only notes.
std::vector<Finding> findings_of(const sim::Record& record, Api api);

}  // namespace twinbench
