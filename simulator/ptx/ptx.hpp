// The front end for PTX.
#pragma once

#include <string_view>

#include "simulator/program.hpp"

namespace twinbench::sim {

struct PtxOptions {
  std::string entry;  ///< The kernel's mangled name. May be empty if there is only one kernel.
  /// Whether a path in a `.file` directive is the user's own. By default, all but the CUDA Toolkit's headers are.
  bool (*is_users_file)(std::string_view path) = nullptr;
};

/// Lowers one kernel and all that it calls. Lines need PTX that was compiled with -G or -lineinfo. A texture or a
/// surface is the address of a binding that has a `texture`. Throws `unsupported`, naming whatever the kernel uses that
/// is not implemented, and `usage` for text that is not PTX.
Program lower_ptx(std::string_view text, const PtxOptions& options = {});

}  // namespace twinbench::sim
