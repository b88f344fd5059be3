// Turns a plan into launches. It knows no algorithm.
#pragma once

#include "cuda/functions.hpp"
#include "cuda/graph.hpp"
#include "cuda/native.hpp"
#include "cuda/resources.hpp"

namespace twinbench::cuda {

class PreparedPlan final : public Prepared {
 public:
  /// `run` uses `own_stream`, which is of the device numbered `ordinal`.
  PreparedPlan(int ordinal, cudaStream_t own_stream, Functions& functions, const Plan& plan, const Memory& memory);

  void enqueue(cudaStream_t stream) const;
  /// The three parts of `enqueue`. The first fills images and variables, and the last reads them back.
  void enqueue_set_up(cudaStream_t stream) const { plan_resources_.enqueue(copies_.first, stream); }
  void enqueue_steps(cudaStream_t stream) const;
  void enqueue_read_back(cudaStream_t stream) const { plan_resources_.enqueue(copies_.last, stream); }
  [[nodiscard]] bool has_set_up() const { return !copies_.first.empty(); }

  void run() override;
  [[nodiscard]] std::vector<KernelResources> resources() const override { return resources_; }

 private:
  int ordinal_;
  cudaStream_t own_stream_;
  PlanResources plan_resources_;
  CopySchedule copies_;
  std::vector<Enqueue> steps_;
  std::vector<KernelResources> resources_;
  std::optional<Graph> graph_;
};

}  // namespace twinbench::cuda
