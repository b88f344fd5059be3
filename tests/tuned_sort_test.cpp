// The paths of the tuned sort that ordinary sizes and well-behaved hardware never take.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>

#include "params/sort.h"
#include "tests/support/devices.hpp"
#include "tests/support/tuned.hpp"

namespace twinbench {
namespace {

using test::editing;
using test::trial_of;
using test::trial_with;

/// On a GPU, arrays as small as these tests' would take the sample sort, steps or relays.
Tuning in_passes(Tuning tuning) {
  tuning.insert({{"sort.sample_up_to", 0}, {"sort.steps_up_to", 0}, {"sort.relays", 0}});
  return tuning;
}

void check_passes(const Trial& trial, const Tuning& tuning, const test::Tamper& tamper = {}) {
  test::check_tuned(trial, in_passes(tuning), tamper);
}

/// Checks the sort of 70,001 keys, and that the device chose `passes`: a bit for each digit, and one for `break_ties`.
void check_choice(uint32_t passes, const std::function<uint64_t(uint64_t)>& key_at) {
  std::vector<uint64_t> keys(70001);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = key_at(i);
  test::check_state(trial_with("sort", Array::of(keys)), in_passes({{"sort.mean_tie", 6}}), STATE_PASSES, passes);
}

/// Shuffled keys that tie in their top three digits, in ties of 1 to 1,500 keys. Some are equal, and the longest ties
/// are the lowest and the highest keys of their type.
Trial trial_of_ties(Type type, std::optional<Type> value_type) {
  const uint32_t width = 8 * size_of(type);
  const uint64_t sign = uint64_t{1} << 23;
  std::vector<uint64_t> tops;
  for (const uint64_t top : {uint64_t{0}, sign - 1, sign, 2 * sign - 1}) tops.insert(tops.end(), 1500, top);
  for (uint64_t length = 1; length <= 150; ++length) tops.insert(tops.end(), length, random_bits(2, length) >> 40);
  for (size_t i = 1; i < tops.size(); ++i) std::swap(tops[i], tops[random_bits(3, i) % (i + 1)]);

  Array keys(type, {tops.size()});
  for (size_t i = 0; i < tops.size(); ++i) {
    const uint64_t low = i % 8 == 0 ? 0 : i % 8 == 1 ? ~uint64_t{0} : random_bits(4, i);
    const uint64_t key = (tops[i] << 40 | low >> 24) >> (64 - width);
    std::memcpy(&keys.bytes()[i * size_of(type)], &key, size_of(type));
  }
  Arrays inputs;
  inputs.push_back(std::move(keys));
  if (value_type) inputs.push_back(generate_array(*value_type, {tops.size()}, {}, Use::keys));
  return {find_problem("sort"), adopt_inputs(find_problem("sort"), {}, std::move(inputs))};
}

TEST_SUITE_BEGIN("compute");

TEST_CASE("tuned sort stays stable when atomics are served out of lane order") {
  const test::Tamper scramble = editing<SortParams>("sort/scatter_digits", [](SortParams& p) { p.scramble = 3; });
  check_passes(trial_of("sort", {Type::i32, {40009}}), {}, scramble);
  check_passes(trial_of("sort", {Type::u32, {40009}, {option::value_type(Type::u32)}}), {}, scramble);
  check_passes(test::descending(trial_of("sort", {Type::i32, {40009}})), {}, scramble);
}

TEST_CASE("tuned sort is stable when two or three keys are common among many rare ones") {
  for (const uint64_t common : {2, 3}) {
    const auto key = [=](uint64_t i) {
      const uint64_t bits = random_bits(1, i);
      return bits % 8 == 0 ? bits >> 32 : random_bits(2, (bits >> 8) % common) >> 32;
    };
    check_passes(test::trial_from<uint32_t>("sort", 40009, key), {});
    check_passes(test::trial_from<uint32_t>("sort", 40009, key, Type::u32), {});
  }
}

TEST_CASE("tuned sort keeps the bits and the order of zeros and NaNs") {
  constexpr std::array<uint32_t, 6> bits{0, 0x8000'0000, 0x7fc0'0001, 0xffc0'0002, 0xbf80'0000, 0x7f80'0000};
  // With the two zeros alone, no digit varies.
  for (const size_t kinds : {size_t{2}, bits.size()}) {
    std::vector<float> keys(70001);
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = std::bit_cast<float>(bits.at(random_bits(1, i) % kinds));
    check_passes(trial_with("sort", Array::of(keys)), {});
    check_passes(test::descending(trial_with("sort", Array::of(keys))), {});
  }
}

TEST_CASE("tuned sort is right when it holds keys back from tile to tile, and leaves passes out") {
  for (const uint32_t crowd : {0, 256}) {
    const Tuning holding{{"sort.large_from", 0},         {"sort.buckets_from", 32}, {"sort.crowd", crowd},
                         {"sort.runs_per_processor", 2}, {"sort.grain", 4},         {"sort.pair_grain", 4}};
    // Several tiles to each run.
    const uint64_t count = test::vulkan_device().capabilities().software ? 70001 : 9000011;
    check_passes(trial_of("sort", {Type::f32, {count}}, Distribution::special), holding);
    check_passes(trial_of("sort", {Type::f32, {count}}, Distribution::skewed), holding);
    check_passes(test::descending(trial_of("sort", {Type::i32, {count}}, Distribution::special)), holding);
    check_passes(trial_of("sort", {Type::i32, {count}, {option::value_type(Type::f64)}}), holding);
    check_passes(trial_of("sort", {Type::i32, {count}, {option::value_type(Type::f64)}}, Distribution::narrow),
                 holding);
  }
}

TEST_CASE("tuned sort is right when more keys are left over than it has room to hold back") {
  const Tuning holding{{"sort.large_from", 0}, {"sort.runs_per_processor", 2}, {"sort.grain", 4}};
  // A tile has one key of each low digit, and zeros. So in some tiles, all but one stream end three past a sector.
  const Capabilities& device = test::vulkan_device().capabilities();
  const Algorithm& sort = find_algorithm("sort");
  const Plan plan = make_plan(sort, sort.variant("tuned"), {Type::u32, {1 << 20}}, device, in_passes(holding));
  const auto& constants = std::get<Dispatch>(plan.steps.back().work).kernel.constants;
  const size_t tile = size_t{constants.at(0)} * constants.at(1);
  std::vector<uint32_t> keys(tile * 8 * 2 * std::max(device.multiprocessors, 8U));
  for (size_t i = 0; i < keys.size(); ++i)
    keys[i] = uint32_t(random_bits(1, i) << 8 | (i % tile < RADIX ? i % tile : 0));
  check_passes(trial_with("sort", Array::of(keys)), holding);
}

TEST_CASE("tuned sort leaves low digits out only if few keys tie above them") {
  // The draws differ from process to process. Each mean is so far from 6 that chance cannot cross it.
  const auto masked = [](uint64_t mask) { return [=](uint64_t i) { return random_bits(1, i) & mask; }; };
  check_choice(0b1'1110'0000, masked(~uint64_t{0}));
  check_choice(0b1'0001'1000, masked(0x00ff'ffff'ffff));
  check_choice(0b1'1001'0000, masked(0xff00'00ff'ff00'ff00));
  // No digit below the cut varies, so no ties are left to break.
  check_choice(0b0'1110'0000, masked(0xffff'ff00'0000'0000));
  // One long tie among short ones; a hundred keys to every tie; and one tie of all.
  check_choice(0b0'1111'1111, [](uint64_t i) { return random_bits(1, i % 10 == 0 ? 0 : i); });
  check_choice(0b0'1111'1111, [](uint64_t i) { return random_bits(1, i % 700) ^ i % 251; });
  check_choice(0b0'0000'0001, masked(0));
}

TEST_CASE("tuned sort breaks ties that are longer than its tiles, if the sample misses them") {
  const test::Tamper blind = [](Plan& plan) {
    for (const char* kernel : {"sort/count_digits", "sort/survey"}) {
      editing<SortParams>(kernel, [](SortParams& p) { p.tie_limit = ~0U; })(plan);
    }
  };
  const Tuning sampling{{"sort.mean_tie", 6}, {"sort.tie_groups", 8}};
  check_passes(trial_of_ties(Type::u64, {}), sampling, blind);
  check_passes(trial_of_ties(Type::i64, Type::u32), sampling, blind);
  check_passes(trial_of_ties(Type::f64, Type::u64), sampling, blind);
  check_passes(trial_of_ties(Type::i32, Type::u32), sampling, blind);
  check_passes(trial_of_ties(Type::f32, {}), sampling, blind);
  check_passes(test::descending(trial_of_ties(Type::i64, Type::u32)), sampling, blind);
  check_passes(test::descending(trial_of_ties(Type::f64, Type::u64)), sampling, blind);
}

TEST_CASE("tuned unique leaves low digits out, unless its keys are dense enough for the bitmap") {
  const Tuning both{{"sort.mean_tie", 6}, {"unique.bitmap_from", 1 << 15}};
  for (const uint32_t span : {20, 24, 64}) {
    std::vector<uint64_t> keys(40000);
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = random_bits(1, i % 30000) >> (64 - span);
    const Trial trial = trial_with("unique", Array::of(keys));
    check_passes(trial, both);
    if (span != 20) continue;
    test::check_state(trial, both, STATE_SPAN, span);
    // A sample that sees no ties asks for a cut above the bitmap's first digit. The counts that are made for the cut
    // would not outlast the pass over that digit, so the bitmap must stay unused.
    test::check_state(trial, both, STATE_SPAN, 0,
                      editing<SampleParams>("sort/sample_ties", [](SampleParams& p) { p.draws = 0; }));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace twinbench
