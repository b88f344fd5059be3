// The problems of segmented_reduce and segmented_scan.
#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "algorithms/applications.hpp"
#include "harness/base/convert.hpp"
#include "harness/base/parallel.hpp"
#include "harness/problems/toolkit.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

/// A row's share of the elements. Unless the rows are `equal` or `narrow`, some have 10^6 times as many as others.
double row_weight(Input input, uint64_t row, uint64_t rows) {
  const double draw = unit_interval(random_bits(input.seed, row));
  if (input.distribution == Distribution::equal) return 1;
  if (input.distribution == Distribution::narrow) return 0.5 + draw;
  const double place = input.distribution == Distribution::sorted ? (double(row) + draw) / double(rows) : draw;
  return input.distribution == Distribution::special && draw < 0.5 && row != 0 ? 0 : std::pow(1e6, place);
}

void generate_rows(Instance& instance, Input input) {
  const Task& task = instance.task;
  const uint64_t count = element_count(task.shape);
  const uint64_t rows = row_count(task);
  if (rows == 0 && count != 0) throw Error(Failure::usage, "the elements need at least one row");
  const bool terms = task[option::op] == Op::sum || input.distribution == Distribution::special;
  instance.inputs.push_back(generate_array(task.type, task.shape, input, terms ? Use::terms : Use::keys));
  const Input lengths = input.stream(1);
  double whole = 0;
  for (uint64_t row = 0; row < rows; ++row) whole += row_weight(lengths, row, rows);
  Array offsets(task[option::index_type], {rows + 1});
  double before = 0;
  for (uint64_t row = 0; row < rows; before += row_weight(lengths, row++, rows)) {
    set_element_bits(offsets, row, std::min(count, uint64_t(before * (double(count) / whole))));
  }
  set_element_bits(offsets, rows, count);
  instance.inputs.push_back(std::move(offsets));
}

void adopt_rows(Instance& instance) {
  const Array& offsets = instance.inputs[1];
  const uint64_t count = instance.inputs[0].size();
  const auto refuse = [&](const std::string& why) {
    throw Error(Failure::usage,
                fmt::format("the offsets must rise from 0 to {}, the number of values, but {}", count, why));
  };
  if (offsets.size() == 0) refuse("there are none");
  const uint64_t rows = offsets.size() - 1;
  if (element_value(offsets, 0) != 0) refuse("the first is " + spell_element(offsets, 0));
  for (uint64_t row = 0; row < rows; ++row) {
    if (element_value(offsets, row + 1) >= element_value(offsets, row)) continue;
    refuse(fmt::format("{} at position {} follows {}", spell_element(offsets, row + 1), row + 1,
                       spell_element(offsets, row)));
  }
  if (element_value(offsets, rows) != count) refuse("the last is " + spell_element(offsets, rows));
  instance.task.set(option::index_type, offsets.type());
  instance.task.set(option::rows, rows);
}

/// Folds `term(x)` over each row in type `Sum`, and stores `finish(sum, length of the row)` for the partial results
/// that the task wants.
template <class T, class Sum>
Array fold_each_row(const Instance& instance, bool scans, Sum identity, auto term, auto combine, auto finish) {
  const Array& offsets = instance.inputs[1];
  const T* x = instance.inputs[0].as<T>().data();
  const uint64_t rows = offsets.size() - 1;
  const bool exclusive = instance.task[option::exclusive];
  Array result(instance.task.type, {scans ? instance.inputs[0].size() : rows});
  T* y = result.as<T>().data();
  const auto fold_row = [&](uint64_t row) {
    const uint64_t begin = element_bits(offsets, row);
    const uint64_t end = element_bits(offsets, row + 1);
    const auto finished = finish(end - begin);
    Sum running = identity;
    for (uint64_t i = begin; i < end; ++i) {
      const Sum before = std::exchange(running, combine(running, term(x[i])));
      if (scans) y[i] = T(finished(exclusive ? before : running));
    }
    if (!scans) y[row] = T(finished(running));
  };
  parallel_each(rows, fold_row, ceil_div(rows + 1, 256));
  return result;
}

template <class T>
std::vector<Expected> rows_reference(const Instance& instance, bool scans) {
  const Type type = instance.task.type;
  const Op op = instance.task[option::op];
  const auto as_it_is = [](uint64_t) { return std::identity(); };
  if (op != Op::sum) {
    const auto better = [=](T best, T x) { return more_extreme(op, best, x); };
    return only_output(fold_each_row<T>(instance, scans, extreme_identity<T>(op), std::identity(), better, as_it_is),
                       same_value_or_flushed(type));
  }
  if constexpr (std::is_floating_point_v<T>) {
    const auto bounded = [&](uint64_t length) {
      return [factor = sum_error_factor(type, length, instance.generated)](Wide<T> magnitude) {
        return factor * magnitude;
      };
    };
    Tolerance tolerance{.exact = false, .flush = 2 * double(instance.inputs[0].size()) * smallest_normal(type)};
    tolerance.each = fold_each_row<T>(
        instance, scans, Wide<T>(0), [](T x) { return std::abs(x); }, std::plus<>(), bounded);
    return only_output(fold_each_row<T>(instance, scans, Wide<T>(0), std::identity(), std::plus<>(), as_it_is),
                       std::move(tolerance));
  } else {
    using Wrapping = std::make_unsigned_t<T>;
    return only_output(fold_each_row<Wrapping>(instance, scans, Wrapping(0), std::identity(), std::plus<>(), as_it_is));
  }
}

template <bool scans>
std::vector<TableCase> rows_cases(Type type, Depth depth) {
  std::vector<TableCase> cases;
  const auto add = [&](uint64_t size, uint64_t rows, Distribution distribution, Op op = Op::sum) {
    Task task{type, {size}, {option::rows(rows), option::op(op)}};
    if (cases.size() % 3 == 1) task.set(option::index_type, Type::i64);
    if (scans) task.set(option::exclusive, cases.size() % 2 == 0);
    if (scans) task.set(option::in_place, cases.size() % 4 == 3);
    cases.push_back({std::move(task), distribution});
  };
  for (const uint64_t size : edge_sizes(depth)) cases.push_back({{type, {size}}});
  for (const Op op : all_ops) add(9001, 300, Distribution::special, op);
  add(0, 5, Distribution::uniform, Op::min);
  if (depth == Depth::brief) return cases;
  const uint64_t size = depth == Depth::large ? 3000017 : 40009;
  for (const uint64_t length : {1, 7, 32, 33, 255, 1000}) add(size, size / length, Distribution::equal);
  for (const uint64_t length : {2, 30, 500}) add(size, size / length, Distribution::narrow);
  add(size, 1, Distribution::uniform);
  add(size, 1, Distribution::reversed, Op::min);
  add(size, 1024, Distribution::sorted, Op::max);
  add(257, size, Distribution::uniform);
  return cases;
}

template <bool scans>
Problem rows_problem() {
  const auto reference = [](Instance& instance) {
    return with_type(instance.task.type, [&]<class T>(T) { return rows_reference<T>(instance, scans); });
  };
  return {.default_type = scans ? Type::u32 : Type::f32,
          .generate = generate_rows,
          .adopt = adopt_rows,
          .reference = reference,
          .cases = rows_cases<scans>};
}

}  // namespace

Problem segmented_reduce_problem() { return rows_problem<false>(); }
Problem segmented_scan_problem() { return rows_problem<true>(); }

}  // namespace twinbench
