// The native work that the CUDA back end runs: any call that enqueues on a stream.
#pragma once

#include <functional>
#include <span>

#include "cuda/api.hpp"
#include "twinbench/plan.hpp"

namespace twinbench::cuda {

/// Enqueues one step. It runs under stream capture, so it must neither wait nor allocate.
using Enqueue = std::function<void(cudaStream_t)>;

struct NativeCall final : NativeWork {
  using Bind = std::function<Enqueue(const std::vector<Region>&)>;
  explicit NativeCall(Bind binder) : bind(std::move(binder)) {}

  /// Called when the plan is prepared, with the step's views in order.
  Bind bind;
};

}  // namespace twinbench::cuda
