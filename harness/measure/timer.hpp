// The timing protocol, over any prepared plans: warm up, flush L2, interleave in blocks, stop when steady.
#pragma once

#include <functional>
#include <map>

#include "harness/base/wall_time.hpp"
#include "harness/results/results.hpp"
#include "twinbench/device.hpp"

namespace twinbench {

struct TimingOptions {
  bool hot = false;          ///< Leaves L2 as the previous sample left it.
  double max_seconds = 0.1;  ///< For each plan. One that is slower than this still gets three samples.
  double precision = 0.003;  ///< A figure is steady once its `uncertainty` is this low.
};

struct Timed {
  Device* device = nullptr;
  const Prepared* plan = nullptr;
  const Prepared* before = nullptr;       ///< From `Timer::prepare_before`, if something must run before each sample.
  std::function<void()> on_turn = [] {};  ///< Called whenever the timer turns to this plan.
};

/// It holds memory on each device that it has timed on, so it must not outlive them.
class Timer {
 public:
  /// `l2_bytes` is `Machine::l2_bytes()`, so that both APIs flush alike.
  Timer(TimingOptions options, uint64_t l2_bytes) : options_(options), l2_bytes_(l2_bytes) {}

  /// One timing for each plan. The plans run many times, and may share memory. Throws `Interrupted` on Ctrl-C.
  std::vector<Timing> time(std::span<const Timed> plans);
  /// Runs a plan once, recorded just as `time` records it, and returns its device time in microseconds.
  double sample(const Timed& plan);

  /// `restore`, then the flush: for a plan that changes its own input.
  std::unique_ptr<Prepared> prepare_before(Device& device, Plan restore, Memory memory);
  /// The flush, then `earlier`: for timing one pass in the state that the passes before it leave.
  std::unique_ptr<Prepared> prepare_lead_in(Device& device, Plan earlier, Memory memory);

  /// The time of an empty kernel.
  double floor_us(Device& device);
  /// The time of the copy kernel when it reads and writes `bytes` in all. Each size is measured once.
  const Timing& copy(Device& device, uint64_t bytes);
  /// The GB/s of a copy that is large enough to reach the device's ceiling.
  double copy_gbps(Device& device);

  [[nodiscard]] const TimingOptions& options() const { return options_; }
  /// As they were at the end of each timing; nothing where they cannot be read.
  [[nodiscard]] const std::optional<Clocks>& clocks() const { return clocks_; }
  /// What is read before each sample: nothing if `hot`, or on a software device.
  [[nodiscard]] uint64_t flush_bytes(const Device& device) const;

 private:
  /// What the timer keeps on one device.
  struct Fixtures {
    Buffer zeros;
    std::unique_ptr<Prepared> flush;  ///< Null if nothing is flushed.
    std::optional<double> floor_us;
    std::map<uint64_t, Timing> copies;
  };
  Fixtures& fixtures(Device& device);
  std::unique_ptr<Prepared> prepare_with_flush(Device& device, Plan plan, Memory memory, size_t position);
  const Prepared* untimed_before(const Timed& plan);
  std::vector<Timing> sample_until_steady(std::span<const Timed> plans);

  TimingOptions options_;
  uint64_t l2_bytes_;
  std::optional<Clocks> clocks_;
  std::map<const Device*, Fixtures> fixtures_;
};

Plan empty_kernel(const Device& device);

}  // namespace twinbench
