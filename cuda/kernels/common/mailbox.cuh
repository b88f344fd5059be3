// Slots through which the workgroups of one launch pass values. Each 64-bit word carries 32 bits of the value and a
// stamp, so one relaxed atomic moves both and no fence is needed. A reader takes only the stamp that it expects, which
// the slot must not have held before.
#ifndef TWINBENCH_COMMON_MAILBOX_CUH
#define TWINBENCH_COMMON_MAILBOX_CUH

#include "common/pointers.cuh"

namespace kernels {

template <class T>
constexpr uint SLOT_WORDS = sizeof(T) / 4;

// Differs: PTX moves a slot's two words in one instruction, though each is atomic only by itself.
template <class T>
__device__ void publish(uint64_t* slots, uint slot, uint stamp, T value) {
  const Bits<T> bits = to_bits(value);
  uint64_t* const at = slots + slot * SLOT_WORDS<T>;
  const uint64_t low = (uint64_t(stamp) << 32) + uint(bits);
  if constexpr (SLOT_WORDS<T> == 1) {
    asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(at), "l"(low) : "memory");
  } else {
    const uint64_t high = (uint64_t(stamp) << 32) + (bits >> 32);
    asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(at), "l"(low), "l"(high) : "memory");
  }
}

// Starts to bring a slot into L2, so that neither its writer nor its readers wait for DRAM later.
template <class T>
__device__ void fetch_slot(uint64_t* slots, uint slot) {
  atomicOr(reinterpret_cast<uint*>(slots + slot * SLOT_WORDS<T>), 0u);
}

template <class T>
__device__ bool try_read(const uint64_t* slots, uint slot, uint stamp, T& value) {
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
  const bool ready = uint(low >> 32) == stamp && uint(high >> 32) == stamp;
  if (ready) value = from_bits<T>(bits);
  return ready;
}

// For numbers so small that one word holds the stamp too.
__device__ inline void post_word(uint* words, uint index, uint word) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(words + index), "r"(word) : "memory");
}

__device__ inline uint peek_word(const uint* words, uint index) {
  uint word;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(words + index) : "memory");
  return word;
}

}  // namespace kernels

#endif
