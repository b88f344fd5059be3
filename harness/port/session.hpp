// What `twinbench port PAIR.toml` does inside its child process.
#pragma once

#include "harness/cli/command.hpp"
#include "harness/port/pair.hpp"
#include "harness/port/watchdog.hpp"

namespace twinbench::port {

/// Each combination of the values of --size: "n=2^20", "n=2^10..2^20", "n=100,200,m=7". One, empty, without the flag.
std::vector<Numbers> read_size_choices(const Arguments& arguments);

/// Opens the devices, then checks and times the pair at each size. Returns the exit code.
/// The watchdog's bequest is the results so far, as JSON. Rows of an unfinished size are errors with no reason yet.
int run_session(const Pair& pair, const Arguments& arguments, Watchdog& watchdog);

}  // namespace twinbench::port
