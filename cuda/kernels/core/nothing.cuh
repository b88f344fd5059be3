// Does nothing. Its time is the floor under every other measurement.
// Instances: <u32>
#include "common/types.cuh"

namespace kernels::core {

template <class T>
__global__ void nothing() {}

}  // namespace kernels::core
