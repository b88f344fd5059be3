// What a prepared plan's kernels reach other than by a plain pointer: textures, surfaces and module variables.
#pragma once

#include <map>

#include "cuda/functions.hpp"
#include "stand_ins.hpp"

namespace twinbench::cuda {

class PlanResources {
 public:
  /// `stream` serves for set-up, which has finished when each call returns.
  PlanResources(Memory memory, cudaStream_t stream) : memory_(std::move(memory)), stream_(stream) {}
  PlanResources(PlanResources&&) = delete;
  ~PlanResources();

  /// The calls that follow are for the plan's next step.
  void begin_step() { uses_.emplace_back(); }
  [[nodiscard]] const std::vector<std::vector<StandInUse>>& uses() const { return uses_; }

  /// As a kernel takes it. A pointer, a texture object and a surface object all have 64 bits.
  std::vector<std::byte> bytes_of(const Argument& argument);
  /// Of device memory that holds `bytes` for as long as the plan lives.
  uint64_t address_of(const std::vector<std::byte>& bytes) { return memory_.resolve(keep(bytes)).address; }
  void set(const Function& function, const ModuleVariable& variable);

  void enqueue(const std::vector<StandInCopy>& copies, cudaStream_t stream) const;

 private:
  /// A CUDA array, or else a module variable.
  struct StandIn {
    Owned<cudaArray_t, cudaFreeArray> array;
    BufferArgument image;
    void* variable = nullptr;
  };

  uint64_t handle_for(const BufferArgument& buffer);
  cudaArray_t array_for(const BufferArgument& buffer);
  /// A view, past the plan's own operands, of device memory that holds `bytes`.
  View keep(const std::vector<std::byte>& bytes);

  Memory memory_;
  cudaStream_t stream_;
  std::vector<StandIn> stand_ins_;
  std::vector<std::vector<StandInUse>> uses_;
  std::vector<cudaTextureObject_t> textures_;
  std::vector<cudaSurfaceObject_t> surfaces_;
  std::map<std::vector<std::byte>, View> kept_;
  std::vector<Owned<void*, cudaFree>> allocations_;
};

}  // namespace twinbench::cuda
