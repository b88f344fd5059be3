// Barriers and warp operations that not all threads reach, in kernels that are written for warps of 32.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

namespace cg = cooperative_groups;

constexpr unsigned all_lanes = 0xffffffff;

__global__ void return_before_barrier(const float* x, const int* k, int* out, int n) {
  __shared__ int tile[128];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  tile[threadIdx.x] = k[i] >> 4;
  __syncthreads();
  int sum = tile[threadIdx.x / 2];
  for (int turn = 0; turn < 4; ++turn) {
    out[4 * i + turn] = sum;
    if (turn == threadIdx.x % 5) {
      while (++turn < 4) out[4 * i + turn] = -1;
      return;
    }
    __syncthreads();
    sum += turn;
  }
}

__global__ void shuffles_at_the_edges(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int own = i < n ? k[i] : 0;
  const int down = __shfl_down_sync(all_lanes, own, 5), up = __shfl_up_sync(all_lanes, own, 3, 8);
  const long long wide = __shfl_xor_sync(all_lanes, own * 4099LL, 20, 16);
  const int chosen = __shfl_sync(all_lanes, own, i * 7 + 40);
  if (i >= n) return;
  reinterpret_cast<int4*>(out)[i] = make_int4(down, up, int(wide >> 9), chosen);
}

__device__ int first_odd(int value) {
  if (!__any_sync(all_lanes, value & 1)) return -1;
  return __shfl_sync(all_lanes, value, __ffs(__ballot_sync(all_lanes, value & 1)) - 1);
}

__global__ void warps_that_part(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, warp = threadIdx.x / 32;
  const unsigned members = __ballot_sync(all_lanes, i < n);
  int value = i < n ? k[i] >> 8 : 0, turns = 0;
  for (int turn = 0; turn <= warp; ++turn) {
    if (turn == 1) continue;
    value += first_odd(warp == 2 ? 2 * value : value + turn);
    if (++turns == 2 && warp == 2) break;
  }
  if (i >= n) return;
  out[4 * i] = value;
  out[4 * i + 1] = __reduce_add_sync(members, value >> 4) + turns;
  out[4 * i + 2] = __match_any_sync(members, value & 3);
  out[4 * i + 3] = warp == 1 ? __all_sync(members, value != 12345) : __popc(__ballot_sync(members, value > 0));
}

__global__ void tiles(const float* x, const int* k, int* out, int n) {
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  const int i = cg::this_grid().thread_rank(), own = i < n ? k[i] >> 8 : 0;
  const int largest = cg::reduce(warp, own, cg::greater<int>());
  const int before = cg::exclusive_scan(eight, own);
  const int votes = eight.ballot(own > 0) + 256 * eight.meta_group_rank() + 4096 * warp.meta_group_rank();
  const int count = __syncthreads_count(own > 0);
  if (i < n) reinterpret_cast<int4*>(out)[i] = make_int4(largest, before, votes, count);
}

__global__ void block_primitives(const float* x, const int* k, int* out, int n) {
  using Scan = cub::BlockScan<int, 128>;
  using Reduce = cub::BlockReduce<int, 128>;
  __shared__ Scan::TempStorage for_scan;
  __shared__ Reduce::TempStorage for_reduce;
  const int i = blockIdx.x * blockDim.x + threadIdx.x, own = i < n ? k[i] >> 12 : 0;
  int items[2] = {own, i}, total = 0;
  Scan(for_scan).ExclusiveSum(items, items, total);
  const int sum = Reduce(for_reduce).Sum(own, 100);
  if (i < n) reinterpret_cast<int4*>(out)[i] = make_int4(items[0], items[1], total, threadIdx.x == 0 ? sum : 0);
}

__global__ void through_a_buffer(const float* x, const int* k, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, first = blockIdx.x * blockDim.x;
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  if (i < n) out[4 * i] = k[i];
  __syncthreads();
  for (int part = 1; part < 4 && i < n; ++part) out[4 * i + part] = out[4 * (first + (i - first) / (part + 1))] ^ lane;
}
