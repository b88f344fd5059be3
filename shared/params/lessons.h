// The lessons' kernels. Each lesson sizes its buffers to whole workgroups, so few of them test an index.
#ifndef TWINBENCH_PARAMS_LESSONS_H
#define TWINBENCH_PARAMS_LESSONS_H

#include "params/common.h"

const uint LESSON_THREADS = 256;
const uint WARP = 32;  // NVIDIA's, whatever the width of the device's own subgroups

// ring: words[i] = (i + step) % count, where `count` is a power of two.
struct RingParams {
  uint count;
  uint step;
};

// whereami: what each thread knows of itself.
struct Whereabouts {
  uint group_x, group_y, group_z;
  uint thread_x, thread_y, thread_z;
  uint global_x, global_y, global_z;
  uint subgroup, lane;
};

// branch
const uint BRANCH_LEFT = 0x9e3779b1u;
const uint BRANCH_RIGHT = 0x2c1b3c6du;
struct BranchParams {
  uint run;  // this many neighbouring threads take the same side
  uint rounds;
};

// crowded_read
const uint CROWDED_WORDS = 128;  // that each thread reads
struct CrowdedParams {
  uint take_census;
  uint zero;  // which the compiler cannot know
};
struct Census {
  uint running;
  uint peak;
};

// strided_read: field f of item i is the word at offset + i * stride + f * field_stride.
const uint STRIDED_WORDS = 32;  // that each thread reads
struct StridedParams {
  uint offset;
  uint stride;
  uint field_stride;
};

// shared_stride
const uint BANK_TILE = 2048;
struct BankParams {
  uint stride;
  uint rounds;
};

// chase
const uint SPACE_REGISTER = 0;
const uint SPACE_LOCAL = 1;
const uint SPACE_SHARED = 2;
const uint SPACE_CONSTANT = 3;
const uint SPACE_TEXTURE = 4;
const uint SPACE_GLOBAL = 5;
const uint SMALL_RING = 256;  // words: it fits the smallest cache, the constant one
const uint LOCAL_RING = 64;   // words at most
const uint CHASE_HOPS = 15;   // in a round
struct ChaseParams {
  RingParams ring;
  uint spread;  // 1 if neighbouring threads read neighbouring words, 0 if all read the same
  uint rounds;
};

// shift_sum
struct ShiftParams {
  uint shift;
};

// increment and float_atomics: thread i of `count` adds to counter i % counters.
struct CounterParams {
  uint count;
  uint counters;
};

// expressions: each is an index into the results.
const uint EXPRESSION_LEFT_SUM = 0;
const uint EXPRESSION_RIGHT_SUM = 1;
const uint EXPRESSION_CANCELLED = 2;
const uint EXPRESSION_PRODUCT = 3;
const uint EXPRESSION_PRECISE_PRODUCT = 4;
const uint EXPRESSION_SUBNORMAL = 5;
const uint EXPRESSION_POWER = 6;
const uint EXPRESSION_ROUND = 7;
const uint EXPRESSION_REMAINDER = 8;
const uint EXPRESSION_COUNT = 9;
struct ExpressionParams {
  float big, minus_big, one, another_one;
  float a, b, c;
  float precise_a, precise_b;  // equal to a and b: a shared product would be `precise` in both expressions
  float tiny, minus_two, two, halfway;
  int minus_one, modulus;
};

// evaluate
const uint FUNCTION_DIVIDE = 0;
const uint FUNCTION_SQRT = 1;
const uint FUNCTION_EXP = 2;
const uint FUNCTION_SIN = 3;
struct EvaluateParams {
  uint rounds;
  float numerator;
  float shrink;  // each round multiplies the argument by this
};

#endif
