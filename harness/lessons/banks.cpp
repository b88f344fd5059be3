// The banks lesson: shared memory at every stride from 0 to 33.
#include <numeric>

#include "harness/lessons/lesson.hpp"

namespace twinbench::lessons::banks {
namespace {

constexpr uint32_t last_stride = WARP + 1;

std::string key(uint32_t stride) { return "stride " + std::to_string(stride); }

void measure(Bench& bench) {
  const uint32_t groups = bench.full_grid();
  const uint32_t rounds = bench.size(333, 33);
  const View results = bench.allocate(uint64_t{groups} * LESSON_THREADS);
  for (uint32_t stride = 0; stride <= last_stride; ++stride) {
    const auto prepared =
        bench.prepare({"lessons/shared_stride"}, groups, {storage(results), value(BankParams{stride, rounds})});
    const Answer answer{results, [&](uint32_t i) { return (i % WARP * stride + rounds * WARP) % BANK_TILE; }};
    bench.record(key(stride) + " us", bench.checked_time_us(key(stride), *prepared, answer));
  }
}

void explain(Writeup& page) {
  std::vector<RowKey> rows;
  for (uint32_t stride = 0; stride <= last_stride; ++stride) {
    rows.push_back({{number(stride), number(stride == 0 ? 1 : std::gcd(stride, WARP))}, key(stride)});
  }
  page.table("A warp reads shared memory (stride 0 is a broadcast)", {"stride, words", "predicted turns"}, rows,
             {{"us", "µs"}}, Chart{.kind = Chart::Kind::lines});
  page.say(
      "NVIDIA's shared memory is 32 banks: word i lies in bank i % 32, and a bank serves one word at a time. Threads "
      "of a warp that want different words of one bank take turns, so a stride of s should need gcd(s, 32) turns.");
  page.conclude(
      page.ratio("stride 32 us", "stride 1 us"), 2, "×",
      "Stride 32 puts the whole warp in one bank, and multiplied the time of stride 1 by {}. That is what reading "
      "a column of a 32×32 tile does.",
      "Stride 32 multiplied the time of stride 1 by only {}: this GPU does not show the conflicts of 32 banks.");
  page.conclude(page.ratio("stride 33 us", "stride 1 us"), 1.3, "×",
                "Stride 33 still cost {}, so padding a tile by one word is no cure here.",
                "Stride 33 cost {}: an odd stride reaches every bank once, which is why tiles are declared [32][33].");
  page.conclude(
      page.ratio("stride 0 us", "stride 1 us"), 1.3, "×",
      "With every thread reading one word the cost was {}: this GPU does not broadcast for free.",
      "With every thread reading one word the cost was {}. That is one bank too, but one word, which is broadcast.");
}

}  // namespace

Lesson lesson() {
  return {"banks",
          "Shared-memory strides from 1 to 33, and broadcast",
          "Which is the worst stride below 32?",
          {"lessons/shared_stride"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::banks
