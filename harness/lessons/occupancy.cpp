// The occupancy lesson: how many threads fit on a multiprocessor, and when that matters.
#include <fmt/core.h>

#include "harness/base/text.hpp"
#include "harness/lessons/lesson.hpp"

namespace twinbench::lessons::occupancy {
namespace {

/// An instance of `crowded_read`.
struct Workload {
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
  Workload base;
  uint32_t Workload::*setting;
  std::vector<uint32_t> values;

  [[nodiscard]] Workload at(uint32_t value) const {
    Workload workload = base;
    workload.*setting = value;
    return workload;
  }
};

constexpr Workload plain{};
constexpr Workload cramped{.shared_kib = 48};

std::vector<Sweep> sweeps() {
  return {{"Block size", "threads", plain, &Workload::threads, {32, 64, 128, 256, 1024}},
          {"Register pressure, in blocks of 128", "values kept", plain, &Workload::kept, {1, 48, 100, 200}},
          {"Shared-memory pressure, in blocks of 128", "KiB", plain, &Workload::shared_kib, {0, 16, 32, 48}},
          {"More loads in flight, in blocks of 128 with 48 KiB", "loads", cramped, &Workload::loads, {1, 2, 4, 8, 16}}};
}

void measure_workload(Bench& bench, const Workload& workload, View array, View sums, View census) {
  const std::string key = workload.key();
  const auto read = [&](PlanBuilder& plan, uint32_t take_census) {
    plan.launch({"lessons/crowded_read",
                 Type::u32,
                 {workload.threads, workload.loads, std::max(workload.shared_kib * 256, 1U), workload.kept}},
                sums.bytes / 4 / workload.threads, workload.threads,
                {storage(array), storage(sums), storage(census), value(CrowdedParams{take_census, 0})});
  };
  const auto sum = [&](uint32_t i) {
    const uint32_t thread = i % workload.threads;
    const uint32_t first_chain_end = (i - thread + workload.threads) * CROWDED_WORDS + thread;
    return workload.loads * first_chain_end + workload.threads * (workload.loads * (workload.loads - 1) / 2) +
           workload.kept * thread + workload.kept * (workload.kept - 1) / 2;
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
  bench.record(key + " running", double(counted.peak) * workload.threads);
  const uint32_t multiprocessors = bench.capabilities().multiprocessors;
  if (multiprocessors == 0) {
    bench.record(key + " groups", counted.peak);
  } else {
    bench.record(key + " resident", double(ceil_div(counted.peak, multiprocessors) * workload.threads));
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
      const Workload workload = sweep.at(setting);
      const bool fits = workload.threads <= limits.threads && workload.shared_kib * 1024 <= limits.shared_bytes;
      if (fits && !bench.sheet().numbers.contains(workload.key() + " gbps"))
        measure_workload(bench, workload, array, sums, census);
    }
  }
}

void explain(Writeup& page) {
  for (const Sweep& sweep : sweeps()) {
    std::vector<RowKey> rows;
    for (const uint32_t setting : sweep.values) rows.push_back({{number(setting)}, sweep.at(setting).key()});
    std::vector<ColumnKey> columns{{"gbps", "GB/s"}, {"resident", "threads/SM"}, {"groups", "blocks at once"}};
    if (sweep.setting == &Workload::kept) columns.push_back({"registers", "registers"});
    DataTable table = tabulate(page.sheets, sweep.title, {sweep.heading}, rows, columns);
    if (table.chart) page.tables.push_back(std::move(table));
  }
  page.say(
      "A load from memory takes hundreds of cycles. A multiprocessor (SM) hides that by running other warps meanwhile, "
      "and occupancy is how many it holds. Each block takes a slot, registers and shared memory, and whichever runs "
      "out first sets the limit. The kernel counted for itself the blocks that ran at once.");
  const auto speed_up = [&](const Workload& fast, const Workload& slow) {
    return page.ratio(fast.key() + " gbps", slow.key() + " gbps");
  };
  // The time says whether a workload was slower, and the kernel's own count whether crowding can be the cause.
  const auto judge_workload = [&](const Workload& workload, const char* slower, const char* no_slower,
                                  const std::string& cause) {
    Writeup parts;
    parts.conclude(speed_up(plain, workload), 1.15, "×", slower, no_slower);
    parts.conclude(page.ratio(plain.key() + " running", workload.key() + " running"), 1.15, "×",
                   "The threads that ran at once fell by {}: " + cause,
                   "The threads that ran at once hardly fell{where}, so occupancy explains no difference there.");
    if (!parts.explanation.empty()) page.say(join(parts.explanation, " "));
  };
  judge_workload({.threads = 32}, "Blocks of 32 threads were slower than blocks of 128 by {}.",
                 "Blocks of 32 threads cost little or nothing against blocks of 128, {}.",
                 "an SM has only so many slots for blocks, and such small ones leave it part empty.");
  judge_workload({.kept = 200}, "Keeping 200 values in each thread slowed the same loads by {}.",
                 "Keeping 200 values in each thread cost little or nothing, {}.",
                 "the values are never touched, but they leave registers for fewer threads.");
  judge_workload(cramped, "Holding 48 KiB of shared memory a block slowed the same loads by {}.",
                 "Holding 48 KiB of shared memory a block cost little or nothing, {}.",
                 "each block's share crowds other blocks out.");
  page.conclude(
      page.vulkan_over_cuda(cramped.key() + " resident"), 0.9, "×",
      "With 48 KiB a block, Vulkan fitted {} as many threads as CUDA.",
      "With 48 KiB a block, Vulkan fitted only {} as many threads as CUDA. Shared memory and L1 are one store, and "
      "this Vulkan driver sets less of it aside for sharing, so a large tile that suits a CUDA kernel can starve "
      "its twin.");
  page.conclude(
      speed_up({.loads = 16, .shared_kib = 48}, cramped), 1.5, "×",
      "With the same 48 KiB a block, 16 loads in flight in each thread raised the bandwidth by {}. What hides "
      "latency is loads in flight, and more threads are only one way to get them.",
      "With the same 48 KiB a block, 16 loads in flight in each thread changed the bandwidth by only {}, so latency "
      "was not the limit.");
  page.remark(
      page.count(plain.key() + " groups"), "",
      "This driver does not say how many multiprocessors there are, so the tables give the blocks that ran at once "
      "on the whole device.");
}

}  // namespace

Lesson lesson() {
  return {"occupancy",
          "Block size, register and shared-memory pressure, and latency hiding",
          "Can a quarter of the threads reach the whole bandwidth?",
          {"lessons/crowded_read"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::occupancy
