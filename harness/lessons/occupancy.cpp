// The occupancy lesson: how many threads fit on a multiprocessor, and when that matters.
#include <fmt/core.h>

#include "harness/base/text.hpp"
#include "harness/lessons/lesson.hpp"
#include "params/lessons.h"

namespace twinbench::lessons {
namespace {
namespace occupancy {

/// An instance of `crowded_read`.
struct Crowd {
  uint32_t threads = 128;
  uint32_t loads = 1;
  uint32_t shared_kib = 0;
  uint32_t kept = 1;

  [[nodiscard]] std::string key() const {
    return fmt::format("threads={} loads={} shared={} kept={}", threads, loads, shared_kib, kept);
  }
};

/// One setting varies, and the others stay as in `base`.
struct Sweep {
  const char* title;
  const char* heading;
  Crowd base;
  uint32_t Crowd::*setting;
  std::vector<uint32_t> values;

  [[nodiscard]] Crowd at(uint32_t value) const {
    Crowd crowd = base;
    crowd.*setting = value;
    return crowd;
  }
};

constexpr Crowd plain{};
constexpr Crowd cramped{.shared_kib = 48};

std::vector<Sweep> sweeps() {
  return {{"Block size", "threads", plain, &Crowd::threads, {32, 64, 128, 256, 1024}},
          {"Register pressure, in blocks of 128", "values kept", plain, &Crowd::kept, {1, 48, 100, 200}},
          {"Shared-memory pressure, in blocks of 128", "KiB", plain, &Crowd::shared_kib, {0, 16, 32, 48}},
          {"More loads in flight, in blocks of 128 with 48 KiB", "loads", cramped, &Crowd::loads, {1, 2, 4, 8, 16}}};
}

void measure_crowd(Bench& bench, const Crowd& crowd, View array, View sums, View census) {
  const std::string key = crowd.key();
  const auto read = [&](PlanBuilder& plan, uint32_t take_census) {
    plan.launch({"lessons/crowded_read",
                 Type::u32,
                 {crowd.threads, crowd.loads, std::max(crowd.shared_kib * 256, 1U), crowd.kept}},
                sums.bytes / 4 / crowd.threads, crowd.threads,
                {storage(array), storage(sums), storage(census), value(CrowdedParams{take_census, 0})});
  };
  const auto sum = [&](uint32_t i) {
    const uint32_t thread = i % crowd.threads;
    const uint32_t first_chain_end = (i - thread + crowd.threads) * CROWDED_WORDS + thread;
    return crowd.loads * first_chain_end + crowd.threads * (crowd.loads * (crowd.loads - 1) / 2) + crowd.kept * thread +
           crowd.kept * (crowd.kept - 1) / 2;
  };
  const auto prepared = bench.prepare([&](PlanBuilder& plan) { read(plan, 0); });
  const double time = bench.checked_time_us(key, *prepared, {sums, sum}, Cache::cold);
  bench.record(key + " gbps", gigabytes_per_second(array.bytes, time));
  if (const auto registers = prepared->resources().front().registers) bench.record(key + " registers", *registers);

  bench.run([&](PlanBuilder& plan) {
    plan.fill(census, 0);
    read(plan, 1);
  });
  const Census counted = bench.fetch<Census>(census).front();
  bench.expect(counted.running == 0 && counted.peak != 0, key + ": the count of running workgroups does not add up");
  bench.record(key + " running", double(counted.peak) * crowd.threads);
  const uint32_t multiprocessors = bench.capabilities().multiprocessors;
  if (multiprocessors == 0) {
    bench.record(key + " groups", counted.peak);
  } else {
    bench.record(key + " resident", double(ceil_div(counted.peak, multiprocessors) * crowd.threads));
  }
}

void measure(Bench& bench) {
  const uint32_t count = bench.large_array();
  const View array = bench.ring(count, 0);
  const View sums = bench.allocate(count / CROWDED_WORDS);
  const View census = bench.allocate(sizeof(Census) / 4);
  const Limits& limits = bench.capabilities().limits;
  for (const Sweep& sweep : sweeps()) {
    for (const uint32_t setting : sweep.values) {
      const Crowd crowd = sweep.at(setting);
      const bool fits = crowd.threads <= limits.threads && crowd.shared_kib * 1024 <= limits.shared_bytes;
      if (fits && !bench.sheet().numbers.contains(crowd.key() + " gbps"))
        measure_crowd(bench, crowd, array, sums, census);
    }
  }
}

LessonResult explain(Sheets sheets) {
  LessonResult findings;
  for (const Sweep& sweep : sweeps()) {
    std::vector<Row> rows;
    for (const uint32_t setting : sweep.values) rows.push_back({{number(setting)}, sweep.at(setting).key()});
    std::vector<Column> columns{{"gbps", "GB/s"}, {"resident", "threads/SM"}, {"groups", "blocks at once"}};
    if (sweep.setting == &Crowd::kept) columns.push_back({"registers", "registers"});
    DataTable table = tabulate(sheets, sweep.title, {sweep.heading}, rows, columns);
    if (table.chart) findings.tables.push_back(std::move(table));
  }
  findings.explanation = {
      "A load from memory takes hundreds of cycles. A multiprocessor (SM) hides that by running other warps meanwhile, "
      "and occupancy is how many it holds. Each block takes a slot, registers and shared memory, and whichever runs "
      "out first sets the limit. The kernel counted for itself the blocks that ran at once."};
  const auto speed_up = [&](const Crowd& fast, const Crowd& slow) {
    return gpu_ratio(sheets, fast.key() + " gbps", slow.key() + " gbps");
  };
  // The time says whether a crowd was slower, and the kernel's own count whether crowding can be the cause.
  const auto judge_crowd = [&](const Crowd& crowd, const char* slower, const char* no_slower,
                               const std::string& cause) {
    LessonResult parts;
    conclude(parts, speed_up(plain, crowd), {1.15, "×", slower, no_slower});
    conclude(parts, gpu_ratio(sheets, plain.key() + " running", crowd.key() + " running"),
             {1.15, "×", "The threads that ran at once fell by {}: " + cause,
              "The threads that ran at once hardly fell{where}, so occupancy explains no difference there."});
    if (!parts.explanation.empty()) findings.explanation.push_back(join(parts.explanation, " "));
  };
  judge_crowd({.threads = 32}, "Blocks of 32 threads were slower than blocks of 128 by {}.",
              "Blocks of 32 threads cost little or nothing against blocks of 128, {}.",
              "an SM has only so many slots for blocks, and such small ones leave it part empty.");
  judge_crowd({.kept = 200}, "Keeping 200 values in each thread slowed the same loads by {}.",
              "Keeping 200 values in each thread cost little or nothing, {}.",
              "the values are never touched, but they leave registers for fewer threads.");
  judge_crowd(cramped, "Holding 48 KiB of shared memory a block slowed the same loads by {}.",
              "Holding 48 KiB of shared memory a block cost little or nothing, {}.",
              "each block's share crowds other blocks out.");
  conclude(
      findings, vulkan_over_cuda(sheets, cramped.key() + " resident"),
      {0.9, "×", "With 48 KiB a block, Vulkan fitted {} as many threads as CUDA.",
       "With 48 KiB a block, Vulkan fitted only {} as many threads as CUDA. Shared memory and L1 are one store, and "
       "this Vulkan driver sets less of it aside for sharing, so a large tile that suits a CUDA kernel can starve "
       "its twin."});
  conclude(
      findings, speed_up({.loads = 16, .shared_kib = 48}, cramped),
      {1.5, "×",
       "With the same 48 KiB a block, 16 loads in flight in each thread raised the bandwidth by {}. What hides "
       "latency is loads in flight, and more threads are only one way to get them.",
       "With the same 48 KiB a block, 16 loads in flight in each thread changed the bandwidth by only {}, so latency "
       "was not the limit."});
  remark(findings, readings(sheets, plain.key() + " groups"), "",
         "This driver does not say how many multiprocessors there are, so the tables give the blocks that ran at once "
         "on the whole device.");
  return findings;
}

}  // namespace occupancy
}  // namespace

Lesson occupancy_lesson() {
  return {"occupancy",
          "Block size, register and shared-memory pressure, and latency hiding",
          {"lessons/crowded_read"},
          on_each_bench<occupancy::measure>,
          occupancy::explain};
}

}  // namespace twinbench::lessons
