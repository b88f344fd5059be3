// The harness's `fragment` route: computing as it was done before compute shaders. This header needs no Vulkan header.
#pragma once

#include "twinbench/algorithm.hpp"

namespace twinbench::vulkan {

/// The way to do `algorithm` with textures and fragment shaders, named "legacy", or null if there is none.
/// Its plans run on a Vulkan device, with one `Stage::work` step for each draw. Their textures are no part of the
/// scratch: `Device::prepare` makes them, and `Plan::native_bytes` counts them.
const Variant* fragment_variant(std::string_view algorithm);

}  // namespace twinbench::vulkan
