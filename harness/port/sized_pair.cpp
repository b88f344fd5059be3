#include "harness/port/sized_pair.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace twinbench::port {
namespace {

constexpr uint64_t most_launches = 65536;

/// A name in the shape of a buffer with a file, which no size defines, takes the file's extent.
void take_sizes_from_files(SizedPair& sized, ArrayFiles& files) {
  const auto& declared = sized.pair->sizes;
  for (const BufferSpec& buffer : sized.pair->buffers) {
    if (!buffer.shape || !buffer.fill || buffer.fill->kind != DataSource::file) continue;
    const Array& array = files.get(*buffer.fill, buffer.type);
    const Shape extents = buffer.shape->size() == 1 ? Shape{array.size()} : array.shape();
    if (extents.size() != buffer.shape->size()) continue;
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      const std::string& word = (*buffer.shape)[axis].text();
      if (!is_identifier(word) || std::ranges::count(declared, word, [](auto& size) { return size.first; }) != 0)
        continue;
      if (sized.sizes.numbers.emplace(word, Number(extents[axis])).second) sized.free_sizes.push_back(word);
    }
  }
}

/// Evaluates each size once those that it mentions are known, whatever their order in the file.
void resolve_sizes(SizedPair& sized, const Numbers& overrides) {
  Names known = sized.free_sizes;
  std::map<std::string, const Expression*> waiting;
  for (const auto& [word, expression] : sized.pair->sizes) {
    known.push_back(word);
    if (expression.names().empty() || overrides.contains(word)) sized.free_sizes.push_back(word);
    if (!overrides.contains(word)) waiting[word] = &expression;
  }
  for (const auto& [word, value] : overrides) {
    if (std::ranges::count(known, word) == 0) refuse("--size", unknown("size", word, known));
    sized.sizes.numbers[word] = value;
  }
  std::set<std::string> begun;
  for (const auto& size : sized.pair->sizes) {
    for (Names stack{size.first}; !stack.empty();) {
      const auto top = waiting.find(stack.back());
      if (top == waiting.end()) {
        stack.pop_back();
      } else if (!begun.insert(top->first).second) {
        sized.sizes.numbers[top->first] = top->second->evaluate(sized.sizes);
        waiting.erase(top);
      } else {
        for (const std::string& word : top->second->names()) {
          if (!waiting.contains(word)) continue;
          if (begun.contains(word)) top->second->refuse("the sizes are defined in a circle");
          stack.push_back(word);
        }
      }
    }
  }
}

void swap_names(SizedPair& sized, const StepSpec& step) {
  for (const Names& two : step.swaps) {
    const Pair& pair = *sized.pair;
    const std::vector<size_t> first = pair.fields_of(pair.find_buffer(two[0], step.place));
    const std::vector<size_t> second = pair.fields_of(pair.find_buffer(two[1], step.place));
    const auto layout = [&](size_t buffer) {
      const StructField field = pair.buffers[buffer].field.value_or(StructField{});
      return std::tuple(sized.shapes[buffer], pair.buffers[buffer].type, field.offset, field.stride);
    };
    if (!std::ranges::equal(first, second, {}, layout, layout)) {
      refuse(step.place, two[0] + " and " + two[1] + " are swapped, so they must have one type and shape");
    }
    for (size_t i = 0; i < first.size(); ++i) std::swap(sized.final_slots[first[i]], sized.final_slots[second[i]]);
  }
}

/// Gives `word` the value that it has in `outer`, or none.
void restore(Scope& scope, const std::string& word, const Numbers& outer) {
  scope.numbers.erase(word);
  if (outer.contains(word)) scope.numbers[word] = outer.at(word);
}

/// Turns loops into a list of launches.
struct Unroller {
  SizedPair& sized;
  Scope scope = sized.sizes;
  uint64_t turns_taken = 0;

  void unroll(const std::vector<StepSpec>& steps, const Numbers& outer_indices, const std::string& outer_turns) {
    for (const StepSpec& step : steps) {
      const uint64_t repeats = step.repeat ? step.repeat->count(scope, 0, most_launches) : 1;
      Numbers indices = outer_indices;
      for (uint64_t turn = 0; turn < repeats; ++turn) {
        if (turn != 0) swap_names(sized, step);
        if (!step.index.empty()) scope.numbers[step.index] = indices[step.index] = Number(turn);
        const std::string turns =
            step.repeat ? fmt::format("{}, turn {} of {}", outer_turns, turn + 1, repeats) : outer_turns;
        unroll(step.steps, indices, turns);
        if (step.steps.empty()) sized.launches.push_back({&step, step.label + turns, indices, sized.final_slots});
        if (sized.launches.size() > most_launches || ++turns_taken > 8 * most_launches) {
          refuse(step.place, fmt::format("the steps come to more than {} launches", most_launches));
        }
      }
      restore(scope, step.index, outer_indices.contains(step.index) ? outer_indices : sized.sizes.numbers);
    }
  }
};

}  // namespace

SizedPair::SizedPair(const Pair& source, const Numbers& overrides, ArrayFiles& files) : pair(&source) {
  take_sizes_from_files(*this, files);
  resolve_sizes(*this, overrides);
  for (const Expression& assumption : source.assumptions) {
    if (assumption.evaluate(sizes) == 0) assumption.refuse("the pair assumes this, and it does not hold at " + label());
  }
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
  Unroller{*this}.unroll(source.steps, {}, "");
}

uint64_t SizedPair::bytes(size_t buffer) const {
  const BufferSpec& spec = pair->buffers[buffer];
  if (!spec.field) return element_count(shapes[buffer]) * size_of(spec.type);
  if (spec.field->first != buffer) return 0;
  return element_count({element_count(shapes[buffer]) / spec.field->count, spec.field->stride});
}

std::string SizedPair::label() const {
  Names parts;
  for (const std::string& word : free_sizes) parts.push_back(word + "=" + spell(sizes.numbers.at(word)));
  return listed(parts);
}

void SizedPair::for_each_launch(const std::function<void(const Launch&, const Scope&)>& visit) const {
  Scope scope = sizes;
  for (const Launch& launch : launches) {
    for (const auto& [word, turn] : launch.indices) scope.numbers[word] = turn;
    visit(launch, scope);
    for (const auto& index : launch.indices) restore(scope, index.first, sizes.numbers);
  }
}

}  // namespace twinbench::port
