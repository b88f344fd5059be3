// A trace of shared memory for the terminal, and as a page to step through.
#pragma once

#include "harness/results/shared_trace.hpp"

namespace twinbench {

/// Empty if the trace is.
std::string shared_trace_text(const SharedTrace& trace);
std::string shared_trace_page(const SharedTrace& trace, const std::string& title, const std::string& command_line);

}  // namespace twinbench
