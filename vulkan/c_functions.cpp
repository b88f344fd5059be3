// The functions of c_vulkan.h.
#include "c/boundary.hpp"
#include "vulkan/context.hpp"
// After the private copy of volk, which must be the first to include Vulkan's header.
#include "twinbench/c_vulkan.h"

namespace twinbench::vulkan {
namespace {

Hooks hooks_of(const tb_vulkan_adoption& given) {
  Hooks hooks{given.get_instance_proc_addr, given.pipeline_cache, given.host_allocator};
  if (given.allocate == nullptr) return hooks;
  hooks.allocate = [given](VkBuffer buffer, VkMemoryPropertyFlags required, VkMemoryPropertyFlags preferred) {
    Allocation made;
    void* const allocation = given.allocate(given.user, buffer, required, preferred, &made.mapped);
    if (allocation == nullptr) throw Error(Failure::device, "the program's allocator gave no memory");
    if (given.release != nullptr) made.release = [=] { given.release(given.user, allocation); };
    return made;
  };
  return hooks;
}

}  // namespace

extern "C" {

tb_device* tb_vulkan_open() {
  return c::guarded([] { return new tb_device{open()}; });
}

void tb_vulkan_add_required_features(VkPhysicalDeviceFeatures* core, VkPhysicalDeviceVulkan12Features* v12,
                                     VkPhysicalDeviceVulkan13Features* v13) {
  add_required_features(*core, *v12, *v13);
}

tb_device* tb_vulkan_adopt(const tb_vulkan_adoption* adoption) {
  return c::guarded([&] {
    const tb_vulkan_adoption& own = c::given(adoption);
    const Handles program{own.instance, own.physical_device, own.device, own.queue_family, own.queue};
    return new tb_device{adopt(program, c::given(own.created_with), hooks_of(own))};
  });
}

tb_span tb_vulkan_span(const tb_device* device, VkBuffer buffer, tb_type type, uint64_t count, uint64_t offset) {
  return c::guarded(
      [&] { return c::span_of(type, region(*c::given(device).device, buffer, offset, c::bytes_of(type, count))); });
}

bool tb_vulkan_record(const tb_prepared* prepared, VkCommandBuffer commands) {
  return c::guarded([&] {
    record(*c::given(prepared).prepared, commands);
    return true;
  });
}

}  // extern "C"
}  // namespace twinbench::vulkan
