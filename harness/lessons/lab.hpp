// Where a lesson measures: a bench for each API, with memory, timers, checks and a sheet to write on.
#pragma once

#include <deque>

#include "harness/lessons/sheet.hpp"
#include "harness/machine/machine.hpp"
#include "harness/measure/timer.hpp"
#include "params/lessons.h"
#include "twinbench/plan_builder.hpp"

namespace twinbench::lessons {

/// Adds an experiment's steps to a plan.
using Steps = std::function<void(PlanBuilder&)>;

enum class Cache {
  hot,   ///< As the previous sample left it.
  cold,  ///< Flushed before each sample.
};

enum class Sizes {
  usual,  ///< Large enough to show the effect, unless the device is software.
  small,  ///< A software device's on every device, for tools that slow kernels down.
};

/// A kernel's output, and the word that belongs at each index.
struct Answer {
  View output;
  std::function<uint32_t(uint32_t)> word;
};

struct Lab;

class Bench {
 public:
  Bench(Lab& lab, Device& device) : lab_(lab), device_(device), sheet_{device.capabilities()} {}

  [[nodiscard]] Lab& lab() const { return lab_; }
  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Capabilities& capabilities() const { return device_.capabilities(); }
  [[nodiscard]] std::unique_ptr<Probes> probes() const;

  /// The size for a GPU, or the smaller one that a software device finishes in good time.
  [[nodiscard]] uint32_t size(uint32_t gpu, uint32_t software) const;
  /// Enough workgroups of LESSON_THREADS to fill the device: a power of two.
  [[nodiscard]] uint32_t full_grid() const { return size(2048, 8); }
  /// The words in an array that is far larger than L2, if the device has room: a power of two.
  [[nodiscard]] uint32_t large_array() const;

  /// Device memory that lasts as long as the lab.
  View allocate(uint64_t word_count);
  template <class T>
  View store(const std::vector<T>& values) {
    const View view = allocate(values.size() * sizeof(T) / 4);
    device_.upload(region(view), values.data());
    return view;
  }
  /// A ring of `count` words, a power of two: word i holds (i + step) % count.
  View ring(uint32_t count, uint32_t step);
  /// A view of memory that the caller owns.
  View borrow(Region region);
  [[nodiscard]] Region region(View view) const { return memory_.resolve(view); }
  template <class T>
  std::vector<T> fetch(View view) {
    std::vector<T> values(view.bytes / sizeof(T));
    device_.download(values.data(), region(view));
    return values;
  }

  [[nodiscard]] Plan plan(const Steps& steps) const;
  std::unique_ptr<Prepared> prepare(const Steps& steps);
  /// Prepares one launch of `groups` workgroups.
  std::unique_ptr<Prepared> prepare(const Kernel& kernel, uint64_t groups, const std::vector<Argument>& arguments,
                                    uint32_t threads = LESSON_THREADS);
  void run(const Steps& steps) { prepare(steps)->run(); }
  void fill(View view, uint32_t word);
  /// The median device time. The simulator has none: there it runs the plan once, and returns NaN.
  double time_us(Prepared& prepared, Cache cache = Cache::hot);
  /// Poisons the output, times the plan, and checks the output that the timed runs left.
  double checked_time_us(const std::string& what, Prepared& prepared, const Answer& answer, Cache cache = Cache::hot);

  /// Overwrites `view` with a word that no lesson expects.
  void poison(View view) { fill(view, 0xffdead01); }
  void check(const std::string& what, const Answer& answer);
  /// Counts a check. If it does not hold, `complaint` is listed as a mismatch.
  void expect(bool holds, const std::string& complaint);

  void record(const std::string& key, double value) { sheet_.numbers[key] = value; }
  void record(const std::string& key, std::string text) { sheet_.texts[key] = std::move(text); }
  [[nodiscard]] const Sheet& sheet() const { return sheet_; }

 private:
  /// What the simulator counted in the last run, as "WHAT passes", "sectors", "instructions" and "lanes".
  void record_counts(const std::string& what);

  Lab& lab_;
  Device& device_;
  Sheet sheet_;
  std::vector<Buffer> buffers_;
  Memory memory_;
};

/// One lesson's benches, and what they share.
struct Lab {
  /// Throws `unavailable` if the machine has no device.
  Lab(const Machine& opened, uint64_t data_seed, Sizes data_sizes);
  Lab(Lab&&) = delete;

  /// Null if that API is not there.
  [[nodiscard]] Bench* find(Api api);

  const Machine& machine;
  const uint64_t seed;
  const Sizes sizes;
  Timer hot_timer;
  Timer cold_timer;
  std::deque<Bench> benches;  ///< CUDA's first.
  size_t checks = 0;
  std::vector<std::string> mismatches;
};

/// A lesson's `measure`, from an experiment that is the same in both APIs.
template <void (*experiment)(Bench&)>
void on_each_bench(Lab& lab) {
  for (Bench& bench : lab.benches) experiment(bench);
}

inline double gigabytes_per_second(uint64_t bytes, double microseconds) { return double(bytes) / microseconds / 1000; }

/// Steps that run the `branch` kernel over the whole of `results`, and its answer. Without divergence, it is the
/// lessons' way to keep a GPU busy for a time that `rounds` sets.
struct Branching {
  Branching(View results, uint32_t run, uint32_t rounds);
  Steps steps;
  Answer answer;
};

}  // namespace twinbench::lessons
