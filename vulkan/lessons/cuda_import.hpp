// A CUDA kernel's own binary as a step of a Vulkan plan, through VK_NVX_binary_import.
#pragma once

#include "vulkan/context.hpp"

namespace twinbench::vulkan {

/// Throws `unsupported` without the extension, and for a launch that takes more than pointers and values.
Native import_cuda_launch(const Context& context, const Dispatch& dispatch, const KernelCode& cubin);

}  // namespace twinbench::vulkan
