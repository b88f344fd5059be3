#include "harness/lessons/lab.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/base/interrupt.hpp"
#include "harness/machine/simulator.hpp"
#include "params/lessons.h"
#include "twinbench/error.hpp"

namespace twinbench::lessons {
namespace {

/// A lesson takes dozens of timings, and looks for effects of tens of percent.
TimingOptions brief(Cache cache) { return {.hot = cache == Cache::hot, .max_seconds = 0.002, .precision = 0.02}; }

}  // namespace

std::unique_ptr<Probes> Bench::probes() const { return lab_.machine.backend(capabilities().api).probes(device_); }

uint32_t Bench::size(uint32_t gpu, uint32_t software) const {
  return capabilities().software || lab_.sizes == Sizes::small ? software : gpu;
}

uint32_t Bench::large_array() const {
  const Limits& limits = capabilities().limits;
  const uint64_t room = std::min({limits.binding_bytes, limits.allocation_bytes, device_.free_bytes() / 4});
  constexpr uint32_t least = 1U << 18;
  return uint32_t(std::clamp<uint64_t>(std::bit_floor(room / 4), least, size(1U << 26, least)));
}

View Bench::allocate(uint64_t word_count) {
  return borrow(buffers_.emplace_back(device_.allocate(4 * word_count)).region());
}

View Bench::borrow(Region region) {
  memory_.operands.push_back(region);
  return {uint32_t(memory_.operands.size() - 1), 0, region.bytes};
}

View Bench::ring(uint32_t count, uint32_t step) {
  const View view = allocate(count);
  prepare({"lessons/ring"}, ceil_div(count, LESSON_THREADS), {storage(view), value(RingParams{count, step})})->run();
  return view;
}

Plan Bench::plan(const Steps& steps) const {
  PlanBuilder builder(capabilities());
  steps(builder);
  return builder.finish();
}

std::unique_ptr<Prepared> Bench::prepare(const Steps& steps) {
  throw_if_interrupted();
  const Plan made = plan(steps);
  Memory memory = memory_;
  if (made.scratch_bytes != 0) memory.scratch = region(allocate(ceil_div(made.scratch_bytes, 4)));
  return device_.prepare(made, memory);
}

std::unique_ptr<Prepared> Bench::prepare(const Kernel& kernel, uint64_t groups, const std::vector<Argument>& arguments,
                                         uint32_t threads) {
  return prepare([&](PlanBuilder& plan) { plan.launch(kernel, groups, threads, arguments); });
}

double Bench::time_us(Prepared& prepared, Cache cache) {
  if (sim::SimulatedDevice* simulator = sim::as_simulator(device_)) {
    const sim::ControlsGuard guard(*simulator);
    simulator->controls.optimised = simulator->controls.count = true;
    simulator->take_record();
    prepared.run();
    return std::nan("");
  }
  Timer& timer = cache == Cache::hot ? lab_.hot_timer : lab_.cold_timer;
  const Timed timed{&device_, &prepared};
  if (lab_.sizes == Sizes::small) return timer.sample(timed);
  lab_.cold_timer.floor_us(device_);  // the first call raises an idle GPU's clocks
  return timer.time({&timed, 1}).front().median_us;
}

double Bench::checked_time_us(const std::string& what, Prepared& prepared, const Answer& answer, Cache cache) {
  poison(answer.output);
  const double time = time_us(prepared, cache);
  if (sim::as_simulator(device_) != nullptr) record_counts(what);
  check(what, answer);
  return time;
}

void Bench::fill(View view, uint32_t word) {
  run([&](PlanBuilder& plan) { plan.fill(view, word); });
}

void Bench::check(const std::string& what, const Answer& answer) {
  const auto found = fetch<uint32_t>(answer.output);
  uint32_t i = 0;
  while (i < found.size() && found[i] == answer.word(i)) ++i;
  const bool right = i == found.size();
  expect(right, right ? "" : fmt::format("{}: word {} is {}, not {}", what, i, found[i], answer.word(i)));
}

void Bench::expect(bool holds, const std::string& complaint) {
  ++lab_.checks;
  if (!holds) lab_.mismatches.push_back(sheet_.label() + ", " + complaint);
}

Lab::Lab(const Machine& opened, uint64_t data_seed, Sizes data_sizes)
    : machine(opened),
      seed(data_seed),
      sizes(data_sizes),
      hot_timer(brief(Cache::hot), opened.l2_bytes()),
      cold_timer(brief(Cache::cold), opened.l2_bytes()) {
  for (Device* device : machine.devices()) benches.emplace_back(*this, *device);
  if (benches.empty()) throw Error(Failure::unavailable, "a lesson needs CUDA or Vulkan");
}

Bench* Lab::find(Api api) {
  for (Bench& bench : benches) {
    if (bench.capabilities().api == api) return &bench;
  }
  return nullptr;
}

Branching::Branching(View results, uint32_t run, uint32_t rounds) {
  steps = [=](PlanBuilder& plan) {
    plan.launch({"lessons/branch"}, results.bytes / 4 / LESSON_THREADS, LESSON_THREADS,
                {storage(results), value(BranchParams{run, rounds})});
  };
  std::vector<uint32_t> group(LESSON_THREADS);
  for (uint32_t thread = 0; thread < LESSON_THREADS; ++thread) {
    const bool left = thread / run % 2 == 0;
    uint32_t x = thread + 1;
    for (uint32_t r = 0; r < rounds; ++r) x = left ? (x ^ x >> 15) * BRANCH_LEFT : (x ^ x >> 13) * BRANCH_RIGHT;
    group[thread] = x;
  }
  answer = {results, [group](uint32_t i) { return group[i % LESSON_THREADS]; }};
}

}  // namespace twinbench::lessons
