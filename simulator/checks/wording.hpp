// How findings name lines, threads and elements, in the terms of the kernel's language.
#pragma once

#include "simulator/machine/state.hpp"

namespace twinbench::sim {

SourceLine line_of(const LaunchState& state, uint32_t step);
/// "line 12", with the file's name if the kernel has several.
std::string line_name(const LaunchState& state, uint32_t step);
std::string line_name(const SourceLine& line);

/// "thread 3 of block (1, 2)"
std::string thread_name(const LaunchState& state, uint64_t turn, uint32_t thread);
inline std::string thread_name(const Workgroup& group, uint32_t thread) {
  return thread_name(group.state, group.turn, thread);
}

/// "the shared array tile"
std::string region_name(const Region& region);
uint32_t element_size(const Region& region, const Instruction& access);
/// "tile[17]", for a byte of the region. It may lie outside.
std::string element_name(const Region& region, const Instruction& access, int64_t position);
/// "reads", "writes" or "atomically updates"
std::string access_verb(const Instruction& access);

std::string value_text(uint64_t bits, Scalar type);

inline const char* in_language(const LaunchState& state, const char* cuda, const char* glsl) {
  return state.program.language == Language::cuda ? cuda : glsl;
}

}  // namespace twinbench::sim
