// The problem of select.
#include "harness/base/convert.hpp"
#include "harness/base/parallel.hpp"
#include "harness/problems/toolkit.hpp"

namespace twinbench {
namespace {

/// `uniform` keeps half, `skewed` one in 16, `equal` all, `sorted` the second half and `reversed` the first.
uint32_t generated_flag(Input input, uint64_t i, uint64_t count) {
  const uint64_t bits = random_bits(input.seed, i);
  switch (input.distribution) {
    case Distribution::equal:
      return 1;
    case Distribution::skewed:
      return bits % 16 == 0 ? 1 : 0;
    case Distribution::sorted:
      return i >= count / 2 ? 1 : 0;
    case Distribution::reversed:
      return i < count / 2 ? 1 : 0;
    case Distribution::special:
      return uint32_t(bits % 2) << (bits >> 59);
    default:
      return uint32_t(bits % 2);
  }
}

/// The distribution is that of the flags. Values are uniform, so that a wrong one shows, unless it is `special`.
void generate_select(Instance& instance, Input input) {
  const Task& task = instance.task;
  Array flags(Type::u32, task.shape);
  parallel_each(flags.size(), [own = input.stream(1), all = flags.as<uint32_t>()](uint64_t i) {
    all[i] = generated_flag(own, i, all.size());
  });
  if (input.distribution != Distribution::special) input.distribution = Distribution::uniform;
  instance.inputs.push_back(generate_array(task.type, task.shape, input, Use::keys));
  instance.inputs.push_back(std::move(flags));
}

/// Flags of any type count by whether they are zero.
void adopt_select(Instance& instance) {
  const Array& given = instance.inputs[1];
  Array flags(Type::u32, given.shape());
  parallel_each(flags.size(), [&](uint64_t i) { flags.as<uint32_t>()[i] = element_value(given, i) != 0 ? 1 : 0; });
  instance.inputs[1] = std::move(flags);
}

template <class Bits>
Array flagged(const Array& values, std::span<const uint32_t> flags) {
  std::vector<uint64_t> places = parallel_map(flags.size(), [=](uint64_t begin, uint64_t end) {
    return end - begin - uint64_t(std::count(flags.data() + begin, flags.data() + end, 0U));
  });
  uint64_t count = 0;
  for (uint64_t& place : places) count += std::exchange(place, count);
  Array selected(values.type(), {count});
  parallel_for(flags.size(), [&, from = values.as<Bits>()](uint64_t begin, uint64_t end) {
    Bits* next = selected.as<Bits>().data() + places[begin / default_grain];
    for (uint64_t i = begin; i < end; ++i) {
      if (flags[i] != 0) *next++ = from[i];
    }
  });
  return selected;
}

std::vector<Expected> select_reference(Instance& instance) {
  const Arrays& inputs = instance.inputs;
  Array selected =
      (size_of(instance.task.type) == 4 ? flagged<uint32_t> : flagged<uint64_t>)(inputs[0], inputs[1].as<uint32_t>());
  const auto count = uint32_t(selected.size());
  std::vector<Expected> expected = only_output(std::move(selected));
  expected.push_back({Array::of<uint32_t>({count}, {}), {}});
  return expected;
}

std::vector<TableCase> select_cases(Type type, Depth depth) {
  std::vector<TableCase> cases{{{type, {37, 29}}, Distribution::special}};
  for (const uint64_t size : edge_sizes(depth)) cases.push_back({{type, {size}}});
  add_counted_cases(cases, {type}, depth);
  if (depth == Depth::brief) return cases;
  for (const Distribution distribution : all_distributions) cases.push_back({{type, {70001}}, distribution});
  return cases;
}

}  // namespace

Problem select_problem() {
  return {.generate = generate_select,
          .adopt = adopt_select,
          .reference = select_reference,
          .settle = cut_to_count,
          .cases = select_cases};
}

}  // namespace twinbench
