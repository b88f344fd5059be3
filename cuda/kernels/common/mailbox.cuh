// Slots through which the workgroups of one launch pass values. Each must be zeroed, or emptied by its reader, first.
// Each 64-bit word carries 32 bits of the value and a flag, so one relaxed atomic moves both and no fence is needed.
#ifndef TWINBENCH_COMMON_MAILBOX_CUH
#define TWINBENCH_COMMON_MAILBOX_CUH

#include "common/pointers.cuh"

namespace kernels {

template <class T>
constexpr uint SLOT_WORDS = sizeof(T) / 4;

template <class T>
__device__ void write_slot(uint64_t* slots, uint slot, uint64_t flag, Bits<T> bits) {
#pragma unroll
  for (uint w = 0; w < SLOT_WORDS<T>; ++w) {
    const uint64_t word = (flag << 32) | uint(bits >> (32 * w));
    asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(slots + slot * SLOT_WORDS<T> + w), "l"(word) : "memory");
  }
}

template <class T>
__device__ void publish(uint64_t* slots, uint slot, T value) {
  write_slot<T>(slots, slot, 1, to_bits(value));
}

template <class T>
__device__ void empty_slot(uint64_t* slots, uint slot) {
  write_slot<T>(slots, slot, 0, 0);
}

template <class T>
__device__ bool try_read(const uint64_t* slots, uint slot, T& value) {
  Bits<T> bits = 0;
  uint flags = 1;
#pragma unroll
  for (uint w = 0; w < SLOT_WORDS<T>; ++w) {
    uint64_t word;
    asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(word) : "l"(slots + slot * SLOT_WORDS<T> + w) : "memory");
    bits |= Bits<T>(uint(word)) << (32 * w);
    flags &= uint(word >> 32);
  }
  if (flags != 0) value = from_bits<T>(bits);
  return flags != 0;
}

}  // namespace kernels

#endif
