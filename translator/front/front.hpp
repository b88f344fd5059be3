// From a CUDA file to the tree of one kernel.
#pragma once

#include "translator/request.hpp"
#include "translator/tree/tree.hpp"

namespace twinbench::translator {

/// Lowers the kernel and all that it reaches. Whatever stands in the way is among the program's refusals.
/// It fills in the request's `block`, if that is missing and the file's launch or `__launch_bounds__` gives it.
std::unique_ptr<Program> read_kernel(Request& request);

/// Lays out function bodies within 120 columns.
std::string formatted(const std::string& code);

}  // namespace twinbench::translator
