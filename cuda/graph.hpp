// Work that is recorded once as a CUDA graph and can be run many times: the twin of a command buffer.
#pragma once

#include <functional>

#include "cuda/api.hpp"

namespace twinbench::cuda {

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
