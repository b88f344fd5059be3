// The paths of the tuned kernels that ordinary sizes and well-behaved hardware never take. Sort has its own file.
#include <doctest/doctest.h>

#include <numeric>

#include "harness/base/twins.hpp"
#include "harness/machine/machine.hpp"
#include "params/look_back.h"
#include "params/reduce.h"
#include "params/unique.h"
#include "tests/support/devices.hpp"
#include "tests/support/tuned.hpp"
#include "twinbench/calls.hpp"

namespace twinbench {
namespace {

using test::check_tuned;
using test::editing;
using test::trial_of;
using test::trial_with;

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

TEST_CASE("tuned reduce and bbox are planned for a GPU with only 128 threads to a workgroup") {
  Capabilities gpu = typical_gpu();
  gpu.limits.threads = 128;
  for (const char* name : {"reduce", "bbox"}) {
    const Algorithm& algorithm = find_algorithm(name);
    const Plan plan = make_plan(algorithm, algorithm.variant("tuned"), {Type::f32, {100003, 3}}, gpu);
    CHECK(std::get<Dispatch>(plan.steps.at(0).work).block[0] == 128);
  }
}

TEST_CASE("tuned scan needs a launch to clear its slots only with tickets, or a count on the device") {
  const Algorithm& scan = find_algorithm("scan");
  const auto launches = [&](const Task& task, uint32_t tickets) {
    return make_plan(scan, scan.variant("tuned"), task, typical_gpu(), {{"scan.tickets", tickets}}).steps.size();
  };
  for (const uint64_t count : {1 << 16, 1 << 28}) {
    CHECK(launches({Type::u32, {count}}, 0) == 1);
    CHECK(launches({Type::u32, {count}}, 1) == 2);
    CHECK(launches({Type::u32, {count}, {option::count(5)}}, 0) == 2);
  }
}

TEST_CASE("tuned scratch stays within a share of the input, and a fixed allowance") {
  const auto check_scratch = [](const char* name, double share, double allowance) {
    CAPTURE(name);
    const Algorithm& algorithm = find_algorithm(name);
    for (const Type type : {Type::u32, Type::f64}) {
      for (uint64_t count = 1024; count <= 1 << 30; count += count / 8) {
        CAPTURE(count);
        const Plan plan = make_plan(algorithm, algorithm.variant("tuned"), {type, {count}}, typical_gpu());
        CHECK(double(plan.scratch_bytes) <= share * double(count * size_of(type)) + allowance);
      }
    }
  };
  check_scratch("reduce", 0.01, 4 << 20);
  check_scratch("scan", 0.01, 4 << 20);
  check_scratch("sort", 2.2, 16 << 20);
  check_scratch("unique", 2.2, 16 << 20);
}

TEST_SUITE_BEGIN("compute");

TEST_CASE("tuned scan gives the same bits when the tiles that it waits for never publish") {
  // 64 threads make rows of 63 tiles, so this spans three rows. Muting every 62nd tile silences the first row's last.
  const Tuning short_rows{{"scan.small_threads", 64}, {"scan.small_vectors", 4}};
  for (const Type type : {Type::u32, Type::f32, Type::f64}) {
    const Trial trial = trial_of("scan", {type, {130 * 4096 / size_of(type) + 5}});
    const auto usual = check_tuned(trial, short_rows);
    for (const uint32_t mute_every : {1, 3, 62}) {
      const auto muted = check_tuned(trial, short_rows, editing<LookBackParams>("scan/tuned", [=](LookBackParams& p) {
                                       p.mute_every = mute_every;
                                       p.patience = 2;
                                     }));
      for (size_t i = 0; i < usual.size(); ++i) CHECK(difference(usual[i], muted[i]).identical());
    }
  }
}

TEST_CASE("tuned scan and unique prefetch nothing past the end of their input") {
  // The simulator reports any read outside an array.
  const Machine simulator({.device = "sim"});
  for (const auto& [name, kernel] : {std::pair{"scan", "scan/tuned"}, std::pair{"unique", "unique/heads"}}) {
    const Trial trial = trial_of(name, {Type::u64, {9 * 1024 + 1}});
    for (const uint32_t ahead : {1, 4}) {
      check_tuned(trial, {}, editing<LookBackParams>(kernel, [=](LookBackParams& p) { p.ahead = ahead; }),
                  simulator.devices());
    }
  }
}

TEST_CASE("tuned scan takes nothing from the totals that an earlier run left in its slots") {
  const Tuning short_rows{{"scan.small_threads", 64}, {"scan.small_vectors", 4}, {"scan.tickets", 0}};
  constexpr uint64_t count = 70 * 512 + 5;  // two rows of tiles
  for (Device* device : test::devices()) {
    const DeviceArray<uint64_t> input(*device, count);
    const DeviceArray<uint64_t> output(*device, count);
    // A muted tile's slot holds the last run's total for as long as it is waited for.
    for (const uint32_t mute_every : {0, 1, 3}) {
      Plan plan = inclusive_scan(input, output).with(short_rows).plan(*device);
      REQUIRE(plan.steps.size() == 1);
      editing<LookBackParams>("scan/tuned", [=](LookBackParams& p) {
        p.mute_every = mute_every;
        p.patience = 2;
      })(plan);
      const auto prepared = device->prepare(plan, {{input.region(), output.region()}});
      for (const uint64_t each : {uint64_t{3}, uint64_t{5} << 32, uint64_t{7}}) {
        std::vector<uint64_t> values(count, each);
        upload(*device, values, input);
        prepared->run();
        std::inclusive_scan(values.begin(), values.end(), values.begin());
        CHECK((download(*device, output) == values));
      }
    }
  }
}

TEST_CASE("tuned reduce gives the same bits when the totals that it gathers never come") {
  const Tuning gathering{{"reduce.gather_below", 25}, {"reduce.threads", 128}, {"reduce.vectors", 1}};
  // Three workgroups; and one for every thread, some with two tiles.
  for (const uint64_t bytes : {5000, 300008}) {
    for (const Task& task : {Task{.type = Type::f32}, Task{.type = Type::f64},
                             Task{.type = Type::i64, .options = {option::op(Op::min)}}}) {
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

TEST_CASE("tuned matmul is right with its halves packed, where a device's fragments allow that, and without") {
  for (const uint32_t packs : {0, 1}) {
    for (const Shape& shape : {Shape{1, 1, 1}, Shape{131, 129, 259}}) {
      check_tuned(trial_of("matmul", {Type::f16, shape}), {{"matmul.packs", packs}});
    }
  }
}

TEST_CASE("tuned scan is right with tickets and without") {
  for (const uint32_t tickets : {0, 1}) {
    const Tuning tuning{{"scan.tickets", tickets}};
    check_tuned(trial_of("scan", {Type::u32, {100003}, {option::exclusive(tickets != 0)}}), tuning);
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

TEST_CASE("tuned unique is right when the tiles that it waits for never publish") {
  // More tiles than a row of them, whose length depends on the workgroup.
  const uint64_t threads = test::vulkan_device().capabilities().few_threads ? 64 : HEAD_THREADS;
  for (const Type type : {Type::f32, Type::i64}) {
    const Trial trial = trial_of("unique", {type, {(threads + 3) * threads * 4 + 5}}, Distribution::special);
    for (const uint32_t mute_every : {0U, 3U, uint32_t(threads - 2)}) {
      check_tuned(trial, {{"unique.rows", 4}}, editing<LookBackParams>("unique/heads", [=](LookBackParams& p) {
                    p.mute_every = mute_every;
                    p.patience = 2;
                  }));
    }
  }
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
