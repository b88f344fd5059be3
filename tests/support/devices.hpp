// The devices that tests share. Vulkan runs under the validation layer, and any message from it fails the test.
#pragma once

#include <string>
#include <vector>

#include "twinbench/device.hpp"

namespace twinbench::test {

/// The test binary's own flags; `--help` describes them.
struct Flags {
  bool require_gpu = false;
  bool validation = true;
  std::vector<std::string> variants;  ///< Empty means all.
  std::vector<std::string> routes;
  std::vector<std::string> types;
  std::vector<std::string> without;  ///< Types whose kernels the broad tests need not compile.
};

Flags& flags();
/// Whether one of the lists in `Flags` lets `name` run.
bool selects(const std::vector<std::string>& list, std::string_view name);
/// Whether `--without` names it.
bool is_left_out(Type type);

/// Opened on first use, and kept for the whole run.
Device& vulkan_device();
/// Null where there is none, unless `--require-gpu` makes that a failure.
Device* cuda_device();
/// Vulkan, then CUDA if there is one.
std::vector<Device*> devices();

/// A fresh device for each of `devices()`, under lower limits.
std::vector<std::unique_ptr<Device>> open_devices(const Limits& imposed);
/// Options for opening a Vulkan device of one's own, with the validation layer reporting to the running test.
DeviceOptions validated_options();

/// Closes the shared devices, while the validation layer can still report leaks.
void close_devices();
/// The validation messages so far.
size_t validation_messages();

}  // namespace twinbench::test
