#include "twinbench/error.hpp"
#include "twinbench/vulkan_adopt.hpp"
#include "vulkan/device.hpp"

namespace twinbench::vulkan {
namespace {

/// The features that the kernels need, by name.
std::vector<std::pair<const char*, VkBool32*>> required_features(VkPhysicalDeviceFeatures& core,
                                                                 VkPhysicalDeviceVulkan12Features& v12,
                                                                 VkPhysicalDeviceVulkan13Features& v13) {
  std::vector<std::pair<const char*, VkBool32*>> features{
      {"shaderInt64", &core.shaderInt64},
      {"bufferDeviceAddress", &v12.bufferDeviceAddress},
      {"shaderBufferInt64Atomics", &v12.shaderBufferInt64Atomics},
      {"shaderSubgroupExtendedTypes", &v12.shaderSubgroupExtendedTypes},
      {"storageBuffer8BitAccess", &v12.storageBuffer8BitAccess},
      {"subgroupSizeControl", &v13.subgroupSizeControl},
      {"computeFullSubgroups", &v13.computeFullSubgroups},
  };
  // Once the memory model is on, no shader may have atomics of device scope without this.
  if (v12.vulkanMemoryModel != 0) {
    features.emplace_back("vulkanMemoryModelDeviceScope", &v12.vulkanMemoryModelDeviceScope);
  }
  return features;
}

template <class Struct>
Struct find_in_chain(const void* chain, int type) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link != nullptr; link = link->pNext) {
    if (link->sType == type) return *reinterpret_cast<const Struct*>(link);
  }
  return {};
}

/// Throws unless the device was made with all that is required, and narrows `physical` to what was enabled.
void narrow_to_enabled(PhysicalDevice& physical, const VkDeviceCreateInfo& info) {
  VkPhysicalDeviceFeatures core =
      info.pEnabledFeatures != nullptr
          ? *info.pEnabledFeatures
          : find_in_chain<VkPhysicalDeviceFeatures2>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2).features;
  auto v12 = find_in_chain<VkPhysicalDeviceVulkan12Features>(info.pNext,
                                                             VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  auto v13 = find_in_chain<VkPhysicalDeviceVulkan13Features>(info.pNext,
                                                             VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
  std::string missing;
  for (const auto& [feature, enabled] : required_features(core, v12, v13)) {
    if (*enabled == 0) missing.append(missing.empty() ? "" : ", ").append(feature);
  }
  if (!missing.empty()) {
    throw Error(Failure::usage, "the device was created without " + missing + "; see add_required_features");
  }
  physical.capabilities.has_f64 = physical.capabilities.has_f64 && core.shaderFloat64 != 0;
  physical.extensions = {info.ppEnabledExtensionNames, info.ppEnabledExtensionNames + info.enabledExtensionCount};
  physical.has_timelines = v12.timelineSemaphore != 0;

  // VkPhysicalDeviceCooperativeMatrixFeaturesKHR, which the headers that this is built with need not know.
  struct MatrixFeatures {
    VkBaseInStructure link;
    VkBool32 cooperative_matrix;
  };
  const auto matrices = find_in_chain<MatrixFeatures>(info.pNext, 1000506000);
  physical.capabilities.features.clear();
  for (const auto& [feature, enabled] : {std::pair("cooperativeMatrix", matrices.cooperative_matrix),
                                         {"shaderFloat16", v12.shaderFloat16},
                                         {"vulkanMemoryModel", v12.vulkanMemoryModel}}) {
    if (enabled != 0) physical.capabilities.features.emplace_back(feature);
  }
}

void use_queue_family(PhysicalDevice& physical, uint32_t family) {
  const auto families = enumerate(VkQueueFamilyProperties{}, vkGetPhysicalDeviceQueueFamilyProperties, physical.handle);
  if (family >= families.size() || (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    throw Error(Failure::usage, "queue family " + std::to_string(family) + " does not run compute shaders");
  }
  physical.queue_family = family;
  physical.queue = families[family];
  physical.capabilities.has_timer = physical.queue.timestampValidBits != 0;
}

const Context& context_of(const Device& device) {
  const auto* own = dynamic_cast<const VulkanDevice*>(&device);
  if (own == nullptr) throw Error(Failure::usage, device.capabilities().name + " is not a Vulkan device");
  return own->context();
}

class ProgramCommands final : public NativeCommands {
 public:
  using Record = std::function<void(VkCommandBuffer)>;
  explicit ProgramCommands(Record record) : record_(std::move(record)) {}

  [[nodiscard]] std::unique_ptr<BoundStep> bind(const Context& /*context*/,
                                                std::span<const Region> /*regions*/) const override {
    return std::make_unique<Bound>(record_);
  }

 private:
  struct Bound final : BoundStep {
    explicit Bound(Record recorder) : record_commands(std::move(recorder)) {}
    void record(VkCommandBuffer commands) const override { record_commands(commands); }
    Record record_commands;
  };

  Record record_;
};

}  // namespace

void add_required_features(VkPhysicalDeviceFeatures& core, VkPhysicalDeviceVulkan12Features& v12,
                           VkPhysicalDeviceVulkan13Features& v13) {
  for (const auto& feature : required_features(core, v12, v13)) *feature.second = VK_TRUE;
  v12.timelineSemaphore = VK_TRUE;  // for `Interop` alone, so `adopt` does without
}

std::unique_ptr<Device> adopt(const Handles& handles, const VkDeviceCreateInfo& created_with, Hooks hooks) {
  if (handles.instance == VK_NULL_HANDLE || handles.physical_device == VK_NULL_HANDLE ||
      handles.device == VK_NULL_HANDLE || handles.queue == VK_NULL_HANDLE) {
    throw Error(Failure::usage, "adopting a device takes its instance, physical device, device and queue");
  }
  auto instance = std::make_unique<Instance>(handles.instance, hooks.get_instance_proc_addr);
  PhysicalDevice physical(handles.physical_device);
  if (!physical.unusable.empty()) {
    throw Error(Failure::unavailable, physical.capabilities.name + " " + physical.unusable);
  }
  narrow_to_enabled(physical, created_with);
  use_queue_family(physical, handles.queue_family);
  return std::make_unique<VulkanDevice>(std::make_unique<Context>(std::move(instance), std::move(physical),
                                                                  handles.device, handles.queue, std::move(hooks)),
                                        Limits::none());
}

Handles handles(const Device& device) {
  const Context& context = context_of(device);
  return {context.instance->handle(), context.physical.handle, context.device, context.physical.queue_family,
          context.queue};
}

Region region(const Device& device, VkBuffer buffer, uint64_t offset, uint64_t bytes) {
  const Context& context = context_of(device);
  if (buffer == VK_NULL_HANDLE) return Region{}.slice(offset, bytes);
  VkMemoryRequirements memory;
  context.vk.vkGetBufferMemoryRequirements(context.device, buffer, &memory);
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  const uint64_t address = context.vk.vkGetBufferDeviceAddress(context.device, &which);
  return Region{std::bit_cast<uint64_t>(buffer), 0, address, memory.size}.slice(offset, bytes);
}

void record(const Prepared& call, VkCommandBuffer commands) {
  const auto* plan = dynamic_cast<const PreparedPlan*>(&call);
  if (plan == nullptr) throw Error(Failure::usage, "the call was not prepared on a Vulkan device");
  plan->record(commands);
}

std::unique_ptr<Prepared> prepare(Device& device, std::function<void(VkCommandBuffer)> record_commands) {
  const Native step{
      "the program's command recording", {}, std::make_shared<ProgramCommands>(std::move(record_commands))};
  return device.prepare({.steps = {{step}}}, {});
}

VkSemaphore semaphore(const SharedTimeline& timeline) { return std::bit_cast<VkSemaphore>(timeline.vulkan->handle()); }

}  // namespace twinbench::vulkan
