#include "cuda/graph.hpp"

namespace twinbench::cuda {

Graph::Graph(cudaStream_t stream, const std::function<void()>& enqueue) : stream_(stream) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  std::exception_ptr failure;
  try {
    enqueue();
  } catch (...) {
    failure = std::current_exception();  // the capture has to end either way, or the stream stays unusable
  }
  cudaGraph_t graph = nullptr;
  const cudaError_t ended = cudaStreamEndCapture(stream, &graph);
  const Owned<cudaGraph_t, cudaGraphDestroy> owner(graph);
  if (failure) {
    cudaGetLastError();
    std::rethrow_exception(failure);
  }
  check(ended, "cudaStreamEndCapture");

  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, 0), "cudaGraphInstantiate");
  executable_.reset(executable);
  check(cudaGraphUpload(executable, stream), "cudaGraphUpload");
}

void Graph::launch(cudaStream_t stream) const { check(cudaGraphLaunch(executable_.get(), stream), "cudaGraphLaunch"); }

void Graph::wait() const { check(cudaStreamSynchronize(stream_), "running a CUDA graph"); }

}  // namespace twinbench::cuda
