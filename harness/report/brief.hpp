// A comparison in one screen: a conclusion, a small table, and the next command to try.
#pragma once

#include "harness/results/results.hpp"

namespace twinbench {

/// With `largest_only`, the table has only the greatest size of each subject.
std::string render_brief(const Results& results, bool largest_only);

}  // namespace twinbench
