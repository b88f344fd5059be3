// Where `run` gives the answer that a NumPy user expects, and the library alone would give another.
#pragma once

#include "harness/base/array.hpp"
#include "harness/base/progress.hpp"
#include "twinbench/algorithm.hpp"

namespace twinbench {

/// If the task adds up integers, widens the first input to 64 bits as `numpy.sum` and `numpy.cumsum` do, and returns
/// that type. Throws a usage error for a sum that does not fit it.
std::optional<Type> widen_for_sums(const Algorithm& algorithm, const Task& task, std::vector<Array>& inputs);

/// If the algorithm has bins, gives every value one, as `numpy.bincount` does, or throws a usage error.
/// If the task says how many bins there are, it only tells `progress` how many values fall outside.
void fit_bins(const Algorithm& algorithm, Task& task, const Array& values, const Progress& progress);

/// Whether the result is the same wherever each value of a lone input stands.
bool ignores_order(const Algorithm& algorithm);

/// Whether the algorithm works on rows and columns, and so must take an image's channels one at a time.
bool works_on_planes(const Algorithm& algorithm);

}  // namespace twinbench
