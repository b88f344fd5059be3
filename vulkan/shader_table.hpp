// The SPIR-V that was compiled with the project.
#pragma once

#include <span>
#include <string_view>

#include "twinbench/types.hpp"

namespace twinbench::vulkan {

/// `name` is the path under shaders/, without the ending if that is ".comp". Throws `unsupported` if it was not built.
std::span<const std::byte> built_in_spirv(std::string_view name, Type type);

/// False for a shader that needs a newer glslc than the build had.
bool was_built(std::string_view name);

/// Whether a built-in module includes shaders/common/subgroup.glsl.
bool uses_subgroups(std::span<const std::byte> spirv);

}  // namespace twinbench::vulkan
