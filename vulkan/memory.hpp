// Buffers, each in an allocation of its own, or in one from the program's allocator.
#pragma once

#include "sharing.hpp"
#include "vulkan/context.hpp"

namespace twinbench::vulkan {

struct MemoryKind {
  VkMemoryPropertyFlags required = 0;
  VkMemoryPropertyFlags preferred = 0;
};

inline constexpr MemoryKind device_memory{0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
/// Reading uncached host memory is many times slower than the transfer that filled it.
inline constexpr MemoryKind host_memory{VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                                        VK_MEMORY_PROPERTY_HOST_CACHED_BIT};

/// Allocates memory that `owner` frees. `extras` goes on the allocation's pNext chain.
VkDeviceMemory allocate_memory(const Context& context, Cleanup& owner, const VkMemoryRequirements& needs,
                               MemoryKind kind, const void* extras = nullptr);

/// If `mapped` is given, the memory is mapped there for as long as the buffer lives.
Buffer allocate_buffer(const Context& context, uint64_t bytes, MemoryKind kind, void** mapped = nullptr);
/// A small buffer, in device memory if the host can write that. It is filled with no use of the queue.
Buffer allocate_holding(const Context& context, std::span<const std::byte> contents);
/// Device memory that another API can import.
ExportedMemory allocate_exported(const Context& context, uint64_t bytes);

}  // namespace twinbench::vulkan
