#include "harness/measure/timer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "harness/base/interrupt.hpp"
#include "harness/base/lists.hpp"
#include "harness/measure/clocks.hpp"
#include "params/core.h"
#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench {
namespace {

constexpr uint64_t mebibyte = uint64_t{1} << 20;
constexpr uint32_t largest_block = 8;
constexpr size_t fewest_blocks = 3;     // even for a plan that is slower than the cap
constexpr size_t blocks_to_settle = 6;  // before a figure may count as steady
constexpr double blocks_in_cap = 12;
constexpr double short_plan_us = 10'000;
// Where a run's commands and timestamps lie in memory moves its time by up to 0.2 µs either way. A median would jump
// between those values. So a sample of a tiny plan is the mean of several runs, and its blocks have their own
// recordings.
constexpr double tiny_plan_us = 20;
constexpr uint32_t runs_in_tiny_sample = 4;
constexpr size_t tiny_recordings = 32;
constexpr double clock_warm_up_us = 50'000;

View whole(uint32_t slot, const Buffer& buffer) { return {slot, 0, buffer.bytes()}; }

Plan flush_plan(const Device& device, View zeros) {
  PlanBuilder plan(device.capabilities());
  const uint64_t words = zeros.bytes / 4;
  plan.launch({"core/read", Type::u32}, ceil_div(words, CORE_TILE), CORE_THREADS,
              {address(zeros), value(CountParams{words})});
  return plan.finish();
}

/// Constant data would flatter a copy: it takes less power, and some GPUs compress it.
void fill_with_noise(Device& device, const Buffer& buffer) {
  std::vector<uint32_t> noise(std::min(buffer.bytes(), mebibyte) / 4);
  std::generate(noise.begin(), noise.end(), std::mt19937(uint32_t(noise.size())));
  device.upload(buffer.region().slice(0, noise.size() * 4), noise.data());
  PlanBuilder plan(device.capabilities());
  for (uint64_t filled = mebibyte; filled < buffer.bytes(); filled *= 2) {
    const uint64_t more = std::min(filled, buffer.bytes() - filled);
    plan.copy({0, 0, more}, {0, filled, more});
  }
  device.prepare(plan.finish(), {{buffer.region()}})->run();
}

/// One plan's share of an interleaved run.
class Sampler {
 public:
  /// The first run is a warm-up, whose length sets the block's.
  Sampler(Timed timed, const Prepared* untimed, double cap_us)
      : timed_(std::move(timed)), untimed_(untimed), cap_us_(cap_us) {
    take_block();
    // So slow that warmth makes no difference, and that the sample is worth keeping.
    if (spent_us_ > cap_us && timing_.samples_us.at(0) >= short_plan_us) return;
    double run_us = 0;
    const double cost_us = wall_us([&] { run_us = stopwatches_.front()->measure().at(0); });
    // The first run of a Vulkan submission takes about a microsecond more for each of its kernels; a graph's does not.
    lead_in_ = run_us < short_plan_us ? 1 : 0;
    timing_ = {.runs_in_sample = run_us < tiny_plan_us ? runs_in_tiny_sample : 0};
    const double affordable = cap_us / blocks_in_cap / cost_us / runs_in_sample();
    timing_.block = uint32_t(std::clamp(affordable, 1.0, double{largest_block}));
    spent_us_ = recording_us_ = 0;
    stopwatches_.clear();
  }

  void take_block() {
    throw_if_interrupted();
    timed_.on_turn();
    Stopwatch& stopwatch = next_recording();
    spent_us_ += wall_us([&] {
      const std::vector<double> times = stopwatch.measure();
      for (auto first = times.begin() + lead_in_; first != times.end(); first += runs_in_sample()) {
        const double mean = std::reduce(first, first + runs_in_sample()) / runs_in_sample();
        timing_.samples_us.push_back(std::round(mean * 1000) / 1000);
      }
    });
  }

  [[nodiscard]] bool capped() const { return blocks() >= fewest_blocks && spent_us_ > cap_us_; }
  [[nodiscard]] bool steady(double precision) const {
    return blocks() >= blocks_to_settle && uncertainty(timing_) <= precision;
  }
  [[nodiscard]] const Timing& timing() const { return timing_; }

 private:
  [[nodiscard]] size_t blocks() const { return timing_.samples_us.size() / timing_.block; }
  [[nodiscard]] bool is_tiny() const { return timing_.runs_in_sample != 0; }
  [[nodiscard]] uint32_t runs_in_sample() const { return is_tiny() ? timing_.runs_in_sample : 1; }

  /// Recording has a budget of its own, as large as that of sampling.
  Stopwatch& next_recording() {
    const bool adds =
        stopwatches_.empty() || (is_tiny() && stopwatches_.size() < tiny_recordings && recording_us_ < cap_us_);
    if (!adds) return *stopwatches_.at(blocks() % stopwatches_.size());
    recording_us_ += wall_us([&] {
      stopwatches_.push_back(
          timed_.device->stopwatch(untimed_, *timed_.plan, lead_in_ + timing_.block * runs_in_sample()));
      if (is_tiny()) stopwatches_.back()->measure();  // or no block would be of a recording that has run before
    });
    return *stopwatches_.back();
  }

  Timed timed_;
  const Prepared* untimed_;
  double cap_us_;
  double spent_us_ = 0;
  double recording_us_ = 0;
  uint32_t lead_in_ = 0;  ///< Runs at the head of each block that are not samples.
  std::vector<std::unique_ptr<Stopwatch>> stopwatches_;
  Timing timing_;
};

}  // namespace

Plan empty_kernel(const Device& device) {
  PlanBuilder plan(device.capabilities());
  plan.launch({"core/nothing", Type::u32}, 1, 1, {});
  return plan.finish();
}

uint64_t Timer::flush_bytes(const Device& device) const {
  const Capabilities& caps = device.capabilities();
  if (options_.hot || caps.software) return 0;
  // Vulkan does not say how large L2 is. No GPU's last cache is larger than this guess.
  const uint64_t wanted = l2_bytes_ != 0 ? round_up(4 * l2_bytes_, mebibyte) : 512 * mebibyte;
  return std::min({wanted, caps.memory_bytes / 8, caps.limits.allocation_bytes}) / 16 * 16;
}

Timer::Fixtures& Timer::fixtures(Device& device) {
  if (const auto known = fixtures_.find(&device); known != fixtures_.end()) return known->second;
  Fixtures made;
  if (const uint64_t bytes = flush_bytes(device); bytes != 0) {
    made.zeros = device.allocate(bytes);
    const Memory memory{{made.zeros.region()}};
    PlanBuilder zeroing(device.capabilities());
    zeroing.fill(whole(0, made.zeros), 0);
    device.prepare(zeroing.finish(), memory)->run();
    made.flush = device.prepare(flush_plan(device, whole(0, made.zeros)), memory);
    // An idle GPU needs a moment of work to raise its clocks.
    for (double spent = 0; spent < clock_warm_up_us;) spent += wall_us([&] { made.flush->run(); });
  }
  return fixtures_[&device] = std::move(made);
}

const Prepared* Timer::untimed_before(const Timed& plan) {
  if (plan.before != nullptr) return plan.before;
  // Another route's block may have come between, so a hot plan warms L2 itself.
  return options_.hot ? plan.plan : fixtures(*plan.device).flush.get();
}

std::unique_ptr<Prepared> Timer::prepare_with_flush(Device& device, Plan plan, Memory memory, size_t position) {
  if (const Fixtures& own = fixtures(device); own.flush) {
    const Plan flush = flush_plan(device, whole(uint32_t(memory.operands.size()), own.zeros));
    plan.steps.insert(plan.steps.begin() + std::ptrdiff_t(position), flush.steps.at(0));
    memory.operands.push_back(own.zeros.region());
  }
  return device.prepare(plan, memory);
}

std::unique_ptr<Prepared> Timer::prepare_before(Device& device, Plan restore, Memory memory) {
  const size_t end = restore.steps.size();
  return prepare_with_flush(device, std::move(restore), std::move(memory), end);
}

std::unique_ptr<Prepared> Timer::prepare_lead_in(Device& device, Plan earlier, Memory memory) {
  return prepare_with_flush(device, std::move(earlier), std::move(memory), 0);
}

std::vector<Timing> Timer::sample_until_steady(std::span<const Timed> plans) {
  std::vector<Sampler> samplers;
  for (const Timed& plan : plans) samplers.emplace_back(plan, untimed_before(plan), options_.max_seconds * 1e6);

  // Steady plans go on with the others, so that all see the same clocks. Each round starts one plan later.
  const auto finished = [&](const Sampler& sampler) { return sampler.capped() || sampler.steady(options_.precision); };
  const double most_rounds = std::max(24.0, 240 * options_.max_seconds);
  for (size_t round = 0; double(round) < most_rounds && !std::ranges::all_of(samplers, finished); ++round) {
    for (size_t turn = 0; turn < samplers.size(); ++turn) {
      Sampler& sampler = samplers[(round + turn) % samplers.size()];
      if (!sampler.capped()) sampler.take_block();
    }
  }
  return map_each(samplers, &Sampler::timing);
}

std::vector<Timing> Timer::time(std::span<const Timed> plans) {
  for (const Timed& plan : plans) floor_us(*plan.device);
  std::vector<Timing> timings = sample_until_steady(plans);
  if (!plans.empty()) sample_clocks(plans[0].device->capabilities(), clocks_);
  for (size_t i = 0; i < plans.size(); ++i) {
    const uint32_t runs_in_sample = timings[i].runs_in_sample;
    timings[i] = summarise(std::move(timings[i].samples_us), timings[i].block, floor_us(*plans[i].device));
    timings[i].runs_in_sample = runs_in_sample;
  }
  return timings;
}

double Timer::sample(const Timed& plan) {
  return plan.device->stopwatch(untimed_before(plan), *plan.plan, 1)->measure().at(0);
}

double Timer::floor_us(Device& device) {
  Fixtures& own = fixtures(device);
  if (!own.floor_us) {
    const auto nothing = device.prepare(empty_kernel(device), {});
    own.floor_us = median(sample_until_steady({{{&device, nothing.get()}}}).at(0).samples_us);
  }
  return *own.floor_us;
}

const Timing& Timer::copy(Device& device, uint64_t bytes) {
  const uint64_t each = round_up(std::max<uint64_t>(bytes / 2, 1), 4);
  std::map<uint64_t, Timing>& copies = fixtures(device).copies;
  if (const auto known = copies.find(each); known != copies.end()) return known->second;
  require_at_most(each, device.capabilities().limits.allocation_bytes, "bytes in one buffer");
  require_at_most(2 * each, device.free_bytes() / 10 * 9, "bytes of device memory for a copy");
  const Buffer source = device.allocate(each);
  const Buffer target = device.allocate(each);
  fill_with_noise(device, source);
  PlanBuilder plan(device.capabilities());
  plan.copy(whole(0, source), whole(1, target));
  const auto prepared = device.prepare(plan.finish(), {{source.region(), target.region()}});
  return copies[each] = time({{{&device, prepared.get()}}}).at(0);
}

double Timer::copy_gbps(Device& device) {
  const Capabilities& caps = device.capabilities();
  const uint64_t side = caps.limits.groups[0];
  const uint64_t reach = side < 1024 ? side * side * side * CORE_TILE * 4 : UINT64_MAX;  // under an imposed limit
  const uint64_t each =
      std::min({(caps.software ? 8 : 1024) * mebibyte, device.free_bytes() / 4, caps.limits.allocation_bytes, reach}) /
      4 * 4;
  const double microseconds = copy(device, 2 * each).median_us;
  return microseconds > 0 ? 2 * double(each) / microseconds / 1000 : 0;
}

}  // namespace twinbench
