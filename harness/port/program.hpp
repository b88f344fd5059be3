// One side of a pair as dispatches, made only if the pair file and the kernels' signatures agree.
#pragma once

#include "harness/port/kernel_cache.hpp"
#include "harness/port/sized_pair.hpp"

namespace twinbench::port {

/// The poisoned bytes after a buffer's end. A storage binding includes them, so that a write past the end lands where
/// it can be seen, and is not dropped by a driver that checks bounds.
uint64_t guard_bytes(uint64_t buffer_bytes);

/// Its views name the buffers' slots, and then one more, which holds `uniforms`.
struct Program {
  std::vector<std::optional<Dispatch>> dispatches;  ///< For each launch; nothing where this side has no work.
  std::vector<std::byte> uniforms;  ///< The values of uniform blocks and of CUDA's `__device__` variables.
  bool changes_uniforms = false;
  bool strict_math = false;
  /// Why a wrong result would not be the shader's fault: it names lanes that this device's subgroups lack.
  std::string missing_lanes;
  uint32_t least_subgroup_width = 0;  ///< That those lanes need.
  std::set<compile::Hazard> hazards;
  bool blends_texels = false;        ///< A texture has a linear filter.
  std::set<std::string> suspicions;  ///< What may be meant, and so is mentioned only if the pair fails.
  std::set<size_t> read;             ///< The buffers that it is given, less those that are declared write-only.
  std::map<std::string, std::string> artefacts;  ///< PTX and SPIR-V, by file name.
};

struct Programs {
  std::array<std::optional<Program>, 2> sides;
  std::set<std::string> notes;
};

/// Compiles and reflects the wanted sides. Throws a usage error that lists every disagreement; or `unsupported`, if a
/// side's device (null if it has none) lacks a feature or has too low a limit.
Programs make_programs(const SizedPair& sized, KernelCache& kernels, std::array<bool, 2> wanted,
                       std::array<const Capabilities*, 2> devices);

}  // namespace twinbench::port
