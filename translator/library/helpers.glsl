// The GLSL that translated shaders share. A shader gets only the parts that it uses.
// A line "//! NAME OTHER... needs WHAT..." starts a part: the function that is called, whatever else it declares, and
// the extensions and earlier parts that it needs. T is the type of the first operand, and BITS its width.

//! remainder
// GLSL: % is undefined for a negative operand.
T remainder(T a, T b) { return a - a / b * b; }

//! shift_left
// GLSL: a shift by the whole width or more is undefined. CUDA's shifts every bit out.
T shift_left(T x, uint n) { return n < BITS ? x << n : T(0); }

//! shift_right
// GLSL: a shift by the whole width or more is undefined. CUDA's shifts every bit out.
T shift_right(T x, uint n) { return n < BITS ? x >> n : x >> (BITS - 1) >> 1; }

//! to_int
// GLSL: a conversion is undefined out of range. CUDA's saturates, and makes a NaN 0.
int to_int(T x) { return abs(x) < 2147483648.0 ? int(x) : x > 0.0 ? 0x7fffffff : x < 0.0 ? 0x80000000 : 0; }

//! to_uint
// GLSL: a conversion is undefined out of range. CUDA's saturates, and makes a NaN 0.
uint to_uint(T x) { return x >= 4294967296.0 ? ~0u : x > 0.0 ? uint(x) : 0u; }

//! double_to_int
// GLSL: a conversion is undefined out of range. CUDA's saturates, and makes a NaN the lowest value.
int double_to_int(double x) { return abs(x) < 2147483648.0 ? int(x) : x > 0.0 ? 0x7fffffff : 0x80000000; }

//! double_to_uint
// GLSL: a conversion is undefined out of range. CUDA's saturates, and makes a NaN 2^31.
uint double_to_uint(double x) { return x >= 4294967296.0 ? ~0u : x > 0.0 ? uint(x) : isnan(x) ? 1u << 31 : 0u; }

//! to_int64
// GLSL: a conversion is undefined out of range. CUDA's saturates, and makes a NaN the lowest value.
int64_t to_int64(T x) { return abs(x) < 9223372036854775808.0 ? int64_t(x) : x > 0.0 ? ~(1l << 63) : 1l << 63; }

//! to_uint64
// GLSL: a conversion is undefined out of range. CUDA's saturates, and makes a NaN 2^63.
uint64_t to_uint64(T x) {
  return x >= 18446744073709551616.0 ? ~0ul : x > 0.0 ? uint64_t(x) : isnan(x) ? 1ul << 63 : 0ul;
}

//! rounded_to_odd
// GLSL: a number reaches 16 bits through a float. An odd last bit marks an inexact one, so that it makes no false tie.
float rounded_to_odd(double x) {
  const double near = float(x);
  return uintBitsToFloat((floatBitsToUint(float(x)) - uint(abs(near) > abs(x))) | uint(near != x));
}

//! to_half
// GLSL: a conversion to half may round either way. Adding 2^13 times the number rounds it to the nearest, as in CUDA.
float16_t to_half(float x) {
  const float big = uintBitsToFloat(clamp(floatBitsToUint(x) & 0x7f800000u, 0x38800000u, 0x47800000u) + 0x06800000u);
  precise float rounded = abs(x) + big - big;
  if (rounded >= 65536.0) rounded = 1.0 / 0.0;
  return float16_t(uintBitsToFloat(floatBitsToUint(rounded) | (floatBitsToUint(x) & 0x80000000u)));
}

//! to_half2 needs to_half
f16vec2 to_half2(vec2 x) { return f16vec2(to_half(x.x), to_half(x.y)); }

//! from_bfloat
// GLSL: a bfloat16 is held as its bits, which are the upper half of a float's.
float from_bfloat(uint16_t x) { return uintBitsToFloat(uint(x) << 16); }

//! from_bfloat2 needs from_bfloat
vec2 from_bfloat2(u16vec2 x) { return vec2(from_bfloat(x.x), from_bfloat(x.y)); }

//! to_bfloat
// GLSL: a bfloat16 is held as its bits. This rounds to the nearest, and a tie to even.
uint16_t to_bfloat(float x) {
  const uint bits = floatBitsToUint(x);
  return uint16_t(isnan(x) ? 0x7fffu : (bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16);
}

//! to_bfloat2 needs to_bfloat
u16vec2 to_bfloat2(vec2 x) { return u16vec2(to_bfloat(x.x), to_bfloat(x.y)); }

//! exact_quotient
// GLSL: a float's quotient may be an ulp off, where CUDA's is correctly rounded.
float exact_quotient(float a, float b) { return float(double(a) / double(b)); }

//! exact_sqrt
// GLSL: a float's square root may be an ulp off, where CUDA's is correctly rounded.
float exact_sqrt(float x) { return float(sqrt(double(x))); }

//! round_away
// GLSL: round() may take a half either way. CUDA's takes it away from zero.
T round_away(T x) { return abs(x - trunc(x)) >= 0.5 ? trunc(x) + sign(x) : trunc(x); }

//! fmin needs GL_EXT_spirv_intrinsics
// GLSL: min() of a NaN is undefined. SPIR-V's NMin gives the other operand, as CUDA does.
spirv_instruction(set = "GLSL.std.450", id = 79) T fmin(T a, T b);

//! fmax needs GL_EXT_spirv_intrinsics
// GLSL: max() of a NaN is undefined. SPIR-V's NMax gives the other operand, as CUDA does.
spirv_instruction(set = "GLSL.std.450", id = 80) T fmax(T a, T b);

//! clockARB needs GL_ARB_shader_clock

//! count_threads voters
// GLSL: a barrier counts nothing, so shared memory does.
shared uint voters;
uint count_threads(bool vote) {
  barrier();
  if (gl_LocalInvocationIndex == 0) voters = 0;
  barrier();
  if (vote) atomicAdd(voters, 1);
  barrier();
  return voters;
}

//! any_thread needs count_threads
bool any_thread(bool vote) { return count_threads(vote) != 0; }

//! any_lane needs count_threads GL_KHR_shader_subgroup_vote
// GLSL: where a subgroup is narrower than a warp, warp operations have barriers, and so need the whole workgroup.
bool any_lane(bool vote) { return gl_SubgroupSize >= 32 ? subgroupAny(vote) : count_threads(vote) != 0; }

//! warp_barrier needs GL_KHR_shader_subgroup_basic
// GLSL: a subgroup may be narrower than a warp.
void warp_barrier() {
  groupMemoryBarrier();
  if (gl_SubgroupSize >= 32) {
    subgroupBarrier();
  } else {
    barrier();
  }
}

//! lanes
// GLSL: a subgroup may be narrower than a warp's 32 lanes. The lanes then meet in shared memory.
shared uint lanes[(gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z + 31) / 32 * 32];

//! shuffle needs lanes GL_KHR_shader_subgroup_shuffle
uint shuffle(uint value, uint lane) {
  if (gl_SubgroupSize == 32) return subgroupShuffle(value, lane);
  if (gl_SubgroupSize > 32) return subgroupShuffle(value, (gl_SubgroupInvocationID & ~31u) | lane);
  barrier();
  lanes[gl_LocalInvocationIndex] = value;
  barrier();
  return lanes[(gl_LocalInvocationIndex & ~31u) | lane];
}

//! ballot needs lanes GL_KHR_shader_subgroup_ballot
uint ballot(bool vote) {
  if (gl_SubgroupSize >= 32) return subgroupBallot(vote)[gl_SubgroupSize > 32 ? gl_SubgroupInvocationID / 32 : 0];
  barrier();
  lanes[gl_LocalInvocationIndex] = 0;
  barrier();
  if (vote) atomicOr(lanes[gl_LocalInvocationIndex & ~31u], 1u << (gl_LocalInvocationIndex % 32));
  barrier();
  return lanes[gl_LocalInvocationIndex & ~31u];
}
