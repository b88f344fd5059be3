// The tuned sort's passes of one launch each. Only NVIDIA's GPUs take them, and the simulator.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>

#include "harness/machine/machine.hpp"
#include "params/sort.h"
#include "tests/support/tuned.hpp"

namespace twinbench {
namespace {

using test::descending;
using test::trial_from;
using test::trial_of;

/// Fills a squad of the smallest tiles and part of another, and ends in a ragged tile.
constexpr uint64_t two_squads = 20001;

/// An NVIDIA GPU's devices, or else the simulator's.
std::vector<Device*> relaying_devices() {
  if (test::vulkan_device().capabilities().nvidia) return test::devices();
  static const Machine simulator({.device = "sim"});
  return simulator.devices();
}

Tuning by_relays(Tuning tuning = {}) {
  tuning.insert({{"sort.sample_up_to", 0},
                 {"sort.steps_up_to", 0},
                 {"sort.relays", 1},
                 {"sort.relay_items", 2},
                 {"sort.rank_up_to", 512}});
  return tuning;
}

void check_relayed(const Trial& trial, const test::Tamper& tamper = {}, const Tuning& tuning = {}) {
  test::check_state(trial, by_relays(tuning), STATE_RELAYED, (1U << size_of(trial.task().type)) - 1, tamper,
                    relaying_devices());
}

Trial trial_of_pairs(Type type, Type value_type, Distribution distribution = Distribution::uniform) {
  return trial_of("sort", {type, {two_squads}, {option::value_type(value_type)}}, distribution);
}

TEST_CASE("relays sort keys of either width, with values of either width, for any count on the device") {
  check_relayed(trial_of("sort", {Type::i32, {two_squads}}, Distribution::skewed));
  check_relayed(trial_of("unique", {Type::f32, {two_squads}}, Distribution::special));
  check_relayed(trial_of_pairs(Type::f32, Type::u64, Distribution::special));
  check_relayed(trial_of_pairs(Type::i64, Type::u32, Distribution::skewed));
  for (const uint64_t count : {0, 1, 2048, 9001}) {
    check_relayed(trial_of("sort", {Type::f32, {two_squads}, {option::count(count)}}), {}, {{"sort.branches", 0}});
  }
}

TEST_CASE("relays sort in descending order") {
  check_relayed(descending(trial_of("sort", {Type::i32, {two_squads}}, Distribution::special)));
  check_relayed(descending(trial_of_pairs(Type::f32, Type::u32, Distribution::special)));
  check_relayed(descending(trial_of("sort", {Type::f64, {4099}})), {}, {{"sort.mean_tie", 6}});
  const auto gapped = [](uint64_t i) { return random_bits(1, i) & 0xff00'ff00; };
  check_relayed(descending(trial_from<int32_t>("sort", 4099, gapped)));
}

TEST_CASE("relays leave out the digits that never vary, the counted one too") {
  for (const uint32_t varying : {0xff00'ff00U, 0xff00'0000U, 0x00ff'00ffU}) {
    check_relayed(trial_from<int32_t>("sort", two_squads, [=](uint64_t i) { return random_bits(1, i) & varying; }));
  }
}

TEST_CASE("relays stay stable when atomics are served out of lane order") {
  const test::Tamper scramble = test::editing<SortParams>("sort/relay", [](SortParams& p) { p.scramble = 3; });
  check_relayed(trial_of("sort", {Type::f32, {4099}}), scramble);
  check_relayed(descending(trial_of("sort", {Type::u32, {4099}})), scramble);
  check_relayed(trial_of("sort", {Type::u32, {4099}, {option::value_type(Type::u64)}}, Distribution::narrow), scramble);
  // The last key shares its digit with those that fill the ragged tile up, and its lane is served after theirs.
  const auto key = [](uint64_t i) { return i == 1024 ? 0xff : i % 200; };
  check_relayed(trial_from<uint32_t>("sort", 1025, key), scramble);
}

TEST_CASE("pairs take relays only for their crowded digits, after a scatter or another relay") {
  const auto check_choice = []<class T>(T mask, Type value_type, uint32_t relayed, const test::Tamper& tamper) {
    const auto key = [=](uint64_t i) {
      return std::bit_cast<T>(uint32_t(random_bits(1, i)) & std::bit_cast<uint32_t>(mask));
    };
    test::check_state(trial_from<T>("sort", two_squads, key, value_type), by_relays({{"sort.relays", 2}}),
                      STATE_RELAYED, relayed, tamper, relaying_devices());
  };
  check_choice(-1, Type::u32, 0b0000, {});
  check_choice(int32_t(0x8383'8383), Type::u32, 0b1110, test::reverse_overlapping);
  check_choice(0x83ff'83ffU, Type::u64, 0b1010, {});
  check_choice(0x0f00'0f00U, Type::u32, 0b1000, {});
  check_choice(std::bit_cast<float>(0xc3ff'ffffU), Type::u32, 0b1000, {});
  // A run that starts again must not total its keys twice.
  check_choice(0x0f0fU, Type::u32, 0b0010,
               test::editing<SortParams>("sort/scatter_digits", [](SortParams& p) { p.scramble = 3; }));
}

TEST_CASE("what fills a ragged tile of pairs up is not written, though the top digit has only six bits") {
  // The sample sees keys of 26 bits, so the digits start at bits 10, 18 and 26. The simulator finds a stray write.
  const auto stray = [](uint64_t i) { return random_bits(1, i) >> (i == 7 ? 32 : 38); };
  const test::Tamper credulous = test::editing<SpreadParams>("sort/sample_buckets", [](SpreadParams& p) {
    p.seed = 1;
    p.draws = 64;
    p.most_in_part = p.most_in_cell = p.most_cell_ties = p.most_detail_ties = ~0U;
  });
  for (const auto& [setting, relayed] : {std::pair{0U, 0b000U}, std::pair{2U, 0b100U}}) {
    const Tuning tuning = by_relays({{"sort.relays", setting}, {"sort.buckets_from", 0}});
    const Trial trial = trial_from<int32_t>("sort", two_squads, stray, Type::u32);
    test::check_state(trial, tuning, STATE_RELAYED, relayed, credulous, relaying_devices());
    test::check_state(descending(trial), tuning, STATE_RELAYED, relayed, credulous, relaying_devices());
  }
}

TEST_CASE("a relay counts for the tiles that do not answer") {
  const test::Tamper deaf = test::editing<SortParams>("sort/relay", [](SortParams& p) { p.relays = 0; });
  check_relayed(trial_from<int32_t>("sort", 18001, [](uint64_t i) { return random_bits(1, i) % 200; }), deaf);
}

TEST_CASE("relays are right with more workgroups than the GPU holds, and with more tiles than their ring has rows") {
  const test::Tamper crowded = [](Plan& plan) {
    for (Step& step : plan.steps) {
      if (step.label().starts_with("sort/relay")) std::get<Dispatch>(step.work).grid[0] *= 8;
    }
  };
  // The simulator would take minutes to go round the ring.
  const bool is_quick = test::vulkan_device().capabilities().nvidia;
  const uint64_t count = is_quick ? uint64_t{5} * LEDGER_RING * RELAY_THREADS + 1 : two_squads;
  check_relayed(trial_of("sort", {Type::u32, {count}}, Distribution::skewed), crowded);
}

TEST_CASE("relays share their barriers with the other ways, which they leave alone") {
  const Tuning steps{{"sort.steps_up_to", 1 << 22}};
  const Tuning buckets{{"sort.buckets_from", 0}};
  for (const Tuning& other_way : {steps, buckets}) {
    check_relayed(trial_of("sort", {Type::i32, {two_squads}}, Distribution::skewed), test::reverse_overlapping,
                  other_way);
  }
  test::check_state(trial_of("sort", {Type::i32, {90003}}), by_relays(steps), STATE_RELAYED, 0,
                    test::reverse_overlapping, relaying_devices());
  const Tuning bitmap{{"unique.bitmap_from", 1 << 15}};
  const auto dense = [](uint64_t i) { return random_bits(1, i) % (1 << 20); };
  test::check_state(trial_from<uint32_t>("unique", 40001, dense), by_relays(bitmap), STATE_RELAYED, 0,
                    test::reverse_overlapping, relaying_devices());
}

}  // namespace
}  // namespace twinbench
