#include "staging.hpp"

#include <algorithm>
#include <cstring>
#include <thread>
#include <vector>

#include "twinbench/types.hpp"

namespace twinbench {

void copy_on_host(void* target, const void* source, size_t bytes) {
  constexpr size_t least_piece = size_t{8} << 20;
  static const unsigned cores = std::max(1U, std::thread::hardware_concurrency());  // asking is a system call
  const size_t piece = std::max(least_piece, ceil_div(bytes, cores));
  const auto copy_piece = [=](size_t from) {
    std::memcpy(static_cast<char*>(target) + from, static_cast<const char*>(source) + from,
                std::min(piece, bytes - from));
  };
  std::vector<std::jthread> others;
  for (size_t from = piece; from < bytes; from += piece) others.emplace_back(copy_piece, from);
  if (bytes != 0) copy_piece(0);
}

}  // namespace twinbench
