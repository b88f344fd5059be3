// Kernels, each loaded once for a device.
#pragma once

#include <utility>

#include "cuda/api.hpp"
#include "once_cache.hpp"
#include "twinbench/device.hpp"

namespace twinbench::cuda {

struct Function {
  Owned<cudaLibrary_t, cudaLibraryUnload> library;  ///< Null for an instance that nvcc compiled.
  const void* handle = nullptr;
  const void* uniform_array = nullptr;  ///< As in `BuiltKernel`.
  KernelResources resources;
  bool may_start_early = false;  ///< It calls `await_last_launch`.
};

class Functions {
 public:
  explicit Functions(std::string architecture) : architecture_(std::move(architecture)) {}

  /// Loads the kernel into the calling thread's current device. May be called from several threads.
  const Function& get(const Kernel& kernel);

 private:
  std::string architecture_;
  OnceCache<std::pair<std::string, std::shared_ptr<const KernelCode>>, Function> cache_;
};

}  // namespace twinbench::cuda
