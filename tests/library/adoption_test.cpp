// The Vulkan back end on a device that a program made, with no more features than it was told to enable.
#include <doctest/doctest.h>

#include <cstdlib>
#include <utility>

#include "tests/support/devices.hpp"
#include "twinbench/calls.hpp"
#include "twinbench/sources.hpp"
#include "twinbench/vulkan_adopt.hpp"
#include "vulkan/device.hpp"
#include "vulkan/shader_table.hpp"

namespace twinbench {
namespace {

using doctest::Contains;

/// A second logical device on the shared one's instance, and so under its validation layer.
struct ProgramDevice {
  ProgramDevice() {
    vulkan::add_required_features(features.v10.features, features.v12, features.v13);
    vulkan::check(vkCreateDevice(handles.physical_device, &info, nullptr, &handles.device), "vkCreateDevice");
    volkLoadDeviceTable(&vk, handles.device);
    vk.vkGetDeviceQueue(handles.device, handles.queue_family, 0, &handles.queue);
  }
  ~ProgramDevice() { vk.vkDestroyDevice(handles.device, nullptr); }

  vulkan::Handles handles = vulkan::handles(test::vulkan_device());
  vulkan::Features features;
  float priority = 1;
  VkDeviceQueueCreateInfo queue{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, handles.queue_family, 1, &priority};
  VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features.v10, 0, 1, &queue};
  VolkDeviceTable vk{};
};

TEST_CASE("the largest buffer that may be asked for, with what aligns it, is within maxBufferSize") {
  const Device& device = test::vulkan_device();
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v13};
  vkGetPhysicalDeviceProperties2(vulkan::handles(device).physical_device, &properties);
  CHECK(device.capabilities().limits.allocation_bytes + vulkan::buffer_padding <= v13.maxBufferSize);
  CHECK_THROWS_WITH(test::vulkan_device().allocate(v13.maxBufferSize - 1), Contains("bytes in one buffer"));
}

TEST_CASE_FIXTURE(ProgramDevice, "the required features are enough for every tuned algorithm") {
  const auto device = vulkan::adopt(handles, info);
  for (const Algorithm& algorithm : algorithms()) {
    const Variant& tuned = algorithm.variant("tuned");
    for (const Type type : {Type::f32, Type::i64}) {
      if (std::find(tuned.types.begin(), tuned.types.end(), type) == tuned.types.end()) continue;
      const bool indexed = algorithm.name == "gather" || algorithm.name == "scatter";
      const Task task{
          type, indexed ? Shape{90000} : Shape{30000, 3}, {option::length(9), option::capacity(9), option::radius(1)}};
      CAPTURE(algorithm.name);
      CHECK_NOTHROW(device->compile(make_plan(algorithm, tuned, task, device->capabilities())));
    }
  }
  const auto doubles = Span<double>::unbound(4);
  CHECK_THROWS_WITH((void)add(doubles, doubles, doubles).plan(*device), Contains("64-bit floats"));
}

TEST_CASE_FIXTURE(ProgramDevice, "a call records into the program's commands, and runs only when they do") {
  const auto device = vulkan::adopt(handles, info);
  const auto owned = upload(*device, std::vector{1, 2, 3, 4, 0, 0, 0, 0});
  VkBuffer buffer = vulkan::buffer(owned);
  const Span<int> low = vulkan::span<int>(*device, buffer, 4, owned.region().offset);
  const Span<int> high = vulkan::span<int>(*device, buffer, 4, owned.region().offset + 16);
  const auto doubling = add(low, low, high).prepare(*device, {});

  const vulkan::Commands commands(dynamic_cast<vulkan::VulkanDevice&>(*device).context(),
                                  [&](VkCommandBuffer recording) { vulkan::record(*doubling, recording); });
  CHECK(download(*device, high) == std::vector{0, 0, 0, 0});
  commands.run();
  CHECK(download(*device, high) == std::vector{2, 4, 6, 8});
  upload(*device, std::vector{5, 6, 7, 8}, low);
  commands.run();
  CHECK(download(*device, high) == std::vector{10, 12, 14, 16});

  CHECK_THROWS_WITH(vulkan::span<int>(*device, buffer, 1 << 20), Contains("do not fit"));
  CHECK_THROWS_WITH(vulkan::span<int>(*device, VK_NULL_HANDLE, 1), Contains("do not fit"));
}

/// What the library asks of an engine's hooks. Vulkan's callbacks carry no state, so there is one.
struct Engine {
  PFN_vkGetInstanceProcAddr find_function = nullptr;
  std::vector<std::string> labels;
  int open_labels = 0;
  int host_allocations = 0;
  int buffers_made = 0;
  int buffers_held = 0;
} engine;

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL engines_function(VkInstance instance, const char* name) {
  const PFN_vkCmdBeginDebugUtilsLabelEXT begin = [](VkCommandBuffer, const VkDebugUtilsLabelEXT* label) {
    engine.labels.push_back(std::string(engine.open_labels++, '>') + label->pLabelName);
  };
  const PFN_vkCmdEndDebugUtilsLabelEXT end = [](VkCommandBuffer) { --engine.open_labels; };
  if (std::string_view(name) == "vkCmdBeginDebugUtilsLabelEXT") return reinterpret_cast<PFN_vkVoidFunction>(begin);
  if (std::string_view(name) == "vkCmdEndDebugUtilsLabelEXT") return reinterpret_cast<PFN_vkVoidFunction>(end);
  return engine.find_function(instance, name);
}

const VkAllocationCallbacks counting_allocator{
    nullptr,
    [](void*, size_t size, size_t alignment, VkSystemAllocationScope) {
      ++engine.host_allocations;
      return std::aligned_alloc(alignment, round_up(size, alignment));
    },
    [](void*, void* old, size_t size, size_t, VkSystemAllocationScope) { return std::realloc(old, size); },
    [](void*, void* memory) { std::free(memory); }};

/// Binds each buffer some way into its memory, as an allocator that shares blocks out would.
vulkan::Allocation allocate_within_block(const ProgramDevice& program, VkBuffer buffer,
                                         VkMemoryPropertyFlags required) {
  VkDevice device = program.handles.device;
  VkMemoryRequirements needs;
  program.vk.vkGetBufferMemoryRequirements(device, buffer, &needs);
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetPhysicalDeviceMemoryProperties(program.handles.physical_device, &kinds);
  uint32_t kind = 0;
  while ((needs.memoryTypeBits >> kind & 1) == 0 || (kinds.memoryTypes[kind].propertyFlags & required) != required)
    ++kind;
  const VkMemoryAllocateFlagsInfo addressable{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                              VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressable, needs.alignment + needs.size,
                                  kind};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  vulkan::check(program.vk.vkAllocateMemory(device, &info, nullptr, &memory), "vkAllocateMemory");
  vulkan::check(program.vk.vkBindBufferMemory(device, buffer, memory, needs.alignment), "vkBindBufferMemory");
  ++engine.buffers_made;
  ++engine.buffers_held;
  vulkan::Allocation made{nullptr, [&program, device, memory] {
                            program.vk.vkFreeMemory(device, memory, nullptr);
                            --engine.buffers_held;
                          }};
  if (required != 0)
    vulkan::check(program.vk.vkMapMemory(device, memory, needs.alignment, needs.size, 0, &made.mapped), "vkMapMemory");
  return made;
}

TEST_CASE_FIXTURE(ProgramDevice,
                  "an adopted device uses the engine's functions, cache and allocators, and labels its work") {
  engine = {vkGetInstanceProcAddr};
  const VkPipelineCacheCreateInfo empty{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
  vulkan::Hooks hooks{engines_function, VK_NULL_HANDLE, &counting_allocator,
                      [&](VkBuffer buffer, VkMemoryPropertyFlags required, VkMemoryPropertyFlags) {
                        return allocate_within_block(*this, buffer, required);
                      }};
  vulkan::check(vk.vkCreatePipelineCache(handles.device, &empty, nullptr, &hooks.pipeline_cache),
                "vkCreatePipelineCache");
  {
    const auto device = vulkan::adopt(handles, info, hooks);
    static VkPipelineCache cache_given;
    static PFN_vkCreateComputePipelines create;
    // The table is the library's own copy. lavapipe keeps nothing in a cache, so the call itself is watched.
    auto& table = const_cast<VolkDeviceTable&>(dynamic_cast<vulkan::VulkanDevice&>(*device).context().vk);
    create = std::exchange(table.vkCreateComputePipelines, [](VkDevice own, VkPipelineCache cache, auto... rest) {
      return create(own, cache_given = cache, rest...);
    });
    const auto numbers = upload(*device, std::vector{3, 1, 2});
    sort(numbers, numbers).run(*device);
    CHECK(download(*device, numbers) == std::vector{1, 2, 3});
    CHECK(cache_given == hooks.pipeline_cache);
  }
  REQUIRE(engine.labels.size() == 3);
  CHECK(engine.labels[0] == "twinbench sort");
  CHECK(engine.labels[1] == ">core/move<u32>");
  CHECK(engine.labels[2].starts_with(">sort/rank_all<u32, "));
  CHECK(engine.open_labels == 0);
  CHECK(engine.host_allocations > 0);
  CHECK(engine.buffers_made >= 3);  // the numbers, the scratch and the staging buffer
  CHECK(engine.buffers_held == 0);
  vk.vkDestroyPipelineCache(handles.device, hooks.pipeline_cache, nullptr);
  vulkan::adopt(handles, info);  // puts the loader's own functions back
  CHECK((vkGetInstanceProcAddr == engine.find_function));
}

TEST_CASE_FIXTURE(ProgramDevice, "only Interop needs timeline semaphores") {
  features.v12.timelineSemaphore = VK_FALSE;
  const auto device = vulkan::adopt(handles, info);
  CHECK_THROWS_WITH((void)Interop(*device, nullptr).timeline(), Contains("timelineSemaphore"));
}

TEST_CASE("no built-in shader uses subgroup arithmetic, which a device is not asked for") {
  constexpr uint32_t op_capability = 2 << 16 | 17;
  constexpr uint32_t arithmetic = 63;
  constexpr uint32_t ballot = 64;
  std::set<uint32_t> capabilities;
  for (const SourceFile& file : kernel_sources()) {
    const std::string_view name = file.path.substr(8, file.path.size() - 13);
    if (!file.path.ends_with(".comp") || !vulkan::was_built(name)) continue;
    const auto code = vulkan::built_in_spirv(name, parse_type(file.text.substr(file.text.find("// Types: ") + 10, 3)));
    for (const auto* word = reinterpret_cast<const uint32_t*>(code.data()) + 5; *word == op_capability; word += 2)
      capabilities.insert(word[1]);
  }
  CHECK(capabilities.contains(ballot));
  CHECK_FALSE(capabilities.contains(arithmetic));
}

TEST_CASE_FIXTURE(ProgramDevice, "a device that cannot serve is not adopted, and the error says why") {
  CHECK_THROWS_WITH(vulkan::adopt({}, info), Contains("takes its instance"));
  vulkan::Handles other_family = handles;
  other_family.queue_family = 99;
  CHECK_THROWS_WITH(vulkan::adopt(other_family, info), "queue family 99 does not run compute shaders");
  features.v10.features.shaderInt64 = VK_FALSE;
  features.v13.computeFullSubgroups = VK_FALSE;
  CHECK_THROWS_WITH(vulkan::adopt(handles, info), Contains("without shaderInt64, computeFullSubgroups;"));
}

}  // namespace
}  // namespace twinbench
