// The problems of histogram, gather and scatter.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "algorithms/applications.hpp"
#include "harness/data/parallel.hpp"
#include "harness/problems/catalogue.hpp"
#include "harness/problems/serial_sums.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

/// An array of integers, read as 64-bit unsigned numbers: a negative one is then above any length.
class Indices {
 public:
  explicit Indices(const Array& array) : type_(array.type()), data_(array.bytes().data()) {}

  uint64_t operator[](uint64_t i) const {
    if (type_ == Type::i32) return uint64_t(int64_t{reinterpret_cast<const int32_t*>(data_)[i]});
    if (type_ == Type::u32) return reinterpret_cast<const uint32_t*>(data_)[i];
    return reinterpret_cast<const uint64_t*>(data_)[i];
  }

 private:
  Type type_;
  const std::byte* data_;
};

Array zeros(Type type, Shape shape) {
  Array array(type, std::move(shape));
  const std::span<uint32_t> words = array.as<uint32_t>();
  parallel_for(words.size(), [=](uint64_t begin, uint64_t end) { std::fill_n(&words[begin], end - begin, 0); });
  return array;
}

void require_integers(Type type) {
  if (is_float(type))
    throw Error(Failure::unsupported, fmt::format("histogram takes i32, u32, i64, u64, not {}", name(type)));
}

void generate_histogram(Instance& instance, Input input) {
  const Task& task = instance.task;
  require_integers(task.type);
  Array values = generate_below(task.type, task.shape, input, index_limit(task.type, task.bins));
  if (input.distribution == Distribution::special) {
    // Values that have no bin, among them those that a careless comparison or narrowing would give one.
    with_type(task.type, [&]<class T>(T) {
      const std::array strays{T(task.bins), T(-1), std::numeric_limits<T>::max(),
                              T((uint64_t{1} << (8 * sizeof(T) - 1)) + 1), T((uint64_t{1} << 32) + 1)};
      for (uint64_t i = 3; i < values.size(); i += 7) values.as<T>()[i] = strays[i % strays.size()];
    });
  }
  instance.inputs.push_back(std::move(values));
}

std::vector<Expected> histogram_reference(Instance& instance) {
  const Indices values(instance.inputs[0]);
  const uint64_t count = instance.inputs[0].size();
  const uint32_t bins = instance.task.bins;
  Array counts = zeros(Type::u32, {bins});
  uint32_t* totals = counts.as<uint32_t>().data();
  const auto count_chunk = [=](uint64_t begin, uint64_t end) {
    std::vector<uint32_t> own(bins);
    for (uint64_t i = begin; i < end; ++i) {
      if (values[i] < bins) ++own[values[i]];
    }
    for (uint32_t bin = 0; bin < bins; ++bin) {
      if (own[bin] != 0) std::atomic_ref(totals[bin]).fetch_add(own[bin], std::memory_order_relaxed);
    }
  };
  parallel_for(count, count_chunk, std::max(default_grain, uint64_t{16} * bins));
  return only_output(std::move(counts));
}

std::vector<Case> histogram_cases(Type type, Depth depth) {
  if (is_float(type)) return {};
  std::vector<Case> cases;
  const auto add = [&](uint64_t size, uint32_t bins, Distribution distribution) {
    cases.push_back({{.type = type, .shape = {size}, .bins = bins}, distribution});
  };
  for (const uint64_t size : edge_sizes(depth)) add(size, 256, Distribution::uniform);
  for (const uint32_t bins : {7, 8193, 100003}) add(9001, bins, Distribution::special);
  if (depth == Depth::brief) return cases;
  cases.push_back({{type, {37, 29}}});
  const uint64_t size = depth == Depth::large ? 5000011 : 70001;
  for (const uint32_t bins : {1, 256, 257, 1000, 8192, 32768, 32769, 1 << 20}) {
    add(size, bins, Distribution::special);
    add(size, bins, Distribution::equal);
  }
  return cases;
}

/// Indices below `length`, as far as their type reaches.
Array generate_indices(const Task& task, uint64_t count, uint64_t length, Input input) {
  if (task.index_type == Type::u32) length = std::min(length, uint64_t{1} << 32);
  return generate_below(task.index_type, {count}, input.stream(1), index_limit(task.index_type, length));
}

/// The distribution is that of the indices. Values are uniform, so that a wrong index shows, unless it is `special`.
Array generate_values(const Task& task, Input input, Use use) {
  if (input.distribution != Distribution::special) input.distribution = Distribution::uniform;
  return generate_array(task.type, task.shape, input, use);
}

/// Refuses the first index that is not below `length`, and returns the length that the indices need.
uint64_t check_indices(const Array& array, uint64_t length) {
  const Indices indices(array);
  uint64_t needed = 0;
  for (uint64_t i = 0; i < array.size(); ++i) {
    if (indices[i] >= length) {
      const bool negative = array.type() != Type::u64 && int64_t(indices[i]) < 0;
      throw Error(
          Failure::usage,
          negative
              ? fmt::format("index {}, at position {}, is out of range: indices start at 0", int64_t(indices[i]), i)
              : fmt::format("index {}, at position {}, is out of range for a length of {}", indices[i], i, length));
    }
    needed = std::max(needed, indices[i] + 1);
  }
  return needed;
}

std::vector<Expected> with_nothing_refused(Array result, Tolerance tolerance = {}) {
  std::vector<Expected> outputs = only_output(std::move(result), std::move(tolerance));
  outputs.push_back({zeros(Type::u32, {}), {}});
  return outputs;
}

/// The flag is no part of the work.
uint64_t indexed_bytes(const Instance& instance, const std::vector<Expected>& expected) {
  return instance.inputs[0].bytes().size() + instance.inputs[1].bytes().size() + expected[0].values.bytes().size();
}

void generate_gather(Instance& instance, Input input) {
  const Task& task = instance.task;
  instance.inputs.push_back(generate_values(task, input, Use::keys));
  instance.inputs.push_back(generate_indices(task, indexed_length(task, "gather"), task.shape[0], input));
}

void adopt_gather(Instance& instance) {
  Task& task = instance.task;
  task.index_type = instance.inputs[1].type();
  task.length = instance.inputs[1].size();
  indexed_length(task, "gather");
  check_indices(instance.inputs[1], task.shape[0]);
}

template <class T>
void gather_into(const Array& values, Indices indices, Array& result) {
  const T* from = values.as<T>().data();
  T* to = result.as<T>().data();
  parallel_for(result.size(), [=](uint64_t begin, uint64_t end) {
    for (uint64_t i = begin; i < end; ++i) to[i] = from[indices[i]];
  });
}

std::vector<Expected> gather_reference(Instance& instance) {
  const Array& values = instance.inputs[0];
  Array result(values.type(), {instance.inputs[1].size()});
  (size_of(values.type()) == 4 ? gather_into<uint32_t> : gather_into<uint64_t>)(values, Indices(instance.inputs[1]),
                                                                                result);
  return with_nothing_refused(std::move(result));
}

std::vector<Case> indexed_cases(Type type, Depth depth) {
  std::vector<Case> cases;
  const auto add = [&](uint64_t size, uint64_t length, Type index_type, Distribution distribution) {
    cases.push_back({{.type = type, .shape = {size}, .index_type = index_type, .length = length}, distribution});
  };
  for (const uint64_t size : edge_sizes(depth)) cases.push_back({{type, {size}}});
  add(4099, 1031, Type::i64, Distribution::special);
  add(1031, 4099, Type::i32, Distribution::equal);
  if (depth == Depth::brief) return cases;
  const uint64_t size = depth == Depth::large ? 1000003 : 70001;
  for (const Distribution distribution : {Distribution::sorted, Distribution::skewed, Distribution::equal}) {
    add(size, size, Type::u64, distribution);
  }
  add(size, 3, Type::u32, Distribution::uniform);
  add(3, size, Type::u32, Distribution::uniform);
  return cases;
}

void generate_scatter(Instance& instance, Input input) {
  const Task& task = instance.task;
  instance.inputs.push_back(generate_values(task, input, Use::terms));
  instance.inputs.push_back(generate_indices(task, task.shape[0], indexed_length(task, "scatter"), input));
}

/// Without a length, the result ends at the highest index.
void adopt_scatter(Instance& instance) {
  Task& task = instance.task;
  task.index_type = instance.inputs[1].type();
  indexed_length(task, "scatter");
  const uint64_t needed = check_indices(instance.inputs[1], task.length.value_or(uint64_t{1} << 56));
  task.length = task.length.value_or(needed);
}

/// Gives each core a range of the result. `add(sum, i)` adds value `i` to a `Sum`, and `store(index, sum)` keeps one.
template <class Sum, class Add, class Store>
void scatter_by_range(const Array& index_array, uint64_t length, const Add& add, const Store& store) {
  const Indices indices(index_array);
  const uint64_t count = index_array.size();
  const auto sum_range = [&](uint64_t begin, uint64_t end) {
    std::vector<Sum> sums(end - begin);
    for (uint64_t i = 0; i < count; ++i) {
      if (indices[i] - begin < end - begin) add(sums[indices[i] - begin], i);
    }
    for (uint64_t index = begin; index < end; ++index) store(index, sums[index - begin]);
  };
  parallel_for(length, sum_range, std::clamp(ceil_div(length, host_threads()), default_grain, uint64_t{1} << 24));
}

template <class T>
std::vector<Expected> scatter_integers(const Instance& instance, Array result) {
  const T* values = instance.inputs[0].as<T>().data();
  T* sums = result.as<T>().data();
  scatter_by_range<T>(
      instance.inputs[1], result.size(), [=](T& sum, uint64_t i) { sum += values[i]; },
      [=](uint64_t index, T sum) { sums[index] = sum; });
  return with_nothing_refused(std::move(result));
}

template <class T>
std::vector<Expected> scatter_floats(const Instance& instance, Array result) {
  struct Sum {
    Wide<T> total = 0;
    Wide<T> magnitude = 0;
    uint64_t terms = 0;
  };
  const Type type = result.type();
  const T* values = instance.inputs[0].as<T>().data();
  Tolerance tolerance = underflow_tolerance(type, instance.inputs[0].size(), 0);
  T* bounds = tolerance.each.emplace(type, result.shape()).as<T>().data();
  T* sums = result.as<T>().data();
  // Atomics may add all of an index's terms in a row. The bound follows them only so far, or it would pass anything.
  const bool generated = instance.generated;
  const uint64_t longest_chain = generated ? 1 << 20 : 1 << 14;
  const auto add = [=](Sum& sum, uint64_t i) {
    sum.total += values[i];
    sum.magnitude += std::abs(values[i]);
    ++sum.terms;
  };
  scatter_by_range<Sum>(instance.inputs[1], result.size(), add, [=](uint64_t index, const Sum& sum) {
    sums[index] = T(sum.total);
    const double factor = serial_error_factor(type, std::min(sum.terms, longest_chain), generated);
    bounds[index] = sum.terms > 1 ? T(factor * sum.magnitude) : 0;
  });
  return with_nothing_refused(std::move(result), std::move(tolerance));
}

std::vector<Expected> scatter_reference(Instance& instance) {
  const Type type = instance.task.type;
  const auto of_floats = type == Type::f32 ? scatter_floats<float> : scatter_floats<double>;
  const auto of_integers = size_of(type) == 4 ? scatter_integers<uint32_t> : scatter_integers<uint64_t>;
  return (is_float(type) ? of_floats : of_integers)(instance, Array(type, {indexed_length(instance.task, "scatter")}));
}

}  // namespace

Problem histogram_problem() {
  return {.name = "histogram",
          .generate = generate_histogram,
          .adopt = [](Instance& instance) { require_integers(instance.task.type); },
          .reference = histogram_reference,
          .cases = histogram_cases};
}

Problem gather_problem() {
  return {.name = "gather",
          .default_type = Type::f32,
          .generate = generate_gather,
          .least_inputs = 2,
          .most_inputs = 2,
          .adopt = adopt_gather,
          .reference = gather_reference,
          .useful_bytes = indexed_bytes,
          .cases = indexed_cases};
}

Problem scatter_problem() {
  return {.name = "scatter",
          .generate = generate_scatter,
          .least_inputs = 2,
          .most_inputs = 2,
          .adopt = adopt_scatter,
          .reference = scatter_reference,
          .useful_bytes = indexed_bytes,
          .cases = indexed_cases};
}

}  // namespace twinbench
