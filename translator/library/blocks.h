// CUB's reductions, scans, loads and stores for a warp or a block, in place of the toolkit's. They have shared memory
// of their own, so TempStorage holds nothing. Floats may be added in another order than CUB's.
#pragma once

#include <twinbench/warps.h>

namespace cub {
namespace own = twinbench_library;

using Sum = own::plus<>;
using Min = own::less<>;
using Max = own::greater<>;

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT,
  BLOCK_LOAD_STRIPED,
  BLOCK_LOAD_VECTORIZE,
  BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT,
  BLOCK_STORE_STRIPED,
  BLOCK_STORE_VECTORIZE,
  BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE
};

struct Collective {
  struct TempStorage {};
  Collective() = default;
  __device__ explicit Collective(TempStorage&) {}
  __device__ static int rank() { return own::glsl::gl_LocalInvocationIndex(); }
};

// GLSL: this stands for CUB's scan. Each warp scans its lanes, and then adds the totals of the warps before it.
// The first `count` threads take part. `before` is undefined in the first of them.
template <int Threads, class T, class Combine>
__device__ T scan_block(T value, Combine combine, int count, T& before, T& total) {
  __shared__ T warp_totals[(Threads + 31) / 32];
  const int thread = Collective::rank();
  value = own::scan_lanes(value, combine, 32);
  before = own::shuffle_up(value, 1, 32);
  if (thread % 32 == 31 ? thread < count : thread == count - 1) warp_totals[thread / 32] = value;
  own::glsl::barrier();
  total = warp_totals[0];
#pragma unroll
  for (int warp = 1; warp < (Threads + 31) / 32; ++warp) {
    if (warp == thread / 32) {
      before = thread % 32 == 0 ? total : combine(total, before);
      value = combine(total, value);
    }
    if (warp * 32 < count) total = combine(total, warp_totals[warp]);
  }
  own::glsl::barrier();
  return value;
}

template <int Items, class T, class Combine>
__device__ T reduce_items(const T (&items)[Items], Combine combine) {
  T total = items[0];
#pragma unroll
  for (int i = 1; i < Items; ++i) total = combine(total, items[i]);
  return total;
}

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1>
struct BlockReduce : Collective {
  using Collective::Collective;

  template <class Combine>
  __device__ T Reduce(T value, Combine combine, int count = X * Y * Z) {
    T before, total;
    scan_block<X * Y * Z>(value, combine, own::glsl::min(count, X * Y * Z), before, total);
    return total;
  }
  template <int Items, class Combine>
  __device__ T Reduce(T (&items)[Items], Combine combine) {
    return Reduce(reduce_items(items, combine), combine);
  }
  __device__ T Sum(T value, int count = X * Y * Z) { return Reduce(value, cub::Sum(), count); }
  template <int Items>
  __device__ T Sum(T (&items)[Items]) {
    return Reduce(items, cub::Sum());
  }
};

template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1>
struct BlockScan : Collective {
  using Collective::Collective;

  template <class Combine>
  __device__ void InclusiveScan(T value, T& result, Combine combine, T& total) {
    T before;
    result = scan_block<X * Y * Z>(value, combine, X * Y * Z, before, total);
  }
  template <class Combine>
  __device__ void ExclusiveScan(T value, T& result, T first, Combine combine, T& total) {
    T before;
    scan_block<X * Y * Z>(value, combine, X * Y * Z, before, total);
    result = rank() == 0 ? first : combine(first, before);
  }
  template <int Items, class Combine>
  __device__ void InclusiveScan(T (&values)[Items], T (&results)[Items], Combine combine, T& total) {
    T running;
    scan_block<X * Y * Z>(reduce_items(values, combine), combine, X * Y * Z, running, total);
#pragma unroll
    for (int i = 0; i < Items; ++i)
      results[i] = running = i == 0 && rank() == 0 ? values[i] : combine(running, values[i]);
  }
  template <int Items, class Combine>
  __device__ void ExclusiveScan(T (&values)[Items], T (&results)[Items], T first, Combine combine, T& total) {
    T running;
    ExclusiveScan(reduce_items(values, combine), running, first, combine, total);
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const T value = values[i];
      results[i] = running;
      running = combine(running, value);
    }
  }
  template <class Values, class Results, class Combine>
  __device__ void InclusiveScan(Values&& values, Results& results, Combine combine) {
    T total;
    InclusiveScan(values, results, combine, total);
  }
  template <class Values, class Results, class Combine>
  __device__ void ExclusiveScan(Values&& values, Results& results, T first, Combine combine) {
    T total;
    ExclusiveScan(values, results, first, combine, total);
  }
  template <class... Total>
  __device__ void InclusiveSum(T value, T& result, Total&... total) {
    InclusiveScan(value, result, Sum(), total...);
  }
  template <class... Total>
  __device__ void ExclusiveSum(T value, T& result, Total&... total) {
    ExclusiveScan(value, result, T{}, Sum(), total...);
  }
  template <int Items, class... Total>
  __device__ void InclusiveSum(T (&values)[Items], T (&results)[Items], Total&... total) {
    InclusiveScan(values, results, Sum(), total...);
  }
  template <int Items, class... Total>
  __device__ void ExclusiveSum(T (&values)[Items], T (&results)[Items], Total&... total) {
    ExclusiveScan(values, results, T{}, Sum(), total...);
  }
};

template <class T, int Lanes = 32>
struct WarpReduce : Collective {
  using Collective::Collective;
  static_assert((Lanes & (Lanes - 1)) == 0);

  template <class Combine>
  __device__ T Reduce(T value, Combine combine, int count = Lanes) {
    return own::shuffle_from(own::scan_lanes(value, combine, Lanes), own::glsl::min(count, Lanes) - 1, Lanes);
  }
  __device__ T Sum(T value, int count = Lanes) { return Reduce(value, cub::Sum(), count); }
};

template <class T, int Lanes = 32>
struct WarpScan : Collective {
  using Collective::Collective;
  static_assert((Lanes & (Lanes - 1)) == 0);

  template <class Combine, class... Total>
  __device__ void InclusiveScan(T value, T& result, Combine combine, Total&... total) {
    result = own::scan_lanes(value, combine, Lanes);
    ((total = own::shuffle_from(result, Lanes - 1, Lanes)), ...);
  }
  template <class... Total>
  __device__ void InclusiveSum(T value, T& result, Total&... total) {
    InclusiveScan(value, result, Sum(), total...);
  }
  template <class... Total>
  __device__ void ExclusiveSum(T value, T& result, Total&... total) {
    InclusiveSum(value, value, total...);
    value = own::shuffle_up(value, 1, Lanes);
    result = rank() % Lanes == 0 ? T{} : value;
  }
};

template <class T, int X, int Items, BlockLoadAlgorithm Order = BLOCK_LOAD_DIRECT, int Y = 1, int Z = 1>
struct BlockLoad : Collective {
  using Collective::Collective;

  template <class Source, class... Filler>
  __device__ void Load(const Source* source, T (&items)[Items], int count = X * Y * Z * Items, Filler... filler) {
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const int index = Order == BLOCK_LOAD_STRIPED ? i * X * Y * Z + rank() : rank() * Items + i;
      ((items[i] = filler), ...);
      if (index < count) items[i] = source[index];
    }
  }
};

template <class T, int X, int Items, BlockStoreAlgorithm Order = BLOCK_STORE_DIRECT, int Y = 1, int Z = 1>
struct BlockStore : Collective {
  using Collective::Collective;

  template <class Target>
  __device__ void Store(Target* target, const T (&items)[Items], int count = X * Y * Z * Items) {
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const int index = Order == BLOCK_STORE_STRIPED ? i * X * Y * Z + rank() : rank() * Items + i;
      if (index < count) target[index] = items[i];
    }
  }
};

}  // namespace cub
