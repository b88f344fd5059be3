// The job that library_cuda.cpp and library_vulkan.cpp both do: sum 2^LOG2 numbers, scan them, and time the scan.
// The sum reads the whole input, so for large sizes it empties L2 of writes, as `twinbench compare` does.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <twinbench/error.hpp>
#include <vector>

inline constexpr uint32_t samples = 25;

inline std::vector<uint32_t> make_input(int argc, char** argv) {
  char* end = nullptr;
  const long log2 = argc > 1 ? std::strtol(argv[1], &end, 10) : 16;
  if (argc > 2 || log2 < 1 || log2 > 31 || (end != nullptr && *end != 0)) {
    throw twinbench::Error(twinbench::Failure::usage, "the one argument is the size's logarithm, from 1 to 31");
  }
  std::vector<uint32_t> input(size_t{1} << log2);
  uint32_t state = 1;
  for (uint32_t& number : input) number = state = state * 1664525 + 1013904223;
  return input;
}

/// Prints the verdict, and returns the exit code.
inline int report(std::vector<uint32_t> input, uint32_t total, const std::vector<uint32_t>& prefix,
                  std::vector<double> microseconds) {
  std::inclusive_scan(input.begin(), input.end(), input.begin());
  if (prefix != input || total != input.back()) {
    std::puts("The result is wrong.");
    return 1;
  }
  std::sort(microseconds.begin(), microseconds.end());
  std::printf("The scan of %zu u32 is right. Median device time: %.1f us\n", input.size(), microseconds[samples / 2]);
  return 0;
}

/// Prints the error, and returns the exit code that the twinbench command has for it.
inline int report(const twinbench::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  if (error.failure() == twinbench::Failure::unavailable) return 3;
  return error.failure() == twinbench::Failure::device ? 4 : 2;
}
