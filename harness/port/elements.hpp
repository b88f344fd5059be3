// The elements of a pair's buffers. Comparison takes 32 bits at least, so the host holds a narrower type widened.
#pragma once

#include "harness/base/convert.hpp"
#include "harness/compile/source.hpp"

namespace twinbench::port {

using compile::is_identifier, compile::listed, compile::Names, compile::refuse, compile::unknown;

/// Holds every 64-bit integer and every double exactly.
using Number = long double;
/// "3", "0.25"
std::string spell(Number value);

/// The types that a pair file gives its buffers.
inline constexpr std::array buffer_types{Type::i8,  Type::u8,  Type::i16, Type::u16,  Type::i32, Type::u32,
                                         Type::i64, Type::u64, Type::f16, Type::bf16, Type::f32, Type::f64};

inline std::string type_name(Type type) { return std::string(name(type)); }
/// Equal but for their sign, which changes no bits.
inline bool same_bits(Type a, Type b) { return is_float(a) || is_float(b) ? a == b : size_of(a) == size_of(b); }
/// That of `count` numbers in a row in a CUDA struct, where two or four make a vector.
inline uint32_t c_alignment(Type type, size_t count) {
  const uint32_t bytes = size_of(type) * uint32_t(count == 2 || count == 4 ? count : 1);
  return bytes < 16 ? bytes : 16;
}
/// f16 or bf16, which the host holds as f32.
inline bool is_narrow_float(Type type) { return is_float(type) && size_of(type) == 2; }

/// For floats: the gap above 1, the least positive value that is not subnormal, and the gap near `value`.
Number epsilon(Type type);
Number least_normal(Type type);
Number ulp_at(Type type, Number value);

/// Stores `value`, rounded to `type`, in a widened array. A float may overflow to infinity.
/// Returns false, and stores nothing, if an integer type cannot hold it.
bool store_element(Array& array, uint64_t index, Type type, Number value);

/// From a widened array to the bytes that a device sees. Integers wrap, floats round, and a NaN keeps its payload.
void pack(Type type, const Array& array, std::span<std::byte> target);
Array unpack(Type type, const Shape& shape, std::span<const std::byte> source);

/// Ascending, with NaNs last, and in one dimension.
void sort_elements(Array& array);

}  // namespace twinbench::port
