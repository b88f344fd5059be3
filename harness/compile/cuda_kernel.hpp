// A user's CUDA kernel, compiled, with its signature.
#pragma once

#include "harness/compile/source.hpp"
#include "twinbench/plan.hpp"

namespace twinbench::compile {

struct CudaParameter {
  std::string name;  ///< Empty if the source does not show it plainly.
  bool pointer = false;
  bool read_only = false;
  Element element;  ///< What it points to, or else itself.
};

struct CudaKernel {
  std::string name;
  std::shared_ptr<const KernelCode> code;
  std::string ptx;
  std::vector<CudaParameter> parameters;
  bool dynamic_shared = false;
  uint64_t most_threads = 1024;  ///< From __launch_bounds__.
  Names unset_constants;         ///< The __constant__ variables that it reads, and that only host code could fill.
  size_t host_declarations = 0;  ///< How many were left out.
};

/// What CUDA is compiled for where there is no GPU to ask.
inline constexpr const char* fallback_architecture = "sm_90";

/// Compiles `source` with NVRTC, less any host code. Needs no GPU. Throws a usage error with the compiler's messages,
/// or `unavailable`.
CudaKernel compile_cuda_kernel(const KernelSource& source, Math math, const std::string& architecture);

}  // namespace twinbench::compile
