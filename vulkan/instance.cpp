#include "vulkan/instance.hpp"

#include <algorithm>
#include <array>

#include "twinbench/error.hpp"

namespace twinbench::vulkan {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";

VKAPI_ATTR VkBool32 VKAPI_CALL forward_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                               VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                               const VkDebugUtilsMessengerCallbackDataEXT* data, void* listener) {
  (*static_cast<Instance::Listener*>(listener))(data->pMessage);
  return VK_FALSE;
}

}  // namespace

void load_loader() {
  static const PFN_vkGetInstanceProcAddr loaders = volkInitialize() == VK_SUCCESS ? vkGetInstanceProcAddr : nullptr;
  if (loaders == nullptr) throw Error(Failure::unavailable, "the Vulkan loader (libvulkan.so.1) is not installed");
  if (vkGetInstanceProcAddr != loaders) volkInitializeCustom(loaders);  // an adopted instance brought its own
}

std::vector<std::string> installed_layers() {
  load_loader();
  std::vector<std::string> names;
  for (const auto& layer : enumerate(VkLayerProperties{}, vkEnumerateInstanceLayerProperties)) {
    names.emplace_back(layer.layerName);
  }
  return names;
}

Instance::Instance(VkInstance adopted, PFN_vkGetInstanceProcAddr find_function) : handle_(adopted) {
  find_function != nullptr ? volkInitializeCustom(find_function) : load_loader();
  volkLoadInstanceOnly(handle_);
}

Instance::Instance(Listener on_validation) : on_validation_(std::move(on_validation)) {
  load_loader();
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "twinbench", .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};

  const auto synchronisation = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT checks{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                       .enabledValidationFeatureCount = 1,
                                       .pEnabledValidationFeatures = &synchronisation};
  const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  if (on_validation_) {
    const auto layers = installed_layers();
    if (std::find(layers.begin(), layers.end(), validation_layer) == layers.end()) {
      throw Error(Failure::unavailable, "the Vulkan validation layer is not installed (vulkan-validationlayers)");
    }
    info.pNext = &checks;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &validation_layer;
    info.enabledExtensionCount = extensions.size();
    info.ppEnabledExtensionNames = extensions.data();
  }

  const VkResult result = vkCreateInstance(&info, nullptr, &handle_);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) throw Error(Failure::unavailable, "the Vulkan loader found no driver");
  check(result, "vkCreateInstance");
  volkLoadInstanceOnly(handle_);
  cleanup_.add([this] { vkDestroyInstance(handle_, nullptr); });
  if (!on_validation_) return;

  const VkDebugUtilsMessengerCreateInfoEXT listening{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = forward_message,
      .pUserData = &on_validation_};
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  check(vkCreateDebugUtilsMessengerEXT(handle_, &listening, nullptr, &messenger), "vkCreateDebugUtilsMessengerEXT");
  // A later instance without the extension would null volk's pointer, so this one is kept.
  cleanup_.add([this, messenger, destroy = vkDestroyDebugUtilsMessengerEXT] { destroy(handle_, messenger, nullptr); });
}

std::vector<VkPhysicalDevice> Instance::physical_devices() const {
  return enumerate(VkPhysicalDevice{}, vkEnumeratePhysicalDevices, handle_);
}

}  // namespace twinbench::vulkan
