// Device timestamps as times. This header needs no Vulkan header.
#pragma once

#include <cstdint>

#include "twinbench/error.hpp"

namespace twinbench::vulkan {

/// The time between two readings of a counter that wraps after `valid_bits` bits.
inline double elapsed_ns(uint64_t start, uint64_t end, uint32_t valid_bits, double period_ns) {
  if (valid_bits == 0) throw Error(Failure::unsupported, "no device timer");
  const uint64_t mask = valid_bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << valid_bits) - 1;
  return double((end - start) & mask) * period_ns;
}

}  // namespace twinbench::vulkan
