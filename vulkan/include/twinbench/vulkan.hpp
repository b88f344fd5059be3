// The Vulkan back end. This header needs no Vulkan header.
#pragma once

#include "twinbench/device.hpp"

namespace twinbench::vulkan {

/// Never throws: with no loader or no driver, the survey says so.
Survey survey();
/// Throws `unavailable` with the reason.
std::unique_ptr<Device> open(const DeviceOptions& options = {});

}  // namespace twinbench::vulkan
