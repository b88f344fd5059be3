// Numbers and sizes as people type them. Each throws a usage error that quotes the text.
#pragma once

#include <string_view>

#include "twinbench/types.hpp"

namespace twinbench {

/// "1000003", "2^24", "2^31+1" or "2^20-1". Nothing wraps.
uint64_t parse_count(std::string_view text);
/// Finite.
double parse_real(std::string_view text);
/// Counts joined by 'x': "4096x4096".
Shape parse_shape(std::string_view text);
/// A shape; or a range of counts that doubles, "2^10..2^28", or grows by another factor, "2^10..2^28:4".
std::vector<Shape> parse_sizes(std::string_view text);

}  // namespace twinbench
