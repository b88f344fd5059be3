// A vector add in Vulkan with no framework. plain_cuda.cu does the same job; its runtime does steps A to C unasked.
#include <vulkan/vulkan.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr uint32_t spirv[] = {
#include "plain_vulkan.comp.inc"
};

void check(VkResult result) {
  if (result >= VK_SUCCESS) return;
  std::fprintf(stderr, "VkResult %d\n", result);
  std::exit(result == VK_ERROR_INCOMPATIBLE_DRIVER ? 3 : 4);
}

struct Buffer {
  VkBuffer handle;
  VkDeviceMemory memory;
};

Buffer allocate(VkPhysicalDevice gpu, VkDevice device, VkDeviceSize bytes, VkMemoryPropertyFlags kind) {
  Buffer buffer{};
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = bytes,
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  check(vkCreateBuffer(device, &info, nullptr, &buffer.handle));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(gpu, &offered);
  uint32_t type = 0;  // Vulkan promises that both kinds that are asked for here exist
  while ((needs.memoryTypeBits >> type & 1) == 0 || (offered.memoryTypes[type].propertyFlags & kind) != kind) ++type;
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
  check(vkAllocateMemory(device, &allocation, nullptr, &buffer.memory));
  check(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0));
  return buffer;
}

}  // namespace

int main() {
  constexpr uint32_t count = 1000003;
  constexpr VkDeviceSize bytes = count * sizeof(float);

  // A. Open the first device, with a queue that computes.
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
  VkInstance instance;
  check(vkCreateInstance(&instance_info, nullptr, &instance));
  uint32_t found = 1;
  VkPhysicalDevice gpu;
  check(vkEnumeratePhysicalDevices(instance, &found, &gpu));
  if (found == 0) check(VK_ERROR_INCOMPATIBLE_DRIVER);
  vkGetPhysicalDeviceQueueFamilyProperties(gpu, &found, nullptr);
  std::vector<VkQueueFamilyProperties> families(found);
  vkGetPhysicalDeviceQueueFamilyProperties(gpu, &found, families.data());
  uint32_t family = 0;
  while ((families.at(family).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++family;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue_info{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
  const VkDeviceCreateInfo device_info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue_info};
  VkDevice device;
  check(vkCreateDevice(gpu, &device_info, nullptr, &device));
  VkQueue queue;
  vkGetDeviceQueue(device, family, 0, &queue);

  // B. Describe the kernel's parameters, and compile it.
  std::array<VkDescriptorSetLayoutBinding, 3> bindings{};
  for (uint32_t i = 0; i < 3; ++i) bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo set_layout_info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                                        3, bindings.data()};
  VkDescriptorSetLayout set_layout;
  check(vkCreateDescriptorSetLayout(device, &set_layout_info, nullptr, &set_layout));
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(count)};
  const VkPipelineLayoutCreateInfo layout_info{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &constants};
  VkPipelineLayout layout;
  check(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));
  const VkShaderModuleCreateInfo shader_info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, sizeof(spirv),
                                             spirv};
  VkShaderModule shader;
  check(vkCreateShaderModule(device, &shader_info, nullptr, &shader));
  const VkComputePipelineCreateInfo pipeline_info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                                  .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                            nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT, shader, "main"},
                                                  .layout = layout};
  VkPipeline pipeline;
  check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline_info, nullptr, &pipeline));

  // C. Make a descriptor set to hold the arguments, and a command buffer to hold the work.
  const VkDescriptorPoolSize room{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 3};
  const VkDescriptorPoolCreateInfo sets_info{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &room};
  VkDescriptorPool sets;
  check(vkCreateDescriptorPool(device, &sets_info, nullptr, &sets));
  const VkDescriptorSetAllocateInfo set_info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, sets, 1,
                                             &set_layout};
  VkDescriptorSet set;
  check(vkAllocateDescriptorSets(device, &set_info, &set));
  const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
  VkCommandPool pool;
  check(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
  const VkCommandBufferAllocateInfo commands_info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                                  VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands;
  check(vkAllocateCommandBuffers(device, &commands_info, &commands));

  // 1. Allocate device memory, and host memory that the device can copy from and to.
  std::array<Buffer, 3> arrays{};
  for (uint32_t i = 0; i < 3; ++i) {
    arrays[i] = allocate(gpu, device, bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    const VkDescriptorBufferInfo range{arrays[i].handle, 0, bytes};
    const VkWriteDescriptorSet argument{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set,   i, 0, 1,
                                        VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,      nullptr, &range};
    vkUpdateDescriptorSets(device, 1, &argument, 0, nullptr);
  }
  const Buffer host =
      allocate(gpu, device, 3 * bytes, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  void* mapped = nullptr;
  check(vkMapMemory(device, host.memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  float* a = static_cast<float*>(mapped);
  float* b = a + count;
  const float* sum = b + count;
  for (uint32_t i = 0; i < count; ++i) {
    a[i] = float(i);
    b[i] = float(i % 7);
  }

  // 2. Upload, add, download. Commands may overlap unless a barrier stands between them.
  const auto barrier = [&](VkPipelineStageFlags before, VkPipelineStageFlags after) {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                 VK_ACCESS_MEMORY_READ_BIT};
    vkCmdPipelineBarrier(commands, before, after, 0, 1, &memory, 0, nullptr, 0, nullptr);
  };
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  for (uint32_t i = 0; i < 2; ++i) {
    const VkBufferCopy upload{i * bytes, 0, bytes};
    vkCmdCopyBuffer(commands, host.handle, arrays[i].handle, 1, &upload);
  }
  barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, nullptr);
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(count), &count);
  vkCmdDispatch(commands, (count + 255) / 256, 1, 1);
  barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT);
  const VkBufferCopy download{0, 2 * bytes, bytes};
  vkCmdCopyBuffer(commands, arrays[2].handle, host.handle, 1, &download);
  barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT);
  check(vkEndCommandBuffer(commands));
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(queue));

  // 3. Check, and clean up.
  uint32_t wrong = 0;
  for (uint32_t i = 0; i < count; ++i) wrong += sum[i] != float(i + i % 7) ? 1 : 0;
  std::printf("%u of %u sums are wrong\n", wrong, count);
  for (const Buffer& buffer : {arrays[0], arrays[1], arrays[2], host}) {
    vkDestroyBuffer(device, buffer.handle, nullptr);
    vkFreeMemory(device, buffer.memory, nullptr);
  }
  vkDestroyCommandPool(device, pool, nullptr);
  vkDestroyDescriptorPool(device, sets, nullptr);
  vkDestroyPipeline(device, pipeline, nullptr);
  vkDestroyShaderModule(device, shader, nullptr);
  vkDestroyPipelineLayout(device, layout, nullptr);
  vkDestroyDescriptorSetLayout(device, set_layout, nullptr);
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
  return wrong == 0 ? 0 : 1;
}
