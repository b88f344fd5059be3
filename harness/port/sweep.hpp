// Trying a pair at edge sizes, and shrinking a failure to the smallest sizes that show it.
#pragma once

#include "harness/port/layout.hpp"

namespace twinbench::port {

/// The whole-number sizes that shape a buffer, less those that a file or a list fixes.
Names sweepable_sizes(const Layout& layout);

/// The extents of the pair's workgroups.
std::vector<uint64_t> block_extents(const Layout& layout);

enum class Attempt { passed, failed, refused };

struct SweepResult {
  size_t passed = 0;
  size_t refused = 0;  ///< Sizes that the pair cannot take, such as one that makes a shape a fraction.
  std::optional<Numbers> smallest_failure;
};

/// `start` gives each size to vary. None is ever raised, since kernels may hold no more than their pair states.
SweepResult sweep(const Numbers& start, const std::vector<uint64_t>& blocks,
                  const std::function<Attempt(const Numbers&)>& attempt);

}  // namespace twinbench::port
