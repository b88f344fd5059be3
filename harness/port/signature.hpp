// What reflection finds in a compiled kernel, and the two compilers that produce it.
#pragma once

#include <set>

#include "harness/compile/glsl.hpp"
#include "harness/port/pair.hpp"

namespace twinbench::port {

/// One element of an array, as a kernel declares it.
struct Element {
  Scalar scalar;        ///< Of every part; unknown for a struct that mixes types, or that cannot be seen into.
  uint32_t bytes = 0;   ///< Without padding; 0 if not known.
  uint32_t stride = 0;  ///< From one element to the next.
};

struct CudaParameter {
  std::string name;  ///< Empty if the source does not show it plainly.
  bool pointer = false;
  bool read_only = false;
  Element element;  ///< What it points to, or else itself.
};

struct CudaKernel {
  std::string name;
  std::shared_ptr<const KernelCode> code;
  std::string ptx;
  std::vector<CudaParameter> parameters;
  bool dynamic_shared = false;
  uint64_t most_threads = 1024;  ///< From __launch_bounds__.
  Names unset_constants;         ///< The __constant__ variables that it reads, and that only host code could fill.
  size_t host_declarations = 0;  ///< How many were left out.
};

/// What CUDA is compiled for where there is no GPU to ask.
inline constexpr const char* fallback_architecture = "sm_90";

/// Compiles `spec` with NVRTC, less any host code. Needs no GPU. Throws a usage error with the compiler's messages,
/// or `unavailable`. The kernel's name and the defines are taken as they stand.
CudaKernel compile_cuda_kernel(const KernelSpec& spec, Math math, const std::string& architecture);

/// One number in a block.
struct Member {
  std::string name;  ///< "origin.x"
  Scalar type;
  uint32_t offset = 0;
  bool address = false;  ///< A buffer reference.
};

/// Sets are folded into one, so that any device and any plan can bind them.
constexpr uint32_t folded_binding(uint32_t set, uint32_t binding) { return set * 256 + binding; }

struct Block {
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
  Scalar type;
  int block_axis = -1;  ///< The workgroup's extent that it sets, if any.
};

/// Operations that mean something else than their CUDA namesakes.
enum class Hazard { signed_modulo, pow, trigonometry, division, min_max, subgroups, optimiser };

struct Shader {
  Spirv spirv;
  std::string entry;
  std::vector<Block> blocks;  ///< By binding. Several may share one.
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
Spirv load_spirv(const KernelSpec& spec);
/// `entry` may be empty if there is but one. `path` is for messages.
Shader reflect(Spirv spirv, const std::string& entry, const std::string& path);
/// The module that runs: `constants` (bits, by id) as its defaults, `math` applied, and its sets folded.
Shader specialise(const Shader& shader, const std::map<uint32_t, uint64_t>& constants, Math math,
                  const std::string& path);

}  // namespace twinbench::port
