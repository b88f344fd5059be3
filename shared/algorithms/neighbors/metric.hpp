// What "within the radius" means, to the last bit: the numbers behind `within` in common/cells.
#pragma once

#include <algorithm>
#include <cmath>

#include "twinbench/types.hpp"

namespace twinbench {

struct RadiusExponents {
  int least;  ///< A smaller radius counts as 2^least, which keeps subnormals, and their flushing, out of the answer.
  int most;   ///< A radius above 2^most is refused.
};

constexpr RadiusExponents radius_exponents(Type type) {
  return size_of(type) == 4 ? RadiusExponents{-64, 120} : RadiusExponents{-512, 1000};
}

/// With d = (a - b) * unit, a pair is within the radius if (d.x * d.x + d.y * d.y) + d.z * d.z <= bound, each operation
/// being rounded to `T`. As `unit` is a power of two, it changes nothing unless a square would overflow or underflow.
template <class T>
struct Metric {
  T unit;
  T bound;
  T reach;  ///< No accepted pair is further apart than this along an axis.
  T scale;  ///< Cells to a unit of length.
};

template <class T>
Metric<T> metric_for(double radius) {
  const T rounded = std::max(T(radius), std::ldexp(T(1), radius_exponents(type_of<T>()).least));
  const T unit = std::ldexp(T(1), -std::ilogb(rounded));
  const T reach = rounded * T(1 + 0x1p-10);
  return {unit, (rounded * unit) * (rounded * unit), reach, 1 / reach};
}

}  // namespace twinbench
