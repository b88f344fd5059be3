// The memory lesson: the latency and the bandwidth of each kind of memory that a kernel can read.
#include <bit>

#include "harness/lessons/lesson.hpp"

namespace twinbench::lessons::memory {
namespace {

constexpr uint32_t busy_chains = 4;

/// One row of the table.
struct Level {
  std::string key;
  uint32_t space = SPACE_GLOBAL;
  RingParams ring{SMALL_RING, WARP};
  uint32_t spread = 1;
  uint32_t latency_rounds = 257;  ///< Odd, so that no chain ends where it began.
  uint32_t bandwidth_rounds = 33;
  Cache cache = Cache::hot;
};

struct Chase {
  uint32_t groups = 1;
  uint32_t threads = WARP;
  uint32_t chains = 1;
  uint32_t rounds = 1;
};

std::vector<Level> levels(const Bench& bench) {
  // A quarter of L2 stays in it, yet is far more than L1 holds. Vulkan alone does not know the size, so assume 2 MiB.
  const uint64_t l2_bytes = std::max<uint64_t>(bench.lab().machine.l2_bytes(), uint64_t{2} << 20);
  const RingParams in_l2{uint32_t(std::bit_floor(l2_bytes / 4 / 4)), 1031 * WARP};
  // Each hop of the whole grid reads a stretch that no earlier one did.
  const RingParams beyond_l2{bench.large_array(), bench.full_grid() * LESSON_THREADS * busy_chains + WARP};
  return {{"registers", SPACE_REGISTER, {SMALL_RING, 1664525}},
          {"local", SPACE_LOCAL, {16, 1}, 0},
          {"shared", SPACE_SHARED},
          {"constant", SPACE_CONSTANT, {SMALL_RING, WARP}, 0},
          {"constant apart", SPACE_CONSTANT, {SMALL_RING, WARP}, 1, 17, 1},
          {"texture", SPACE_TEXTURE},
          {"l1", SPACE_GLOBAL},
          {"l2", SPACE_GLOBAL, in_l2, 1, 33, 9},
          {"dram", SPACE_GLOBAL, beyond_l2, 1, 33, 2, Cache::cold}};
}

/// What the kernel's thread `i` sums. All its hops together make one multiply-add.
std::function<uint32_t(uint32_t)> chain_ends(const Level& level, const Chase& launch) {
  const RingParams ring = level.ring;
  const bool in_registers = level.space == SPACE_REGISTER;
  uint32_t factor = 1;
  uint32_t term = 0;
  for (uint32_t hop = 0; hop < launch.rounds * CHASE_HOPS; ++hop) {
    factor *= in_registers ? ring.step : 1;
    term = in_registers ? term * ring.step + ring.count : term + ring.step;
  }
  return [=, spread = level.spread](uint32_t i) {
    const uint32_t first = i / launch.threads * launch.chains * launch.threads + i % launch.threads * spread;
    uint32_t sum = 0;
    for (uint32_t c = 0; c < launch.chains; ++c) {
      const uint32_t end = ((first + c * launch.threads) & (ring.count - 1)) * factor + term;
      sum += in_registers ? end : end & (ring.count - 1);
    }
    return sum;
  };
}

void measure(Bench& bench) {
  const View small_ring = bench.ring(SMALL_RING, WARP);
  const View all_sums = bench.allocate(uint64_t{bench.full_grid()} * LESSON_THREADS);
  // The kernel always has a binding for the texture. On a device without textures, it stays empty and unread.
  const bool textures_work = bench.capabilities().limits.texels != 0;
  const View texels = textures_work ? small_ring : View{};
  for (const Level& level : levels(bench)) {
    if (level.space == SPACE_TEXTURE && !textures_work) continue;
    const View ring = bench.ring(level.ring.count, level.ring.step);
    const auto time_us = [&](const Chase& launch) {
      const View sums = all_sums.slice(0, uint64_t{launch.groups} * launch.threads * 4);
      const auto prepared =
          bench.prepare({"lessons/chase", Type::u32, {launch.threads, launch.chains, level.space}}, launch.groups,
                        {storage(ring), uniform(small_ring), texture(texels), storage(sums),
                         value(ChaseParams{level.ring, level.spread, launch.rounds})},
                        launch.threads);
      return bench.checked_time_us(level.key, *prepared, {sums, chain_ends(level, launch)}, level.cache);
    };

    // The difference between two lengths leaves out the launch and the first touches.
    const uint32_t rounds = level.latency_rounds;
    const double extra_us = time_us({.rounds = 3 * rounds}) - time_us({.rounds = rounds});
    if (extra_us > 0) bench.record(level.key + " ns", 1000 * extra_us / (2 * rounds * CHASE_HOPS));

    const Chase busy{bench.full_grid(), LESSON_THREADS, busy_chains, bench.size(level.bandwidth_rounds, 1)};
    const uint64_t hops = uint64_t{busy.groups} * busy.threads * busy.chains * busy.rounds * CHASE_HOPS;
    bench.record(level.key + " gbps", gigabytes_per_second(4 * hops, time_us(busy)));
  }
}

void explain(Writeup& page) {
  const auto row = [](const char* key, const char* name, const char* cuda, const char* glsl) {
    return RowKey{{words(name), words(cuda), words(glsl)}, key};
  };
  std::vector<RowKey> rows{row("registers", "registers", "a variable", "a variable"),
                           row("local", "local", "an indexed array", "an indexed array"),
                           row("shared", "shared", "__shared__", "shared"),
                           row("constant", "constant, one word a warp", "__constant__", "uniform"),
                           row("constant apart", "constant, a word a thread", "__constant__", "uniform"),
                           row("texture", "texture", "tex1Dfetch", "texelFetch"),
                           row("l1", "global, within L1", "a pointer", "buffer"),
                           row("l2", "global, within L2", "a pointer", "buffer"),
                           row("dram", "global, beyond L2", "a pointer", "buffer")};
  page.table("Latency: one warp, and each read waits for the one before", {"memory", "in CUDA", "in GLSL"}, rows,
             {{"ns", "ns"}}, Chart{.log_y = true});
  for (RowKey& each : rows) each.leading.resize(1);
  page.table("Bandwidth: the whole device, four bytes a read", {"memory"}, rows, {{"gbps", "GB/s"}},
             Chart{.log_y = true});
  page.say(
      "On a GPU, registers, shared memory and the L1, texture and constant caches belong to one multiprocessor, L2 is "
      "common to all, and the rest of global memory is off the chip. Each read here gives the index of the next, so a "
      "latency includes the arithmetic that makes an address of it. Registers cannot be indexed: there, one "
      "multiply-add stands for a read.");
  page.conclude(
      page.ratio("dram ns", "shared ns"), 4, "× as long",
      "Against shared memory, a read from beyond L2 took {}. Data that a block uses more than once is worth keeping "
      "on the chip.",
      "Against shared memory, a read from beyond L2 took only {}: the ring may fit this GPU's caches after all.");
  page.conclude(
      page.ratio("l1 ns", "shared ns"), 2, "× as long", "Even a hit in L1 took {}, so staging data by hand pays here.",
      "A hit in L1 took only {}. So shared memory earns its place by letting threads exchange data and by never "
      "missing, more than by being faster than the cache.");
  page.conclude(
      page.ratio("local ns", "registers ns"), 3, "× as long",
      "Against registers, an array that is indexed at run time took {}. \"Local\" says who sees it, not where it "
      "is: it lives in global memory, behind the same caches.",
      "Against registers, an array that is indexed at run time took only {}, so the compiler probably kept it in "
      "them.");
  page.conclude(
      page.ratio("constant gbps", "constant apart gbps"), 2, "×",
      "Constant memory serves one word to a whole warp: when each thread wanted its own, the bandwidth fell by {}. "
      "Use it for what all threads read together, such as a filter's weights.",
      "Giving each thread its own word of constant memory cut the bandwidth by only {}, not the textbook's 32: the "
      "compiler or the GPU reads it as ordinary memory.");
  page.conclude(
      page.ratio("texture gbps", "l1 gbps"), 1.15, "× the bandwidth",
      "Against plain loads from L1, the texture path gave {}, as older textbooks say.",
      "Against plain loads from L1, the texture path gave only {}. The old advice to read through textures dates "
      "from GPUs that cached nothing else.");
}

}  // namespace

Lesson lesson() {
  return {"memory",
          "Latency and bandwidth of registers, local, shared, constant, texture, L2 and global memory",
          "How many multiply-adds fit in one read from beyond L2? Is \"local\" memory near?",
          {"lessons/chase", "lessons/ring"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::memory
