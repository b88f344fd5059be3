#include "harness/port/contents.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/problems/generate.hpp"

namespace twinbench::port {

Array make_array(const DataSource& source, size_t buffer, const SizedPair& sized, const NamedArrays& arrays,
                 ArrayFiles& files, bool strict) {
  const Type type = sized.pair->buffers[buffer].type;
  const Shape& shape = sized.shapes[buffer];
  if (source.kind == DataSource::file) return files.get(source, type).clone();
  if (source.kind == DataSource::formula)
    return source.terms[0].tabulate(type, shape, sized.sizes.numbers, arrays, strict);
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

Contents make_contents(const SizedPair& sized, ArrayFiles& files, uint64_t seed, const Dataset& dataset) {
  Contents contents(sized.buffer_count());
  for (size_t i = 0; i < contents.size(); ++i) {
    const auto& fill = sized.pair->buffers[i].fill;
    if (!fill) continue;
    Array array = fill->kind == DataSource::random || dataset.changes(*sized.pair, i)
                      ? random_array(dataset, i, sized, random_bits(seed, i))
                      : make_array(*fill, i, sized, by_name(*sized.pair, contents), files);
    nudge_elements(array, dataset, i, sized);
    fit_to_buffer(array, *fill, i, sized);
    contents[i] = std::move(array);
  }
  return contents;
}

}  // namespace twinbench::port
