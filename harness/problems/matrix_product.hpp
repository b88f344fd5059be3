// The product of two matrices on the host, quick enough to check sides of 8,192.
#pragma once

#include "harness/base/array.hpp"

namespace twinbench {

/// Both are f32, or both f64. Sums in higher precision, multiplies by `factor` and rounds once. With `magnitudes`, it
/// multiplies the elements' absolute values.
Array matrix_product(const Array& left, const Array& right, bool magnitudes = false, double factor = 1);

}  // namespace twinbench
