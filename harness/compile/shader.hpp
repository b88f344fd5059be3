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
  bool read = true;      ///< False for a push constant that the shader never reads.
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
  std::vector<Member> members;          ///< Of a uniform block, or a storage block with no array.
  std::vector<Member> element_members;  ///< Of one element of the array.
};

/// An image, a texel buffer or a sampler.
struct InterfaceImage {
  enum Kind { sampled, texel_buffer, storage, sampler };
  std::string name;
  uint32_t binding = 0;  ///< Folded.
  Kind kind = sampled;
  bool separate = false;  ///< A `texture2D`, which is paired with a sampler where it is used.
  bool used = false;
  bool read_only = false;
  bool write_only = false;
  Type result = Type::f32;            ///< What a read gives: f32, i32 or u32.
  std::optional<TexelFormat> format;  ///< That of a storage image, if it declares one.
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
  std::vector<InterfaceImage> images;  ///< By binding.
  std::vector<Member> push_constants;
  std::vector<SpecialisationConstant> constants;
  Dim3 block{};
  uint64_t shared_bytes = 0;
  uint32_t least_subgroup_width = 0;  ///< As far as the lanes that it names by number show.
  bool cooperative = false;           ///< It has cooperative matrices, which need whole subgroups.
  bool asks_length = false;           ///< It calls length() on a buffer.
  Names features;                     ///< The optional ones that it needs, as Vulkan spells them.
  Names unsupported;                  ///< Resources that a pair cannot supply.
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
