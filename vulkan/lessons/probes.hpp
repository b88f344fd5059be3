// The lessons' probes of Vulkan. This header needs no Vulkan header.
#pragma once

#include "shared/lessons/probes.hpp"

namespace twinbench::vulkan {

/// `device` must come from `open`.
std::unique_ptr<Probes> make_probes(Device& device);

}  // namespace twinbench::vulkan
