// What `diff` prints.
#pragma once

#include "harness/results/changes.hpp"

namespace twinbench {

struct NamedResults {
  const Results& results;
  const std::string& path;
};

/// A line for each changed row, the counts, and whatever else limits the comparison.
std::string render_changes(const Changes& changes, NamedResults before, NamedResults after, double threshold_percent);

}  // namespace twinbench
