// Device memory for a plan, laid out so that a kernel that strays is noticed.
#pragma once

#include "harness/problems/comparison.hpp"
#include "harness/results/results.hpp"
#include "twinbench/algorithm.hpp"
#include "twinbench/device.hpp"

namespace twinbench {

/// Each operand and the scratch lie between two guard regions. It must not outlive its device.
class Workspace {
 public:
  /// Has no memory until `arrange` is called.
  explicit Workspace(Device& device) : device_(&device) {}
  Workspace(Device& device, std::vector<Operand> operands, uint64_t scratch_bytes);

  /// The device memory that such a workspace takes.
  static uint64_t bytes_needed(const std::vector<Operand>& operands, uint64_t scratch_bytes);
  /// The most that it needs in one buffer.
  static uint64_t largest_buffer(const std::vector<Operand>& operands, uint64_t scratch_bytes);

  /// Lays out new operands, in the memory that it already has where that is enough, and poisons all of it.
  /// Plans that were prepared before must not run again.
  void arrange(std::vector<Operand> operands, uint64_t scratch_bytes);

  [[nodiscard]] Device& device() const { return *device_; }
  /// For `Device::prepare`. Several plans may share it.
  [[nodiscard]] const Memory& memory() const { return memory_; }

  /// Uploads one array for each operand that is not an output, in order.
  void upload(const Arrays& inputs);
  /// Uploads to any one operand, such as an output that a kernel updates in place.
  void upload(size_t slot, const Array& array);
  /// Overwrites the outputs and the scratch, on the device. Guards keep any damage.
  void poison(uint32_t word = poison_word);
  void poison_outputs();

  /// The outputs, in order and at their full size.
  [[nodiscard]] Arrays download() const;
  [[nodiscard]] Array download(size_t slot) const;

  /// A sentence for each guard region that was written to.
  [[nodiscard]] std::vector<std::string> broken_guards() const { return damage({}); }
  /// The same, and one for each input that no longer equals its array.
  [[nodiscard]] std::vector<std::string> damage(const Arrays& inputs) const;
  /// What the simulator has found since the last call, and in as much of each output as `outputs` has. Nothing on any
  /// other device.
  [[nodiscard]] std::vector<Finding> simulator_findings(const Arrays& outputs) const;

 private:
  Device* device_;
  std::vector<Operand> operands_;
  std::vector<Buffer> buffers_;
  std::vector<Region> guarded_;  ///< Each operand with its guards, then the scratch with its own.
  Memory memory_;
};

/// A workspace for each device, kept from one case to the next, since allocation is slow.
class Workspaces {
 public:
  Workspace& on(Device& device) { return made_.try_emplace(&device, device).first->second; }
  void release() { made_.clear(); }

 private:
  std::map<const Device*, Workspace> made_;
};

/// Prepares a plan of built-in kernels over a workspace's memory, for a run that is checked. If the device drops
/// accesses outside a binding, as Vulkan's do, the storage bindings that end at a guard reach into it, so that they
/// show.
std::unique_ptr<Prepared> prepare_exposed(Device& device, Plan plan, const Memory& memory);

}  // namespace twinbench
