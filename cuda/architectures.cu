// Only nvcc knows what `native` or `all` in CMAKE_CUDA_ARCHITECTURES came to.
#include "cuda/kernel_table.hpp"

namespace twinbench::cuda {

std::vector<int> built_architectures() {
  std::vector<int> architectures{__CUDA_ARCH_LIST__};
  for (int& architecture : architectures) architecture /= 10;
  return architectures;
}

}  // namespace twinbench::cuda
