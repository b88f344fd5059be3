// The barriers lesson: shift-and-sum with and without its barrier.
#include <algorithm>

#include "harness/lessons/lesson.hpp"
#include "harness/problems/generate.hpp"

namespace twinbench::lessons::barriers {
namespace {

constexpr std::array<uint32_t, 3> shifts{1, 8, WARP};
constexpr uint32_t runs = 5;

std::string key(uint32_t shift) { return "shift " + std::to_string(shift); }

uint32_t partner(uint32_t i, uint32_t shift) { return i - i % LESSON_THREADS + (i + shift) % LESSON_THREADS; }

struct Damage {
  uint32_t wrong = 0;
  uint32_t within_subgroup = 0;  ///< Wrong, although the value came from the reader's own subgroup.
  uint32_t unexplained = 0;      ///< Wrong in some other way than by a read that came too early.
};

Damage assess(const std::vector<uint32_t>& values, const std::vector<uint32_t>& sums, uint32_t shift, uint32_t width) {
  Damage damage;
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (sums[i] == values[i] + values[partner(i, shift)]) continue;
    ++damage.wrong;
    if (i / width == partner(i, shift) / width) ++damage.within_subgroup;
    if (sums[i] != values[i]) ++damage.unexplained;
  }
  return damage;
}

void measure(Bench& bench) {
  std::vector<uint32_t> values(bench.size(1U << 20, 1U << 15));
  for (size_t i = 0; i < values.size(); ++i) values[i] = 1 + uint32_t(random_bits(bench.lab().seed, i) % 1000);
  const View input = bench.store(values);
  const View sums = bench.allocate(values.size());
  const auto prepare = [&](uint32_t barrier, uint32_t shift) {
    return bench.prepare({"lessons/shift_sum", Type::u32, {barrier}}, values.size() / LESSON_THREADS,
                         {storage(input), storage(sums), value(ShiftParams{shift})});
  };
  const auto damage_of = [&](Prepared& prepared, uint32_t shift) {
    bench.poison(sums);
    prepared.run();
    return assess(values, bench.fetch<uint32_t>(sums), shift, bench.capabilities().subgroup_width);
  };

  uint32_t wrong = 0;
  uint32_t within_subgroup = 0;
  for (const uint32_t shift : shifts) {
    const uint32_t wrong_with = damage_of(*prepare(1, shift), shift).wrong;
    bench.expect(wrong_with == 0, key(shift) + ": sums are wrong in spite of the barrier");
    bench.record(key(shift) + " with wrong", wrong_with);

    const auto racy = prepare(0, shift);
    std::string counts;
    for (uint32_t run = 0; run < runs; ++run) {
      const Damage damage = damage_of(*racy, shift);
      bench.expect(damage.unexplained == 0, key(shift) + ": sums are wrong in a way that the race does not explain");
      counts += (run == 0 ? "" : " ") + std::to_string(damage.wrong);
      wrong = std::max(wrong, damage.wrong);
      within_subgroup += damage.within_subgroup;
    }
    bench.record(key(shift) + " without wrong", counts);
  }
  bench.record("elements", double(values.size()));
  bench.record("most wrong", wrong);
  if (wrong != 0) bench.record("within subgroup", within_subgroup);
  bench.record("with us", bench.time_us(*prepare(1, 1)));
  bench.record("without us", bench.time_us(*prepare(0, 1)));
}

void explain(Writeup& page) {
  std::vector<RowKey> rows;
  for (const uint32_t shift : shifts) {
    rows.push_back({{number(shift), words("yes")}, key(shift) + " with"});
    rows.push_back({{number(shift), words("no")}, key(shift) + " without"});
  }
  page.table("Wrong sums among " + number(page.sheets.front()["elements"]).text +
                 " (without the barrier, in each of five runs)",
             {"shift", "barrier"}, rows, {{"wrong", ""}}, {});
  page.table("The time of a shift by 1", {"kernel"}, {{"with the barrier", "with"}, {"without it", "without"}},
             {{"us", "µs"}});
  page.say(
      "Each thread writes its value to shared memory, then reads another's. The warps of a block run in any order, so "
      "only a barrier, __syncthreads() or barrier(), makes sure that the write comes first.");
  page.conclude(
      page.count("most wrong"), 1, " wrong sums",
      "Without it, a run had up to {}. In each, a thread read the word before its partner had written it.",
      "Without it, no sum went wrong{where}. That is luck, not safety: the kernel is still wrong, and another "
      "driver, GPU or load may show it.");
  page.conclude(
      page.count("within subgroup"), 1, "",
      "Some went wrong even within one warp{where}: nothing promises that its threads stay in step.",
      "No sum whose partner was in the same warp went wrong{where}, since a warp's threads happened to stay in "
      "step. That is how such a fault hides: it passes a test of one warp, and with a shift of 1 it can spoil only "
      "a warp's last sum.");
  page.conclude(page.ratio("with us", "without us"), 1.15, "×",
                "The barrier multiplied the time by {}, as each warp waits for the slowest of its block.",
                "The barrier multiplied the time by only {}: while one block waits, others run.");
}

}  // namespace

Lesson lesson() {
  return {"barriers",
          "Shift-and-sum with and without its barrier, counting the wrong elements",
          "Without the barrier, which sums can go wrong when the shift is 1? And when it is 32?",
          {"lessons/shift_sum"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::barriers
