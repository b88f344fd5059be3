// Compiles a few lines of CUDA for the simulator.
#pragma once

#include "cuda/nvrtc.hpp"
#include "tests/support/small_launch.hpp"

namespace twinbench::test {

enum class CudaBuild { debug, optimised };

inline std::string ptx_of(const std::string& source, CudaBuild build, const std::string& option = "--fmad=true") {
  return cuda::compile_with_nvrtc({.source = source,
                                   .path = "kernel.cu",
                                   .kernel = "kernel",
                                   .architecture = "compute_80",
                                   .options = {build == CudaBuild::debug ? "-G" : "-lineinfo", option},
                                   .toolkit_headers = true})
      .ptx;
}

/// The body starts on line 1. `t` is the thread in its block, and `i` the thread in the grid.
inline sim::Program kernel_of(const std::string& parameters, const std::string& body,
                              CudaBuild build = CudaBuild::debug, const std::string& option = "--fmad=true") {
  return sim::lower_ptx(ptx_of("__global__ void kernel(" + parameters +
                                   ") { const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t; " + body + "}",
                               build, option));
}

}  // namespace twinbench::test
