// A first pair file, from the kernels' signatures and the host's launch.
#pragma once

#include "harness/compile/cuda_kernel.hpp"
#include "harness/port/pair.hpp"

namespace twinbench::port {

/// A draft needs no machine code.
inline constexpr const char* draft_architecture = "compute_90";

/// `files` are a CUDA source, a shader or both, told apart by their extensions. `settings` gives the CUDA kernel's
/// name, the defines and the include folders. The draft has paths as seen from `folder`, and marks each guess with a
/// comment. The compilers run in this process.
std::string draft_pair(const Names& files, compile::KernelSource settings, const std::filesystem::path& folder,
                       compile::CudaCompiler& compiler);

inline std::string draft_pair(const Names& files, const compile::KernelSource& settings,
                              const std::filesystem::path& folder) {
  compile::CudaCompiler compiler(compile::Math::standard, draft_architecture);
  return draft_pair(files, settings, folder, compiler);
}

}  // namespace twinbench::port
