// Trying a pair at edge sizes, and shrinking a failure to the smallest sizes that show it.
#pragma once

#include <set>

#include "harness/port/sized_pair.hpp"

namespace twinbench::port {

/// The sizes that `expression` depends on, through any derived ones.
std::set<std::string> roots_of(const SizedPair& sized, const Expression& expression);

/// The whole-number sizes that shape a buffer, less those that a file or a list fixes.
Names sweepable_sizes(const SizedPair& sized);

/// Why there are none.
std::string why_no_size_varies(const SizedPair& sized);

/// The extents of the pair's workgroups.
std::vector<uint64_t> block_extents(const SizedPair& sized);

using FailsAt = std::function<bool(const Numbers&)>;

/// The smallest sizes at which the pair fails, if it does at any. `fails` is asked at most once about each choice.
/// `start` gives each size to vary. None is ever raised, since kernels may hold no more than their pair states.
std::optional<Numbers> sweep(const Numbers& start, const std::vector<uint64_t>& blocks, const FailsAt& fails);

}  // namespace twinbench::port
