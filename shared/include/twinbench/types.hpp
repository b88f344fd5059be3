// Element types, operators and shapes: the vocabulary of every other header.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace twinbench {

/// The algorithms compute in the first six. The narrower ones describe what files and users' buffers store.
enum class Type { i32, u32, i64, u64, f32, f64, i8, u8, i16, u16, f16, bf16, boolean };
/// The values of `Op` and `Boundary` are the ones that kernels see (params/common.h).
enum class Op { sum, min, max };
enum class Boundary { clamp, zero, periodic };

/// The types that the algorithms compute in.
inline constexpr std::array all_types{Type::i32, Type::u32, Type::i64, Type::u64, Type::f32, Type::f64};
/// Those, and the one that matmul alone also takes.
inline constexpr std::array task_types{Type::i32, Type::u32, Type::i64, Type::u64, Type::f32, Type::f64, Type::f16};
/// Every type, from the narrowest.
inline constexpr std::array storage_types{Type::boolean, Type::i8,   Type::u8,  Type::i16, Type::u16,
                                          Type::f16,     Type::bf16, Type::i32, Type::u32, Type::f32,
                                          Type::i64,     Type::u64,  Type::f64};
inline constexpr std::array all_ops{Op::sum, Op::min, Op::max};
inline constexpr std::array all_boundaries{Boundary::clamp, Boundary::zero, Boundary::periodic};

std::string_view name(Type type);
std::string_view name(Op op);
std::string_view name(Boundary boundary);

/// Each throws a usage error that lists the valid names.
Type parse_task_type(std::string_view text);     ///< One of `task_types`.
Type parse_type(std::string_view text);          ///< One of `all_types`.
Type parse_storage_type(std::string_view text);  ///< One of `storage_types`.
Op parse_op(std::string_view text);
Boundary parse_boundary(std::string_view text);

constexpr uint32_t size_of(Type type) {
  if (type == Type::i32 || type == Type::u32 || type == Type::f32) return 4;
  if (type == Type::i64 || type == Type::u64 || type == Type::f64) return 8;
  return type == Type::i8 || type == Type::u8 || type == Type::boolean ? 1 : 2;
}
constexpr bool is_float(Type type) {
  return type == Type::f32 || type == Type::f64 || type == Type::f16 || type == Type::bf16;
}
constexpr bool is_signed_integer(Type type) {
  return type == Type::i8 || type == Type::i16 || type == Type::i32 || type == Type::i64;
}
/// The narrowest of `all_types` that holds every value of `type`.
constexpr Type widened(Type type) {
  if (size_of(type) >= 4) return type;
  return is_float(type) ? Type::f32 : is_signed_integer(type) ? Type::i32 : Type::u32;
}
/// The unsigned type of the same size. Kernels that only move data are built for u32 and u64 alone.
constexpr Type bits_of(Type type) {
  const uint32_t size = size_of(type);
  return size == 1 ? Type::u8 : size == 2 ? Type::u16 : size == 4 ? Type::u32 : Type::u64;
}
/// Wrapping sums have the same bits signed or unsigned, so one kernel serves both.
constexpr Type sum_type(Type type) { return is_float(type) ? type : bits_of(type); }

template <class T>
constexpr Type type_of() {
  static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8), "elements are 32- or 64-bit numbers");
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
  if constexpr (std::is_signed_v<T>) return sizeof(T) == 4 ? Type::i32 : Type::i64;
  return sizeof(T) == 4 ? Type::u32 : Type::u64;
}

/// Throws `unsupported`, naming the type, unless it is one of `all_types`.
void require_compute_type(Type type);

/// Calls `f` with a zero of the C++ type that `type` names, which must be one of `all_types`.
template <class F>
decltype(auto) with_type(Type type, F&& f) {
  switch (type) {
    case Type::i32:
      return f(int32_t{});
    case Type::u32:
      return f(uint32_t{});
    case Type::i64:
      return f(int64_t{});
    case Type::u64:
      return f(uint64_t{});
    case Type::f32:
      return f(float{});
    case Type::f64:
      break;
    default:
      require_compute_type(type);
  }
  return f(double{});
}

/// The bits of the f16 or bf16 that is nearest to `value`, with ties to even. A NaN keeps the top of its payload.
uint16_t encode_float16(Type type, long double value);
/// The value of an f16 or bf16, which a float holds exactly.
float decode_float16(Type type, uint16_t bits);

/// Extents, outermost first. No extents means one value.
using Shape = std::vector<uint64_t>;

/// The product of the extents. Throws `unsupported` past 2^56, so that no count of bytes can wrap.
uint64_t element_count(const Shape& shape);
/// "4096x4096", as `--size` takes it.
std::string to_string(const Shape& shape);

constexpr uint64_t ceil_div(uint64_t a, uint64_t b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr uint64_t round_up(uint64_t a, uint64_t b) { return ceil_div(a, b) * b; }

}  // namespace twinbench
