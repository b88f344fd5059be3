// Compute pipelines, each compiled once for a device.
#pragma once

#include <tuple>

#include "once_cache.hpp"
#include "vulkan/context.hpp"

namespace twinbench::vulkan {

/// Where a dispatch's arguments go: the bindings in argument order, and the push constants.
struct Signature {
  explicit Signature(const Dispatch& dispatch);

  std::vector<std::pair<uint32_t, VkDescriptorType>> bindings;
  std::vector<uint32_t> push_offsets;  ///< For each argument; meaningless for those that have a binding.
  uint32_t push_bytes = 0;
};

struct Pipeline {
  Cleanup cleanup;
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline handle = VK_NULL_HANDLE;
  KernelResources resources;
};

/// Compiles the pipeline anew, into a cache of its own, and returns that cache's data.
std::vector<std::byte> pipeline_cache_of(const Context& context, const Dispatch& dispatch);

class Pipelines {
 public:
  explicit Pipelines(const Context& context) : context_(context) {}

  /// May be called from several threads.
  const Pipeline& get(const Dispatch& dispatch);

 private:
  using Key = std::tuple<std::string, std::shared_ptr<const KernelCode>, std::vector<uint32_t>,
                         decltype(Signature::bindings), uint32_t, uint32_t, bool>;

  const Context& context_;
  OnceCache<Key, Pipeline> cache_;
};

}  // namespace twinbench::vulkan
