// The tuned sort's short cut by the steps of a ruler, and how Vulkan saves time on the ways not taken.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <bit>

#include "tests/support/devices.hpp"
#include "tests/support/tuned.hpp"
#include "twinbench/calls.hpp"
#include "vulkan/executor.hpp"

namespace twinbench {
namespace {

using test::by_steps;
using test::check_passes_run;
using test::no_pass;
using test::trial_from;
using test::trial_of;

constexpr uint64_t some_keys = 70001;

TEST_SUITE_BEGIN("compute");

TEST_CASE("tuned sort goes by steps if its keys are spread evenly, over any range") {
  check_passes_run(no_pass, trial_of("sort", {Type::i32, {some_keys}}));
  check_passes_run(no_pass, trial_of("sort", {Type::u32, {some_keys + 2}}, Distribution::sorted));
  check_passes_run(no_pass, trial_of("sort", {Type::f32, {some_keys + 1}}, Distribution::reversed));
  check_passes_run(no_pass, trial_of("unique", {Type::f32, {65536}}));
  check_passes_run(no_pass, test::descending(trial_of("sort", {Type::u32, {some_keys}})));
  const auto within = [](int64_t least, uint64_t range) {
    return [=](uint64_t i) { return least + int64_t(random_bits(1, i) % range); };
  };
  check_passes_run(no_pass, trial_from<int32_t>("sort", some_keys, within(-700, 1500)));
  check_passes_run(no_pass, trial_from<uint32_t>("unique", some_keys, within(4'294'000'000, 967'296)));
  check_passes_run(no_pass, trial_from<float>("sort", some_keys, within(-3000, 5000)));
}

TEST_CASE("tuned sort takes its passes if a step is too full, or if two passes are enough") {
  check_passes_run(0b1111, trial_of("sort", {Type::i32, {some_keys}}, Distribution::skewed));
  check_passes_run(0b1111, trial_of("sort", {Type::f32, {some_keys}}, Distribution::special));
  check_passes_run(0b0011,
                   trial_from<uint32_t>("sort", some_keys, [](uint64_t i) { return random_bits(1, i) % 65536; }));
}

TEST_CASE("tuned sort by steps is right when keys crowd into few bins, or lie beyond the ruler") {
  const auto clustered = [](uint64_t i) { return i << 21 | random_bits(1, i) % 256; };
  check_passes_run(no_pass, trial_from<uint32_t>("sort", some_keys, clustered));
  const auto stray = [](uint64_t i) { return int64_t(random_bits(1, i)) >> (i % 9001 == 7 ? 32 : 44); };
  check_passes_run(no_pass, trial_from<int32_t>("sort", some_keys, stray));
  check_passes_run(no_pass, test::descending(trial_from<int32_t>("sort", some_keys, stray)));
  constexpr std::array<uint32_t, 7> odd{0, 0x8000'0000, 0x7fc0'0001, 0xffc0'0002, 0x7f80'0000, 0xff7f'ffff, 1};
  const auto mostly_even = [&](uint64_t i) {
    return i % 2500 == 0 ? std::bit_cast<float>(odd.at(i / 2500 % odd.size()))
                         : float(unit_interval(random_bits(1, i)) - 0.25);
  };
  for (const char* algorithm : {"sort", "unique"}) {
    check_passes_run(no_pass, trial_from<float>(algorithm, some_keys, mostly_even));
  }
  check_passes_run(no_pass, test::descending(trial_from<float>("sort", some_keys, mostly_even)));
}

TEST_CASE("a prepared sort chooses its way anew in each run, for any count on the device") {
  Tuning one_plan = by_steps();
  one_plan.insert({"sort.branches", 0});
  for (Device* device : test::devices()) {
    const DeviceArray<uint32_t> input(*device, some_keys);
    const DeviceArray<uint32_t> output(*device, some_keys);
    const DeviceArray<uint32_t> live(*device, 1);
    const Call call = sort(input, output).counted(live).with(one_plan);
    const DeviceArray<std::byte> scratch(*device, call.scratch_bytes(*device));
    const auto prepared = call.prepare(*device, scratch);
    uint32_t turn = 0;
    for (const uint32_t count : {70001, 9, 0, 40002}) {
      // Even keys, then keys that crowd at the bottom, and then keys of one byte.
      for (const uint32_t shifts : {1, 32, 0}) {
        std::vector<uint32_t> keys(some_keys);
        ++turn;
        for (size_t i = 0; i < keys.size(); ++i) {
          keys[i] = uint32_t(random_bits(turn, i)) >> (shifts == 0 ? 24 : i % shifts);
        }
        upload(*device, keys, input);
        upload(*device, std::vector{count}, live);
        prepared->run();
        std::vector<uint32_t> found = download(*device, output);
        keys.resize(count);
        found.resize(count);
        std::ranges::sort(keys);
        CHECK((found == keys));
      }
    }
  }
}

TEST_CASE("steps that overlap may run in either order, on each way that the keys take") {
  Tuning with_bitmap = by_steps();
  with_bitmap.insert({"unique.bitmap_from", 1 << 15});
  for (const Distribution keys : {Distribution::uniform, Distribution::narrow, Distribution::skewed}) {
    test::check_tuned(trial_of("unique", {Type::i32, {some_keys}}, keys), with_bitmap, test::reverse_overlapping);
    test::check_tuned(trial_of("sort", {Type::f32, {some_keys}}, keys),
                      {{"sort.buckets_from", 0}, {"sort.sample_up_to", 0}}, test::reverse_overlapping);
  }
}

TEST_CASE("Vulkan skips a step whose gate an earlier step has closed") {
  Device& device = test::vulkan_device();
  const DeviceArray<uint32_t> words(device, 4);
  const View target{0, 0, 16};
  for (const uint32_t open : {0, 1}) {
    PlanBuilder plan(device.capabilities());
    View gates = plan.kept(16);
    plan.fill(target, 5);
    plan.fill(gates, open);
    plan.gated(gates, [&] { plan.fill(target, 7); });
    device.prepare(plan.finish(), {{words.region()}})->run();
    CHECK(download(device, words) == std::vector<uint32_t>(4, open != 0 ? 7 : 5));
  }
}

TEST_SUITE_END();

TEST_CASE("a gate starts as its dispatch's grid, and native work in that place has no use for it") {
  PlanBuilder builder(test::vulkan_device().capabilities());
  View gates = builder.kept(32);
  builder.gated(gates, [&] {
    builder.launch({"core/fill"}, 3, 64, {});
    builder.launch({"core/fill"}, 5, 64, {});
  });
  Plan plan = builder.finish();
  plan.steps[0].work = Native{"imported from CUDA"};
  const std::array<uint32_t, 7> wanted{0, 0, 0, 0, 5, 1, 1};
  CHECK(std::ranges::equal(vulkan::first_kept(plan), std::as_bytes(std::span(wanted))));
}

}  // namespace
}  // namespace twinbench
