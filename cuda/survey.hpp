// What CUDA says of a device.
#pragma once

#include "twinbench/capabilities.hpp"

namespace twinbench::cuda {

Capabilities describe_device(int ordinal);

}  // namespace twinbench::cuda
