// What planners write plans with. It refuses, as `unsupported`, any step that the device cannot run.
#pragma once

#include <cstring>
#include <map>
#include <string>

#include "twinbench/capabilities.hpp"
#include "twinbench/plan.hpp"

namespace twinbench {

/// Launch settings by name, which replace the planners' defaults.
using Tuning = std::map<std::string, uint32_t>;

/// The setting that numbers a library's ways to do one job.
inline constexpr const char* call_setting = "vendor.call";

/// Scratch views start at multiples of this, which suits any binding on any device.
inline constexpr uint64_t scratch_alignment = 256;

inline Argument storage(View view) { return BufferArgument{view, Access::storage, {}}; }
inline Argument uniform(View view) { return BufferArgument{view, Access::uniform, {}}; }
inline Argument texture(View view) { return BufferArgument{view, Access::texture, {}}; }
inline Argument address(View view) { return BufferArgument{view, Access::address, {}}; }
/// A count in device memory, or an empty view if the count is the host's.
inline Argument counter(View view) { return BufferArgument{view, Access::address, {}, {}, true}; }

template <class T>
Argument value(const T& object) {
  static_assert(std::is_trivially_copyable_v<T>);
  ValueArgument argument{std::vector<std::byte>(sizeof(T)), alignof(T)};
  std::memcpy(argument.bytes.data(), &object, sizeof(T));
  return argument;
}

class PlanBuilder {
 public:
  explicit PlanBuilder(Capabilities device, Tuning tuning = {});

  [[nodiscard]] const Capabilities& device() const { return device_; }

  /// The tuned value of a setting, or else `fallback`. Refuses a tuned value that is not among `candidates`.
  uint32_t setting(const std::string& name, uint32_t fallback, std::vector<uint32_t> candidates);

  View scratch(uint64_t bytes);
  /// Memory that no other step shares, and that needs no launch to clear it: see `View::kept`.
  View kept(uint64_t bytes);
  /// Counts one allocation that a native step will make for itself.
  void native_allocation(uint64_t bytes);
  /// Runs `add_steps`, then frees for later steps the scratch that it took.
  template <class F>
  void borrowing_scratch(F&& add_steps) {
    const uint64_t before = scratch_used_;
    add_steps();
    scratch_used_ = before;
  }
  /// Runs `add_steps` for a branch: its steps run only for a count in `range`. Branches share their scratch.
  template <class F>
  void branch(const CountRange& range, F&& add_steps) {
    const size_t first = plan_.steps.size();
    least_count_ = range.least;
    borrowing_scratch(add_steps);
    least_count_ = 0;
    for (size_t i = first; i < plan_.steps.size(); ++i) plan_.steps[i].only_for = range;
  }
  static constexpr uint64_t gate_bytes = 16;
  /// Runs `add_steps`, and gives each step a `Step::gate` from the next `gate_bytes` of `gates`, while those last.
  template <class F>
  void gated(View& gates, F&& add_steps) {
    const size_t first = plan_.steps.size();
    add_steps();
    for (size_t i = first; i < plan_.steps.size() && gates.bytes != 0; ++i) {
      if (std::get<Dispatch>(plan_.steps[i].work).grid[2] == 1) plan_.steps[i].gate = gates.slice(0, sizeof(Dim3));
      gates = gates.slice(gate_bytes, gates.bytes - gate_bytes);
    }
  }
  /// Runs `add_steps`, and sets `Step::overlaps` for the first.
  template <class F>
  void overlapping(F&& add_steps) {
    const size_t first = plan_.steps.size();
    add_steps();
    if (first < plan_.steps.size()) plan_.steps[first].overlaps = true;
  }
  /// For which the steps that are being added run.
  [[nodiscard]] uint32_t least_count() const { return least_count_; }

  /// Launches at least `groups` one-dimensional workgroups, folded over as many axes as the device needs.
  /// The kernel numbers them with `group_index()`, and must leave the surplus idle. No groups, no step.
  void launch(Kernel kernel, uint64_t groups, uint32_t threads, std::vector<Argument> arguments);
  /// The workgroups for a kernel that strides over `tiles`. With a `count` on the device most tiles may be empty, so
  /// there are just `waves` for each multiprocessor; otherwise there is one for each tile.
  [[nodiscard]] uint64_t groups_for(uint64_t tiles, View count, uint32_t waves) const;
  void dispatch(Dispatch step);
  void native(Native step, Stage stage = Stage::work);
  /// Records a call of a vendor's library that the plan makes. `library` has its version: "CCCL 3.0.1".
  void name_baseline(const std::string& call, const std::string& library);
  /// Fill and copy are twin kernels like any other, so they cost the same in both APIs. Both work on whole words.
  void fill(View target, uint32_t word);
  void copy(View source, View target);
  /// A copy between views that need only start at a word. With a `count`, it moves so many elements of `type`.
  void move(View source, View target, Type type, View count = {});
  /// Names an array that the latest step has just made.
  void exhibit(std::string name, View view, Type type);

  /// Refuses the plan if a workgroup cannot have this much shared memory.
  void require_shared(uint64_t bytes) const;

  [[nodiscard]] Plan finish() { return std::move(plan_); }

 private:
  Capabilities device_;
  Tuning tuning_;
  Plan plan_;
  uint64_t scratch_used_ = 0;
  uint64_t kept_used_ = 0;
  uint32_t least_count_ = 0;
};

/// Refuses the plan, as `unsupported`, if `amount` is above `limit`. `what` is plural: "keys", "bytes in a binding".
void require_at_most(uint64_t amount, uint64_t limit, const std::string& what);

/// `count` for a kernel that indexes in 32 bits. Refuses more than 2^31, which leaves room to round up to tiles.
uint32_t index32(uint64_t count);

}  // namespace twinbench
