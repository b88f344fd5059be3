#include "tests/support/devices.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "twinbench/error.hpp"
#include "twinbench/vulkan.hpp"
#ifdef TWINBENCH_HAS_CUDA
#include "twinbench/cuda.hpp"
#endif

namespace twinbench::test {
namespace {

struct Shared {
  std::unique_ptr<Device> vulkan;
  std::optional<std::unique_ptr<Device>> cuda;  ///< Null once it has been found missing.
  std::atomic<size_t> messages = 0;
};

Shared& shared() {
  static Shared state;
  return state;
}

std::unique_ptr<Device> open_vulkan(const Limits& imposed) {
  DeviceOptions options = validated_options();
  options.imposed = imposed;
  auto device = vulkan::open(options);
  if (flags().require_gpu && device->capabilities().software) {
    throw Error(Failure::unavailable, "--require-gpu: Vulkan has only " + device->capabilities().name);
  }
  return device;
}

std::unique_ptr<Device> open_cuda([[maybe_unused]] const Limits& imposed) {
  std::string why = "this build has no CUDA back end";
#ifdef TWINBENCH_HAS_CUDA
  try {
    return cuda::open({.imposed = imposed});
  } catch (const Error& error) {
    if (error.failure() != Failure::unavailable) throw;
    why = error.what();
  }
#endif
  if (flags().require_gpu) throw Error(Failure::unavailable, "--require-gpu: " + why);
  std::fprintf(stderr, "CUDA is not tested: %s\n", why.c_str());
  return nullptr;
}

}  // namespace

Flags& flags() {
  static Flags parsed;
  return parsed;
}

bool is_left_out(Type type) { return std::ranges::count(flags().without, name(type)) != 0; }

bool selects(const std::vector<std::string>& list, std::string_view name) {
  return list.empty() || std::ranges::count(list, name) != 0;
}

DeviceOptions validated_options() {
  if (!flags().validation) return {};
  return {.on_validation = [](const std::string& message) {
    ++shared().messages;
    if (doctest::is_running_in_test) {
      FAIL_CHECK(message);
    } else {
      std::fprintf(stderr, "%s\n", message.c_str());
    }
  }};
}

Device& vulkan_device() {
  if (!shared().vulkan) shared().vulkan = open_vulkan(Limits::none());
  return *shared().vulkan;
}

Device* cuda_device() {
  auto& cuda = shared().cuda;
  if (!cuda) cuda = open_cuda(Limits::none());
  return cuda->get();
}

std::vector<Device*> devices() {
  std::vector<Device*> all{&vulkan_device()};
  if (cuda_device() != nullptr) all.push_back(cuda_device());
  return all;
}

std::vector<std::unique_ptr<Device>> open_devices(const Limits& imposed) {
  std::vector<std::unique_ptr<Device>> all;
  all.push_back(open_vulkan(imposed));
  if (cuda_device() != nullptr) all.push_back(open_cuda(imposed));
  return all;
}

void close_devices() {
  shared().vulkan.reset();
  shared().cuda.reset();
}

size_t validation_messages() { return shared().messages; }

}  // namespace twinbench::test
