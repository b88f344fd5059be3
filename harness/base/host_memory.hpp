// How much more memory this process can take.
#pragma once

#include <cstdint>
#include <string>

namespace twinbench {

/// What the host can give without swapping, within any limit on this process's control groups or address space.
/// `root` is the folder that holds /proc and /sys.
uint64_t available_host_bytes(const std::string& root = "");

}  // namespace twinbench
