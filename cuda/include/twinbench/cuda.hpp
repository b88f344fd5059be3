// The CUDA back end. This header needs no CUDA header.
#pragma once

#include "twinbench/device.hpp"

namespace twinbench::cuda {

/// Never throws: with no driver or no GPU, the survey says so.
Survey survey();
/// Throws `unavailable` with the reason.
std::unique_ptr<Device> open(const DeviceOptions& options = {});

}  // namespace twinbench::cuda
