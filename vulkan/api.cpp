#include "vulkan/api.hpp"

#include <string>

#include "twinbench/error.hpp"

namespace twinbench::vulkan {
namespace {

std::string describe(VkResult result) {
  switch (result) {
    case VK_TIMEOUT:
      return "the device did not finish in time (VK_TIMEOUT)";
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return "out of host memory (VK_ERROR_OUT_OF_HOST_MEMORY)";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return "out of device memory (VK_ERROR_OUT_OF_DEVICE_MEMORY)";
    case VK_ERROR_INITIALIZATION_FAILED:
      return "the driver could not start (VK_ERROR_INITIALIZATION_FAILED)";
    case VK_ERROR_DEVICE_LOST:
      return "the device was lost (VK_ERROR_DEVICE_LOST)";
    case VK_ERROR_EXTENSION_NOT_PRESENT:
      return "an extension is missing (VK_ERROR_EXTENSION_NOT_PRESENT)";
    case VK_ERROR_FEATURE_NOT_PRESENT:
      return "a feature is missing (VK_ERROR_FEATURE_NOT_PRESENT)";
    default:
      return "VkResult " + std::to_string(result);
  }
}

}  // namespace

void check(VkResult result, const char* call) {
  if (result != VK_SUCCESS) throw Error(Failure::device, std::string(call) + " failed: " + describe(result));
}

}  // namespace twinbench::vulkan
