// Each algorithm's entry in the catalogue, and the type lists that their rows share.
#pragma once

#include "twinbench/algorithm.hpp"

namespace twinbench {

inline std::vector<Type> every_type() { return {all_types.begin(), all_types.end()}; }
inline std::vector<Type> float_types() { return {Type::f32, Type::f64}; }

Algorithm add_algorithm();
Algorithm reduce_algorithm();
Algorithm scan_algorithm();
Algorithm transpose_algorithm();
Algorithm stencil_algorithm();
Algorithm unique_algorithm();
Algorithm sort_algorithm();
Algorithm histogram_algorithm();
Algorithm gemv_algorithm();
Algorithm gather_algorithm();
Algorithm scatter_algorithm();
Algorithm convolve_algorithm();
Algorithm bbox_algorithm();
Algorithm neighbors_algorithm();

}  // namespace twinbench
