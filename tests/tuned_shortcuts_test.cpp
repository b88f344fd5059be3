// The tuned kernels' short cuts for small arrays and for evenly spread data, and their ways back when data is not so.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "params/indexed.h"
#include "params/unique.h"
#include "tests/support/devices.hpp"
#include "tests/support/tuned.hpp"

namespace twinbench {
namespace {

using test::check_state;
using test::check_tuned;
using test::descending;
using test::editing;
using test::trial_from;
using test::trial_of;
using test::trial_with;

constexpr uint32_t all_four_passes = 0b0'1111;
constexpr uint32_t two_passes_and_buckets = 0b1'0011;
constexpr uint32_t one_pass_and_lists = 0b1;

Tuning by_bucket() { return {{"sort.buckets_from", 0}, {"sort.sample_up_to", 0}}; }

Tuning by_sample() { return {{"sort.sample_up_to", 1 << 18}}; }

/// Has so few intervals that each takes several batches.
test::Tamper long_intervals() {
  return [](Plan& plan) {
    const auto last = std::ranges::find(plan.steps, "sort/sort_intervals",
                                        [](const Step& step) { return std::get<Dispatch>(step.work).kernel.name; });
    REQUIRE(last != plan.steps.end());
    const auto& shape = std::get<Dispatch>(last->work).kernel.constants;
    const uint32_t room = shape[0] * shape[1];
    for (const char* kernel : {"sort/deal_tiles", "sort/sort_intervals"}) {
      editing<SmallSortParams>(
          kernel, [&](SmallSortParams& p) { p.intervals = std::max(2U, std::bit_floor(p.count / room / 2)); })(plan);
    }
  };
}

/// The sample finds any keys even.
test::Tamper credulous(uint32_t draws = 2048) {
  return editing<SpreadParams>("sort/sample_buckets", [=](SpreadParams& p) {
    p.draws = draws;
    p.most_in_part = p.most_in_cell = p.most_cell_ties = p.most_detail_ties = p.most_listed_ties = ~0U;
  });
}

/// A bucket of every size from a few keys to several of the largest tiles; and buckets whose keys share a few bins.
uint64_t lumpy(uint64_t i) {
  const uint64_t bits = random_bits(1, i);
  return random_bits(2, std::countr_zero(bits)) << 16 | (i % 2 == 0 ? bits >> 48 : bits >> 59);
}

/// Keys of 26 bits, and a few of 32.
uint64_t stray(uint64_t i) { return random_bits(1, i) >> (i % 20011 == 7 ? 32 : 38); }

float mostly_even(uint64_t i) {
  constexpr std::array<uint32_t, 7> odd{0, 0x8000'0000, 0x7fc0'0001, 0xffc0'0002, 0x7f80'0000, 0xff7f'ffff, 1};
  const uint64_t bits = random_bits(1, i);
  return i % 499 == 0 ? std::bit_cast<float>(odd.at(bits % odd.size())) : float(unit_interval(bits) - 0.25);
}

TEST_SUITE_BEGIN("compute");

TEST_CASE("tuned sort by sample is stable, however long an interval is") {
  for (const test::Tamper& tamper : {test::Tamper{}, long_intervals()}) {
    const auto check = [&](const char* algorithm, const Task& task, Distribution distribution) {
      check_tuned(trial_of(algorithm, task, distribution), by_sample(), tamper);
    };
    check("sort", {Type::i32, {16001}, {option::value_type(Type::u64)}}, Distribution::special);
    check("sort", {Type::f32, {16383}, {option::value_type(Type::u32)}}, Distribution::special);
    check("sort", {Type::f32, {12001}, {option::descending(true)}}, Distribution::special);
    check("sort", {Type::u32, {12001}, {option::begin_bit(3), option::end_bit(9)}}, Distribution::uniform);
    check("sort", {Type::f64, {12001}}, Distribution::special);
    check("argsort", {Type::f64, {12001}}, Distribution::equal);
    check("unique", {Type::u32, {16384}}, Distribution::narrow);
  }
}

TEST_CASE("tuned sort by sample is right when keys crowd into few bins") {
  // Keys of every magnitude, and a few values that lie far apart.
  const auto any_size = [](uint64_t i) { return random_bits(1, i) >> 32 >> random_bits(2, i) % 32; };
  const auto few = [](uint64_t i) { return random_bits(1, random_bits(2, i) % 97) >> 32; };
  for (const std::optional<Type> values : {std::optional<Type>{}, std::optional(Type::u32)}) {
    check_tuned(trial_from<uint32_t>("sort", 16001, any_size, values), by_sample(), long_intervals());
    check_tuned(trial_from<uint32_t>("sort", 16001, few, values), by_sample());
  }
}

TEST_CASE("tuned sort goes by bucket only if its keys are spread evenly") {
  const auto chooses = [](uint32_t passes, const Trial& trial) {
    check_state(trial, by_bucket(), STATE_PASSES, passes);
  };
  chooses(two_passes_and_buckets, trial_of("sort", {Type::i32, {100003}}));
  chooses(0b1'1100, trial_of("sort", {Type::f32, {100003}}, Distribution::reversed));
  chooses(two_passes_and_buckets, trial_of("sort", {Type::u32, {100003}, {option::value_type(Type::u32)}}));
  // With 27 varying bits, the digits do not lie on bytes.
  chooses(two_passes_and_buckets,
          trial_from<int32_t>("sort", 100003, [](uint64_t i) { return ~(random_bits(1, i) >> 37); }));
  chooses(all_four_passes, trial_of("sort", {Type::i32, {40009}}, Distribution::skewed));
  chooses(all_four_passes, trial_of("sort", {Type::f32, {40009}}, Distribution::special));
}

TEST_CASE("tuned sort is right when buckets overflow or crowd, if the sample misses that") {
  check_tuned(trial_from<int32_t>("sort", 70001, lumpy), by_bucket(), credulous());
  check_tuned(trial_from<uint32_t>("sort", 70001, lumpy, Type::u32), by_bucket(), credulous());
  check_tuned(trial_of("sort", {Type::f32, {70001}}, Distribution::skewed), by_bucket(), credulous());
}

TEST_CASE("tuned sort is right when keys lie outside the range that the sample saw") {
  check_tuned(trial_from<int32_t>("sort", 70001, stray), by_bucket(), credulous(64));
  for (const char* algorithm : {"sort", "unique"}) {
    check_tuned(trial_from<float>(algorithm, 70001, mostly_even), by_bucket(), credulous(8));
  }
}

TEST_CASE("a descending sort goes by bucket too, and is right when buckets overflow or keys stray") {
  const auto chooses = [](uint32_t passes, const Trial& trial) {
    check_state(descending(trial), by_bucket(), STATE_PASSES, passes);
  };
  chooses(two_passes_and_buckets, trial_of("sort", {Type::i32, {100003}}));
  chooses(0b1'1100, trial_of("sort", {Type::f32, {100003}}));
  const auto repeating = [](uint64_t i) { return ~(random_bits(1, i % 90001) >> 37); };
  chooses(two_passes_and_buckets, trial_from<int32_t>("sort", 100003, repeating, Type::u32));
  check_tuned(descending(trial_from<int32_t>("sort", 70001, lumpy, Type::u32)), by_bucket(), credulous());
  check_tuned(descending(trial_of("sort", {Type::f32, {70001}}, Distribution::skewed)), by_bucket(), credulous());
  check_tuned(descending(trial_from<int32_t>("sort", 70001, stray)), by_bucket(), credulous(64));
  check_tuned(descending(trial_from<float>("sort", 70001, mostly_even)), by_bucket(), credulous(8));
}

TEST_CASE("tuned unique reads rows of its bitmap two at a time, one at a time, and bit by bit") {
  // The bitmap is full at its start, and one sixteenth full at its end.
  const auto thinning = [](uint64_t i) { return std::pow(unit_interval(random_bits(1, i)), 2) * (1 << 19); };
  check_state(trial_from<uint32_t>("unique", 70001, thinning), {{"unique.bitmap_from", 1 << 15}}, STATE_SPAN, 19);
}

TEST_CASE("tuned scatter groups its indices only if they jump about") {
  const Tuning grouping{{"scatter.group_from", 0}};
  const auto within_few_indices =
      editing<GroupingParams>("scatter/survey", [](GroupingParams& p) { p.region_bits = 6; });
  for (const Type type : {Type::i32, Type::u64}) {
    // 70,001 places take 17 bits, so the digit starts in the second byte.
    check_state(trial_of("scatter", {type, {70001}}), grouping, STATE_PASSES, 0b10, within_few_indices);
  }
  check_state(trial_of("scatter", {Type::i32, {70001}}, Distribution::sorted), grouping, STATE_PASSES, 0,
              within_few_indices);
}

TEST_CASE("tuned convolve is right for each way through a tile, and from one tile to the next") {
  for (const Shape& filter : {Shape{5, 5}, Shape{9, 9}, Shape{11, 11}, Shape{7, 13}}) {
    const Tuning deep{{"convolve.tiles_down", 3}, {"convolve.wide_tiles_down", 3}};
    for (const uint64_t columns : {392, 391}) {
      check_tuned(trial_of("convolve", {Type::f32, {83, columns}, {option::filter(filter)}}), deep);
    }
  }
}

TEST_SUITE_END();

// These need millions of keys, which would take too long at every subgroup width.
TEST_CASE("tuned sort deals even keys out to lists, and makes its second pass after all if one overflows") {
  const Tuning listing{{"sort.buckets_from", 22}, {"sort.lists_from", 22}};
  constexpr uint64_t count = 4200001;
  check_state(trial_of("sort", {Type::i32, {count}}), listing, STATE_PASSES, one_pass_and_lists);
  // With 27 varying bits, the digits do not lie on bytes.
  const auto even = [](uint64_t i) { return ~(random_bits(1, i) >> 37); };
  check_state(trial_from<int32_t>("sort", count, even), listing, STATE_PASSES, one_pass_and_lists);
  // Three passes would do for these. With fewer bits, or more crowded, they take them.
  const auto below = [](int64_t bound) { return [=](uint64_t i) { return ~int64_t(random_bits(1, i) % bound); }; };
  check_state(trial_from<int32_t>("sort", count, below(1 << 21)), listing, STATE_PASSES, one_pass_and_lists);
  check_state(trial_from<int32_t>("sort", count, below(1 << 20)), listing, STATE_PASSES, 0b111);
  check_state(trial_from<int32_t>("sort", count, below(9 << 19)), listing, STATE_PASSES, 0b111);
  const auto narrow_with_frequent = [&](uint64_t i) { return below(1 << 22)(i % 39989 == 0 ? 0 : i); };
  check_state(trial_from<int32_t>("sort", count, narrow_with_frequent), listing, STATE_PASSES, two_passes_and_buckets);
  const auto narrow_with_stray = [&](uint64_t i) { return i == 77 ? 5 : below(1 << 22)(i); };
  check_state(trial_from<int32_t>("sort", count, narrow_with_stray), listing, STATE_PASSES, 0b1'1111, credulous(64));
  const auto one_frequent = [&](uint64_t i) { return even(i % 39989 == 0 ? 0 : i); };
  check_state(trial_from<int32_t>("sort", count, one_frequent), listing, STATE_PASSES, two_passes_and_buckets);
  // Lists have no room for a bit that the sample missed.
  const auto one_stray = [&](uint64_t i) { return i == 77 ? 5 : even(i); };
  check_state(trial_from<int32_t>("sort", count, one_stray), listing, STATE_PASSES, 0b1'0111, credulous(64));
  check_state(trial_of("unique", {Type::u32, {count}}), listing, STATE_PASSES, one_pass_and_lists);
}

TEST_CASE("a descending sort goes by lists too") {
  const Tuning listing{{"sort.buckets_from", 22}, {"sort.lists_from", 22}};
  const auto chooses = [&](uint32_t passes, const auto& key_at) {
    check_state(descending(trial_from<int32_t>("sort", 4200001, key_at)), listing, STATE_PASSES, passes);
  };
  chooses(one_pass_and_lists, [](uint64_t i) { return random_bits(1, i); });
  chooses(one_pass_and_lists, [](uint64_t i) { return ~(random_bits(1, i) >> 37); });
  chooses(two_passes_and_buckets, [](uint64_t i) { return random_bits(1, i % 39989 == 0 ? 0 : i); });
}

TEST_CASE("tuned sort is right when lists are empty, or their keys crowd into a few bins") {
  const Tuning listing{{"sort.buckets_from", 22}, {"sort.lists_from", 22}};
  const auto clumped = [](uint64_t i) {
    const uint64_t bits = random_bits(1, i);
    return (bits >> 32) % 60000 << 16 | bits % 61;
  };
  check_state(trial_from<uint32_t>("sort", 4200001, clumped), listing, STATE_PASSES, one_pass_and_lists, credulous());
}

TEST_CASE("tuned unique deals even keys out to lists, and sorts after all if one overflows") {
  const Tuning listing{{"unique.bitmap_from", 1 << 21}, {"unique.lists_from", 22}};
  const auto even = [](uint64_t i) { return ~(random_bits(1, i) >> 37); };
  check_state(trial_from<int32_t>("unique", 4200001, even), listing, STATE_PASSES, ALREADY_MARKED);
  const auto one_frequent = [&](uint64_t i) { return even(i % 9973 == 0 ? 0 : i); };
  check_state(trial_from<int32_t>("unique", 4200001, one_frequent), listing, STATE_PASSES, 0b1100);
}

}  // namespace
}  // namespace twinbench
