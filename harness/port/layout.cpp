#include "harness/port/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/base/parallel.hpp"
#include "harness/files/files.hpp"
#include "harness/problems/generate.hpp"

namespace twinbench::port {
namespace {

constexpr uint64_t most_launches = 65536;

/// A name in the shape of a buffer with a file, which no size defines, takes the file's extent.
void take_sizes_from_files(Layout& layout, ArrayFiles& files) {
  const auto& declared = layout.pair->sizes;
  for (const BufferSpec& buffer : layout.pair->buffers) {
    if (!buffer.shape || !buffer.fill || buffer.fill->kind != Origin::file) continue;
    const Array& array = files.get(*buffer.fill, buffer.type);
    const Shape extents = buffer.shape->size() == 1 ? Shape{array.size()} : array.shape();
    if (extents.size() != buffer.shape->size()) continue;
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      const std::string& word = (*buffer.shape)[axis].text();
      if (!is_identifier(word) || std::ranges::count(declared, word, [](auto& size) { return size.first; }) != 0)
        continue;
      if (layout.sizes.emplace(word, Number(extents[axis])).second) layout.free_sizes.push_back(word);
    }
  }
}

void resolve_sizes(Layout& layout, const Numbers& overrides) {
  Names known = layout.free_sizes;
  std::vector<const std::pair<std::string, Expression>*> waiting;
  for (const auto& size : layout.pair->sizes) {
    known.push_back(size.first);
    if (size.second.names().empty() || overrides.contains(size.first)) layout.free_sizes.push_back(size.first);
    if (!overrides.contains(size.first)) waiting.push_back(&size);
  }
  for (const auto& [word, value] : overrides) {
    if (std::ranges::count(known, word) == 0) refuse("--size", unknown("size", word, known));
    layout.sizes[word] = value;
  }
  const auto is_waiting = [&](const std::string& word) {
    return std::ranges::any_of(waiting, [&](const auto* size) { return size->first == word; });
  };
  while (!waiting.empty()) {
    const auto next = std::ranges::find_if(
        waiting, [&](auto* size) { return std::ranges::none_of(size->second.names(), is_waiting); });
    if (next == waiting.end()) waiting[0]->second.refuse("the sizes are defined in a circle");
    layout.sizes[(*next)->first] = (*next)->second.evaluate(layout.sizes);
    waiting.erase(next);
  }
}

void swap_names(Layout& layout, const StepSpec& step) {
  for (const Names& two : step.swaps) {
    const size_t a = layout.pair->find_buffer(two[0], step.place);
    const size_t b = layout.pair->find_buffer(two[1], step.place);
    if (layout.shapes[a] != layout.shapes[b] || layout.pair->buffers[a].type != layout.pair->buffers[b].type) {
      refuse(step.place, two[0] + " and " + two[1] + " are swapped, so they must have one type and shape");
    }
    std::swap(layout.final_slots[a], layout.final_slots[b]);
  }
}

void unroll(Layout& layout, const std::vector<StepSpec>& steps, const Numbers& outer, const std::string& turns,
            uint64_t& work) {
  for (const StepSpec& step : steps) {
    const uint64_t repeats = step.repeat ? step.repeat->count(outer, 0, most_launches) : 1;
    Numbers numbers = outer;
    for (uint64_t turn = 0; turn < repeats; ++turn) {
      if (turn != 0) swap_names(layout, step);
      if (!step.index.empty()) numbers[step.index] = Number(turn);
      const std::string label = step.repeat ? fmt::format("{}, turn {} of {}", turns, turn + 1, repeats) : turns;
      unroll(layout, step.steps, numbers, label, work);
      if (step.steps.empty()) layout.launches.push_back({&step, step.label + label, numbers, layout.final_slots});
      if (layout.launches.size() > most_launches || ++work > 8 * most_launches) {
        refuse(step.place, fmt::format("the steps come to more than {} launches", most_launches));
      }
    }
  }
}

Array random_array(const Origin& origin, Scalar type, const Shape& shape, const Numbers& sizes, uint64_t seed) {
  const Number usual_end = type.is_float() ? 1 : type == Scalar{'i', 1} ? 128 : 256;
  const Number low = origin.terms.empty() ? 0 : origin.terms[0].evaluate(sizes);
  const Number high = origin.terms.empty() ? usual_end : origin.terms[1].evaluate(sizes);
  const bool fits = std::isfinite(high - low) && type.holds(low) && type.holds(type.is_float() ? high : high - 1);
  if (!fits || !(low < high)) {
    refuse(origin.place, fmt::format("[{}, {}) is not a range of {}", spell(low), spell(high), type.name()));
  }
  // A float just below the end would round up to it.
  const Number last = type.is_float() ? std::max(low, high - type.ulp(high)) : high - 1;
  Array array(type.widened(), shape);
  parallel_for(array.size(), [&](uint64_t begin, uint64_t end) {
    for (uint64_t i = begin; i < end; ++i) {
      const Number step = (high - low) * (Number(random_bits(seed, i)) * 0x1p-64L);
      const Number value = std::min(last, low + (type.is_float() ? step : std::floor(step)));
      set_bits(array, i, type.widen(type.encode(value).value_or(0)));
    }
  });
  return array;
}

}  // namespace

const Array& ArrayFiles::get(const Origin& origin, Scalar type) {
  const std::pair key(origin.path, type.name());
  if (arrays_.contains(key)) return arrays_.at(key);
  const bool half = type == Scalar{'f', 2};
  Array read = read_array(origin.path, {.type = half ? Type::f64 : type.widened(), .on_note = on_note_});
  if (type.bytes >= 4) return arrays_[key] = std::move(read);
  Array narrowed(type.widened(), read.shape());
  uint64_t rounded = 0;
  for (uint64_t i = 0; i < read.size(); ++i) {
    const Number value = number_at(read, i);
    if (!type.holds(value)) {
      refuse(origin.path, fmt::format("element {} is {}, which does not fit {}", i, spell(value), type.name()));
    }
    set_bits(narrowed, i, type.widen(type.encode(value).value_or(0)));
    rounded += std::isfinite(value) && number_at(narrowed, i) != value ? 1 : 0;
  }
  if (rounded != 0 && on_note_) on_note_(origin.path + ": " + counted(rounded, "value") + " rounded to f16");
  return arrays_[key] = std::move(narrowed);
}

Layout::Layout(const Pair& source, const Numbers& overrides, ArrayFiles& files) : pair(&source) {
  take_sizes_from_files(*this, files);
  resolve_sizes(*this, overrides);
  for (const BufferSpec& buffer : source.buffers) {
    Shape& shape = shapes.emplace_back();
    if (buffer.shape) {
      for (const Expression& extent : *buffer.shape) shape.push_back(extent.count(sizes));
    } else if (buffer.fill) {
      shape = files.get(*buffer.fill, buffer.type).shape();
    }
    element_count(shape);
  }
  final_slots.resize(shapes.size());
  std::iota(final_slots.begin(), final_slots.end(), 0);
  uint64_t work = 0;
  unroll(*this, source.steps, sizes, "", work);
}

uint64_t Layout::bytes(size_t buffer) const { return element_count(shapes[buffer]) * pair->buffers[buffer].type.bytes; }

std::string Layout::label() const {
  Names parts;
  for (const std::string& word : free_sizes) parts.push_back(word + "=" + spell(sizes.at(word)));
  return listed(parts);
}

Array make_array(const Origin& origin, size_t buffer, const Layout& layout, const NamedArrays& arrays,
                 ArrayFiles& files, uint64_t seed) {
  const Scalar type = layout.pair->buffers[buffer].type;
  const Shape& shape = layout.shapes[buffer];
  if (origin.kind == Origin::file) return files.get(origin, type).clone();
  if (origin.kind == Origin::formula) return origin.terms[0].tabulate(type, shape, layout.sizes, arrays);
  if (origin.kind == Origin::random) return random_array(origin, type, shape, layout.sizes, random_bits(seed, buffer));
  Array array(type.widened(), origin.kind == Origin::list ? Shape{origin.terms.size()} : shape);
  std::ranges::fill(array.bytes(), std::byte{0});
  for (size_t i = 0; i < origin.terms.size(); ++i) {
    set_bits(array, i, type.widen(origin.terms[i].encode(type, layout.sizes)));
  }
  return array;
}

void fit_to_buffer(Array& array, const Origin& origin, size_t buffer, const Layout& layout) {
  const Shape& shape = layout.shapes[buffer];
  if (array.size() != element_count(shape) || (array.shape().size() == shape.size() && array.shape() != shape)) {
    refuse(origin.place, fmt::format("{} has shape [{}], but {} has shape [{}]",
                                     origin.kind == Origin::file ? origin.path : "the list", to_string(array.shape()),
                                     layout.pair->buffers[buffer].name, to_string(shape)));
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

Contents make_contents(const Layout& layout, ArrayFiles& files, uint64_t seed) {
  Contents contents(layout.buffer_count());
  for (size_t i = 0; i < contents.size(); ++i) {
    const auto& fill = layout.pair->buffers[i].fill;
    if (!fill) continue;
    Array array = make_array(*fill, i, layout, by_name(*layout.pair, contents), files, seed);
    fit_to_buffer(array, *fill, i, layout);
    contents[i] = std::move(array);
  }
  return contents;
}

}  // namespace twinbench::port
