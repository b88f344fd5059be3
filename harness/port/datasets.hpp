// The data that a pair is tried on: its own, and kinds that uniform random values never produce.
#pragma once

#include "harness/port/sized_pair.hpp"

namespace twinbench::port {

struct Dataset {
  enum Kind {
    stated,
    negative,  ///< Random values of both signs.
    ties,      ///< A few short values, among them zero, so that many are equal.
    exact,     ///< The same without zero. They add up with no rounding, and each of them shows in a sum.
    sparse,    ///< Zero, but for the first element, the last and a few others.
  };
  Kind kind = stated;
  bool is_trial = false;  ///< An answer that passes through an infinity or a NaN is then a NaN, and is not judged.
  /// If not 0, each float moves a little, by a rule that this number picks. Its negative moves them the other way.
  int nudge = 0;

  /// Whether sums and short products of the values that it changes are exact.
  [[nodiscard]] bool is_coarse() const { return kind >= ties; }
  /// "negative values"; empty for the stated data.
  [[nodiscard]] std::string label() const;
  /// Whether it has values of its own for the buffer: a random float, or a float that a built-in reference adds up.
  [[nodiscard]] bool changes(const Pair& pair, size_t buffer) const;
};

/// The elements of a buffer whose fill is random, or which `dataset` changes. They keep to any range that it states.
Array random_array(const Dataset& dataset, size_t buffer, const SizedPair& sized, uint64_t seed);

/// Moves each element by somewhat more than the rounding that the pair's rules allow for. Zeros stay, and equal
/// elements stay equal.
void nudge_elements(Array& array, const Dataset& dataset, size_t buffer, const SizedPair& sized);

/// The relative error that a rule allows in a buffer of `type`.
Number relative_allowance(const Rule& rule, Type type);

}  // namespace twinbench::port
