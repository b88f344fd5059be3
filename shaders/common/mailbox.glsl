// Slots through which the workgroups of one launch pass values. Each 64-bit word carries 32 bits of the value and a
// stamp, so one relaxed atomic moves both and no fence is needed. A reader takes only the stamp that it expects, which
// the slot must not have held before.
#ifndef TWINBENCH_COMMON_MAILBOX_GLSL
#define TWINBENCH_COMMON_MAILBOX_GLSL

#include "common/pointers.glsl"

layout(buffer_reference, std430, buffer_reference_align = 8) coherent buffer Mailbox { uint64_t word; };

const uint SLOT_WORDS = SIZEOF_T / 4;

void publish(Pointer slots, uint slot, uint stamp, T value) {
  const Bits bits = to_bits(value);
  [[unroll]] for (uint w = 0; w < SLOT_WORDS; ++w) {
    // A sum, since at 16 lanes lavapipe's compiler crashes on an OR of two halves that vary between them.
    const uint64_t word = (uint64_t(stamp) << 32) + uint(bits >> (32 * w));
    atomicStore(Mailbox(slots + uint64_t(slot * SLOT_WORDS + w) * 8).word, word, gl_ScopeDevice, 0, 0);
  }
}

// Starts to bring a slot into L2, so that neither its writer nor its readers wait for DRAM later.
void fetch_slot(Pointer slots, uint slot) { atomicOr(Words(slots).at[slot * SLOT_WORDS * 2], 0u); }

bool try_read(Pointer slots, uint slot, uint stamp, inout T value) {
  Bits bits = 0;
  uint differences = 0;
  [[unroll]] for (uint w = 0; w < SLOT_WORDS; ++w) {
    const uint64_t word = atomicLoad(Mailbox(slots + uint64_t(slot * SLOT_WORDS + w) * 8).word, gl_ScopeDevice, 0, 0);
    bits |= Bits(uint(word)) << (32 * w);
    differences |= uint(word >> 32) ^ stamp;
  }
  if (differences == 0) value = from_bits(bits);
  return differences == 0;
}

// For numbers so small that one word holds the stamp too.
layout(buffer_reference, std430, buffer_reference_align = 4) coherent buffer PostedWord { uint word; };

void post_word(Pointer words, uint index, uint word) {
  atomicStore(PostedWord(advance_words(words, index)).word, word, gl_ScopeDevice, 0, 0);
}

uint peek_word(Pointer words, uint index) {
  return atomicLoad(PostedWord(advance_words(words, index)).word, gl_ScopeDevice, 0, 0);
}

#endif
