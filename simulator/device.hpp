// The simulator as a `Device`, so that every plan runs on it unchanged.
#pragma once

#include <map>
#include <mutex>

#include "once_cache.hpp"
#include "simulator/launch.hpp"
#include "simulator/spirv/spirv.hpp"
#include "twinbench/device.hpp"

namespace twinbench::sim {

/// Gives a kernel as SPIR-V or as the text of PTX, which is compiled with -G unless it is to be `optimised`.
using CodeSource = std::function<std::shared_ptr<const KernelCode>(const Kernel&, bool optimised)>;

/// How the launches to come are run. The fields that `Launch` also has mean the same.
struct Controls {
  uint32_t subgroup_width = 32;  ///< For users' shaders that ask for no width of their own.
  /// Runs CUDA's optimised PTX, which rounds and counts as a GPU does. The optimiser deletes some faulty accesses.
  bool optimised = false;
  bool check_races = true;
  bool count = false;
  bool count_work = false;
  Budget budget;
  double group_seconds = 0;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  History* history = nullptr;
  std::function<void(uint64_t groups_done, uint64_t groups)> progress;
  std::function<void(const SharedSnapshot&)> watch_shared;
};

/// What launches have shown. The counts of different launches are not merged.
struct Record {
  std::vector<Finding> findings;
  std::vector<Count> counts;
  std::string printed;
  Ending ending = Ending::finished;  ///< Unless all finished, that of the last which did not.
  bool partial = false;
  uint64_t groups_run = 0;
  uint64_t instructions = 0;
  uint64_t lane_instructions = 0;
};

Capabilities describe_simulator(Api api, uint32_t subgroup_width);

/// A launch that traps or runs out of time is a device error. One that cannot go on after a finding ends its plan.
class SimulatedDevice final : public Device {
 public:
  SimulatedDevice(Capabilities capabilities, CodeSource source);

  Controls controls;
  CodeSource code_source;

  /// Returns all that was recorded since the last call.
  Record take_record();
  /// Says that a region is one array. Messages use its name, and a binding that starts in it ends with it.
  void declare_array(Region region, std::string name, uint32_t element_bytes);
  /// Gives each word of a region a value that counts as never written.
  void poison(Region region, uint32_t word);
  /// Makes a region count as never written, whatever it holds.
  void forget(Region region);
  /// Records a finding for each uninitialised or undefined value that a kernel has stored in a declared array.
  void check_output(Region region);

  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }
  [[nodiscard]] uint64_t free_bytes() const override;
  Buffer allocate(uint64_t bytes) override;
  void upload(Region target, const void* source) override;
  void download(void* target, Region source) override;
  void compile(const Plan& plan) override;
  std::unique_ptr<Prepared> prepare(const Plan& plan, const twinbench::Memory& memory) override;
  /// Throws `unsupported`.
  std::unique_ptr<Stopwatch> stopwatch(const Prepared* untimed, const Prepared& timed, uint32_t samples) override;

 private:
  class BoundLaunch;
  class PreparedPlan;

  struct DeclaredArray {
    Region region;
    std::string name;
    uint32_t element_bytes = 0;
  };
  struct Allocation {
    sim::Memory memory;
    std::map<uint64_t, DeclaredArray> arrays;  ///< By offset.
  };
  /// The code, its name, its constants, its bindings, the subgroup width, and whether it is optimised.
  using KernelKey = std::tuple<std::shared_ptr<const KernelCode>, std::string, std::vector<uint32_t>,
                               std::map<uint32_t, uint32_t>, uint32_t, bool>;

  [[nodiscard]] uint32_t width_for(const Dispatch& dispatch) const;
  const LoweredShader& lowered(const Dispatch& dispatch);
  /// The array in which a region starts, or null.
  [[nodiscard]] const DeclaredArray* array_at(Region region) const;
  sim::Memory& memory_of(Region region) { return allocations_.at(region.handle).memory; }
  /// Returns whether the plan can go on.
  bool launch(const Dispatch& dispatch, const twinbench::Memory& memory);

  Capabilities capabilities_;
  OnceCache<KernelKey, LoweredShader> kernels_;
  std::map<uint64_t, Allocation> allocations_;  ///< By `Region::handle`.
  uint64_t last_handle_ = 0;
  std::map<const Variable*, sim::Memory> variables_;  ///< CUDA's module variables, which outlast a launch.
  Record record_;
};

/// Puts a device's controls back as they were.
class ControlsGuard {
 public:
  explicit ControlsGuard(SimulatedDevice& device) : device_(device), before_(device.controls) {}
  ControlsGuard(ControlsGuard&&) = delete;
  ~ControlsGuard() { device_.controls = std::move(before_); }

 private:
  SimulatedDevice& device_;
  Controls before_;
};

/// Null for any other device.
inline SimulatedDevice* as_simulator(Device& device) { return dynamic_cast<SimulatedDevice*>(&device); }

}  // namespace twinbench::sim
