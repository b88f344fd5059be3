#include "harness/machine/pairing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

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
  for (uint32_t i = 0; i < cuda.devices.size(); ++i) {
    all.push_back({cuda.devices[i].capabilities.name, cuda.devices[i].capabilities.uuid, i, {}});
  }
  for (uint32_t i = 0; i < vulkan.devices.size(); ++i) {
    const Capabilities& device = vulkan.devices[i].capabilities;
    // Two drivers may offer one GPU. The first that is usable pairs with CUDA.
    const auto twin = std::find_if(all.begin(), all.end(), [&](const Gpu& gpu) {
      return gpu.cuda && gpu.uuid == device.uuid && (!gpu.vulkan || !vulkan.devices[*gpu.vulkan].unusable.empty());
    });
    if (twin != all.end()) {
      twin->vulkan = i;
    } else {
      all.push_back({device.name, device.uuid, {}, i});
    }
  }
  return all;
}

Gpu Inventory::choose(const std::string& wanted) const {
  const std::vector<Gpu> all = gpus();
  if (all.empty()) return {};
  if (wanted.empty()) {
    const auto merit = [&](const Gpu& gpu) {
      const bool hardware = !gpu.vulkan || !vulkan.devices[*gpu.vulkan].capabilities.software;
      return std::tuple(!diagnose(gpu, Api::cuda), !diagnose(gpu, Api::vulkan), hardware);
    };
    return *std::max_element(all.begin(), all.end(), [&](const Gpu& a, const Gpu& b) { return merit(a) < merit(b); });
  }
  const std::vector<Gpu> found = matching(all, wanted);
  if (found.size() == 1) return found[0];
  std::string list;
  for (size_t i = 0; i < all.size(); ++i) list += fmt::format("\n  {}  {}  {}", i, all[i].name, all[i].uuid);
  throw Error(found.empty() ? Failure::unavailable : Failure::usage,
              fmt::format("--device {} matches {} of these:{}", wanted, found.empty() ? "none" : "several", list));
}

std::optional<Diagnosis> Inventory::diagnose(const Gpu& gpu, Api api) const {
  const Survey& survey = api == Api::cuda ? cuda : vulkan;
  if (const auto index = api == Api::cuda ? gpu.cuda : gpu.vulkan) {
    const std::string& unusable = survey.devices[*index].unusable;
    if (unusable.empty()) return std::nullopt;
    return Diagnosis{gpu.name + " " + unusable, "Update its driver, or choose another GPU with --device."};
  }
  if (api == Api::cuda) {
    if (survey.devices.empty()) return Diagnosis{survey.problem, cuda_remedy(survey.problem)};
    return Diagnosis{"CUDA does not see " + gpu.name, "Choose one of CUDA's GPUs with --device."};
  }
  if (survey.devices.empty()) return Diagnosis{survey.problem, gpu.cuda ? nvidia_vulkan_remedy : any_vulkan_remedy};
  std::string others;
  for (const Survey::Entry& entry : survey.devices) others += (others.empty() ? "" : ", ") + entry.capabilities.name;
  return Diagnosis{
      fmt::format("no Vulkan device has the UUID of {} ({}); Vulkan sees only {}", gpu.name, gpu.uuid, others),
      fmt::format("{} To run Vulkan alone on another device, name it with --device.", nvidia_vulkan_remedy)};
}

}  // namespace twinbench
