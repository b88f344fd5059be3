// Rewrites a factor as the registers of its fragments: a subgroup loads one fragment, and each lane stores the 8 halves
// that it got. The fragments that a subgroup of `packed` takes in one step lie together, and its steps follow in order.
// Instances: <u32, 16, 0|1>
#include <mma.h>

#include "matmul/fragments.cuh"

namespace kernels::matmul {

template <class T, uint SIDE, uint IS_RIGHT>
__global__ void __launch_bounds__(MATMUL_THREADS)
    pack(const T* __restrict__ source, T* __restrict__ target, PackParams p) {
  // Differs: `wmma` needs its fragments to start at multiples of 32 bytes.
  alignas(32) __shared__ Vector<uint> staged[MATMUL_THREADS];

  // 1. Stage the fragment. Past an edge there are zeros.
  const uint fragment = group_index() * (MATMUL_THREADS / SUBGROUP_WIDTH) + subgroup_index();
  const uint down = fragment / p.across, across = fragment % p.across;
  const uint row = down * SIDE + lane_index() / (SIDE / 8);
  const uint column = across * SIDE + lane_index() % (SIDE / 8) * 8;
  const T* from = source + (uint64_t(min(row, p.rows - 1)) * p.pitch + min(column, p.pitch - 8)) / 2;
  staged[threadIdx.x] = halves_at(from, row < p.rows && column < p.pitch);
  subgroup_barrier();

  // 2. Load it as the tensor cores take it, and store that.
  LeftFragment<SIDE> left;
  RightFragment<SIDE> right;
  if (IS_RIGHT == 0) read_fragment(left, staged, subgroup_index() * SUBGROUP_WIDTH, SIDE / 8);
  if (IS_RIGHT != 0) read_fragment(right, staged, subgroup_index() * SUBGROUP_WIDTH, SIDE / 8);
  const Vector<uint> own = IS_RIGHT == 0 ? own_words(left) : own_words(right);
  const uint line = IS_RIGHT != 0 ? across : down, step = IS_RIGHT != 0 ? down : across;
  const uint64_t place = (uint64_t(line / p.lines) * p.steps + step) * p.lines + line % p.lines;
  if (down < p.down) store_vector(target + place * SUBGROUP_WIDTH * 4, lane_index() * 4, own);
}

}  // namespace kernels::matmul
