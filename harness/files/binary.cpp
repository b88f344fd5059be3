// Numbers as binary files hold them, and files that hold nothing else.
#include <fmt/core.h>

#include "harness/base/convert.hpp"
#include "harness/files/formats.hpp"

namespace twinbench::files {

uint64_t load_bits(const char* data, uint32_t size, bool big_endian) {
  uint64_t bits = 0;
  for (uint32_t i = 0; i < size; ++i) bits = bits << 8 | static_cast<uint8_t>(data[big_endian ? i : size - 1 - i]);
  return bits;
}

void note_widening(const Source& source, Type stored) {
  const Type type = source.options.type.value_or(widened(stored));
  if (size_of(stored) >= 4 || size_of(type) <= size_of(stored)) return;
  source.note(fmt::format("widened {} to {}", name(stored), name(type)));
}

void require_room(const Source& source, uint64_t bytes) {
  if (bytes <= source.options.room) return;
  source.refuse(fmt::format("it needs {} bytes of host memory, and {} are free", bytes, source.options.room));
}

Array unpack(const Source& source, uint64_t offset, Type stored, bool big_endian, const Shape& shape) {
  const uint32_t size = size_of(stored);
  const std::string_view data = source.bytes.substr(offset);
  long double claimed = size;  // Exact up to 2^64, and unable to wrap.
  for (const uint64_t extent : shape) claimed *= static_cast<long double>(extent);
  if (claimed != static_cast<long double>(data.size())) {
    const bool short_file = claimed > static_cast<long double>(data.size());
    source.refuse(fmt::format("byte {}", offset),
                  fmt::format("{} {} elements take {:.0f} bytes, but {}{} follow{}", to_string(shape), name(stored),
                              static_cast<double>(claimed), short_file ? "only " : "", data.size(),
                              short_file ? "; is the file cut short?" : ""));
  }
  require_room(source, data.size() / size * size_of(widened(stored)));
  if (stored == Type::boolean && source.options.indices) {
    source.refuse("these are bool, not indices; for a mask, save numpy.flatnonzero of it");
  }
  note_widening(source, stored);
  if (size >= 4 && !big_endian) return Array::copy_of(stored, shape, std::as_bytes(std::span(data)));
  Array array(widened(stored), shape);
  for (uint64_t i = 0; i < array.size(); ++i) {
    set_element_bits(array, i, widen_bits(stored, load_bits(&data[i * size], size, big_endian)));
  }
  return array;
}

Array read_raw(const Source& source) {
  const ReadOptions& options = source.options;
  const std::optional<Type> stored = options.raw_type ? options.raw_type : options.type;
  if (!stored)
    source.refuse("a raw file does not say what it holds; state it with --type, and its extents with --shape");
  const uint64_t bytes = source.bytes.size();
  if (bytes % size_of(*stored) != 0) {
    source.refuse(fmt::format("{} bytes are not a whole number of {} elements", bytes, name(*stored)));
  }
  return unpack(source, 0, *stored, options.raw_big_endian, options.shape.value_or(Shape{bytes / size_of(*stored)}));
}

std::string_view chars_of(const Array& array) {
  return {reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size()};
}

}  // namespace twinbench::files
