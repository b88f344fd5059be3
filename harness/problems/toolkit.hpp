// What the problems share: precision, error bounds, shapes and test sizes.
#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "harness/problems/problem.hpp"

namespace twinbench {

/// The precision that references compute in.
template <class T>
using Wide = std::conditional_t<sizeof(T) == 4, double, long double>;
static_assert(std::numeric_limits<long double>::digits >= 64, "f64 references need a wider long double");

/// Calls `f` with a zero of the float type that `type` names.
template <class F>
decltype(auto) with_float_type(Type type, F&& f) {
  if (type == Type::f32) return f(float{});
  return f(double{});
}

/// Of a minimum or a maximum.
template <class T>
T extreme_identity(Op op) {
  using Is = std::numeric_limits<T>;
  if constexpr (Is::has_infinity) return op == Op::min ? Is::infinity() : -Is::infinity();
  return op == Op::min ? Is::max() : Is::lowest();
}

template <class T>
T more_extreme(Op op, T best, T x) {
  return (op == Op::min ? x < best : x > best) || std::isnan(x) ? x : best;
}

/// The largest relative error of one rounding: 2^-24 or 2^-53.
constexpr double unit_roundoff(Type type) { return type == Type::f32 ? 0x1p-24 : 0x1p-53; }
constexpr double smallest_normal(Type type) { return type == Type::f32 ? 0x1p-126 : 0x1p-1022; }

/// A parallel sum of `terms` floats is right within this factor times the sum of their magnitudes.
/// docs/checking.md has the derivation.
double sum_error_factor(Type type, uint64_t terms, bool generated);
/// The same for a built-in route's `reduce` of shuffled terms, which has no long chain of tile sums.
double reduction_error_factor(Type type, uint64_t terms);
/// The same for a sum that a variant may add up one term after another, with `chain` roundings in a row.
/// The roundings of generated data are unrelated, with a deviation below sqrt(chain) / 3, so they get seven of those.
double serial_error_factor(Type type, uint64_t chain, bool generated);
/// What underflow can do to a sum of `terms`, each of which is at most `gain` times a number that may be flushed.
Tolerance underflow_tolerance(Type type, uint64_t terms, double gain);

/// Equal values, with no error: the zeros are equal, as are all NaNs. For integers, bit for bit.
Tolerance same_value(Type type);
/// The same, for one operation on floats, whose subnormal operands or result Vulkan may flush.
Tolerance same_value_or_flushed(Type type);

/// Whether any float is below zero. If none is, a sum is its own sum of magnitudes.
bool any_negative(const Array& floats);

/// The right answer of an algorithm with one output.
std::vector<Expected> only_output(Array values, Tolerance tolerance = {});

/// Settles the outputs of an algorithm whose second one says how much of the first is the answer.
void cut_to_count(const Task& task, Arrays& outputs);

/// Rows and columns, as nearly square as may be, with at least `count` elements.
Shape square_shape(uint64_t count);

/// A case with special values at one shape, then one with uniform values at each of `shapes`.
std::vector<TableCase> cases_of_shapes(Type type, const Shape& special, const std::vector<Shape>& shapes);
/// Adds cases of `task` with a count on the device: none, some, all, and more than there is room for.
void add_counted_cases(std::vector<TableCase>& cases, Task task, Depth depth);
/// 0, 1, either side of subgroup and tile edges, primes, and sizes that take several levels of tiles.
std::vector<uint64_t> edge_sizes(Depth depth);

}  // namespace twinbench
