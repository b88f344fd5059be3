// One launch, with its arguments laid out.
#pragma once

#include "cuda/functions.hpp"
#include "cuda/resources.hpp"

namespace twinbench::cuda {

class BoundDispatch {
 public:
  BoundDispatch(const Function& function, const Dispatch& dispatch, const Memory& memory, PlanResources& resources);
  BoundDispatch(BoundDispatch&&) = delete;

  /// If it `follows_launch` of the same plan, it starts early where its kernel allows that.
  void enqueue(cudaStream_t stream, bool follows_launch);
  /// Adds the launch to a graph, behind the node `before` unless that is null.
  cudaGraphNode_t add_to(cudaGraph_t graph, cudaGraphNode_t before);

 private:
  void allow_shared_memory() const;

  const Function& function_;
  dim3 grid_;
  dim3 block_;
  uint32_t shared_bytes_;
  std::optional<Region> uniform_;
  std::vector<std::vector<std::byte>> values_;
  std::vector<void*> parameters_;
};

}  // namespace twinbench::cuda
