// What both back ends' transfers share, so that they are timed alike.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace twinbench {

/// Transfers pass through a pinned host buffer, a piece at a time. This is its size for a transfer of `bytes`.
constexpr uint64_t staging_size(uint64_t bytes) {
  return std::bit_ceil(std::clamp(bytes, uint64_t{1} << 20, uint64_t{64} << 20));
}

template <class F>
void for_each_piece(uint64_t bytes, uint64_t piece, F&& move) {
  for (uint64_t from = 0; from < bytes; from += piece) move(from, std::min(piece, bytes - from));
}

/// `memcpy`, on several cores where one could not keep up with the bus.
void copy_on_host(void* target, const void* source, size_t bytes);

}  // namespace twinbench
