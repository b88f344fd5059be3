// Slots through which the workgroups of one launch pass values. Each must be zeroed, or emptied by its reader, first.
// Each 64-bit word carries 32 bits of the value and a flag, so one relaxed atomic moves both and no fence is needed.
#ifndef TWINBENCH_COMMON_MAILBOX_CUH
#define TWINBENCH_COMMON_MAILBOX_CUH

#include "common/pointers.cuh"

namespace kernels {

template <class T>
constexpr uint SLOT_WORDS = sizeof(T) / 4;

// Differs: PTX moves a slot's two words in one instruction, though each is atomic only by itself.
template <class T>
__device__ void write_slot(uint64_t* slots, uint slot, uint64_t flag, Bits<T> bits) {
  uint64_t* const at = slots + slot * SLOT_WORDS<T>;
  const uint64_t low = (flag << 32) + uint(bits);
  if constexpr (SLOT_WORDS<T> == 1) {
    asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(at), "l"(low) : "memory");
  } else {
    const uint64_t high = (flag << 32) + (bits >> 32);
    asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(at), "l"(low), "l"(high) : "memory");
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
  const uint64_t* const at = slots + slot * SLOT_WORDS<T>;
  uint64_t low;
  uint64_t high;
  if constexpr (SLOT_WORDS<T> == 1) {
    asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(low) : "l"(at) : "memory");
    high = low;
  } else {
    asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];" : "=l"(low), "=l"(high) : "l"(at) : "memory");
  }
  const auto bits = Bits<T>(high << 32 | uint(low));
  const uint flags = uint((low & high) >> 32);
  if (flags != 0) value = from_bits<T>(bits);
  return flags != 0;
}

}  // namespace kernels

#endif
