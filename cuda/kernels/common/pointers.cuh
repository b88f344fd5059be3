// Loads and stores of 16 bytes of global memory. Indices count elements, also for vectors.
#ifndef TWINBENCH_COMMON_POINTERS_CUH
#define TWINBENCH_COMMON_POINTERS_CUH

#include "common/types.cuh"

namespace kernels {

__device__ inline Vector<uint> splat(uint word) { return {word, word, word, word}; }

template <class T>
__device__ Vector<T> load_vector(const T* pointer, uint index) {
  return *reinterpret_cast<const Vector<T>*>(pointer + index);
}

// L2 gives these lines up first, and so keeps what the last launch wrote, which would otherwise go to DRAM meanwhile.
// Differs: SPIR-V has the same hint, `Nontemporal`, but NVIDIA's driver 580 ignores it. Shaders load as usual.
template <class T>
__device__ Vector<T> load_vector_once(const T* pointer, uint index) {
  const uint4 words = __ldcs(reinterpret_cast<const uint4*>(pointer + index));
  Vector<T> x;
  memcpy(&x, &words, sizeof(x));
  return x;
}

template <class T>
__device__ void store_vector(T* pointer, uint index, Vector<T> x) {
  // Assigning the struct would let the compiler split the store into its elements.
  uint4 words;
  memcpy(&words, &x, sizeof(words));
  asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(pointer + index), "r"(words.x), "r"(words.y),
               "r"(words.z), "r"(words.w)
               : "memory");
}

__device__ inline uint2 load_two_words(const uint* pointer, uint pair) {
  return reinterpret_cast<const uint2*>(pointer)[pair];
}

__device__ inline Vector<uint> load_four_words(const uint* pointer, uint index) { return load_vector(pointer, index); }

__device__ inline void store_four_words(uint* pointer, uint index, Vector<uint> x) { store_vector(pointer, index, x); }

__device__ inline void store_two_words(uint* pointer, uint pair, uint low, uint high) {
  reinterpret_cast<uint64_t*>(pointer)[pair] = uint64_t(high) << 32 | low;
}

// A count may be in device memory, and is then clamped to the capacity that the host planned for.
__device__ inline bool is_counted(const uint* counter) { return counter != nullptr; }

template <class Count>
__device__ Count live_count(const uint* counter, Count capacity) {
  return is_counted(counter) ? min(Count(*counter), capacity) : capacity;
}

template <class Params>
__device__ Params with_live_count(const uint* counter, Params p) {
  p.count = live_count(counter, p.count);
  return p;
}

// How many of `count` elements lie in the tile that starts at `first`.
__device__ inline uint valid_in_tile(uint64_t count, uint64_t first, uint tile) {
  return first < count ? uint(min(count - first, uint64_t(tile))) : 0;
}

}  // namespace kernels

#endif
