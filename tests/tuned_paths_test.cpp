// The paths of the tuned kernels that ordinary sizes and well-behaved hardware never take.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "harness/check/trial.hpp"
#include "params/reduce.h"
#include "params/scan.h"
#include "params/sort.h"
#include "params/unique.h"
#include "tests/support/devices.hpp"

namespace twinbench {
namespace {

using Tamper = std::function<void(Plan&)>;

/// Edits the parameter struct, the last argument, of each launch of `kernel`.
template <class Params, class Edit>
Tamper editing(const std::string& kernel, Edit edit) {
  return [=](Plan& plan) {
    int edited = 0;
    for (Step& step : plan.steps) {
      auto& dispatch = std::get<Dispatch>(step.work);
      if (dispatch.kernel.name != kernel) continue;
      Params params;
      std::memcpy(&params, std::get<ValueArgument>(dispatch.arguments.back()).bytes.data(), sizeof(params));
      edit(params);
      dispatch.arguments.back() = value(params);
      ++edited;
    }
    REQUIRE(edited > 0);
  };
}

/// Checks the tuned variant on every device, and returns what each made.
std::vector<Arrays> check_tuned(const Trial& trial, const Tuning& tuning, const Tamper& tamper = {}) {
  const Algorithm& algorithm = find_algorithm(trial.problem().name);
  std::vector<Arrays> results;
  for (Device* device : test::devices()) {
    Plan plan = make_plan(algorithm, algorithm.variant("tuned"), trial.task(), device->capabilities(), tuning);
    if (tamper) tamper(plan);
    Outcome outcome = trial.run(*device, plan);
    const std::string where = algorithm.name + " " + task_flags(trial.task()) + " on " + device->capabilities().driver;
    CHECK_MESSAGE(outcome.verdict.passed(), where, "\n", outcome.verdict.report());
    results.push_back(std::move(outcome.outputs));
  }
  return results;
}

Trial trial_of(const char* algorithm, const Task& task, Distribution distribution = Distribution::uniform) {
  return {find_problem(algorithm), task, {distribution}};
}

Trial trial_with(const char* algorithm, Array input) {
  Arrays inputs;
  inputs.push_back(std::move(input));
  return {find_problem(algorithm), adopt_inputs(find_problem(algorithm), {}, std::move(inputs))};
}

/// Integers that differ only in their low `span` bits.
Trial unique_within(Type type, uint64_t count, uint32_t span) {
  Array keys = generate_array(bits_of(type), {count}, {}, Use::keys);
  const uint64_t mask = (uint64_t{1} << span) - 1;
  const uint64_t common = 0xf00d'cafe'a5a5'a5a5 & ~mask;
  if (size_of(type) == 4) {
    for (uint32_t& key : keys.as<uint32_t>()) key = uint32_t((key & mask) | common);
  } else {
    for (uint64_t& key : keys.as<uint64_t>()) key = (key & mask) | common;
  }
  return trial_with("unique", Array::copy_of(type, {count}, keys.bytes()));
}

TEST_SUITE_BEGIN("compute");

TEST_CASE("tuned scan gives the same bits when the tiles that it waits for never publish") {
  // 64 threads make rows of 63 tiles, so this spans three rows. Muting every 62nd tile silences the first row's last.
  const Tuning short_rows{{"scan.small_threads", 64}, {"scan.small_vectors", 4}};
  for (const Type type : {Type::u32, Type::f32, Type::f64}) {
    const Trial trial = trial_of("scan", {type, {130 * 4096 / size_of(type) + 5}});
    const auto usual = check_tuned(trial, short_rows);
    for (const uint32_t mute_every : {1, 3, 62}) {
      const auto muted = check_tuned(trial, short_rows, editing<ScanParams>("scan/tuned", [=](ScanParams& p) {
                                       p.mute_every = mute_every;
                                       p.patience = 2;
                                     }));
      for (size_t i = 0; i < usual.size(); ++i) CHECK(difference(usual[i], muted[i]).identical());
    }
  }
}

TEST_CASE("tuned reduce gives the same bits when the totals that it gathers never come") {
  const Tuning gathering{{"reduce.gather_below", 25}, {"reduce.threads", 128}, {"reduce.vectors", 1}};
  // Three workgroups; and one for every thread, some with two tiles.
  for (const uint64_t bytes : {5000, 300008}) {
    for (const Task& task :
         {Task{.type = Type::f32}, Task{.type = Type::f64}, Task{.type = Type::i64, .op = Op::min}}) {
      Task sized = task;
      sized.shape = {bytes / size_of(task.type)};
      const Trial trial = trial_of("reduce", sized);
      const auto usual = check_tuned(trial, gathering);
      for (const uint32_t mute_every : {1, 2}) {
        const auto muted = check_tuned(trial, gathering, editing<ReduceParams>("reduce/tuned", [=](ReduceParams& p) {
                                         REQUIRE(p.patience != 0);
                                         p.mute_every = mute_every;
                                       }));
        for (size_t i = 0; i < usual.size(); ++i) CHECK(difference(usual[i], muted[i]).identical());
      }
    }
  }
}

TEST_CASE("tuned scan is right with tickets and without") {
  for (const uint32_t tickets : {0, 1}) {
    const Tuning tuning{{"scan.tickets", tickets}};
    check_tuned(trial_of("scan", {.type = Type::u32, .shape = {100003}, .exclusive = tickets != 0}), tuning);
  }
}

TEST_CASE("tuned reduce and scan of floats give the same bits on every run") {
  for (const char* algorithm : {"reduce", "scan"}) {
    const Trial trial = trial_of(algorithm, {Type::f32, {(1 << 20) + 7}});
    const auto first = check_tuned(trial, {});
    for (int run = 0; run < 3; ++run) {
      const auto again = check_tuned(trial, {});
      for (size_t i = 0; i < first.size(); ++i) CHECK(difference(first[i], again[i]).identical());
    }
  }
}

TEST_CASE("tuned sort stays stable when atomics are served out of lane order") {
  const Tamper scramble = editing<SortParams>("sort/scatter_digits", [](SortParams& p) { p.scramble = 3; });
  check_tuned(trial_of("sort", {Type::i32, {40009}}), {}, scramble);
  check_tuned(trial_of("sort", {.type = Type::u32, .shape = {40009}, .value_type = Type::u32}), {}, scramble);
}

TEST_CASE("tuned sort keeps the bits and the order of zeros and NaNs") {
  constexpr std::array<uint32_t, 6> bits{0, 0x8000'0000, 0x7fc0'0001, 0xffc0'0002, 0xbf80'0000, 0x7f80'0000};
  // With the two zeros alone, no digit varies.
  for (const size_t kinds : {size_t{2}, bits.size()}) {
    std::vector<float> keys(70001);
    for (size_t i = 0; i < keys.size(); ++i) keys[i] = std::bit_cast<float>(bits.at(random_bits(1, i) % kinds));
    check_tuned(trial_with("sort", Array::of(keys)), {});
  }
}

TEST_CASE("tuned sort is right when it holds keys back from tile to tile, and leaves passes out") {
  for (const uint32_t crowd : {0, 256}) {
    const Tuning holding{{"sort.large_from", 0},
                         {"sort.crowd", crowd},
                         {"sort.runs_per_processor", 2},
                         {"sort.grain", 4},
                         {"sort.pair_grain", 4}};
    // Several tiles to each run.
    const uint64_t count = test::vulkan_device().capabilities().software ? 70001 : 9000011;
    check_tuned(trial_of("sort", {Type::f32, {count}}, Distribution::special), holding);
    check_tuned(trial_of("sort", {Type::f32, {count}}, Distribution::skewed), holding);
    check_tuned(trial_of("sort", {.type = Type::i32, .shape = {count}, .value_type = Type::f64}), holding);
    check_tuned(trial_of("sort", {.type = Type::i32, .shape = {count}, .value_type = Type::f64}, Distribution::narrow),
                holding);
  }
}

TEST_CASE("tuned sort is right when some passes count from notes, and others from the keys") {
  // Digits 0, 4 and 5 have few values, so their scatters leave notes. Digits 1 and 6 never vary, and are left out.
  std::vector<uint64_t> keys(70001);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = random_bits(1, i) & 0xff00'0103'ffff'0081;
  const Trial trial = trial_with("sort", Array::of(keys));
  const Tuning noting{{"sort.wide_notes", 1}, {"sort.large_from", 0}, {"sort.wide_grain", 4}};
  check_tuned(trial, noting);
  check_tuned(trial, noting, editing<SortParams>("sort/scatter_digits", [](SortParams& p) { p.scramble = 3; }));
  check_tuned(trial_of("sort", {.type = Type::f64, .shape = {70001}, .value_type = Type::u32}, Distribution::skewed),
              noting);
}

TEST_CASE("tuned sort is right when more keys are left over than it has room to hold back") {
  const Tuning holding{{"sort.large_from", 0}, {"sort.runs_per_processor", 2}, {"sort.grain", 4}};
  // A tile has one key of each low digit, and zeros. So in some tiles, all but one stream end three past a sector.
  const Capabilities& device = test::vulkan_device().capabilities();
  const Algorithm& sort = find_algorithm("sort");
  const Plan plan = make_plan(sort, sort.variant("tuned"), {Type::u32, {1 << 20}}, device, holding);
  const auto& constants = std::get<Dispatch>(plan.steps.back().work).kernel.constants;
  const size_t tile = size_t{constants.at(0)} * constants.at(1);
  std::vector<uint32_t> keys(tile * 8 * 2 * std::max(device.multiprocessors, 8U));
  for (size_t i = 0; i < keys.size(); ++i)
    keys[i] = uint32_t(random_bits(1, i) << 8 | (i % tile < RADIX ? i % tile : 0));
  check_tuned(trial_with("sort", Array::of(keys)), holding);
}

TEST_CASE("tuned unique is right through the bitmap, on either side of each span that changes its course") {
  const Tuning eager{{"unique.bitmap_from", 1 << 15}};
  // 40,000 keys get a bitmap of 2^20 bits. Up to 2^18, they need no sorting at all.
  for (const uint32_t span : {0, 5, 16, 17, 18, 19, 20, 21}) check_tuned(unique_within(Type::i32, 40000, span), eager);
  // Up to 2^26, they are sorted by one digit only.
  for (const uint32_t span : {26, 27}) check_tuned(unique_within(Type::u32, 1 << 22, span), eager);
  for (const uint32_t span : {18, 20, 33}) check_tuned(unique_within(Type::u64, 40000, span), eager);
  // Of the subgroups in one workgroup, some read only dense rows of the bitmap and others only sparse ones.
  std::vector<uint32_t> uneven(40000);
  for (size_t i = 0; i < uneven.size(); ++i) uneven[i] = uint32_t(random_bits(1, i) % (i % 16 == 0 ? 65536 : 16384));
  check_tuned(trial_with("unique", Array::of(uneven)), eager);
  // Nearly all keys lie in one bucket and a few far beyond it, so that some miss their tile's window.
  check_tuned(trial_with("unique", generate_below(Type::u32, {300007}, {Distribution::skewed}, 1 << 23)), eager);
}

TEST_CASE("tuned unique is right whether it sums or scans the counts of its chunks") {
  // More chunks than a workgroup sums in one round.
  const uint64_t chunk = uint64_t{CHUNK_ROWS} * test::vulkan_device().capabilities().subgroup_width;
  const Trial trial =
      trial_of("unique", {Type::u32, {chunk * (CHUNK_ROWS * UNIQUE_THREADS + 33) + 1}}, Distribution::narrow);
  for (const uint32_t sum_up_to : {0, 4096}) check_tuned(trial, {{"unique.sum_up_to", sum_up_to}});
}

TEST_CASE("tuned transpose is right in the large tiles") {
  const Tuning large{{"transpose.large_from", 0}};
  for (const Shape& shape : {Shape{2, 388, 132}, Shape{389, 131}}) {
    for (const Type type : {Type::f32, Type::f64}) check_tuned(trial_of("transpose", {type, shape}), large);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace twinbench
