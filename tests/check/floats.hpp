// Short names for the floats that are not numbers.
#pragma once

#include <limits>

namespace twinbench::test {

inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float inf = std::numeric_limits<float>::infinity();

}  // namespace twinbench::test
