#include "cuda/api.hpp"

#include "twinbench/error.hpp"

namespace twinbench::cuda {

void check(cudaError_t result, const std::string& call) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // clears the error unless it is sticky, so that a later launch is not blamed for it
  throw Error(Failure::device, call + " failed: " + cudaGetErrorString(result) + " (" + cudaGetErrorName(result) + ")");
}

}  // namespace twinbench::cuda
