// The front end for SPIR-V.
#pragma once

#include <map>
#include <span>

#include "simulator/program.hpp"

namespace twinbench::sim {

struct SpirvOptions {
  std::string entry = "main";
  std::string name;                        ///< Stands for the file in messages, if the module has no line information.
  std::map<uint32_t, uint64_t> constants;  ///< The bits of specialisation constants, by `constant_id`.
  std::map<uint32_t, uint32_t> bindings;   ///< For each binding of set 0, its index in `Launch::bindings`.
  uint32_t subgroup_width = 32;
};

struct LoweredShader {
  /// What the shader calls the contents of a binding.
  struct View {
    std::string name;
    uint32_t element_bytes = 0;
  };
  Program program;
  std::map<uint32_t, View> views;  ///< By index in `Launch::bindings`.
  bool uses_subgroups = false;     ///< Its results may depend on the subgroup width.
};

/// Lowers a compute shader, which must be valid SPIR-V. The push constants are the launch's parameters. Throws
/// `unsupported`, naming whatever the shader uses that is not implemented.
LoweredShader lower_spirv(std::span<const uint32_t> words, const SpirvOptions& options);

}  // namespace twinbench::sim
