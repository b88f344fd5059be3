// Running totals inside each tile, by CUB's block scan.
#include <cub/block/block_scan.cuh>
#include <limits>

#include "sample_helpers.h"

namespace scans {

constexpr int kThreads = 128;

__global__ void __launch_bounds__(kThreads)
    scanTiles(const int* __restrict__ values, int* __restrict__ totals, int count) {
  using BlockScan = cub::BlockScan<int, kThreads>;
  __shared__ typename BlockScan::TempStorage storage;
  const int i = blockIdx.x * kThreads + threadIdx.x;
  int value = i < count ? values[i] : 0;
  BlockScan(storage).InclusiveSum(value, value);
  if (i < count) totals[i] = value;
}

}  // namespace scans

int main() {
  const int count = 1 << 12;
  static_assert(count < std::numeric_limits<int>::max());
  int *values, *totals;
  checkCuda(cudaMallocManaged(&values, count * sizeof(int)));
  checkCuda(cudaMallocManaged(&totals, count * sizeof(int)));
  scans::scanTiles<<<divideUp(count, scans::kThreads), scans::kThreads>>>(values, totals, count);
  checkCuda(cudaDeviceSynchronize());
}
