// What a planner may know about a device.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace twinbench {

enum class Api { cuda, vulkan };

/// The limits that shape a plan. The defaults are those that every Vulkan 1.3 device meets.
struct Limits {
  std::array<uint32_t, 3> groups{65535, 65535, 65535};  ///< Workgroups along each axis.
  uint32_t threads = 128;                               ///< Threads in a workgroup.
  uint32_t shared_bytes = 16384;                        ///< Statically declared shared memory in a workgroup.
  uint64_t binding_bytes = uint64_t{1} << 27;           ///< One storage binding.
  uint64_t uniform_bytes = 16384;                       ///< One uniform binding.
  uint64_t texels = 65536;                              ///< One texture over a buffer.
  uint64_t allocation_bytes = (1U << 30) - 256;         ///< One buffer, less what aligns it.
  uint32_t image_side = 4096;  ///< Texels along a side of a texture that is drawn into; 0 where nothing can be drawn.

  /// Limits that bind nothing: the start for imposing just a few.
  static Limits none();
  /// The lower of each pair.
  [[nodiscard]] Limits within(const Limits& other) const;
};

struct Capabilities {
  Api api = Api::vulkan;
  std::string name;
  std::string uuid;          ///< 8-4-4-4-12 hexadecimal digits; equal in both APIs for one GPU.
  std::string architecture;  ///< "sm_90", or the Vulkan device type.
  std::string driver;
  std::string api_version;
  bool nvidia = false;
  /// Runs on the CPU, in the host's memory, as lavapipe does. It is slow, and its times say nothing about a GPU.
  /// Planners never ask this: they ask about the next three.
  bool software = false;
  bool few_threads = false;    ///< Runs only a few threads at once, so narrow workgroups and small grids suit it.
  bool slow_compiler = false;  ///< Takes seconds to compile a long unrolled body.
  bool limited_loops = false;  ///< May end a thread's loops, silently, after 65,535 turns in all.
  /// May drop a read or write outside a storage binding, which would hide it from the harness's guard regions.
  bool drops_stray_accesses = false;
  bool has_f64 = true;
  bool has_timer = true;
  uint32_t subgroup_width = 32;
  std::vector<uint32_t> other_subgroup_widths;  ///< Those that a dispatch may ask for instead.
  uint32_t multiprocessors = 0;                 ///< 0 where the API does not say.
  uint64_t l2_bytes = 0;                        ///< 0 where the API does not say.
  uint64_t memory_bytes = 0;
  Limits limits;
  /// Why kernels cannot multiply fragments of halves on tensor cores, or empty. If they can, the fragments' side.
  std::string no_fragments = "needs tensor cores, through CUDA or VK_KHR_cooperative_matrix";
  uint32_t fragment_side = 16;
  /// The same for matrices that a whole workgroup holds.
  std::string no_workgroup_matrices = "needs Vulkan with VK_NV_cooperative_matrix2";
  /// Vulkan only: the optional shader features that it offers, as the specification spells them.
  std::vector<std::string> features;
};

std::string format_uuid(const uint8_t* sixteen_bytes);

}  // namespace twinbench
