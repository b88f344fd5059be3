// Whether the shaders that use tensor cores can run on a device.
#pragma once

#include "vulkan/instance.hpp"
#include "vulkan/physical_device.hpp"

namespace twinbench::vulkan {

/// Sets the capabilities that concern matrices, from the features that are enabled: those of `Capabilities::features`.
void describe_matrices(const Instance& instance, PhysicalDevice& physical);

}  // namespace twinbench::vulkan
