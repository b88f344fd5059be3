// The Vulkan back end on a device that a program made, with no more features than it was told to enable.
#include <doctest/doctest.h>

#include "tests/support/devices.hpp"
#include "twinbench/calls.hpp"
#include "twinbench/vulkan_adopt.hpp"
#include "vulkan/device.hpp"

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
