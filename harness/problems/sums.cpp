// The problems of add, reduce and scan.
#include <cmath>

#include "harness/base/parallel.hpp"
#include "harness/problems/toolkit.hpp"

namespace twinbench {
namespace {

std::vector<Expected> add_reference(Instance& instance) {
  const Type type = instance.task.type;
  Array sum(type, instance.task.shape);
  with_type(sum_type(type), [&]<class T>(T) {
    if constexpr (std::is_unsigned_v<T> || std::is_floating_point_v<T>) {
      const T* a = instance.inputs[0].as<T>().data();
      const T* b = instance.inputs[1].as<T>().data();
      T* c = sum.as<T>().data();
      // One IEEE addition is the exact sum, rounded once, so no error is allowed.
      parallel_each(sum.size(), [=](uint64_t i) { c[i] = a[i] + b[i]; });
    }
  });
  return only_output(std::move(sum), same_value_or_flushed(type));
}

std::vector<TableCase> add_cases(Type type, Depth depth) {
  std::vector<TableCase> cases{{{type, {1031}}, Distribution::special}, {{type, {37, 29}}}};
  for (const uint64_t size : edge_sizes(depth)) cases.push_back({{type, {size}}});
  return cases;
}

/// Which of the partial results of a fold are wanted.
enum class Partials { last, inclusive, exclusive };

/// Folds `term(x)` over the input in type `Sum`, chunk by chunk, and stores the partial results as `T`.
template <class T, class Sum, class Term, class Combine>
Array fold(const Array& input, Partials wanted, Sum identity, Term term, Combine combine) {
  const T* x = input.as<T>().data();
  std::vector<Sum> carries = parallel_map(input.size(), [=](uint64_t begin, uint64_t end) {
    Sum total = identity;
    for (uint64_t i = begin; i < end; ++i) total = combine(total, term(x[i]));
    return total;
  });
  Sum total = identity;
  for (Sum& carry : carries) carry = std::exchange(total, combine(total, carry));

  Array result(input.type(), wanted == Partials::last ? Shape{} : Shape{input.size()});
  T* y = result.as<T>().data();
  if (wanted == Partials::last) {
    y[0] = T(total);
    return result;
  }
  parallel_for(input.size(), [=, &carries](uint64_t begin, uint64_t end) {
    Sum running = carries[begin / default_grain];
    for (uint64_t i = begin; i < end; ++i) {
      const Sum before = std::exchange(running, combine(running, term(x[i])));
      y[i] = T(wanted == Partials::exclusive ? before : running);
    }
  });
  return result;
}

template <class T>
std::vector<Expected> sum_reference(const Instance& instance, Partials wanted) {
  const Array& input = instance.inputs[0];
  if constexpr (std::is_floating_point_v<T>) {
    const Type type = input.type();
    const double factor = wanted == Partials::last && instance.shuffled
                              ? reduction_error_factor(type, input.size())
                              : sum_error_factor(type, input.size(), instance.generated);
    Tolerance tolerance{.exact = false, .flush = 2 * double(input.size()) * smallest_normal(type)};
    if (any_negative(input)) {
      const auto share = [=](T x) { return factor * Wide<T>(std::abs(x)); };
      tolerance.each = fold<T>(input, wanted, Wide<T>(0), share, std::plus<>());
    } else {
      tolerance.relative = factor;
    }
    return only_output(fold<T>(input, wanted, Wide<T>(0), std::identity(), std::plus<>()), std::move(tolerance));
  } else {
    using Wrapping = std::make_unsigned_t<T>;
    return only_output(fold<Wrapping>(input, wanted, Wrapping(0), std::identity(), std::plus<>()));
  }
}

template <class T>
std::vector<Expected> extreme_reference(const Instance& instance, Partials wanted) {
  const Op op = instance.task[option::op];
  const auto better = [=](T best, T x) { return more_extreme(op, best, x); };
  const Array& input = instance.inputs[0];
  return only_output(fold<T>(input, wanted, extreme_identity<T>(op), std::identity(), better),
                     same_value_or_flushed(input.type()));
}

std::vector<Expected> fold_reference(const Instance& instance, Partials wanted) {
  return with_type(instance.task.type, [&]<class T>(T) {
    return instance.task[option::op] == Op::sum ? sum_reference<T>(instance, wanted)
                                                : extreme_reference<T>(instance, wanted);
  });
}

void generate_fold(Instance& instance, Input input) {
  const Task& task = instance.task;
  const Use use = task[option::op] == Op::sum || input.distribution == Distribution::special ? Use::terms : Use::keys;
  instance.inputs.push_back(generate_array(task.type, task.shape, input, use));
  const Distribution order = input.distribution;
  instance.shuffled = order != Distribution::sorted && order != Distribution::reversed && order != Distribution::equal;
}

/// A minimum is hardest where every element lowers it, and a maximum where every element raises it.
std::vector<TableCase> reduce_cases(Type type, Depth depth) {
  std::vector<TableCase> cases;
  const auto add = [&](uint64_t size, Op op, Distribution distribution) {
    cases.push_back({{type, {size}, {option::op(op)}}, distribution});
  };
  for (const uint64_t size : edge_sizes(depth)) add(size, Op::sum, Distribution::uniform);
  add_counted_cases(cases, {type}, depth);
  cases.push_back({{type, {4099}, {option::op(Op::max), option::count(1031)}}, Distribution::sorted});
  add(4099, Op::min, Distribution::reversed);
  add(4099, Op::max, Distribution::sorted);
  for (const Op op : all_ops) {
    add(3, op, Distribution::equal);
    add(1031, op, Distribution::special);
  }
  if (depth == Depth::brief) return cases;
  cases.push_back({{type, {37, 29}}});
  for (const uint64_t size : {1, 33, 1025, 40009}) {
    for (const Op op : all_ops) add(size, op, Distribution::special);
    add(size, Op::min, Distribution::sorted);
    add(size, Op::max, Distribution::reversed);
  }
  const uint64_t deep = depth == Depth::large ? 5000011 : 70001;
  add(deep, Op::min, Distribution::reversed);
  add(deep, Op::max, Distribution::uniform);
  return cases;
}

std::vector<TableCase> scan_cases(Type type, Depth depth) {
  std::vector<TableCase> cases = reduce_cases(type, depth);
  const auto add_exclusive = [&](uint64_t size, Op op, Distribution distribution) {
    cases.push_back({{type, {size}, {option::op(op), option::exclusive(true)}}, distribution});
  };
  add_exclusive(4099, Op::sum, Distribution::uniform);
  add_exclusive(1031, Op::sum, Distribution::special);
  add_exclusive(4099, Op::max, Distribution::sorted);
  const uint64_t many_tiles = depth == Depth::large ? 40000003 : 40009;
  cases.push_back({{type, {many_tiles}, {option::in_place(true)}}});
  cases.push_back({{type, {40009}, {option::in_place(true), option::exclusive(true), option::count(20011)}}});
  if (depth == Depth::brief) return cases;
  for (const uint64_t size : {0, 1, 257, 1024, 40009}) {
    add_exclusive(size, Op::sum, Distribution::uniform);
    add_exclusive(size, Op::min, Distribution::reversed);
  }
  if (depth == Depth::large) add_exclusive(5000011, Op::sum, Distribution::uniform);
  return cases;
}

}  // namespace

Problem add_problem() {
  return {.default_type = Type::f32,

          .reference = add_reference,
          .cases = add_cases};
}

Problem reduce_problem() {
  return {.default_type = Type::f32,
          .generate = generate_fold,
          .reference = [](Instance& instance) { return fold_reference(instance, Partials::last); },
          .cases = reduce_cases};
}

Problem scan_problem() {
  const auto reference = [](Instance& instance) {
    return fold_reference(instance, instance.task[option::exclusive] ? Partials::exclusive : Partials::inclusive);
  };
  return {.generate = generate_fold, .reference = reference, .cases = scan_cases};
}

}  // namespace twinbench
