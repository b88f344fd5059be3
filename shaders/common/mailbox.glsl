// Slots through which the workgroups of one launch pass values. Each must be zeroed, or emptied by its reader, first.
// Each 64-bit word carries 32 bits of the value and a flag, so one relaxed atomic moves both and no fence is needed.
#ifndef TWINBENCH_COMMON_MAILBOX_GLSL
#define TWINBENCH_COMMON_MAILBOX_GLSL

#include "common/pointers.glsl"

layout(buffer_reference, std430, buffer_reference_align = 8) coherent buffer Mailbox { uint64_t word; };

const uint SLOT_WORDS = SIZEOF_T / 4;

void write_slot(Pointer slots, uint slot, uint64_t flag, Bits bits) {
  [[unroll]] for (uint w = 0; w < SLOT_WORDS; ++w) {
    // A sum, since at 16 lanes lavapipe's compiler crashes on an OR of two halves that vary between them.
    const uint64_t word = (flag << 32) + uint(bits >> (32 * w));
    atomicStore(Mailbox(slots + uint64_t(slot * SLOT_WORDS + w) * 8).word, word, gl_ScopeDevice, 0, 0);
  }
}

void publish(Pointer slots, uint slot, T value) { write_slot(slots, slot, 1, to_bits(value)); }
void empty_slot(Pointer slots, uint slot) { write_slot(slots, slot, 0, 0); }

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

#endif
