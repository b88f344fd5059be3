#include "harness/lessons/counted.hpp"

#include <fmt/core.h>

#include "harness/machine/simulator.hpp"

namespace twinbench::lessons {
namespace {

constexpr std::array<uint32_t, 3> counted_shifts{1, 8, WARP};

/// One count over another, from each API.
Readings count_ratio(const Writeup& page, const std::string& over, const std::string& under) {
  Readings ratios = page.count(over);
  const Readings below = page.count(under);
  for (size_t i = 0; i < ratios.size(); ++i) ratios[i].value /= below.at(i).value;
  return ratios;
}

std::vector<RowKey> numbered_rows(const std::string& word, const std::vector<uint32_t>& values) {
  return map_each(values, [&](uint32_t n) { return RowKey{{number(n)}, fmt::format("{} {}", word, n)}; });
}

void count_races(Bench& bench) {
  const View values = bench.store(std::vector<uint32_t>(LESSON_THREADS, 1));
  const View sums = bench.allocate(LESSON_THREADS);
  sim::SimulatedDevice& simulator = *sim::as_simulator(bench.device());
  for (const uint32_t shift : counted_shifts) {
    for (const uint32_t barrier : {1, 0}) {
      const std::string key = fmt::format("shift {} {}", shift, barrier != 0 ? "with" : "without");
      const auto prepared = bench.prepare({"lessons/shift_sum", Type::u32, {barrier}}, 1,
                                          {storage(values), storage(sums), value(ShiftParams{shift})});
      simulator.take_record();
      prepared->run();
      const std::vector<Finding> races = findings_of(simulator.take_record(), bench.capabilities().api);
      bench.record(key + " races", double(races.size()));
      if (!races.empty() && shift == 1) bench.record("race", races[0].file + ": " + races[0].message);
      if (barrier != 0) bench.check(key, {sums, [](uint32_t) { return 2; }});
    }
  }
}

void explain_races(Writeup& page) {
  std::vector<RowKey> rows;
  for (const uint32_t shift : counted_shifts) {
    rows.push_back({{number(shift), words("yes")}, fmt::format("shift {} with", shift)});
    rows.push_back({{number(shift), words("no")}, fmt::format("shift {} without", shift)});
  }
  page.table("Pairs of lines that race, on the simulator", {"shift", "barrier"}, rows, {{"races", "races"}}, {});
  page.say(
      "The simulator does not wait for a sum to go wrong. For each word of shared memory, it asks whether anything "
      "orders one thread's write before another thread's read.");
  page.conclude(
      page.count("shift 1 without races"), 1, "",
      "Without the barrier nothing does{where}, so the kernel is wrong even on a run whose sums are all right.",
      "Without the barrier it found no race{where}.");
  for (const Sheet& sheet : page.sheets) {
    if (!sheet.text("race").empty()) page.say(sheet.text("race"));
  }
  page.conclude(page.count("shift 1 with races"), 1, "", "Even with the barrier it found a race{where}.",
                "With the barrier there is no race{where}: every write comes before it, and every read after it.");
}

void explain_passes(Writeup& page) {
  std::vector<uint32_t> strides;
  for (uint32_t stride = 0; stride <= WARP + 1; ++stride) strides.push_back(stride);
  page.table("Passes through the banks for one warp's read, counted on the simulator", {"stride, words"},
             numbered_rows("stride", strides), {{"passes", "passes"}}, Chart{.kind = Chart::Kind::lines});
  page.say(
      "The simulator models NVIDIA's shared memory: word i lies in bank i % 32, and one pass through the banks serves "
      "one word of each. It counts the passes that each read of a warp needs.");
  page.conclude(count_ratio(page, "stride 32 passes", "stride 1 passes"), 2, "×",
                "Stride 32 puts the whole warp in one bank, and multiplied the passes of stride 1 by {}. That is what "
                "reading a column of a 32×32 tile does.",
                "Stride 32 multiplied the passes of stride 1 by only {}.");
  page.conclude(count_ratio(page, "stride 33 passes", "stride 1 passes"), 1.3, "×",
                "Stride 33 still took {} the passes.",
                "Stride 33 took {} the passes of stride 1: an odd stride reaches every bank once, which is why tiles "
                "are declared [32][33].");
  page.conclude(count_ratio(page, "stride 0 passes", "stride 1 passes"), 1.3, "×",
                "Reading one word took {} the passes.",
                "With every thread reading one word, it took {} the passes. That is one bank too, but one word, which "
                "is broadcast.");
}

void explain_sectors(Writeup& page) {
  const std::vector<ColumnKey> sectors{{"sectors", "sectors a load"}};
  page.table("Thread i reads word i × stride, counted on the simulator", {"stride"},
             numbered_rows("stride", {1, 2, 4, 8, 16, 32}), sectors, Chart{.kind = Chart::Kind::lines, .log_x = true});
  page.table("Thread i reads word i + offset, counted on the simulator", {"offset"},
             numbered_rows("offset", {1, 8, 16}), sectors);
  page.table("Thread i reads particle i, which has eight fields, counted on the simulator", {"layout"},
             {{"array of structs, one field", "structs one"},
              {"struct of arrays, one field", "arrays one"},
              {"array of structs, all fields", "structs all"},
              {"struct of arrays, all fields", "arrays all"}},
             sectors);
  page.say(
      "The simulator counts the sectors of 32 bytes that each load of a warp touches. A GPU carries each one whole.");
  page.conclude(
      count_ratio(page, "stride 8 sectors", "stride 1 sectors"), 2, "×",
      "A stride of 8 words uses an eighth of each sector, and multiplied the sectors by {}. Have neighbouring "
      "threads read neighbouring words.",
      "A stride of 8 words multiplied the sectors by only {}.");
  page.conclude(count_ratio(page, "offset 1 sectors", "stride 1 sectors"), 1.1, "×",
                "Starting one word off multiplied them by {}, since each load straddles one more sector.",
                "Starting one word off multiplied them by only {}.");
  page.conclude(count_ratio(page, "structs one sectors", "arrays one sectors"), 2, "×",
                "One field of an array of structs is a stride of 8, and took {} the sectors of a struct of arrays. The "
                "counts know nothing of caches, which on a GPU win much of that back when every field is read.",
                "One field of an array of structs took only {} the sectors of a struct of arrays.");
}

void explain_instructions(Writeup& page) {
  std::vector<uint32_t> runs;
  for (uint32_t run = 1; run <= LESSON_THREADS; run *= 2) runs.push_back(run);
  page.table("A branch whose sides do equal work, counted on the simulator", {"neighbours that agree"},
             numbered_rows("run", runs), {{"instructions", "instructions"}, {"lanes", "active lanes"}},
             Chart{.kind = Chart::Kind::lines, .log_x = true});
  page.say(
      "The simulator counts the instructions that are issued to whole warps, and the lanes that are active in each. "
      "Where a warp's threads disagree at a branch, it runs one side with the others idle, and then the other side.");
  page.conclude(count_ratio(page, "run 1 instructions", "run 256 instructions"), 1.3, "×",
                "Branching on the thread's parity multiplied the instructions by {}. Each thread did the same work as "
                "before, but every warp ran both sides.",
                "Branching on the thread's parity multiplied the instructions by only {}.");
  page.conclude(count_ratio(page, "run 32 instructions", "run 256 instructions"), 1.3, "×",
                "Branching on runs of 32 threads still took {} the instructions, since these subgroups are wider.",
                "Branching on the warp's parity took {} the instructions, although half the threads still took each "
                "side. A branch is cheap when whole warps agree, so give neighbouring threads the same case.");
}

}  // namespace

std::optional<Lesson> counted_form(const Lesson& lesson) {
  static const std::map<std::string, void (*)(Writeup&)> writers{{"barriers", explain_races},
                                                                 {"banks", explain_passes},
                                                                 {"coalescing", explain_sectors},
                                                                 {"divergence", explain_instructions}};
  if (!writers.contains(lesson.name)) return {};
  Lesson counted = lesson;
  counted.write = writers.at(lesson.name);
  if (counted.write == explain_races) counted.measure = on_each_bench<count_races>;
  return counted;
}

void Bench::record_counts(const std::string& what) {
  const sim::Record run = sim::as_simulator(device_)->take_record();
  for (const auto& [kind, column] :
       {std::pair(sim::CountKind::shared_load, " passes"), {sim::CountKind::global_load, " sectors"}}) {
    sim::Count total;
    for (const sim::Count& count : run.counts) {
      total.requests += count.kind == kind ? count.requests : 0;
      total.transactions += count.kind == kind ? count.transactions : 0;
    }
    if (total.requests != 0) record(what + column, double(total.transactions) / double(total.requests));
  }
  record(what + " instructions", double(run.instructions));
  record(what + " lanes", double(run.lane_instructions) / double(run.instructions));
}

}  // namespace twinbench::lessons
