#include "harness/port/contents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/base/parallel.hpp"
#include "harness/problems/generate.hpp"

namespace twinbench::port {
namespace {

Array random_array(const DataSource& source, Type type, const Shape& shape, const Scope& sizes, uint64_t seed) {
  const Number usual_end = is_float(type) ? 1 : type == Type::i8 ? 128 : 256;
  const Number low = source.terms.empty() ? 0 : source.terms[0].evaluate(sizes);
  const Number high = source.terms.empty() ? usual_end : source.terms[1].evaluate(sizes);
  const bool fits =
      std::isfinite(high - low) && encode_element(type, low) && encode_element(type, is_float(type) ? high : high - 1);
  if (!fits || !(low < high)) {
    refuse(source.place, fmt::format("[{}, {}) is not a range of {}", spell(low), spell(high), type_name(type)));
  }
  // A float just below the end would round up to it.
  const Number last = is_float(type) ? std::max(low, high - ulp_at(type, high)) : high - 1;
  Array array(widened(type), shape);
  parallel_for(array.size(), [&](uint64_t begin, uint64_t end) {
    for (uint64_t i = begin; i < end; ++i) {
      const Number step = (high - low) * (Number(random_bits(seed, i)) * 0x1p-64L);
      const Number value = std::min(last, low + (is_float(type) ? step : std::floor(step)));
      store_element(array, i, type, value);
    }
  });
  return array;
}

}  // namespace

Array make_array(const DataSource& source, size_t buffer, const SizedPair& sized, const NamedArrays& arrays,
                 ArrayFiles& files, uint64_t seed) {
  const Type type = sized.pair->buffers[buffer].type;
  const Shape& shape = sized.shapes[buffer];
  if (source.kind == DataSource::file) return files.get(source, type).clone();
  if (source.kind == DataSource::formula) return source.terms[0].tabulate(type, shape, sized.sizes.numbers, arrays);
  if (source.kind == DataSource::random)
    return random_array(source, type, shape, sized.sizes, random_bits(seed, buffer));
  Array array(widened(type), source.kind == DataSource::list ? Shape{source.terms.size()} : shape);
  std::ranges::fill(array.bytes(), std::byte{0});
  for (size_t i = 0; i < source.terms.size(); ++i) {
    set_element_bits(array, i, widen_bits(type, source.terms[i].encode(type, sized.sizes)));
  }
  return array;
}

void fit_to_buffer(Array& array, const DataSource& source, size_t buffer, const SizedPair& sized) {
  const Shape& shape = sized.shapes[buffer];
  if (array.size() != element_count(shape) || (array.shape().size() == shape.size() && array.shape() != shape)) {
    refuse(source.place, fmt::format("{} has shape [{}], but {} has shape [{}]",
                                     source.kind == DataSource::file ? source.path : "the list",
                                     to_string(array.shape()), sized.pair->buffers[buffer].name, to_string(shape)));
  }
  array.reshape(shape);
}

NamedArrays by_name(const Pair& pair, const Contents& contents) {
  NamedArrays arrays;
  for (size_t i = 0; i < contents.size(); ++i) {
    const auto& array = contents[i];
    arrays[pair.buffers[i].name] = array ? &*array : nullptr;
  }
  return arrays;
}

Contents make_contents(const SizedPair& sized, ArrayFiles& files, uint64_t seed) {
  Contents contents(sized.buffer_count());
  for (size_t i = 0; i < contents.size(); ++i) {
    const auto& fill = sized.pair->buffers[i].fill;
    if (!fill) continue;
    Array array = make_array(*fill, i, sized, by_name(*sized.pair, contents), files, seed);
    fit_to_buffer(array, *fill, i, sized);
    contents[i] = std::move(array);
  }
  return contents;
}

}  // namespace twinbench::port
