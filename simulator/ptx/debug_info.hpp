// The names and shapes of variables, from the DWARF in PTX that was compiled with -G.
#pragma once

#include "simulator/ptx/module.hpp"

namespace twinbench::sim::ptx {

struct SourceVariable {
  std::string name;
  uint64_t bytes = 0;  ///< 0 if unknown.
  uint32_t element_bytes = 0;
  std::vector<uint32_t> extents;
};

/// By symbol and offset: a function's local variables all lie in one array.
using SourceVariables = std::map<std::string_view, std::map<uint64_t, SourceVariable>>;

/// Gives what it could read, which is nothing if the module has no such sections.
SourceVariables read_debug_info(const Module& module);

}  // namespace twinbench::sim::ptx
