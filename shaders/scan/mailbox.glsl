// Write-once slots through which the workgroups of one launch pass values. They must start zeroed.
// Each 64-bit word carries 32 bits of the value and a flag, so one relaxed atomic moves both and no fence is needed.
#include "common/pointers.glsl"

layout(buffer_reference, std430, buffer_reference_align = 8) coherent buffer Mailbox { uint64_t word; };

const uint SLOT_WORDS = SIZEOF_T / 4;

void publish(Pointer slots, uint slot, T value) {
  [[unroll]] for (uint w = 0; w < SLOT_WORDS; ++w) {
    const uint64_t word = (1ul << 32) | uint(to_bits(value) >> (32 * w));
    atomicStore(Mailbox(slots + uint64_t(slot * SLOT_WORDS + w) * 8).word, word, gl_ScopeDevice, 0, 0);
  }
}

bool try_read(Pointer slots, uint slot, inout T value) {
  Bits bits = 0;
  uint flags = 1;
  [[unroll]] for (uint w = 0; w < SLOT_WORDS; ++w) {
    const uint64_t word = atomicLoad(Mailbox(slots + uint64_t(slot * SLOT_WORDS + w) * 8).word, gl_ScopeDevice, 0, 0);
    bits |= Bits(uint(word)) << (32 * w);
    flags &= uint(word >> 32);
  }
  if (flags != 0) value = from_bits(bits);
  return flags != 0;
}
