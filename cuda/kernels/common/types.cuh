// The vocabulary of every kernel: element types, 16-byte vectors and the workgroup's number.
// Kernels include no standard header, so that NVRTC can compile them too.
#ifndef TWINBENCH_COMMON_TYPES_CUH
#define TWINBENCH_COMMON_TYPES_CUH

#include "params/common.h"

using i32 = int;
using u32 = uint;
using i64 = int64_t;
using u64 = uint64_t;
using f32 = float;
using f64 = double;

namespace kernels {

// Differs: a warp is always 32 threads; a Vulkan subgroup's width is a specialisation constant.
constexpr uint SUBGROUP_WIDTH = 32;
constexpr uint ALL_LANES = 0xffffffff;

template <class T>
constexpr bool IS_FLOAT = T(0.5) != T(0);
template <class T>
constexpr bool IS_SIGNED = !(T(-1) > T(0));

template <uint BYTES>
struct Unsigned {
  using type = u32;
};
template <>
struct Unsigned<8> {
  using type = u64;
};
template <class T>
using Bits = typename Unsigned<sizeof(T)>::type;

template <class T>
__device__ Bits<T> to_bits(T x) {
  Bits<T> bits;
  memcpy(&bits, &x, sizeof(T));
  return bits;
}

template <class T>
__device__ T from_bits(Bits<T> bits) {
  T x;
  memcpy(&x, &bits, sizeof(T));
  return x;
}

// The elements in 16 bytes, the widest load.
template <class T>
constexpr uint VECTOR_SIZE = 16 / sizeof(T);

template <class T>
struct alignas(16) Vector {
  T elements[VECTOR_SIZE<T>];
  __device__ T& operator[](uint i) { return elements[i]; }
  __device__ const T& operator[](uint i) const { return elements[i]; }
};

// From sm_90 on, the executor starts a kernel that calls this before the last launch has ended. So it must come first,
// and the kernel may have no `__restrict__` pointer, whose loads the compiler is free to move above it.
// A kernel that `lets_next_start` has that launch's workgroups wait beside its own. One that fills its multiprocessors
// should not: they would pile up on the first to come free.
__device__ inline void await_last_launch([[maybe_unused]] bool lets_next_start) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  if (lets_next_start) asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// The planner folds a long row of workgroups over all three axes; this undoes it.
__device__ inline uint group_index() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
__device__ inline uint group_count() { return gridDim.x * gridDim.y * gridDim.z; }

}  // namespace kernels

#endif
