// NVIDIA's machine code, as nvdisasm lists it. Each function throws an `Error` that says why there is none.
#pragma once

#include <map>
#include <span>

#include "twinbench/plan.hpp"

namespace twinbench::explain {

std::string disassemble_cubin(const KernelCode& cubin);

/// The code in the data of a Vulkan pipeline cache that holds one pipeline. NVIDIA does not document that format, so
/// every step of the reading is checked.
std::string code_in_pipeline_cache(std::span<const std::byte> cache);
std::string disassemble_pipeline_cache(std::span<const std::byte> cache, const std::string& architecture);

/// How often each opcode stands in a listing. A load or a store keeps its width, as in "LDG.128".
std::map<std::string, uint32_t> instruction_mix(const std::string& listing);

}  // namespace twinbench::explain
