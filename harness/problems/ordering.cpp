// The problems of sort, argsort and unique, and the parallel radix sort that is their reference.
#include <algorithm>

#include "harness/base/parallel.hpp"
#include "harness/problems/toolkit.hpp"

namespace twinbench {
namespace {

/// Maps the bits of a key to an unsigned rank in a task's order. The two zeros share a rank, and so do all NaNs, which
/// count as greatest.
template <class Bits>
class Ranking {
 public:
  explicit Ranking(const Task& task)
      : floats_(is_float(task.type)),
        flip_(Bits(is_signed_integer(task.type) ? sign : 0) ^ (task[option::descending] ? ~Bits(0) : 0)) {
    for (uint64_t bit = task[option::begin_bit]; bit < task.given(option::end_bit).value_or(8 * sizeof(Bits)); ++bit)
      kept_ |= Bits(1) << bit;
  }

  Bits operator()(Bits key) const {
    if (!floats_) return (key ^ flip_) & kept_;
    const Bits magnitude = key & ~sign;
    const Bits negative = Bits(0) - key / sign;  // all ones or none: a branch on the sign would be a coin toss
    return (magnitude > infinity ? ~Bits(0) : sign + ((magnitude ^ negative) - negative)) ^ flip_;
  }

 private:
  static constexpr Bits sign = ~(~Bits(0) >> 1);
  static constexpr Bits infinity = Bits(sizeof(Bits) == 4 ? 0x7f800000 : 0x7ff0000000000000);
  bool floats_;
  Bits flip_;
  Bits kept_ = 0;
};

/// Keys, and the values that travel with them.
struct Records {
  const Array* keys;
  const Array* values;
};

using Places = std::array<uint64_t, 256>;

/// Turns each chunk's digit counts into where its keys with each digit go. False if all keys have one digit.
bool counts_to_places(std::vector<Places>& chunks, uint64_t count) {
  uint64_t next = 0;
  bool mixed = true;
  for (size_t digit = 0; digit < Places().size(); ++digit) {
    const uint64_t first = next;
    for (Places& places : chunks) next += std::exchange(places[digit], next);
    mixed = mixed && next - first != count;
  }
  return mixed;
}

/// One stable pass on the byte at `shift`. Unless `forced`, it moves nothing where that would change nothing.
template <class Bits>
bool radix_pass(const Task& task, Records from, Arrays& to, unsigned shift, bool forced) {
  const uint64_t count = from.keys->size();
  const uint64_t grain = std::max(default_grain, ceil_div(count, uint64_t{4} * host_threads()));
  const Bits* keys = from.keys->as<Bits>().data();
  const Ranking<Bits> rank(task);
  const auto count_digits = [=](uint64_t begin, uint64_t end) {
    Places counts{};
    for (uint64_t i = begin; i < end; ++i) ++counts[uint8_t(rank(keys[i]) >> shift)];
    return counts;
  };
  std::vector<Places> chunks = parallel_map(count, count_digits, grain);
  if (!counts_to_places(chunks, count) && !forced) return false;

  const auto scatter = [&]<class Item>(const Item* source, Item* target) {
    const auto scatter_chunk = [=, &chunks](uint64_t begin, uint64_t end) {
      Places places = chunks[begin / grain];
      const Ranking<Bits> local = rank;  // which the stores cannot alias
      for (uint64_t i = begin; i < end; ++i) target[places[uint8_t(local(keys[i]) >> shift)]++] = source[i];
    };
    parallel_for(count, scatter_chunk, grain);
  };
  scatter(keys, to[0].as<Bits>().data());
  if (from.values == nullptr) return true;
  if (size_of(from.values->type()) == 4) {
    scatter(from.values->as<uint32_t>().data(), to[1].as<uint32_t>().data());
  } else {
    scatter(from.values->as<uint64_t>().data(), to[1].as<uint64_t>().data());
  }
  return true;
}

/// NumPy's stable order: flat keys, then flat values if there are any.
Arrays stable_sorted(const Task& task, const Array& keys, const Array* values) {
  const auto room = [&] {
    Arrays arrays;
    arrays.emplace_back(keys.type(), Shape{keys.size()});
    if (values != nullptr) arrays.emplace_back(values->type(), Shape{keys.size()});
    return arrays;
  };
  const auto pass = size_of(keys.type()) == 4 ? radix_pass<uint32_t> : radix_pass<uint64_t>;
  Arrays sorted = room();
  Arrays spare = room();
  pass(task, {&keys, values}, sorted, 0, true);
  for (unsigned shift = 8; shift < 8 * size_of(keys.type()); shift += 8) {
    const Records from{&sorted.front(), values != nullptr ? &sorted.back() : nullptr};
    if (pass(task, from, spare, shift, false)) std::swap(sorted, spare);
  }
  return sorted;
}

template <class Bits>
Array distinct(const Array& sorted) {
  const Bits* keys = sorted.as<Bits>().data();
  const Ranking<Bits> rank({sorted.type()});
  const auto leads = [=](uint64_t i) { return i == 0 || rank(keys[i]) != rank(keys[i - 1]); };
  std::vector<uint64_t> places = parallel_map(sorted.size(), [=](uint64_t begin, uint64_t end) {
    uint64_t leaders = 0;
    for (uint64_t i = begin; i < end; ++i) leaders += leads(i) ? 1 : 0;
    return leaders;
  });
  uint64_t count = 0;
  for (uint64_t& place : places) count += std::exchange(place, count);
  Array values(sorted.type(), {count});
  parallel_for(sorted.size(), [&](uint64_t begin, uint64_t end) {
    Bits* next = values.as<Bits>().data() + places[begin / default_grain];
    for (uint64_t i = begin; i < end; ++i) {
      if (leads(i)) *next++ = keys[i];
    }
  });
  return values;
}

std::vector<Expected> unique_reference(Instance& instance) {
  const Type type = instance.task.type;
  const Arrays sorted = stable_sorted(instance.task, instance.inputs[0], nullptr);
  Array values = size_of(type) == 4 ? distinct<uint32_t>(sorted[0]) : distinct<uint64_t>(sorted[0]);
  const auto count = uint32_t(values.size());
  std::vector<Expected> expected = only_output(std::move(values), same_value(type));
  expected.push_back({Array::of<uint32_t>({count}, {}), {}});
  return expected;
}

std::vector<Expected> sort_reference(Instance& instance) {
  std::vector<Expected> expected;
  for (Array& array : stable_sorted(instance.task, instance.inputs[0],
                                    instance.task.given(option::value_type) ? &instance.inputs[1] : nullptr)) {
    expected.push_back({std::move(array), {}});
  }
  return expected;
}

std::vector<Expected> argsort_reference(Instance& instance) {
  Array indices(Type::u32, {instance.inputs[0].size()});
  parallel_each(indices.size(), [data = indices.as<uint32_t>().data()](uint64_t i) { data[i] = uint32_t(i); });
  return only_output(std::move(stable_sorted(instance.task, instance.inputs[0], &indices)[1]));
}

void generate_sort(Instance& instance, Input input) {
  const Task& task = instance.task;
  instance.inputs.push_back(generate_array(task.type, task.shape, input, Use::keys));
  if (!task.given(option::value_type)) return;
  // Values differ even where keys do not, so that an unstable sort shows.
  const Input distinct_values{Distribution::uniform, input.stream(1).seed};
  instance.inputs.push_back(generate_array(task[option::value_type], task.shape, distinct_values, Use::keys));
}

void adopt_sort(Instance& instance) {
  instance.task.options.erase(option::value_type.name);
  if (instance.inputs.size() == 2) instance.task.set(option::value_type, instance.inputs[1].type());
}

std::vector<TableCase> unique_cases(Type type, Depth depth) {
  std::vector<TableCase> cases{{{type, {1031}}, Distribution::special}, {{type, {9001}}, Distribution::special}};
  for (const uint64_t size : edge_sizes(depth)) {
    cases.push_back({{type, {size}}, cases.size() % 2 == 0 ? Distribution::uniform : Distribution::narrow});
  }
  add_counted_cases(cases, {type}, depth);
  if (depth == Depth::brief) return cases;
  cases.push_back({{type, {37, 29}}, Distribution::narrow});
  for (const Distribution distribution : all_distributions) {
    cases.push_back({{type, {20011}}, distribution});
    if (depth == Depth::large) cases.push_back({{type, {(1 << 22) + 15}}, distribution});
  }
  return cases;
}

/// Adds cases of `base` in other orders than the usual, at a size for each way to sort.
void add_other_orders(std::vector<TableCase>& cases, const Task& base, Depth depth) {
  const uint64_t width = uint64_t{8} * size_of(base.type);
  std::vector<uint64_t> sizes{300, 3001, 9001};
  if (depth >= Depth::thorough) sizes.push_back(200003);
  if (depth >= Depth::large) sizes.push_back((1 << 22) + 15);
  for (const uint64_t size : sizes) {
    const auto add = [&](decltype(Task::options) options) {
      options.insert(base.options.begin(), base.options.end());
      cases.push_back({{base.type, {size}, std::move(options)}, Distribution::special});
    };
    add({option::descending(true)});
    if (depth >= Depth::thorough) add({option::descending(true), option::count(size / 3)});
    if (is_float(base.type)) continue;
    add({option::begin_bit(3), option::end_bit(14)});
    add({option::begin_bit(width - 5), option::descending(true)});
  }
}

std::vector<TableCase> argsort_cases(Type type, Depth depth) {
  std::vector<TableCase> cases = unique_cases(type, depth);
  add_other_orders(cases, {type}, Depth::brief);
  return cases;
}

std::vector<TableCase> sort_cases(Type type, Depth depth) {
  std::vector<TableCase> cases = unique_cases(type, depth);
  add_other_orders(cases, {type}, depth);
  if (depth != Depth::brief) add_other_orders(cases, {type, {}, {option::value_type(Type::u64)}}, depth);
  cases.push_back({{type, {300}, {option::in_place(true)}}, Distribution::special});
  cases.push_back({{type, {9001}, {option::in_place(true), option::value_type(Type::u32), option::count(8000)}},
                   Distribution::special});
  const auto add_pairs = [&](uint64_t size, Type value_type, Distribution distribution) {
    cases.push_back({{type, {size}, {option::value_type(value_type)}}, distribution});
  };
  add_pairs(1031, Type::u32, Distribution::special);
  add_pairs(9001, Type::u32, Distribution::special);
  if (depth == Depth::brief) return cases;
  for (const uint64_t size : {0, 1, 257, 4096, 20011}) {
    add_pairs(size, Type::f32, Distribution::narrow);
    add_pairs(size, Type::i64, Distribution::skewed);
  }
  add_pairs(20011, Type::u32, Distribution::equal);
  if (depth == Depth::thorough) return cases;
  add_pairs((1 << 22) + 15, Type::u32, Distribution::narrow);
  add_pairs((1 << 22) + 15, Type::f64, Distribution::special);
  return cases;
}

}  // namespace

Problem unique_problem() { return {.reference = unique_reference, .settle = cut_to_count, .cases = unique_cases}; }

Problem argsort_problem() { return {.reference = argsort_reference, .cases = argsort_cases}; }

Problem sort_problem() {
  return {.generate = generate_sort,
          .optional_inputs = 1,
          .adopt = adopt_sort,
          .reference = sort_reference,
          .cases = sort_cases};
}

}  // namespace twinbench
