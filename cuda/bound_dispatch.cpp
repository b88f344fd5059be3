#include "cuda/bound_dispatch.hpp"

namespace twinbench::cuda {

BoundDispatch::BoundDispatch(const Function& function, const Dispatch& dispatch, const Memory& memory,
                             PlanResources& resources)
    : function_(function),
      grid_(dispatch.grid[0], dispatch.grid[1], dispatch.grid[2]),
      block_(dispatch.block[0], dispatch.block[1], dispatch.block[2]),
      shared_bytes_(dispatch.dynamic_shared_bytes) {
  for (const Argument& argument : dispatch.arguments) {
    const auto* buffer = std::get_if<BufferArgument>(&argument);
    if (buffer != nullptr && buffer->access == Access::uniform && function.uniform_array != nullptr) {
      uniform_ = memory.resolve(buffer->view);
      continue;
    }
    values_.push_back(resources.bytes_of(argument));
  }
  for (const ModuleVariable& variable : dispatch.variables) resources.set(function, variable);
  for (auto& bytes : values_) parameters_.push_back(bytes.data());
  if (shared_bytes_ != 0) allow_shared_memory();
}

void BoundDispatch::enqueue(cudaStream_t stream, bool follows_launch) {
  if (uniform_) {
    check(cudaMemcpyToSymbolAsync(function_.uniform_array, pointer_to(*uniform_), uniform_->bytes, 0,
                                  cudaMemcpyDeviceToDevice, stream),
          "copying to constant memory");
  }
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch{grid_,  block_, shared_bytes_,
                                  stream, &early, follows_launch && function_.may_start_early ? 1U : 0U};
  const cudaError_t result = cudaLaunchKernelExC(&launch, function_.handle, parameters_.data());
  if (result != cudaSuccess) check(result, "launching " + function_.resources.kernel);
}

cudaGraphNode_t BoundDispatch::add_to(cudaGraph_t graph, cudaGraphNode_t before) {
  const cudaKernelNodeParams launch{
      std::bit_cast<void*>(function_.handle), grid_, block_, shared_bytes_, parameters_.data(), nullptr};
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddKernelNode(&node, graph, &before, before != nullptr ? 1 : 0, &launch),
        "cudaGraphAddKernelNode for " + function_.resources.kernel);
  return node;
}

/// A kernel gets more than 48 KiB only by asking. Other launches share the setting, so it is never lowered.
void BoundDispatch::allow_shared_memory() const {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, function_.handle), "cudaFuncGetAttributes");
  if (int64_t{shared_bytes_} <= attributes.maxDynamicSharedSizeBytes) return;
  check(cudaFuncSetAttribute(function_.handle, cudaFuncAttributeMaxDynamicSharedMemorySize, int(shared_bytes_)),
        "reserving " + std::to_string(shared_bytes_) + " bytes of shared memory for " + function_.resources.kernel);
}

}  // namespace twinbench::cuda
