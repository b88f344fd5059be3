// A user's shader as SPIR-V, with its signature.
#pragma once

#include <set>

#include "harness/compile/glsl.hpp"
#include "harness/compile/source.hpp"

namespace twinbench::compile {

/// One number in a block.
struct Member {
  std::string name;  ///< "origin.x"
  Type type = Type::u32;
  uint32_t offset = 0;
  bool address = false;  ///< A buffer reference.
};

/// Sets are folded into one, so that any device and any plan can bind them.
constexpr uint32_t folded_binding(uint32_t set, uint32_t binding) { return set * 256 + binding; }

/// A `buffer` or `uniform` block.
struct InterfaceBlock {
  std::string name;
  uint32_t binding = 0;  ///< Folded.
  bool uniform = false;
  bool used = false;
  bool read_only = false;
  bool write_only = false;
  uint64_t leading_bytes = 0;  ///< Before its last member if that is an array, else all of it.
  std::optional<Element> array;
  std::vector<Member> members;  ///< Of a uniform block, or a storage block with no array.
};

struct SpecialisationConstant {
  std::string name;
  uint32_t id = 0;
  Type type = Type::u32;
  int block_axis = -1;  ///< The workgroup's extent that it sets, if any.
};

/// Operations that mean something else than their CUDA namesakes.
enum class Hazard { signed_modulo, pow, trigonometry, division, min_max, subgroups, optimiser };

struct Shader {
  Spirv spirv;
  std::string entry;
  std::vector<InterfaceBlock> blocks;  ///< By binding. Several may share one.
  std::vector<Member> push_constants;
  std::vector<SpecialisationConstant> constants;
  Dim3 block{};
  uint64_t shared_bytes = 0;
  bool asks_length = false;  ///< It calls length() on a buffer.
  Names features;            ///< The optional ones that it needs, as Vulkan spells them.
  Names unsupported;         ///< Resources that a pair cannot supply.
  std::set<Hazard> hazards;
};

/// Compiles GLSL, or reads SPIR-V, and validates it.
Spirv load_spirv(const KernelSource& source);
/// `entry` may be empty if there is but one. `path` is for messages.
Shader reflect(Spirv spirv, const std::string& entry, const std::string& path);
/// The module that runs: `constants` (bits, by id) as its defaults, `math` applied, and its sets folded.
Shader specialise(const Shader& shader, const std::map<uint32_t, uint64_t>& constants, Math math,
                  const std::string& path);

}  // namespace twinbench::compile
