// Numbers as binary files hold them, and files that hold nothing else.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "harness/files/formats.hpp"

namespace twinbench::files {
namespace {

static_assert(std::endian::native == std::endian::little);

uint32_t widen_half(uint32_t half) {
  const uint32_t sign = (half & 0x8000U) << 16;
  const uint32_t exponent = (half >> 10) & 0x1fU;
  const uint32_t fraction = half & 0x3ffU;
  if (exponent == 0) return sign | std::bit_cast<uint32_t>(std::ldexp(static_cast<float>(fraction), -24));
  return sign | (exponent == 0x1f ? 0xffU : exponent + 127 - 15) << 23 | fraction << 13;
}

Stored raw_stored(const Source& source) {
  const ReadOptions& options = source.options;
  if (options.raw_type.empty() && !options.type) {
    source.refuse("a raw file does not say what it holds; state it with --type, and its extents with --shape");
  }
  const std::string wanted = options.raw_type.empty() ? std::string(name(*options.type)) : options.raw_type;
  for (const auto kind : {Stored::boolean, Stored::signed_integer, Stored::unsigned_integer, Stored::floating}) {
    for (const uint32_t size : {1, 2, 4, 8}) {
      const Stored stored{kind, size, wanted.ends_with("be")};
      if (stored.is_valid() && wanted == stored.name() + (stored.big_endian ? "be" : "")) return stored;
    }
  }
  source.refuse("unknown raw type " + in_quotes(wanted) +
                "; choose from bool, i8 to i64, u8 to u64 and f16 to f64, with 'be' after it for big-endian");
}

}  // namespace

bool Stored::is_valid() const {
  if (kind == boolean) return size == 1;
  return std::has_single_bit(size) && size <= 8 && (kind != floating || size > 1);
}

std::string Stored::name() const { return kind == boolean ? "bool" : fmt::format("{}{}", " iuf"[kind], size * 8); }

Type Stored::widened() const {
  if (kind == floating) return size == 8 ? Type::f64 : Type::f32;
  if (kind == signed_integer) return size == 8 ? Type::i64 : Type::i32;
  return size == 8 ? Type::u64 : Type::u32;
}

uint64_t Stored::load(const char* data) const {
  uint64_t bits = 0;
  for (uint32_t i = 0; i < size; ++i) bits = bits << 8 | static_cast<uint8_t>(data[big_endian ? i : size - 1 - i]);
  if (size >= 4) return bits;
  if (kind == boolean) return bits != 0 ? 1 : 0;
  if (kind == floating) return widen_half(static_cast<uint32_t>(bits));
  const uint32_t sign = kind == signed_integer ? 1U << (size * 8 - 1) : 0;
  return (static_cast<uint32_t>(bits) ^ sign) - sign;
}

void note_widening(const Source& source, Stored stored) {
  if (stored.size >= 4) return;
  source.note(fmt::format("widened {} to {}", stored.name(), name(source.options.type.value_or(stored.widened()))));
}

Array unpack(const Source& source, uint64_t offset, Stored stored, const Shape& shape) {
  const std::string_view data = source.bytes.substr(offset);
  long double claimed = stored.size;  // Exact up to 2^64, and unable to wrap.
  for (const uint64_t extent : shape) claimed *= static_cast<long double>(extent);
  if (claimed != static_cast<long double>(data.size())) {
    const bool short_file = claimed > static_cast<long double>(data.size());
    source.refuse(fmt::format("byte {}", offset),
                  fmt::format("{} {} elements take {:.0f} bytes, but {}{} follow{}", to_string(shape), stored.name(),
                              static_cast<double>(claimed), short_file ? "only " : "", data.size(),
                              short_file ? "; is the file cut short?" : ""));
  }
  if (const uint64_t needed = data.size() / stored.size * size_of(stored.widened()); needed > source.options.room) {
    source.refuse(fmt::format("it needs {} bytes of host memory, and {} are free", needed, source.options.room));
  }
  if (stored.kind == Stored::boolean && source.options.indices) {
    source.refuse("these are bool, not indices; for a mask, save numpy.flatnonzero of it");
  }
  note_widening(source, stored);
  if (stored.size >= 4 && !stored.big_endian) {
    return Array::copy_of(stored.widened(), shape, std::as_bytes(std::span(data)));
  }
  Array array(stored.widened(), shape);
  const uint32_t size = size_of(array.type());
  for (uint64_t i = 0; i < array.size(); ++i) {
    const uint64_t bits = stored.load(&data[i * stored.size]);
    std::memcpy(&array.bytes()[i * size], &bits, size);
  }
  return array;
}

Array read_raw(const Source& source) {
  const Stored stored = raw_stored(source);
  if (source.bytes.size() % stored.size != 0) {
    source.refuse(fmt::format("{} bytes are not a whole number of {} elements", source.bytes.size(), stored.name()));
  }
  return unpack(source, 0, stored, source.options.shape.value_or(Shape{source.bytes.size() / stored.size}));
}

std::string_view chars_of(const Array& array) {
  return {reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size()};
}

}  // namespace twinbench::files
