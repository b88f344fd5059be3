// The ways in which one side's source does more work than the other's, as the simulator's counts show them.
#pragma once

#include <functional>

#include "harness/results/explanation.hpp"

namespace twinbench::explain {

/// Each has, in `us`, the time that the excess would take at the `peaks` if nothing hid it. The largest comes first.
/// With no `other` route, a side is held against the least that its accesses could cost.
std::vector<Cause> suspects_in_source(const Explanation& explanation, const std::string& route,
                                      const std::string& other, const Peaks& peaks);

using Measure = std::function<double(const LineCount&)>;

/// The line of a kind that has the most by `measure`, or null.
const LineCount* busiest_line(const Explanation& explanation, const std::string& route, std::string_view kind,
                              const Measure& measure = &LineCount::requests);

}  // namespace twinbench::explain
