// The weights that a stencil task stands for.
#pragma once

#include "twinbench/algorithm.hpp"

namespace twinbench {

/// The centre's weight and each neighbour's. By default the result is the mean of the cell and its neighbours.
inline std::array<double, 2> stencil_weights(const Task& task) {
  const double mean = 1.0 / double(2 * task.shape.size() + 1);
  return task.given(option::weights).value_or(std::array{mean, mean});
}

}  // namespace twinbench
