#include "vulkan/memory.hpp"

#include <algorithm>

#include "twinbench/error.hpp"

namespace twinbench::vulkan {
namespace {

uint32_t memory_type(const VkPhysicalDeviceMemoryProperties& memory, uint32_t allowed, MemoryKind kind) {
  for (const VkMemoryPropertyFlags wanted : {kind.required | kind.preferred, kind.required}) {
    for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
      if ((allowed >> i & 1) != 0 && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) return i;
    }
  }
  throw Error(Failure::unsupported, "the device has no memory type with flags " + std::to_string(kind.required));
}

constexpr auto memory_handle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;

struct BoundBuffer {
  Buffer buffer;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  uint64_t memory_bytes = 0;
  void* mapped = nullptr;  ///< Where the program's allocator has mapped the buffer.
};

BoundBuffer make_buffer(const Context& context, uint64_t bytes, MemoryKind kind, bool exported) {
  const VolkDeviceTable& vk = context.vk;
  auto owner = std::make_shared<Cleanup>();
  const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr,
                                                  memory_handle};
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .pNext = exported ? &external : nullptr,
                                .size = bytes + buffer_padding,
                                .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                         VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                         VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                         VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                                         VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkBuffer buffer = context.create(*owner, vk.vkCreateBuffer, vk.vkDestroyBuffer, info, "vkCreateBuffer");
  VkMemoryRequirements needs;
  vk.vkGetBufferMemoryRequirements(context.device, buffer, &needs);
  // Without this, scattered accesses to a buffer of 10 GiB run up to 25 times slower on an H100.
  const VkMemoryDedicatedAllocateInfo dedicated{.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
                                                .buffer = buffer};
  const VkExportMemoryAllocateInfo exporting{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, &dedicated, memory_handle};
  const VkMemoryAllocateFlagsInfo addressable{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .pNext = exported ? static_cast<const void*>(&exporting) : &dedicated,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  Allocation given;
  if (context.hooks.allocate && !exported) {
    given = context.hooks.allocate(buffer, kind.required, kind.preferred);
    if (given.release) owner->add(given.release);
  } else {
    memory = allocate_memory(context, *owner, needs, kind, &addressable);
    check(vk.vkBindBufferMemory(context.device, buffer, memory, 0), "vkBindBufferMemory");
  }

  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  const uint64_t start = vk.vkGetBufferDeviceAddress(context.device, &which);
  const uint64_t offset = round_up(start, buffer_padding) - start;
  const Region region{std::bit_cast<uint64_t>(buffer), offset, start + offset, bytes};
  return {{region, [owner]() mutable { owner.reset(); }}, memory, needs.size, given.mapped};
}

}  // namespace

VkDeviceMemory allocate_memory(const Context& context, Cleanup& owner, const VkMemoryRequirements& needs,
                               MemoryKind kind, const void* extras) {
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, extras, needs.size,
                                  memory_type(context.physical.memory, needs.memoryTypeBits, kind)};
  const std::string call = "vkAllocateMemory of " + std::to_string(needs.size) + " bytes";
  return context.create(owner, context.vk.vkAllocateMemory, context.vk.vkFreeMemory, info, call.c_str());
}

Buffer allocate_buffer(const Context& context, uint64_t bytes, MemoryKind kind, void** mapped) {
  BoundBuffer bound = make_buffer(context, bytes, kind, false);
  if (mapped != nullptr && bound.memory == VK_NULL_HANDLE) {
    if (bound.mapped == nullptr) throw Error(Failure::usage, "the program's allocator did not map host-visible memory");
    *mapped = static_cast<std::byte*>(bound.mapped) + bound.buffer.region().offset;
  } else if (mapped != nullptr) {
    check(context.vk.vkMapMemory(context.device, bound.memory, bound.buffer.region().offset, VK_WHOLE_SIZE, 0, mapped),
          "vkMapMemory");
  }
  return std::move(bound.buffer);
}

Buffer allocate_holding(const Context& context, std::span<const std::byte> contents) {
  void* mapped = nullptr;
  Buffer buffer = allocate_buffer(context, contents.size(), {host_memory.required, device_memory.preferred}, &mapped);
  std::ranges::copy(contents, static_cast<std::byte*>(mapped));
  return buffer;
}

ExportedMemory allocate_exported(const Context& context, uint64_t bytes) {
  BoundBuffer bound = make_buffer(context, bytes, device_memory, true);
  const VkMemoryGetFdInfoKHR which{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, bound.memory, memory_handle};
  int descriptor = -1;
  check(context.vk.vkGetMemoryFdKHR(context.device, &which, &descriptor), "vkGetMemoryFdKHR");
  return {std::move(bound.buffer), Descriptor(descriptor), bound.memory_bytes};
}

}  // namespace twinbench::vulkan
