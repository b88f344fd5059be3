// Times the calls whose workgroups wait for each other, while another queue's kernel holds part of the GPU. For scan,
// reduce and the last launch of unique, that is part of every multiprocessor. A sort's relays need whole ones, so for
// them it is a quarter of the multiprocessors. A copy, which never waits, shows what the sharing itself costs.
// It prints CSV, with times in µs.
#include <vulkan/vulkan.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <future>
#include <numeric>
#include <twinbench/calls.hpp>
#include <twinbench/cuda.hpp>
#include <twinbench/plan_builder.hpp>
#include <twinbench/vulkan_adopt.hpp>

#include "hold.hpp"

namespace tb = twinbench;

namespace {

/// One Vulkan device, with a queue of its first family and one that only computes.
class TwoQueues {
 public:
  TwoQueues() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance_info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application};
    std::array<VkQueueFamilyProperties, 16> families{};
    uint32_t count = 1;
    require(vkCreateInstance(&instance_info, nullptr, &handles_.instance) == VK_SUCCESS &&
            vkEnumeratePhysicalDevices(handles_.instance, &count, &handles_.physical_device) >= 0 && count != 0);
    count = families.size();
    vkGetPhysicalDeviceQueueFamilyProperties(handles_.physical_device, &count, families.data());
    const auto second = uint32_t(std::ranges::find_if(families, only_computes) - families.begin());
    require(second != 0 && second < count);

    VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v12};
    tb::vulkan::add_required_features(features.features, v12, v13);
    const float priority = 1;
    const std::array<VkDeviceQueueCreateInfo, 2> queues{
        {{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority},
         {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, second, 1, &priority}}};
    const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 2, queues.data()};
    require(vkCreateDevice(handles_.physical_device, &info, nullptr, &handles_.device) == VK_SUCCESS);
    for (const VkDeviceQueueCreateInfo& queue : queues) {
      handles_.queue_family = queue.queueFamilyIndex;
      vkGetDeviceQueue(handles_.device, handles_.queue_family, 0, &handles_.queue);
      libraries.push_back(tb::vulkan::adopt(handles_, info));
    }
  }
  TwoQueues(TwoQueues&&) = delete;

  ~TwoQueues() {
    libraries.clear();
    vkDestroyDevice(handles_.device, nullptr);
    vkDestroyInstance(handles_.instance, nullptr);
  }

  std::vector<std::unique_ptr<tb::Device>> libraries;

 private:
  static bool only_computes(const VkQueueFamilyProperties& family) {
    return (family.queueFlags & (VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT)) == VK_QUEUE_COMPUTE_BIT;
  }

  static void require(bool holds) {
    if (!holds) throw tb::Error(tb::Failure::unavailable, "there is no Vulkan device with a queue that only computes");
  }

  tb::vulkan::Handles handles_;
};

constexpr uint32_t hold_spirv[] = {
#include "hold.comp.inc"
};

/// Runs `stopwatch` while `other` runs so many workgroups.
std::vector<double> measure_beside(tb::Stopwatch& stopwatch, tb::Device& other, uint32_t groups) {
  if (groups == 0) return stopwatch.measure();
  const tb::Buffer words = other.allocate(uint64_t{groups} * words_apart * 4);
  const auto spirv = std::as_bytes(std::span(hold_spirv));
  const auto code = std::make_shared<tb::KernelCode>(other.capabilities().api == tb::Api::cuda
                                                         ? tb::KernelCode{.function = hold_in_cuda()}
                                                         : tb::KernelCode{{spirv.begin(), spirv.end()}});
  constexpr uint32_t rounds = 250'000;  // a tenth of a second or so
  tb::PlanBuilder plan(other.capabilities());
  plan.dispatch({{.name = "hold", .code = code},
                 {groups, 1, 1},
                 {hold_threads, 1, 1},
                 {tb::storage({0, 0, words.bytes()}), tb::value(rounds)}});
  const auto work = other.prepare(plan.finish(), {{words.region()}});
  auto running = std::async(std::launch::async, [&] { work->run(); });
  running.wait_for(std::chrono::milliseconds(5));
  std::vector<double> times = stopwatch.measure();
  const bool overlapped = running.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout;
  running.get();
  return overlapped ? times : std::vector<double>{};
}

/// Returns whether the results were right.
bool time_calls(const char* api, tb::Device& device, tb::Device& other, uint32_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1);
  const auto input = tb::upload(device, numbers);
  const tb::DeviceArray<uint32_t> output(device, count);
  std::inclusive_scan(numbers.begin(), numbers.end(), numbers.begin());
  const tb::DeviceArray<uint32_t> total(device, 1);
  const tb::Call scan = tb::inclusive_scan(input, output);
  const tb::Call sum = tb::reduce(input, total);
  const tb::DeviceArray<std::byte> scratch(device, std::max(scan.scratch_bytes(device), sum.scratch_bytes(device)) + 1);
  tb::PlanBuilder copy(device.capabilities());
  copy.copy({0, 0, uint64_t{count} * 4}, {1, 0, uint64_t{count} * 4});
  // A whole run leaves the sorted keys in the scratch, where the last launch finds them again and again.
  std::vector<float> floats(count);
  for (uint32_t i = 0; i < count; ++i) floats[i] = std::bit_cast<float>(i + 1);
  const auto keys = tb::upload(device, floats);
  const tb::DeviceArray<float> distinct(device, count);
  const tb::DeviceArray<uint32_t> kept(device, 1);
  tb::Plan heads = tb::unique(keys, distinct, kept).plan(device);
  const tb::Buffer sorted = device.allocate(heads.scratch_bytes);
  const tb::Memory memory{{keys.region(), distinct.region(), kept.region()}, sorted.region()};
  device.prepare(heads, memory)->run();
  heads.steps = {heads.steps.back()};
  const std::array calls{std::pair("copy", device.prepare(copy.finish(), {{input.region(), output.region()}})),
                         std::pair("scan", scan.prepare(device, scratch)),
                         std::pair("reduce", sum.prepare(device, scratch)),
                         std::pair("heads", device.prepare(heads, memory))};

  const uint32_t processors = other.capabilities().multiprocessors;
  const auto print_time = [&](const char* name, tb::Prepared& call, uint32_t groups) {
    call.run();
    std::vector<double> times = measure_beside(*device.stopwatch(nullptr, call, 25), other, groups);
    std::ranges::sort(times);
    // A call that had to wait for the other kernel's end has no time.
    std::printf("%s,%s,%u,%u,", api, name, count, groups * hold_threads / processors);
    if (times.empty()) {
      std::puts(",");
    } else {
      std::printf("%.1f,%.1f\n", times[times.size() / 2], times.back());
    }
  };

  bool right = true;
  // These keys crowd into one step of a ruler, so from a few million on they take relays.
  const tb::Call sort = tb::sort(keys, distinct);
  const tb::DeviceArray<std::byte> sort_scratch(device, sort.scratch_bytes(device));
  for (const uint32_t groups : {0U, processors / 4}) {
    tb::upload(device, std::vector<float>(count), distinct);
    print_time("sort", *sort.prepare(device, sort_scratch), groups);
    right = right && tb::download(device, distinct) == floats;
  }
  for (const uint32_t resident : {0, 4, 6}) {
    tb::upload(device, std::vector<float>(count), distinct);
    for (const auto& [name, call] : calls) print_time(name, *call, resident * processors);
    right = right && tb::download(device, output) == numbers && tb::download(device, total)[0] == numbers.back() &&
            tb::download(device, distinct) == floats && tb::download(device, kept)[0] == count;
  }
  return right;
}

}  // namespace

int main() try {
  const std::array streams{tb::cuda::open(), tb::cuda::open()};
  const TwoQueues queues;
  std::puts("api,call,elements,other_threads,median_us,slowest_us");
  bool right = true;
  for (const uint32_t log2 : {16, 20, 22, 24, 26}) {
    right = time_calls("cuda", *streams[0], *streams[1], 1U << log2) && right;
    right = time_calls("vulkan", *queues.libraries[0], *queues.libraries[1], 1U << log2) && right;
  }
  if (!right) std::fputs("A result was wrong.\n", stderr);
  return right ? 0 : 1;
} catch (const tb::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return error.failure() == tb::Failure::unavailable ? 3 : 4;
}
