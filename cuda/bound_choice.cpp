#include "cuda/bound_choice.hpp"

#include "params/core.h"

#if CUDART_VERSION < 13000  // these took their present arguments under other names
#undef cudaStreamGetCaptureInfo
#undef cudaStreamUpdateCaptureDependencies
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v3
#define cudaStreamUpdateCaptureDependencies cudaStreamUpdateCaptureDependencies_v2
#define cudaGraphAddNode cudaGraphAddNode_v2
#endif

namespace twinbench::cuda {
namespace {

std::vector<std::byte> gates_of(const Choice& choice) {
  std::vector<uint32_t> words(choice.branches.size() * GATE_WORDS);
  for (size_t i = 0; i < choice.branches.size(); ++i) {
    words[i * GATE_WORDS + GATE_LEAST] = choice.branches[i].range.least;
    words[i * GATE_WORDS + GATE_MOST] = choice.branches[i].range.most;
  }
  const auto bytes = std::as_bytes(std::span(words));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

BoundChoice::BoundChoice(const Choice& choice, Functions& functions, const Memory& memory, PlanResources& resources,
                         cudaStream_t own_stream)
    : choose_(functions.get({"core/choose", Type::u32})),
      counter_(memory.resolve(choice.branches[0].range.count).address),
      gates_(resources.address_of(gates_of(choice))),
      branches_(choice.branches.size()) {
  for (size_t i = 0; i < branches_.size(); ++i) {
    for (const Step& step : choice.branches[i].steps) {
      const Dispatch& dispatch = dispatch_of(step);
      resources.begin_step();
      branches_[i].emplace_back(functions.get(dispatch.kernel), dispatch, memory, resources);
    }
  }
  alone_.emplace(own_stream, [&] { capture(own_stream); });
}

void BoundChoice::enqueue(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream, &status), "cudaStreamIsCapturing");
  if (status != cudaStreamCaptureStatusNone) return capture(stream);
  if (alone_) alone_->launch(stream);
}

void BoundChoice::capture(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph), "cudaStreamGetCaptureInfo");
  cudaGraphConditionalHandle handle = 0;
  check(cudaGraphConditionalHandleCreate(&handle, graph), "cudaGraphConditionalHandleCreate");

  ChooseParams p{handle, uint32_t(branches_.size())};
  std::array<void*, 3> parameters{&counter_, &gates_, &p};
  check(cudaLaunchKernel(choose_.handle, 1, CHOOSE_THREADS, parameters.data(), 0, stream), "launching core/choose");

  const cudaGraphNode_t* before = nullptr;
  size_t count = 0;
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &before, nullptr, &count),
        "cudaStreamGetCaptureInfo");
  cudaGraphNodeParams choice{cudaGraphNodeTypeConditional};
  choice.conditional = {handle, cudaGraphCondTypeSwitch, p.gates};
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddNode(&node, graph, before, nullptr, count, &choice), "adding a switch node to a graph");
  for (size_t i = 0; i < branches_.size(); ++i) {
    cudaGraphNode_t last = nullptr;
    for (BoundDispatch& dispatch : branches_[i]) last = dispatch.add_to(choice.conditional.phGraph_out[i], last);
  }
  check(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, cudaStreamSetCaptureDependencies),
        "cudaStreamUpdateCaptureDependencies");
}

}  // namespace twinbench::cuda
