// For a file that cannot be compiled whole: there is no nvcc, or its host code needs a library that is not installed,
// or was written for another toolkit.
#pragma once

#include "harness/compile/cuda_outline.hpp"

namespace twinbench::compile {

/// The outline's text, with only what is marked for the device and the declarations that it names. Every character
/// keeps its place. Unless the text is preprocessed, what only a macro marks or names is lost too.
std::string without_host_code(const CudaOutline& outline);

}  // namespace twinbench::compile
