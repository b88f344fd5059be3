// The divergence lesson: what a branch costs when it splits a warp.
#include "harness/lessons/lesson.hpp"

namespace twinbench::lessons::divergence {
namespace {

std::string key(uint32_t run) { return "run " + std::to_string(run); }

void measure(Bench& bench) {
  const View results = bench.allocate(uint64_t{bench.full_grid()} * LESSON_THREADS);
  for (uint32_t run = 1; run <= LESSON_THREADS; run *= 2) {
    const Branching branching(results, run, bench.size(1024, 128));
    bench.record(key(run) + " us", bench.checked_time_us(key(run), *bench.prepare(branching.steps), branching.answer));
  }
}

std::string condition(uint32_t run) {
  if (run == 1) return "thread % 2: the thread's parity";
  if (run == WARP) return "thread / 32 % 2: the warp's parity";
  return run == LESSON_THREADS ? "all go one way" : "thread / " + std::to_string(run) + " % 2";
}

void explain(Writeup& page) {
  std::vector<RowKey> rows;
  for (uint32_t run = 1; run <= LESSON_THREADS; run *= 2) {
    rows.push_back({{number(run), words(condition(run))}, key(run)});
  }
  page.table("A branch whose sides do equal work", {"neighbours that agree", "branch on"}, rows, {{"us", "µs"}},
             Chart{.kind = Chart::Kind::lines, .log_x = true});
  page.say(
      "A GPU issues each instruction to a whole warp (in Vulkan, a subgroup), which on NVIDIA's is 32 threads. Where "
      "they disagree at a branch, the warp runs one side with the other threads idle, and then the other side.");
  page.conclude(
      page.ratio("run 1 us", "run 256 us"), 1.3, "×",
      "Branching on the thread's parity multiplied the time by {}. Each thread did the same work as before, but "
      "every warp paid for both sides.",
      "Branching on the thread's parity multiplied the time by only {}, so the textbook penalty does not show: the "
      "compiler may have merged the sides, or something else limits this kernel.");
  page.conclude(
      page.ratio("run 32 us", "run 256 us"), 1.3, "×",
      "Branching on runs of 32 threads still cost {}, as it would if this GPU's subgroups were wider than 32. The "
      "table shows where the time falls.",
      "Branching on the warp's parity cost {}, although half the threads still took each side. A branch is cheap "
      "when whole warps agree, so arrange the data to give neighbouring threads the same case.");
}

}  // namespace

Lesson lesson() {
  return {"divergence",
          "Branching on the thread's parity against the warp's",
          "Half the threads take each side of a branch. Does it matter which half?",
          {"lessons/branch"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::divergence
