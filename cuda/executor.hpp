// Turns a plan into launches. It knows no algorithm.
#pragma once

#include "cuda/functions.hpp"
#include "cuda/graph.hpp"
#include "cuda/native.hpp"

namespace twinbench::cuda {

class PreparedPlan final : public Prepared {
 public:
  /// `run` uses `own_stream`, which is of the device numbered `ordinal`.
  PreparedPlan(int ordinal, cudaStream_t own_stream, Functions& functions, const Plan& plan, const Memory& memory);

  void enqueue(cudaStream_t stream) const;
  void run() override;
  [[nodiscard]] std::vector<KernelResources> resources() const override { return resources_; }

 private:
  int ordinal_;
  cudaStream_t own_stream_;
  std::vector<Enqueue> steps_;
  std::vector<KernelResources> resources_;
  std::optional<Graph> graph_;
};

}  // namespace twinbench::cuda
