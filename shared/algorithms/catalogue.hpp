// Each algorithm's entry in the catalogue, and the type lists that their rows share.
#pragma once

#include "algorithms/list.hpp"
#include "twinbench/algorithm.hpp"

namespace twinbench {

inline std::vector<Type> every_type() { return {all_types.begin(), all_types.end()}; }
inline std::vector<Type> float_types() { return {Type::f32, Type::f64}; }

#define TWINBENCH_DECLARE(name, group) Algorithm name##_algorithm();
TWINBENCH_ALGORITHMS(TWINBENCH_DECLARE)
#undef TWINBENCH_DECLARE

}  // namespace twinbench
