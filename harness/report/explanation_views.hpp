// An explanation for a reader: as text for a terminal, and as a page.
#pragma once

#include "harness/report/table.hpp"
#include "harness/results/explanation.hpp"

namespace twinbench::explain {

/// Each is empty where the explanation has nothing for it.
Table causes_table(const Explanation& explanation);
Table totals_table(const Explanation& explanation);
/// The `most` costliest lines of each side.
Table lines_table(const Explanation& explanation, size_t most);
Table kernels_table(const Explanation& explanation);
Table mix_table(const Explanation& explanation);
Table roofline_table(const Explanation& explanation);

/// "4 sectors a request"; empty for a kind that has no such figure.
std::string cost_of(const LineCount& count);
/// The operations on floats of all widths, with two for a fused multiply-add.
double operations_of(const Explanation& explanation, const std::string& route);

std::string explanation_text(const Explanation& explanation, size_t width);
std::string explanation_page(const Explanation& explanation, const std::string& command_line);

}  // namespace twinbench::explain
