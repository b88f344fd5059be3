// Operations on a valid SPIR-V module.
#pragma once

#include <functional>
#include <span>
#include <spirv_cross/spirv.hpp>

#include "harness/compile/shader.hpp"

namespace twinbench::compile {

inline constexpr size_t header_words = 5;

/// Calls `visit(opcode, words)` for each instruction.
void for_each_instruction(const Spirv& spirv, const std::function<void(spv::Op, std::span<const uint32_t>)>& visit);

void append_instruction(Spirv& spirv, spv::Op op, const Spirv& operands);
/// The text that starts at the first of `words`; and the words of a text.
std::string literal_string(std::span<const uint32_t> words);
Spirv literal_words(std::string_view text);

/// Whether it has an extension that this build's SPIRV-Tools does not know, and so can neither validate nor optimise.
bool is_newer_than_tools(const Spirv& spirv);

/// Fills in what the instructions show: features, hazards and the least subgroup width. `frozen` is the same module,
/// after `freeze_constants`.
void scan_instructions(Shader& shader, const Spirv& frozen);

/// Turns specialisation constants, and what is worked out from them, into plain constants. `path` is for messages.
Spirv freeze_constants(const Spirv& spirv, const std::string& path);

}  // namespace twinbench::compile
