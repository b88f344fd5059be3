// What CUDA says of a device.
#pragma once

#include "twinbench/capabilities.hpp"

namespace twinbench::cuda {

Capabilities describe_device(int ordinal);
/// The architectures that nvcc compiled the kernels for: "sm_75, sm_90".
std::string built_for();

}  // namespace twinbench::cuda
