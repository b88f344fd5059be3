// Branches as a switch node of a graph, which costs nothing for the launches that it leaves out.
#pragma once

#include <deque>

#include "choice.hpp"
#include "cuda/bound_dispatch.hpp"
#include "cuda/graph.hpp"

namespace twinbench::cuda {

class BoundChoice {
 public:
  /// `own_stream` serves for set-up.
  BoundChoice(const Choice& choice, Functions& functions, const Memory& memory, PlanResources& resources,
              cudaStream_t own_stream);

  /// Adds the nodes to the graph that `stream` is capturing, or else launches a graph of their own.
  void enqueue(cudaStream_t stream);

 private:
  void capture(cudaStream_t stream);

  const Function& choose_;
  uint64_t counter_;
  uint64_t gates_;
  std::vector<std::deque<BoundDispatch>> branches_;
  std::optional<Graph> alone_;
};

}  // namespace twinbench::cuda
