#include "vulkan/bound_dispatch.hpp"

#include <algorithm>
#include <cstring>

#include "twinbench/error.hpp"

namespace twinbench::vulkan {

BoundDispatch::BoundDispatch(const Context& context, const Pipeline& pipeline, const Dispatch& dispatch,
                             const Memory& memory, Region placeholder, PlanImages& images)
    : context_(context), pipeline_(pipeline), grid_(dispatch.grid) {
  const Signature signature(dispatch);
  push_.resize(signature.push_bytes);
  if (!signature.bindings.empty()) allocate_set(signature);
  auto binding = signature.bindings.begin();
  for (size_t i = 0; i < dispatch.arguments.size(); ++i) {
    const auto pushed = push_.begin() + signature.push_offsets[i];
    if (const auto* value = std::get_if<ValueArgument>(&dispatch.arguments[i])) {
      std::copy(value->bytes.begin(), value->bytes.end(), pushed);
      continue;
    }
    const auto& buffer = std::get<BufferArgument>(dispatch.arguments[i]);
    const Region region = buffer.view.bytes != 0 ? memory.resolve(buffer.view) : placeholder;
    if (buffer.access == Access::address) {
      const uint64_t address = buffer.view.bytes != 0 ? region.address : 0;
      std::memcpy(&*pushed, &address, sizeof(address));
      continue;
    }
    if (buffer.is_image()) {
      write_image(binding->first, binding->second, images.descriptor_for(buffer));
    } else {
      write_buffer(binding->first, binding->second, region, buffer);
    }
    ++binding;
  }
}

void BoundDispatch::record(VkCommandBuffer commands) const {
  const VolkDeviceTable& vk = context_.vk;
  vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_.handle);
  if (set_ != VK_NULL_HANDLE) {
    vk.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_.layout, 0, 1, &set_, 0, nullptr);
  }
  if (!push_.empty()) {
    vk.vkCmdPushConstants(commands, pipeline_.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, uint32_t(push_.size()),
                          push_.data());
  }
  context_.labelled(commands, pipeline_.resources.kernel, [&] {
    if (grid_source_) return vk.vkCmdDispatchIndirect(commands, buffer_of(*grid_source_), grid_source_->offset);
    vk.vkCmdDispatch(commands, grid_[0], grid_[1], grid_[2]);
  });
}

void BoundDispatch::allocate_set(const Signature& signature) {
  const VolkDeviceTable& vk = context_.vk;
  std::vector<VkDescriptorPoolSize> sizes;
  for (const auto& binding : signature.bindings) sizes.push_back({binding.second, 1});
  const VkDescriptorPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = 1,
                                             .poolSizeCount = uint32_t(sizes.size()),
                                             .pPoolSizes = sizes.data()};
  VkDescriptorPool pool = context_.create(cleanup_, vk.vkCreateDescriptorPool, vk.vkDestroyDescriptorPool, pool_info,
                                          "vkCreateDescriptorPool");
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                         &pipeline_.set_layout};
  check(vk.vkAllocateDescriptorSets(context_.device, &info, &set_), "vkAllocateDescriptorSets");
}

void BoundDispatch::write_image(uint32_t binding, VkDescriptorType type, const VkDescriptorImageInfo& image) {
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set_,
                                   .dstBinding = binding,
                                   .descriptorCount = 1,
                                   .descriptorType = type,
                                   .pImageInfo = &image};
  context_.vk.vkUpdateDescriptorSets(context_.device, 1, &write, 0, nullptr);
}

void BoundDispatch::write_buffer(uint32_t binding, VkDescriptorType type, const Region& region,
                                 const BufferArgument& argument) {
  const VolkDeviceTable& vk = context_.vk;
  const VkPhysicalDeviceLimits& limits = context_.physical.limits;
  uint64_t alignment = limits.minStorageBufferOffsetAlignment;
  if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER) alignment = limits.minUniformBufferOffsetAlignment;
  if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER) alignment = limits.minTexelBufferOffsetAlignment;
  if (region.offset % alignment != 0) {
    throw Error(Failure::usage, "binding " + std::to_string(binding) + " of " + pipeline_.resources.kernel +
                                    " must start at a multiple of " + std::to_string(alignment) + " bytes");
  }

  VkBufferView texels = VK_NULL_HANDLE;
  if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER) {
    const VkBufferViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                      .buffer = buffer_of(region),
                                      .format = supported_format(context_, argument),
                                      .offset = region.offset,
                                      .range = region.bytes};
    texels = context_.create(cleanup_, vk.vkCreateBufferView, vk.vkDestroyBufferView, info, "vkCreateBufferView");
  }
  const VkDescriptorBufferInfo range{buffer_of(region), region.offset, region.bytes};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set_,
                                   .dstBinding = binding,
                                   .descriptorCount = 1,
                                   .descriptorType = type,
                                   .pBufferInfo = &range,
                                   .pTexelBufferView = &texels};
  vk.vkUpdateDescriptorSets(context_.device, 1, &write, 0, nullptr);
}

}  // namespace twinbench::vulkan
