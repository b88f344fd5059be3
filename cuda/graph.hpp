// Work that is recorded once as a CUDA graph and can be run many times: the twin of a command buffer.
#pragma once

#include <functional>

#include "cuda/api.hpp"

namespace twinbench::cuda {

/// While it lives, this thread may allocate and wait although one of the program's streams is capturing a graph.
class BesideCapture {
 public:
  BesideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  BesideCapture(BesideCapture&&) = delete;
  ~BesideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

class Graph {
 public:
  /// Captures what `enqueue` puts on `stream`.
  Graph(cudaStream_t stream, const std::function<void()>& enqueue);

  void launch() const { launch(stream_); }
  void launch(cudaStream_t stream) const;
  void wait() const;
  void run() const {
    launch();
    wait();
  }

 private:
  cudaStream_t stream_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

}  // namespace twinbench::cuda
