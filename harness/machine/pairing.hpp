// What the two APIs see, as one list of GPUs; and for whatever is missing, the cause and the remedy.
#pragma once

#include "twinbench/device.hpp"

namespace twinbench {

/// One piece of hardware, with its index in each survey that has it.
struct Gpu {
  std::string name;
  std::string uuid;
  std::optional<uint32_t> cuda;
  std::optional<uint32_t> vulkan;
};

struct Diagnosis {
  std::string cause;
  std::string remedy;
};

struct Inventory {
  Survey cuda;
  Survey vulkan;

  /// Paired by UUID alone: CUDA's devices in its order, then those that only Vulkan sees.
  [[nodiscard]] std::vector<Gpu> gpus() const;
  /// The GPU that `--device` names; if that is empty, the best one. With no GPU at all, one that is in neither API.
  [[nodiscard]] Gpu choose(const std::string& wanted) const;
  /// Why `api` cannot run on `gpu`, unless it can.
  [[nodiscard]] std::optional<Diagnosis> diagnose(const Gpu& gpu, Api api) const;
};

}  // namespace twinbench
