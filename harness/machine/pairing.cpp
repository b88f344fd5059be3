#include "harness/machine/pairing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

bool mentions(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

const char* cuda_remedy(const std::string& problem) {
  if (mentions(problem, "built without")) {
    return "Install the CUDA Toolkit from https://developer.nvidia.com/cuda-downloads, then build again in a fresh "
           "build folder.";
  }
  if (mentions(problem, "this build needs")) return "Update the NVIDIA driver, or build with an older CUDA Toolkit.";
  return "CUDA needs an NVIDIA GPU and its driver: see whether `nvidia-smi` lists one, and that CUDA_VISIBLE_DEVICES "
         "does not hide it. Start a container with `--gpus all`.";
}

constexpr const char* nvidia_vulkan_remedy =
    "Install NVIDIA's Vulkan driver (Debian: nvidia-vulkan-icd; Ubuntu: libnvidia-gl-VERSION) and the loader "
    "(libvulkan1), and see that VK_DRIVER_FILES and VK_ICD_FILENAMES do not hide its manifest, nvidia_icd.json. "
    "A container needs the `graphics` driver capability (NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics) and "
    "libEGL (libegl1, libxext6). A MIG instance has no Vulkan.";

constexpr const char* any_vulkan_remedy =
    "Install the loader (libvulkan1) and your GPU's Vulkan driver. mesa-vulkan-drivers has AMD's, Intel's and "
    "lavapipe, which runs on the CPU.";

/// A short number is a position in the list. Anything else is the start of a UUID, or part of a name.
std::vector<Gpu> matching(const std::vector<Gpu>& gpus, const std::string& wanted) {
  if (wanted.size() <= 2 && wanted.find_first_not_of("0123456789") == std::string::npos) {
    const size_t index = std::stoul(wanted);
    return index < gpus.size() ? std::vector{gpus[index]} : std::vector<Gpu>{};
  }
  const std::string text = lower_case(wanted);
  const std::string uuid = text.starts_with("gpu-") ? text.substr(4) : text;  // as nvidia-smi prints it
  std::vector<Gpu> found;
  std::copy_if(gpus.begin(), gpus.end(), std::back_inserter(found),
               [&](const Gpu& gpu) { return gpu.uuid.starts_with(uuid) || mentions(lower_case(gpu.name), text); });
  return found;
}

}  // namespace

std::vector<Gpu> Inventory::gpus() const {
  std::vector<Gpu> all;
  for (const auto& surveyed : surveys) {
    const Api api = surveyed.first;
    const auto earlier = std::ptrdiff_t(all.size());
    for (uint32_t i = 0; i < surveyed.second.devices.size(); ++i) {
      const Capabilities& device = surveyed.second.devices[i].capabilities;
      // Two drivers may offer one GPU. The first that is usable pairs with the earlier API.
      const auto same = std::find_if(all.begin(), all.begin() + earlier, [&](const Gpu& gpu) {
        const Survey::Entry* paired = find(gpu, api);
        return gpu.uuid == device.uuid && (paired == nullptr || !paired->unusable.empty());
      });
      (same != all.begin() + earlier ? *same : all.emplace_back(Gpu{device.name, device.uuid})).indices[api] = i;
    }
  }
  return all;
}

const Survey::Entry* Inventory::find(const Gpu& gpu, Api api) const {
  const auto index = gpu.indices.find(api);
  return index != gpu.indices.end() ? &surveys.at(api).devices.at(index->second) : nullptr;
}

bool Inventory::is_software(const Gpu& gpu) const {
  return std::ranges::any_of(gpu.indices, [&](auto& seen) { return find(gpu, seen.first)->capabilities.software; });
}

Gpu Inventory::choose(const std::string& wanted) const {
  const std::vector<Gpu> all = gpus();
  if (all.empty()) return {};
  if (wanted.empty()) {
    // Each API in turn that can use it, and then being real hardware.
    return std::ranges::max(all, {}, [&](const Gpu& gpu) {
      uint32_t merit = 0;
      for (const auto& surveyed : surveys) merit = 2 * merit + (diagnose(gpu, surveyed.first) ? 0 : 1);
      return std::pair(merit, !is_software(gpu));
    });
  }
  const std::vector<Gpu> found = matching(all, wanted);
  if (found.size() == 1) return found[0];
  std::string list;
  for (size_t i = 0; i < all.size(); ++i) list += fmt::format("\n  {}  {}  {}", i, all[i].name, all[i].uuid);
  throw Error(found.empty() ? Failure::unavailable : Failure::usage,
              fmt::format("--device {} matches {} of these:{}", wanted, found.empty() ? "none" : "several", list));
}

std::optional<Diagnosis> Inventory::diagnose(const Gpu& gpu, Api api) const {
  if (const Survey::Entry* entry = find(gpu, api)) {
    if (entry->unusable.empty()) return std::nullopt;
    // CUDA's reasons bring their own remedy.
    return Diagnosis{gpu.name + " " + entry->unusable, api == Api::cuda
                                                           ? "Or choose another GPU with --device."
                                                           : "Update its driver, or choose another GPU with --device."};
  }
  const Survey& survey = surveys.at(api);
  if (api == Api::cuda) {
    if (survey.devices.empty()) return Diagnosis{survey.problem, cuda_remedy(survey.problem)};
    return Diagnosis{"CUDA does not see " + gpu.name, "Choose one of CUDA's GPUs with --device."};
  }
  if (survey.devices.empty())
    return Diagnosis{survey.problem, gpu.indices.empty() ? any_vulkan_remedy : nvidia_vulkan_remedy};
  std::string others;
  for (const Survey::Entry& entry : survey.devices) others += (others.empty() ? "" : ", ") + entry.capabilities.name;
  return Diagnosis{
      fmt::format("no Vulkan device has the UUID of {} ({}); Vulkan sees only {}", gpu.name, gpu.uuid, others),
      fmt::format("{} To run Vulkan alone on another device, name it with --device.", nvidia_vulkan_remedy)};
}

}  // namespace twinbench
