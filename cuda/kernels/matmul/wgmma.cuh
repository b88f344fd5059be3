// Hopper's own instructions. One warp has the copy engine fill a ring of stages in shared memory. Two groups of four
// warps multiply each stage where it lies, 64 rows apiece, while the copies go on. Two blocks form a cluster: their
// tiles lie one above the other, so each copies half of the right strip for both. A cluster takes tile after tile.
// Removes: every load and store of an operand by a thread. Remains: the rate of the tensor cores.
// Only: CUDA. Vulkan has no such instructions.
// Architecture: sm_90a
#include "matmul/tiles.cuh"

namespace kernels::matmul {

// The driver's description of a matrix, and of the box that one copy takes from it. Outside the matrix a box is zero.
struct alignas(64) TensorMap {
  uint64_t opaque[16];
};

// A barrier in shared memory, which counts arrivals and bytes. When both are complete, its phase flips.
struct Gate {
  uint address;

  __device__ void open(uint arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }
  __device__ void arrive_expecting(uint bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes) : "memory");
  }
  __device__ void arrive_in(uint block) const {
    asm volatile(
        "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [there]; "
        "}" ::"r"(address),
        "r"(block)
        : "memory");
  }
  __device__ void wait(uint phase) const {
    for (uint done = 0, tries = 0; done == 0; ++tries) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(address), "r"(phase)
                   : "memory");
      if (tries == 1 << 20) __trap();  // a fault is better than a GPU that hangs
    }
  }
};

__device__ inline void cluster_barrier() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

__device__ inline void copy_box(uint to, const TensorMap& from, uint row, uint column, Gate gate) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
          to),
      "l"(&from), "r"(column), "r"(row), "r"(gate.address)
      : "memory");
}

__device__ inline void copy_box_to_cluster(uint to, const TensorMap& from, uint row, uint column, Gate gate) {
  constexpr unsigned short blocks = (1 << WGMMA_CLUSTER) - 1;
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
      "[%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
      "l"(&from), "r"(column), "r"(row), "r"(gate.address), "h"(blocks)
      : "memory");
}

constexpr uint BOX = 64;  // halves along each side, so that a row is the 128 bytes within which the engine swizzles
constexpr uint BOX_BYTES = BOX * BOX * 2;

// Tells `wgmma` that an operand is swizzled boxes side by side, in which eight rows take 1024 bytes.
__device__ inline uint64_t descriptor_of(uint address) {
  return (address & 0x3ffff) / 16 | uint64_t(BOX_BYTES / 16) << 16 | uint64_t(1024 / 16) << 32 | uint64_t(1) << 62;
}

#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4((i) + 4), SUMS_4((i) + 8), SUMS_4((i) + 12)
#define SUMS_64(i) SUMS_16(i), SUMS_16((i) + 16), SUMS_16((i) + 32), SUMS_16((i) + 48)

// Starts adding a product of 64 by 16 by 256. The last operand says that the right matrix is stored by rows.
__device__ inline void start_product(float (&sums)[128], uint left, uint right) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, "
      "%23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, "
      "%44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, "
      "%65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, "
      "%86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, "
      "%106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, "
      "%124, %125, %126, %127 "
      "}, %128, %129, 1, 1, 1, 0, 1;"
      : SUMS_64(0), SUMS_64(64)
      : "l"(descriptor_of(left)), "l"(descriptor_of(right)));
}

__device__ inline void finish_products(float (&sums)[128]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS_64(0), SUMS_64(64)::"memory");
}

#undef SUMS_4
#undef SUMS_16
#undef SUMS_64

template <class T, uint STAGES>
__global__ void __cluster_dims__(WGMMA_CLUSTER, 1, 1) __launch_bounds__(WGMMA_THREADS, 1)
    wgmma(const __grid_constant__ TensorMap left, const __grid_constant__ TensorMap right, T* product, MatmulParams p) {
  constexpr uint LEFT_BOXES = WGMMA_ROWS / BOX;
  constexpr uint RIGHT_BOXES = WGMMA_COLUMNS / BOX;
  constexpr uint STAGE_BYTES = (LEFT_BOXES + RIGHT_BOXES) * BOX_BYTES;

  extern __shared__ unsigned char room[];
  __shared__ uint64_t gates[2 * STAGES];

  const uint ring = (uint(__cvta_generic_to_shared(room)) + 1023) / 1024 * 1024;
  const uint rank = blockIdx.x % WGMMA_CLUSTER;
  const uint team = threadIdx.x / 128;
  const auto filled = [&](uint turn) { return Gate{uint(__cvta_generic_to_shared(gates + turn % STAGES))}; };
  const auto emptied = [&](uint turn) { return Gate{filled(turn).address + 8 * STAGES}; };
  const auto phase_of = [](uint turn) { return turn / STAGES % 2; };

  const auto copy_tile = [&](Tile tile, uint& turn) {
    for (uint k = 0; k < p.depth; k += WGMMA_DEPTH, ++turn) {
      const uint stage = ring + turn % STAGES * STAGE_BYTES;
      emptied(turn).wait(phase_of(turn) ^ 1);
      filled(turn).arrive_expecting(STAGE_BYTES);
      for (uint b = 0; b < LEFT_BOXES; ++b) copy_box(stage + b * BOX_BYTES, left, tile.top + b * BOX, k, filled(turn));
      for (uint b = rank; b < RIGHT_BOXES; b += WGMMA_CLUSTER) {
        copy_box_to_cluster(stage + (LEFT_BOXES + b) * BOX_BYTES, right, k, tile.left + b * BOX, filled(turn));
      }
    }
  };

  // One stage's products are still running while the next one's start, so a stage is given back a turn late.
  const auto multiply_tile = [&](float(&sums)[128], uint& turn) {
    const auto give_back = [&] {
      if (threadIdx.x % 128 < WGMMA_CLUSTER) emptied(turn - 1).arrive_in(threadIdx.x % 128);
    };
    for (uint first = 0; first < p.depth; first += WGMMA_DEPTH, ++turn) {
      const uint stage = ring + turn % STAGES * STAGE_BYTES;
      filled(turn).wait(phase_of(turn));
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (uint k = 0; k < WGMMA_DEPTH; k += 16) {
        start_product(sums, stage + team * BOX_BYTES + 2 * k, stage + LEFT_BOXES * BOX_BYTES + 2 * BOX * k);
      }
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
      if (first != 0) give_back();
    }
    finish_products(sums);
    give_back();
  };

  // A warp has 16 rows. Of each 8 by 8 sums, a lane has two neighbours.
  const auto store_tile = [&](Tile tile, const float(&sums)[128]) {
#pragma unroll
    for (uint s = 0; s < 128; s += 2) {
      const uint row = tile.top + threadIdx.x / 32 * 16 + s / 2 % 2 * 8 + threadIdx.x % 32 / 4;
      const uint column = tile.left + s / 4 * 8 + threadIdx.x % 4 * 2;
      if (row >= p.rows || column >= p.columns) continue;
      T* to = product + (uint64_t(row) * p.columns + column);
      if (p.columns % 2 == 0) {
        *reinterpret_cast<float2*>(to) = {sums[s], sums[s + 1]};
      } else {
        to[0] = sums[s];
        if (column + 1 < p.columns) to[1] = sums[s + 1];
      }
    }
  };

  // 1. A stage is filled by one announcement and its bytes, and emptied by every team of the cluster.
  if (threadIdx.x < STAGES) {
    filled(threadIdx.x).open(1);
    emptied(threadIdx.x).open(LEFT_BOXES * WGMMA_CLUSTER);
    asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async;" ::: "memory");
  }
  cluster_barrier();

  // 2. Copy or multiply each of the cluster's tiles.
  uint turn = 0;
  for (uint number = blockIdx.x / WGMMA_CLUSTER;; number += gridDim.x / WGMMA_CLUSTER) {
    Tile tile = find_tile(p, number, WGMMA_CLUSTER * WGMMA_ROWS, WGMMA_COLUMNS);
    if (tile.slice != 0) break;
    tile.top += rank * WGMMA_ROWS;
    if (team < LEFT_BOXES) {
      float sums[128] = {};
      multiply_tile(sums, turn);
      store_tile(tile, sums);
    } else if (threadIdx.x % 32 == 0) {
      copy_tile(tile, turn);
    }
  }

  // 3. A block's shared memory must outlast the other block's arrivals.
  cluster_barrier();
}

}  // namespace kernels::matmul
