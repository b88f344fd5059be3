// For a file that nvcc cannot compile whole, because its host code needs a library that is not installed,
// or was written for another toolkit.
#pragma once

#include "harness/compile/cuda_outline.hpp"

namespace twinbench::compile {

/// The outline's text, which must be preprocessed, with only what is marked for the device and the declarations that
/// it names. Every line keeps its number.
std::string without_host_code(const CudaOutline& outline);

}  // namespace twinbench::compile
