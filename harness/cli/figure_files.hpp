// Charts as files.
#pragma once

#include "harness/cli/command.hpp"
#include "harness/report/report.hpp"

namespace twinbench {

/// --svg, --svg-dir, --figure, --figures, --format and --fit
Flags figure_flags();

/// Writes the files that those flags name, if any. `draw` gives the charts, the headline first.
void write_figures(const Arguments& arguments, const std::function<std::vector<Picture>(Fit)>& draw);

}  // namespace twinbench
