// A program with a volk of its own beside the library's private one. The library opens the device, and the program
// fills a buffer with its own command before the library adds the buffer to itself.
#define VOLK_IMPLEMENTATION
#include <volk.h>

#include <cstdio>
#include <twinbench/calls.hpp>
#include <twinbench/vulkan_adopt.hpp>

namespace tb = twinbench;

int main() try {
  const auto device = tb::vulkan::open();
  if (volkInitialize() != VK_SUCCESS) return 3;
  volkLoadInstance(tb::vulkan::handles(*device).instance);

  const tb::DeviceArray<uint32_t> input(*device, 1000);
  const tb::DeviceArray<uint32_t> sum(*device, 1000);
  const auto fill = tb::vulkan::prepare(*device, [&](VkCommandBuffer commands) {
    vkCmdFillBuffer(commands, tb::vulkan::buffer(input), input.region().offset, input.region().bytes, 21);
  });
  fill->run();
  tb::add(input, input, sum).run(*device);

  const bool right = tb::download(*device, sum) == std::vector<uint32_t>(1000, 42);
  std::puts(right ? "21 + 21 = 42, a thousand times." : "The result is wrong.");
  return right ? 0 : 1;
} catch (const tb::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
