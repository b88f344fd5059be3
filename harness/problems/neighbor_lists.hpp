// The reference for neighbors: a k-d tree, which shares nothing with the kernels' grid but the test of a pair.
#pragma once

#include "harness/problems/comparison.hpp"

namespace twinbench {

/// The offsets, then the indices, each list ascending. If the indices would take more than `most_bytes`, throws
/// `unsupported` with the size that they need, before allocating them.
Arrays neighbor_lists(const Array& points, double radius, uint64_t most_bytes);

/// Sorts each list, and cuts `indices` to the last offset. Does nothing if the offsets make no sense.
void sort_lists(const Array& offsets, Array& indices);

}  // namespace twinbench
