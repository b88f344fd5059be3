// The kernel instances that nvcc compiled with the project. This header needs no CUDA header.
#pragma once

#include <string_view>
#include <vector>

#include "twinbench/types.hpp"

namespace twinbench::cuda {

struct BuiltKernel {
  std::string_view name;
  Type type;
  std::vector<uint32_t> constants;
  const void* function;
  const void* uniform_array;  ///< The `__constant__` symbol that stands for its uniform argument, if any.
};

/// The kernel to launch, or null if that instance is left to NVRTC.
const BuiltKernel* find_built_kernel(std::string_view name, Type type, const std::vector<uint32_t>& constants);

/// The compute capabilities that they were compiled for: 75 is sm_75.
std::vector<int> built_architectures();

}  // namespace twinbench::cuda
