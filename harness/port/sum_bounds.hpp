// What rounding can do to a float sum of a user's, which may add its terms in any order.
#pragma once

#include "harness/problems/problem.hpp"

namespace twinbench::port {

/// The error that `tolerance` allows in one element, apart from its `ulps` and `flush`.
double allowed_error(const Tolerance& tolerance, const Array& expected, uint64_t index);

/// `answer` is the first of those that `problem` gives for `instance`: sums of its float inputs, or of their products.
/// If no order of adding can round, narrows the answer's bound to less than any one term, and returns nothing.
/// Otherwise returns the bound for the worst order, which is too wide to pass anything by itself.
std::optional<Tolerance> bound_for_any_order(const Problem& problem, const Instance& instance, Expected& answer);

}  // namespace twinbench::port
