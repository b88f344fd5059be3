// Times, byte counts and shapes, as people read them.
#pragma once

#include <cstdint>
#include <string>

#include "twinbench/types.hpp"

namespace twinbench {

/// "3.42 µs", "876.1 µs", "6.399 ms", "1.250 s"
std::string format_time(double microseconds);
/// Three significant digits or so: "0.85", "11.3", "3044". With 3 `decimals`, a number below 2 gets one more.
std::string format_number(double value, int decimals = 2);
/// "0", "512 B", "4.0 MiB"
std::string format_bytes(uint64_t bytes);
/// As `--size` takes it, with a large count as a power of two if it is one: "2^24", "1000003", "4096x4096".
std::string format_shape(const Shape& shape);

}  // namespace twinbench
