// Descriptions of matrices for Hopper's copy engine.
#pragma once

#include "twinbench/buffer.hpp"
#include "twinbench/plan.hpp"

namespace twinbench::cuda {

/// The bytes of the `CUtensorMap` that `Access::boxes` passes for a row-major matrix of halves.
std::vector<std::byte> tensor_map_of(Region matrix, const ImageUse& shape);

}  // namespace twinbench::cuda
