// The other work.
#pragma once

#include <cstdint>

inline constexpr uint32_t hold_threads = 256;
inline constexpr uint32_t words_apart = 32;  ///< Each workgroup has a cache line of its own.

const void* hold_in_cuda();
