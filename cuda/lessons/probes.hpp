// The lessons' probes of CUDA. This header needs no CUDA header.
#pragma once

#include "shared/lessons/probes.hpp"

namespace twinbench::cuda {

/// `device` must come from `open`.
std::unique_ptr<Probes> make_probes(Device& device);

}  // namespace twinbench::cuda
