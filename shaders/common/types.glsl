// The vocabulary of every shader: the element type, 16-byte vectors and the workgroup's number.
// Differs: GLSL has no templates, so the build compiles a shader once for each type on its "Types:" line.
#ifndef TWINBENCH_COMMON_TYPES_GLSL
#define TWINBENCH_COMMON_TYPES_GLSL

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_memory_scope_semantics : require

#include "params/common.h"

#if defined(TYPE_i32)
#define T int
#define Vector ivec4
#elif defined(TYPE_u32)
#define T uint
#define Vector uvec4
#elif defined(TYPE_f32)
#define T float
#define Vector vec4
#elif defined(TYPE_i64)
#define T int64_t
#define Vector i64vec2
#elif defined(TYPE_u64)
#define T uint64_t
#define Vector u64vec2
#elif defined(TYPE_f64)
#define T double
#define Vector dvec2
#endif

#if defined(TYPE_i32) || defined(TYPE_u32) || defined(TYPE_f32)
#define SIZEOF_T 4u
#define Bits uint
#else
#define SIZEOF_T 8u
#define Bits uint64_t
#endif

#if defined(TYPE_u32) || defined(TYPE_u64)
#define IS_SIGNED 0
#else
#define IS_SIGNED 1
#endif

// Differs: unless a shader asks for SignedZeroInfNanPreserve (mode 4461, capability 4466), Vulkan may assume that
// NaN, infinity and -0 never occur.
#if defined(TYPE_f32)
#define IS_FLOAT 1
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
Bits to_bits(T x) { return floatBitsToUint(x); }
T from_bits(Bits bits) { return uintBitsToFloat(bits); }
#elif defined(TYPE_f64)
#define IS_FLOAT 1
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 64);
Bits to_bits(T x) { return doubleBitsToUint64(x); }
T from_bits(Bits bits) { return uint64BitsToDouble(bits); }
#else
#define IS_FLOAT 0
Bits to_bits(T x) { return Bits(x); }
T from_bits(Bits bits) { return T(bits); }
#endif

// Differs: a warp is always 32 threads; a Vulkan subgroup's width is a specialisation constant.
layout(constant_id = SUBGROUP_WIDTH_ID) const uint SUBGROUP_WIDTH = 32;

// The elements in 16 bytes, the widest load.
const uint VECTOR_SIZE = 16 / SIZEOF_T;

#ifndef FRAGMENT_STAGE
// The planner folds a long row of workgroups over all three axes; this undoes it.
uint group_index() {
  return (gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y) * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}
uint group_count() { return gl_NumWorkGroups.x * gl_NumWorkGroups.y * gl_NumWorkGroups.z; }
#endif

#endif
