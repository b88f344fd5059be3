// The problems of histogram, gather and scatter.
#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "algorithms/applications.hpp"
#include "harness/base/parallel.hpp"
#include "harness/problems/toolkit.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

/// An array of integers, read as 64-bit unsigned numbers: a negative one is then above any length.
class IndexView {
 public:
  explicit IndexView(const Array& array) : type_(array.type()), data_(array.bytes().data()) {}

  uint64_t operator[](uint64_t i) const {
    if (type_ == Type::i32) return uint64_t(int64_t{reinterpret_cast<const int32_t*>(data_)[i]});
    if (type_ == Type::u32) return reinterpret_cast<const uint32_t*>(data_)[i];
    return reinterpret_cast<const uint64_t*>(data_)[i];
  }

 private:
  Type type_;
  const std::byte* data_;
};

/// Adds `term(i)` to the `Sum` that index `i` names, if `result` has it, and calls `store(index, sum)` for each of
/// those. The sums in hand take no more than twice the result, or else a constant.
template <class Sum, class Term, class Store>
void sum_by_index(const Array& index_array, const Array& result, const Term& term, const Store& store) {
  const IndexView indices(index_array);
  const uint64_t count = index_array.size();
  const uint64_t length = result.size();
  const auto sums_of = [&](uint64_t first_term, uint64_t last_term, uint64_t begin, uint64_t end) {
    std::vector<Sum> sums(end - begin);
    for (uint64_t i = first_term; i < last_term; ++i) {
      if (const uint64_t at = indices[i] - begin; at < end - begin) sums[at] += term(i);
    }
    return sums;
  };

  // Each core takes a range of a long result. Of a short one it takes a copy, and a share of the terms.
  const uint64_t cores = host_threads();
  constexpr uint64_t most_copied_bytes = uint64_t{64} << 20;
  if (length > default_grain && (count / cores < length || cores * length * sizeof(Sum) > most_copied_bytes)) {
    const uint64_t ranges = cores * ceil_div(sizeof(Sum), uint64_t{2} * size_of(result.type()));
    const auto sum_range = [&](uint64_t begin, uint64_t end) {
      const std::vector<Sum> sums = sums_of(0, count, begin, end);
      for (uint64_t index = begin; index < end; ++index) store(index, sums[index - begin]);
    };
    return parallel_for(length, sum_range, std::max(ceil_div(length, ranges), default_grain));
  }
  const auto sum_share = [&](uint64_t first, uint64_t last) { return sums_of(first, last, 0, length); };
  const auto copies = parallel_map(count, sum_share, std::max(ceil_div(count, cores), default_grain));
  parallel_for(length, [&](uint64_t begin, uint64_t end) {
    for (uint64_t index = begin; index < end; ++index) {
      Sum total{};
      for (const std::vector<Sum>& copy : copies) total += copy[index];
      store(index, total);
    }
  });
}

void generate_histogram(Instance& instance, Input input) {
  const Task& task = instance.task;
  Array values = generate_below(task.type, task.shape, input, index_limit(task.type, task[option::bins]));
  if (input.distribution == Distribution::special) {
    // Values that have no bin, among them those that a careless comparison or narrowing would give one.
    with_type(task.type, [&]<class T>(T) {
      const std::array strays{T(task[option::bins]), T(-1), std::numeric_limits<T>::max(),
                              T((uint64_t{1} << (8 * sizeof(T) - 1)) + 1), T((uint64_t{1} << 32) + 1)};
      for (uint64_t i = 3; i < values.size(); i += 7) values.as<T>()[i] = strays[i % strays.size()];
    });
  }
  instance.inputs.push_back(std::move(values));
}

std::vector<Expected> histogram_reference(Instance& instance) {
  Array counts(Type::u32, {instance.task[option::bins]});
  uint32_t* totals = counts.as<uint32_t>().data();
  sum_by_index<uint32_t>(
      instance.inputs[0], counts, [](uint64_t) { return 1U; },
      [=](uint64_t bin, uint32_t total) { totals[bin] = total; });
  return only_output(std::move(counts));
}

std::vector<TableCase> histogram_cases(Type type, Depth depth) {
  std::vector<TableCase> cases;
  const auto add = [&](uint64_t size, uint32_t bins, Distribution distribution) {
    cases.push_back({{type, {size}, {option::bins(bins)}}, distribution});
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
  if (task[option::index_type] == Type::u32) length = std::min(length, uint64_t{1} << 32);
  return generate_below(task[option::index_type], {count}, input.stream(1),
                        index_limit(task[option::index_type], length));
}

/// The distribution is that of the indices. Values are uniform, so that a wrong index shows, unless it is `special`.
Array generate_values(const Task& task, Input input, Use use) {
  if (input.distribution != Distribution::special) input.distribution = Distribution::uniform;
  return generate_array(task.type, task.shape, input, use);
}

/// Refuses the first index that is not below `length`, and returns the length that the indices need.
uint64_t check_indices(const Array& array, uint64_t length) {
  const IndexView indices(array);
  uint64_t needed = 0;
  for (uint64_t i = 0; i < array.size(); ++i) {
    if (indices[i] >= length) {
      const bool negative = array.type() != Type::u64 && int64_t(indices[i]) < 0;
      const std::string index = negative ? std::to_string(int64_t(indices[i])) : std::to_string(indices[i]);
      const std::string range = negative ? ": indices start at 0" : fmt::format(" for a length of {}", length);
      throw Error(Failure::usage, fmt::format("index {}, at position {}, is out of range{}", index, i, range));
    }
    needed = std::max(needed, indices[i] + 1);
  }
  return needed;
}

std::vector<Expected> with_nothing_refused(Array result, Tolerance tolerance = {}) {
  std::vector<Expected> outputs = only_output(std::move(result), std::move(tolerance));
  outputs.push_back({Array::of<uint32_t>({0}, {}), {}});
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
  task.set(option::index_type, instance.inputs[1].type());
  task.set(option::length, instance.inputs[1].size());
  indexed_length(task, "gather");
  check_indices(instance.inputs[1], task.shape[0]);
}

template <class T>
void gather_into(const Array& values, IndexView indices, Array& result) {
  const T* from = values.as<T>().data();
  T* to = result.as<T>().data();
  parallel_each(result.size(), [=](uint64_t i) { to[i] = from[indices[i]]; });
}

std::vector<Expected> gather_reference(Instance& instance) {
  const Array& values = instance.inputs[0];
  Array result(values.type(), {instance.inputs[1].size()});
  (size_of(values.type()) == 4 ? gather_into<uint32_t> : gather_into<uint64_t>)(values, IndexView(instance.inputs[1]),
                                                                                result);
  return with_nothing_refused(std::move(result));
}

std::vector<TableCase> indexed_cases(Type type, Depth depth) {
  std::vector<TableCase> cases;
  const auto add = [&](uint64_t size, uint64_t length, Type index_type, Distribution distribution) {
    cases.push_back({{type, {size}, {option::index_type(index_type), option::length(length)}}, distribution});
  };
  for (const uint64_t size : edge_sizes(depth)) cases.push_back({{type, {size}}});
  add_counted_cases(cases, {type}, depth);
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
  task.set(option::index_type, instance.inputs[1].type());
  indexed_length(task, "scatter");
  const uint64_t needed = check_indices(instance.inputs[1], task.given(option::length).value_or(uint64_t{1} << 56));
  task.set(option::length, task.given(option::length).value_or(needed));
}

template <class T>
std::vector<Expected> scatter_integers(const Instance& instance, Array result) {
  const T* values = instance.inputs[0].as<T>().data();
  T* sums = result.as<T>().data();
  sum_by_index<T>(
      instance.inputs[1], result, [=](uint64_t i) { return values[i]; },
      [=](uint64_t index, T sum) { sums[index] = sum; });
  return with_nothing_refused(std::move(result));
}

template <class T>
struct FloatSum {
  Wide<T> total = 0;
  Wide<T> magnitude = 0;
  uint64_t terms = 0;

  void operator+=(const FloatSum& more) {
    total += more.total;
    magnitude += more.magnitude;
    terms += more.terms;
  }
};

template <class T>
std::vector<Expected> scatter_floats(const Instance& instance, Array result) {
  const Type type = result.type();
  const std::span<const T> values = instance.inputs[0].as<T>();
  Tolerance tolerance = underflow_tolerance(type, values.size(), 0);
  // Only a sum of several terms has a bound, so a result that is far longer than its inputs has few.
  const bool sparse = result.bytes().size() > 2 * (values.size_bytes() + instance.inputs[1].bytes().size());
  T* bounds = sparse ? nullptr : tolerance.each.emplace(type, result.shape()).as<T>().data();
  if (sparse) tolerance.some.reserve(values.size() / 2);
  std::mutex mutex;

  // Atomics may add all of an index's terms in a row. The bound follows them only so far, or it would pass anything.
  const uint64_t longest_chain = instance.generated ? 1 << 20 : 1 << 14;
  T* sums = result.as<T>().data();
  const auto term = [=](uint64_t i) { return FloatSum<T>{values[i], std::abs(values[i]), 1}; };
  const auto store = [&](uint64_t index, const FloatSum<T>& sum) {
    sums[index] = T(sum.total);
    const double factor = serial_error_factor(type, std::min(sum.terms, longest_chain), instance.generated);
    const T bound = sum.terms > 1 ? T(factor * sum.magnitude) : 0;
    if (!sparse) {
      bounds[index] = bound;
    } else if (bound > 0) {
      const std::lock_guard lock(mutex);
      tolerance.some.emplace_back(index, bound);
    }
  };
  sum_by_index<FloatSum<T>>(instance.inputs[1], result, term, store);
  std::ranges::sort(tolerance.some);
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
  return {.generate = generate_histogram, .reference = histogram_reference, .cases = histogram_cases};
}

Problem gather_problem() {
  return {.default_type = Type::f32,
          .generate = generate_gather,
          .adopt = adopt_gather,
          .reference = gather_reference,
          .useful_bytes = indexed_bytes,
          .cases = indexed_cases};
}

Problem scatter_problem() {
  return {.generate = generate_scatter,
          .adopt = adopt_scatter,
          .reference = scatter_reference,
          .useful_bytes = indexed_bytes,
          .cases = indexed_cases};
}

}  // namespace twinbench
