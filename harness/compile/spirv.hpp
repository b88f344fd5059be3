// Operations on a valid SPIR-V module.
#pragma once

#include <functional>
#include <span>
#include <spirv_cross/spirv.hpp>

#include "harness/compile/glsl.hpp"

namespace twinbench::compile {

/// Calls `visit(opcode, words)` for each instruction.
void for_each_instruction(const Spirv& spirv, const std::function<void(spv::Op, std::span<const uint32_t>)>& visit);

/// Turns specialisation constants, and what is worked out from them, into plain constants. `path` is for messages.
Spirv freeze_constants(const Spirv& spirv, const std::string& path);

}  // namespace twinbench::compile
