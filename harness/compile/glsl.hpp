// Compiling GLSL to SPIR-V at run time. It needs no GPU.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "twinbench/plan.hpp"

namespace twinbench::compile {

using Spirv = std::vector<uint32_t>;

struct GlslJob {
  std::string source;
  std::string path;  ///< As messages should name the source. A quoted #include is first sought beside it.
  std::map<std::string, std::string> defines;
  std::vector<std::filesystem::path> include_folders;
};

/// A compute shader for Vulkan 1.2, not optimised. Throws a usage error that holds the compiler's messages.
Spirv compile_glsl(const GlslJob& job);

/// What a `Kernel` carries.
KernelCode code_of(const Spirv& spirv);

}  // namespace twinbench::compile
