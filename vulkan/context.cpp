#include "vulkan/context.hpp"

#include "twinbench/error.hpp"
#include "vulkan/matrices.hpp"
#include "vulkan/shader_extensions.hpp"

namespace twinbench::vulkan {

Context::Context(std::unique_ptr<Instance> own_instance, PhysicalDevice chosen, bool with_binary_import)
    : instance(std::move(own_instance)), physical(std::move(chosen)) {
  std::vector<const char*> extensions;
  for (const char* extension : interop_extensions) {
    if (physical.has_extension(extension)) extensions.push_back(extension);
  }
  imports_binaries = with_binary_import && physical.has_extension(VK_NVX_BINARY_IMPORT_EXTENSION_NAME);
  if (imports_binaries) extensions.push_back(VK_NVX_BINARY_IMPORT_EXTENSION_NAME);
  Features features;
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
  if (physical.has_extension(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME)) {
    extensions.push_back(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
    features.v13.pNext = &statistics;
  }
  vkGetPhysicalDeviceFeatures2(physical.handle, &features.v10);
  has_statistics = statistics.pipelineExecutableInfo != 0;
  features.v10.features.robustBufferAccess = VK_FALSE;
  features.v13.robustImageAccess = VK_FALSE;
  features.v12.bufferDeviceAddressCaptureReplay = VK_FALSE;
  features.v11.protectedMemory = VK_FALSE;
  ShaderExtensions for_shaders(physical, instance->validates());
  extensions.insert(extensions.end(), for_shaders.names().begin(), for_shaders.names().end());
  features.v13.pNext = for_shaders.chain(features.v13.pNext);
  for (const std::string& feature : for_shaders.offered()) physical.capabilities.features.push_back(feature);
  describe_matrices(*instance, physical);

  const std::array<float, 2> priorities{1, 1};
  std::vector<VkDeviceQueueCreateInfo> queues{
      {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, physical.queue_family, 1, priorities.data()}};
  const auto families = enumerate(VkQueueFamilyProperties{}, vkGetPhysicalDeviceQueueFamilyProperties, physical.handle);
  for (uint32_t family = 0; family < families.size() && copy_queues.empty(); ++family) {
    if ((families[family].queueFlags & ~VkFlags{VK_QUEUE_SPARSE_BINDING_BIT}) != VK_QUEUE_TRANSFER_BIT) continue;
    const uint32_t count = std::min(families[family].queueCount, 2U);
    queues.push_back({VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, count, priorities.data()});
    copy_queues.assign(count, {family});
  }
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features.v10,
                                .queueCreateInfoCount = uint32_t(queues.size()),
                                .pQueueCreateInfos = queues.data(),
                                .enabledExtensionCount = uint32_t(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  check(vkCreateDevice(physical.handle, &info, nullptr, &device), "vkCreateDevice");
  volkLoadDeviceTable(&vk, device);
  cleanup_.add([this] { vk.vkDestroyDevice(device, nullptr); });
  vk.vkGetDeviceQueue(device, physical.queue_family, 0, &queue);
  for (uint32_t i = 0; i < copy_queues.size(); ++i) {
    vk.vkGetDeviceQueue(device, copy_queues[i].family, i, &copy_queues[i].handle);
  }
}

Context::Context(std::unique_ptr<Instance> own_instance, PhysicalDevice chosen, VkDevice adopted, VkQueue adopted_queue,
                 Hooks program_hooks)
    : instance(std::move(own_instance)),
      physical(std::move(chosen)),
      hooks(std::move(program_hooks)),
      device(adopted),
      queue(adopted_queue) {
  volkLoadDeviceTable(&vk, device);
  if (vk.vkGetBufferDeviceAddress == nullptr) {
    throw Error(Failure::usage, "the instance must be created with an apiVersion of 1.3 or later");
  }
  describe_matrices(*instance, physical);
}

std::unique_ptr<Recorder> Context::take_idle_recorder(uint32_t family) const {
  for (auto& idle : idle_recorders_) {
    if (idle && idle->family == family) return std::move(idle);
  }
  return nullptr;
}

void Context::keep_idle_recorder(std::unique_ptr<Recorder> recorder) const noexcept {
  for (auto& idle : idle_recorders_) {
    if (idle) continue;
    if (vk.vkResetCommandPool(device, recorder->pool, 0) == VK_SUCCESS) idle = std::move(recorder);
    return;
  }
}

}  // namespace twinbench::vulkan
