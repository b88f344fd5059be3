// The fragments of SIDE by SIDE that tensor cores multiply, and sum in f32.
// Differs: each API has its own names for these.
#ifndef TWINBENCH_MATMUL_FRAGMENTS_CUH
#define TWINBENCH_MATMUL_FRAGMENTS_CUH

#include <mma.h>

#include "common/subgroup.cuh"
#include "matmul/tiles.cuh"

namespace kernels::matmul {

namespace wmma = nvcuda::wmma;

template <int SIDE>
using LeftFragment = wmma::fragment<wmma::matrix_a, SIDE, SIDE, SIDE, __half, wmma::row_major>;
template <int SIDE>
using RightFragment = wmma::fragment<wmma::matrix_b, SIDE, SIDE, SIDE, __half, wmma::row_major>;
template <int SIDE>
using SumFragment = wmma::fragment<wmma::accumulator, SIDE, SIDE, SIDE, float>;

__device__ inline Vector<uint> halves_at(const void* at, bool inside) {
  return inside ? load_vector(static_cast<const uint*>(at), 0) : Vector<uint>{};
}

// `staged` is an array of 16-byte vectors in shared memory, and `at` and `pitch` count those.
template <class Fragment>
__device__ void read_fragment(Fragment& fragment, const Vector<uint>* staged, uint at, uint pitch) {
  wmma::load_matrix_sync(fragment, reinterpret_cast<const __half*>(staged + at), 8 * pitch);
}

// Stores what lies inside the product of a fragment whose corner is at row `top` and column `side`. No API says which
// lane has which sum, so they leave through the subgroup's own part of `staged`.
template <int SIDE>
__device__ void store_sums(const SumFragment<SIDE>& sums, Vector<uint>* staged, float* product, uint top, uint side,
                           const MatmulParams& p) {
  const uint own = subgroup_index() * SIDE * SIDE / 4;
  wmma::store_matrix_sync(reinterpret_cast<float*>(staged + own), sums, SIDE, wmma::mem_row_major);
  subgroup_barrier();
#pragma unroll
  for (uint n = 0; n < SIDE * SIDE / SUBGROUP_WIDTH; ++n) {
    const uint i = n * SUBGROUP_WIDTH + lane_index();
    const uint row = top + i / SIDE;
    const uint column = side + i % SIDE;
    const float sum = __uint_as_float(staged[own + i / 4][i % 4]);
    if (row < p.rows && column < p.columns) (product + uint64_t(row) * p.columns)[column] = sum;
  }
  subgroup_barrier();
}

template <int SIDE>
__device__ void clear_sums(SumFragment<SIDE>& sums) {
  wmma::fill_fragment(sums, 0.0f);
}

template <int SIDE>
__device__ void multiply_add(SumFragment<SIDE>& sums, const LeftFragment<SIDE>& left,
                             const RightFragment<SIDE>& right) {
  wmma::mma_sync(sums, left, right, sums);
}

// A lane's own part of a factor's fragment, where that is 8 halves. No API says which they are. `wmma` has room for
// 16, as Volta needed; the code for every later generation reads only the first 8.
template <class Fragment>
__device__ Vector<uint> own_words(const Fragment& fragment) {
  const uint* words = reinterpret_cast<const uint*>(fragment.x);
  return {words[0], words[1], words[2], words[3]};
}

template <class Fragment>
__device__ void set_own_words(Fragment& fragment, Vector<uint> words) {
#pragma unroll
  for (uint w = 0; w < 8; ++w) reinterpret_cast<uint*>(fragment.x)[w] = words[w % 4];
}

}  // namespace kernels::matmul

#endif
