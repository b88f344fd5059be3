// A plan is plain data: ordered steps and a scratch size. Each step sees all that earlier steps wrote, unless it
// `overlaps` them.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "twinbench/types.hpp"

namespace twinbench {

/// A range of bytes in one of a plan's operands, in its scratch, or in its kept memory.
struct View {
  static constexpr uint32_t scratch = ~0U;
  /// A few bytes that the prepared plan owns. They last from run to run, and all but gates start as zeros.
  static constexpr uint32_t kept = scratch - 1;
  uint32_t slot = scratch;  ///< The operand's position, `scratch` or `kept`.
  uint64_t offset = 0;
  uint64_t bytes = 0;
  bool aligned = true;  ///< Its slot starts at a multiple of 16 bytes.

  [[nodiscard]] View slice(uint64_t from, uint64_t length) const { return {slot, offset + from, length, aligned}; }
  bool operator==(const View&) const = default;
};

/// How a view reaches a shader. CUDA gets a pointer for each, but a texture or surface object for texels, and for
/// `uniform` a copy in constant memory if the kernel has an array for it there.
enum class Access {
  storage,        ///< A `buffer` block at a binding.
  uniform,        ///< A `uniform` block at a binding.
  texture,        ///< A `samplerBuffer` at a binding; in CUDA, a texture over linear memory.
  address,        ///< A 64-bit device address in the push constants: no limit on the range.
  sampled_image,  ///< A `sampler2D` at a binding, or either half of one; in CUDA, a 2D texture.
  storage_image,  ///< An `image2D` at a binding; in CUDA, a 2D surface.
  boxes,          ///< CUDA only: a tensor map, through which the copy engine takes swizzled boxes of 64 by 64 halves.
};

struct TexelFormat {
  Type type = Type::u32;    ///< Of a channel: an integer of up to 32 bits, f16 or f32.
  uint32_t channels = 1;    ///< 1, 2 or 4.
  bool normalised = false;  ///< An 8- or 16-bit integer is read as a float from 0, or -1 if it is signed, to 1.

  [[nodiscard]] uint32_t bytes() const { return size_of(type) * channels; }
  bool operator==(const TexelFormat&) const = default;
};

enum class Filter { nearest, linear };
/// What lies outside an image. A `border` is zero in every channel.
enum class EdgeMode { clamp, border, wrap, mirror };

struct Sampling {
  Filter filter = Filter::nearest;
  std::array<EdgeMode, 2> edges{EdgeMode::clamp, EdgeMode::clamp};  ///< Along x and y.
  /// Coordinates run from 0 to 1, which `wrap` and `mirror` need. Otherwise they count texels.
  bool normalised_coordinates = true;
};

/// How a view is read as texels. It holds an image's rows in order, with no padding, and gets what a kernel writes to
/// the image. A device that keeps images elsewhere copies them there and back.
struct ImageUse {
  TexelFormat format;
  uint32_t width = 0;  ///< Unused by `Access::texture`, as are the height and the sampling.
  uint32_t height = 0;
  Sampling sampling;
};

struct BufferArgument {
  View view;
  Access access = Access::storage;
  std::optional<uint32_t> binding;  ///< By default, one more than the binding before it, starting at 0.
  ImageUse image;                   ///< For the kinds of `access` that have texels, or boxes.
  bool is_counter = false;          ///< It is the address of the count that `live_count` reads (common/counter).

  [[nodiscard]] bool is_image() const { return access == Access::sampled_image || access == Access::storage_image; }
};

/// Passed by value: a CUDA parameter, or the next suitably aligned bytes of the push constants.
struct ValueArgument {
  std::vector<std::byte> bytes;
  uint32_t alignment = 4;
  /// CUDA only: the pointers, textures and surfaces in a struct, each of which takes 8 of the bytes, from this offset.
  std::vector<std::pair<uint32_t, BufferArgument>> handles;
};

using Argument = std::variant<BufferArgument, ValueArgument>;

/// Sets a `__constant__` or `__device__` variable of a CUDA kernel that was compiled at run time.
struct ModuleVariable {
  std::string symbol;  ///< As the compiled code names it.
  /// A view holds the variable's first bytes, and gets them back if it is `written`. A value gives them, once.
  std::variant<View, ValueArgument> contents;
  bool written = false;
};

/// A kernel that was compiled at run time.
struct KernelCode {
  std::vector<std::byte> binary;       ///< SPIR-V; or a cubin, or PTX that ends in a zero byte.
  std::string entry = "main";          ///< For CUDA, the mangled name.
  std::vector<uint32_t> constant_ids;  ///< The `constant_id` of each of the kernel's constants, if not 0, 1, ...
  const void* function = nullptr;      ///< CUDA only, in place of a binary: a kernel that is linked into the program.
};

struct Kernel {
  /// "scan/tuned" is shaders/scan/tuned.comp and `kernels::scan::tuned` in cuda/kernels/scan/tuned.cuh.
  std::string name;
  Type type = Type::u32;  ///< `T` in both twins.
  /// Specialisation constants 0, 1, ... in GLSL; the template arguments after `T` in CUDA.
  std::vector<uint32_t> constants;
  std::shared_ptr<const KernelCode> code;  ///< Null for a built-in kernel.

  /// "scan/tuned<u32, 256, 8>"
  [[nodiscard]] std::string label() const;
};

using Dim3 = std::array<uint32_t, 3>;

struct Dispatch {
  Kernel kernel;
  Dim3 grid{1, 1, 1};
  Dim3 block{1, 1, 1};  ///< Must be what the shader declares.
  std::vector<Argument> arguments;
  uint32_t dynamic_shared_bytes = 0;      ///< CUDA only.
  std::vector<ModuleVariable> variables;  ///< CUDA only.
  uint32_t subgroup_width = 0;            ///< Vulkan only: the width that a user's shader needs, or 0 for any.

  /// Whether it is given a count in device memory.
  [[nodiscard]] bool is_counted() const;
};

/// Work that only one API can do. Each back end derives the kind that it runs.
class NativeWork {
 public:
  virtual ~NativeWork() = default;
};

struct Native {
  std::string name;
  std::vector<View> views;
  std::shared_ptr<const NativeWork> work;
};

/// An array that is worth printing after a step, for someone who follows the algorithm by hand.
struct Exhibit {
  std::string name;
  View view;
  Type type = Type::u32;
};

/// A route that cannot work on buffers packs its inputs first and unpacks its results last. Those are timed apart.
enum class Stage { pack, work, unpack };

/// The values of a count in device memory for which a step runs.
struct CountRange {
  View count;
  uint32_t least = 0;
  uint32_t most = 0;

  [[nodiscard]] bool holds(uint64_t value) const { return least <= value && value <= most; }
  bool operator==(const CountRange&) const = default;
};

struct Step {
  std::variant<Dispatch, Native> work;
  std::vector<Exhibit> exhibits;
  Stage stage = Stage::work;
  std::optional<CountRange> only_for;  ///< Only for a dispatch whose arguments are addresses and values.
  /// Three kept words that start as the dispatch's grid, whose last must be 1. An earlier step may set that word to 0,
  /// if the dispatch would do nothing, and back to 1. Vulkan then starts no workgroups, which saves it about 2 µs.
  View gate;
  /// The step may start with the one before it, and with any that that one overlaps. In no run may one of them write
  /// what another reads or writes. Vulkan then needs no barrier between them.
  bool overlaps = false;

  [[nodiscard]] std::string label() const;
};

/// A launch setting that a planner consulted, and the values that a search may try for it.
struct Setting {
  std::string name;
  uint32_t value = 0;
  std::vector<uint32_t> candidates;
};

struct Plan {
  std::vector<Step> steps;
  uint64_t scratch_bytes = 0;  ///< Scratch may hold anything when the plan starts.
  std::vector<Setting> settings;
  uint64_t native_bytes = 0;  ///< Device memory that the native steps allocate for themselves, such as textures.
  std::string baseline;       ///< For a vendor's plan: the call that it makes, and its library's version.
  std::string title;          ///< For debuggers and profilers.

  /// The steps of one stage. Prepared over the same memory, the three stages run in turn do what the whole plan does,
  /// and each may be repeated once the one before it has run.
  [[nodiscard]] Plan only(Stage stage) const;
  /// As far as its steps reach into `View::kept`.
  [[nodiscard]] uint64_t kept_bytes() const;
  /// The steps that run if a count in device memory has this value.
  [[nodiscard]] Plan for_count(uint64_t count) const;
};

}  // namespace twinbench
