// How many workgroups a multiprocessor keeps at once.
#pragma once

#include "harness/results/explanation.hpp"

namespace twinbench::explain {

/// From its threads, registers and shared memory. It stays 0 for an architecture that is not known.
void set_residency(CompiledKernel& kernel, Api api, const std::string& architecture);

/// The least shared memory with which CUDA keeps just so many workgroups.
uint32_t shared_bytes_for(uint32_t resident, const std::string& architecture);

}  // namespace twinbench::explain
