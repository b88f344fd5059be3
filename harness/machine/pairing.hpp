// What the APIs see, as one list of GPUs; and for whatever is missing, the cause and the remedy.
#pragma once

#include <map>

#include "twinbench/device.hpp"

namespace twinbench {

/// One piece of hardware.
struct Gpu {
  std::string name;
  std::string uuid;
  std::map<Api, uint32_t> indices;  ///< Its place in the survey of each API that sees it.
};

struct Diagnosis {
  std::string cause;
  std::string remedy;
};

struct Inventory {
  std::map<Api, Survey> surveys;

  /// Paired by UUID alone: the first API's devices in its order, then those that only a later API sees.
  [[nodiscard]] std::vector<Gpu> gpus() const;
  /// The GPU that `--device` names; if that is empty, the best one. With no GPU at all, one that is in no API.
  [[nodiscard]] Gpu choose(const std::string& wanted) const;
  /// Null if `api` does not see `gpu`.
  [[nodiscard]] const Survey::Entry* find(const Gpu& gpu, Api api) const;
  /// Whether `gpu` is really a driver that runs on the CPU.
  [[nodiscard]] bool is_software(const Gpu& gpu) const;
  /// Why `api` cannot run on `gpu`, unless it can.
  [[nodiscard]] std::optional<Diagnosis> diagnose(const Gpu& gpu, Api api) const;
};

}  // namespace twinbench
