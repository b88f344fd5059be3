// The CUDA runtime as this back end sees it: checked results and owned handles.
#pragma once

#include <cuda_runtime_api.h>

#include <bit>
#include <memory>
#include <string>
#include <type_traits>

#include "twinbench/buffer.hpp"

namespace twinbench::cuda {

/// Throws a device error that names `call` and the result.
void check(cudaError_t result, const std::string& call);

template <auto destroy>
struct Destroy {
  template <class Handle>
  void operator()(Handle handle) const {
    destroy(handle);
  }
};

template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

template <class T = void>
T* pointer_to(const Region& region) {
  return std::bit_cast<T*>(region.address);
}

}  // namespace twinbench::cuda
