// The error bound of sums that a variant may add up one term after another: gemv, scatter and convolve.
#pragma once

#include <algorithm>
#include <cmath>

#include "harness/problems/toolkit.hpp"

namespace twinbench {

/// A sum with `chain` roundings in a row is right within this factor times the sum of its terms' magnitudes.
/// The roundings of generated data are unrelated, with a deviation below sqrt(chain) / 3, so they get seven of those.
inline double serial_error_factor(Type type, uint64_t chain, bool generated) {
  const double roundings = double(chain) + 2;  // a product, and the reference itself
  return (generated ? std::min(roundings, 8 + 2.5 * std::sqrt(roundings)) : roundings) * unit_roundoff(type);
}

/// What underflow can do to a sum of `terms`, each of which is at most `gain` times a number that may be flushed.
inline Tolerance underflow_tolerance(Type type, uint64_t terms, double gain) {
  const double each = double(terms) * smallest_normal(type);
  return {.exact = false, .absolute = 2 * unit_roundoff(type) * each, .flush = each * (gain + 2)};
}

}  // namespace twinbench
