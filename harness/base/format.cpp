#include "harness/base/format.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

namespace twinbench {

std::string format_time(double microseconds) {
  const auto [amount, unit] = microseconds < 999.95   ? std::pair(microseconds, "µs")
                              : microseconds < 999950 ? std::pair(microseconds / 1e3, "ms")
                                                      : std::pair(microseconds / 1e6, "s");
  const bool nanoseconds_would_show = microseconds < 10;
  return fmt::format("{:.{}f} {}", amount,
                     amount >= 99.995                             ? 1
                     : amount >= 9.9995 || nanoseconds_would_show ? 2
                                                                  : 3,
                     unit);
}

std::string format_number(double value, int decimals) {
  return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 10 ? 1 : value >= 2 ? 2 : decimals);
}

std::string format_bytes(uint64_t bytes) {
  if (bytes < 1024) return bytes == 0 ? "0" : fmt::format("{} B", bytes);
  const int power = (int(std::bit_width(bytes)) - 1) / 10;
  return fmt::format("{:.1f} {}iB", double(bytes) / double(uint64_t{1} << (10 * power)), "KMGTPE"[power - 1]);
}

std::string format_shape(const Shape& shape) {
  if (shape.size() != 1 || shape[0] < 1024 || !std::has_single_bit(shape[0])) return to_string(shape);
  return fmt::format("2^{}", std::countr_zero(shape[0]));
}

}  // namespace twinbench
