// A first pair file, from the kernels' signatures.
#pragma once

#include "harness/port/pair.hpp"

namespace twinbench::port {

/// `files` are a CUDA source, a shader or both, told apart by their extensions. `settings` gives the CUDA kernel's
/// name, the defines and the include folders. The draft has paths as seen from `folder`, and marks each guess with a
/// comment.
std::string draft_pair(const Names& files, compile::KernelSource settings, const std::filesystem::path& folder);

}  // namespace twinbench::port
