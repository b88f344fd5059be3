// Element types, operators and shapes: the vocabulary of every other header.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace twinbench {

enum class Type { i32, u32, i64, u64, f32, f64 };
/// The values of `Op` and `Boundary` are the ones that kernels see (params/common.h).
enum class Op { sum, min, max };
enum class Boundary { clamp, zero, periodic };

inline constexpr std::array all_types{Type::i32, Type::u32, Type::i64, Type::u64, Type::f32, Type::f64};
inline constexpr std::array all_ops{Op::sum, Op::min, Op::max};
inline constexpr std::array all_boundaries{Boundary::clamp, Boundary::zero, Boundary::periodic};

std::string_view name(Type type);
std::string_view name(Op op);
std::string_view name(Boundary boundary);

/// Each throws a usage error that lists the valid names.
Type parse_type(std::string_view text);
Op parse_op(std::string_view text);
Boundary parse_boundary(std::string_view text);

constexpr uint32_t size_of(Type type) { return type == Type::i32 || type == Type::u32 || type == Type::f32 ? 4 : 8; }
constexpr bool is_float(Type type) { return type == Type::f32 || type == Type::f64; }
/// The unsigned type of the same size. Kernels that only move data are built for these two alone.
constexpr Type bits_of(Type type) { return size_of(type) == 4 ? Type::u32 : Type::u64; }
/// Wrapping sums have the same bits signed or unsigned, so one kernel serves both.
constexpr Type sum_type(Type type) { return is_float(type) ? type : bits_of(type); }

template <class T>
constexpr Type type_of() {
  static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8), "elements are 32- or 64-bit numbers");
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
  if constexpr (std::is_signed_v<T>) return sizeof(T) == 4 ? Type::i32 : Type::i64;
  return sizeof(T) == 4 ? Type::u32 : Type::u64;
}

/// Calls `f` with a zero of the C++ type that `type` names.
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
  }
  return f(double{});
}

/// Extents, outermost first. No extents means one value.
using Shape = std::vector<uint64_t>;

/// The product of the extents. Throws `unsupported` past 2^56, so that no count of bytes can wrap.
uint64_t element_count(const Shape& shape);
/// "4096x4096", as `--size` takes it.
std::string to_string(const Shape& shape);

constexpr uint64_t ceil_div(uint64_t a, uint64_t b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr uint64_t round_up(uint64_t a, uint64_t b) { return ceil_div(a, b) * b; }

}  // namespace twinbench
