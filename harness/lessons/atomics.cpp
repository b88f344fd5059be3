// The atomics lesson: increments that are lost, and float sums that change from run to run.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/lessons/lesson.hpp"
#include "harness/problems/generate.hpp"

namespace twinbench::lessons::atomics {
namespace {

constexpr CounterParams increments{1'000'000, 100};
constexpr CounterParams additions{25'600, 100};
constexpr uint32_t runs = 5;

void measure_increments(Bench& bench, const std::string& key, bool atomic) {
  const View counters = bench.allocate(increments.counters);
  const auto prepared =
      bench.prepare({"lessons/increment", Type::u32, {atomic ? 1U : 0U}}, ceil_div(increments.count, LESSON_THREADS),
                    {storage(counters), value(increments)});
  bench.fill(counters, 0);
  prepared->run();
  const auto counts = bench.fetch<uint32_t>(counters);
  const auto [least, most] = std::minmax_element(counts.begin(), counts.end());
  // A race can lose any increment but the last, and cannot invent one.
  const uint32_t each = increments.count / increments.counters;
  bench.expect(*least >= (atomic ? each : 1) && *most <= each,
               fmt::format("{} increments: the counters range from {} to {}", key, *least, *most));
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  bench.record(key + " count", total);
  bench.record(key + " lost", increments.count - total);
  bench.record(key + " us", bench.time_us(*prepared));
}

void measure_floats(Bench& bench) {
  std::vector<float> values(additions.count);
  std::vector<double> exact(additions.counters);
  for (uint32_t i = 0; i < additions.count; ++i) {
    values[i] = 1 + std::ldexp(float(random_bits(bench.lab().seed, i) >> 41), -23);
    exact[i % additions.counters] += values[i];
  }
  const View input = bench.store(values);
  const View totals = bench.allocate(additions.counters);
  const auto prepared = bench.prepare([&](PlanBuilder& plan) {
    plan.fill(totals, 0);
    plan.launch({"lessons/float_atomics", Type::f32}, ceil_div(additions.count, LESSON_THREADS), LESSON_THREADS,
                {storage(input), storage(totals), value(additions)});
  });

  // Each addition errs by at most 2^-24 of the total, which all told is far less than any one value.
  const double tolerance = std::ldexp(double(additions.count) / additions.counters, -24);
  std::vector<std::vector<float>> found;
  for (uint32_t run = 0; run < runs; ++run) {
    prepared->run();
    const auto& sums = found.emplace_back(bench.fetch<float>(totals));
    const auto close = [&](float sum, double wanted) { return std::abs(sum - wanted) <= tolerance * wanted; };
    bench.expect(std::equal(sums.begin(), sums.end(), exact.begin(), close),
                 "float atomics: a total is further off than rounding explains");
  }

  std::vector<uint32_t> varying;
  for (uint32_t i = 0; i < additions.counters; ++i) {
    const auto differs = [&](const std::vector<float>& sums) { return sums[i] != found[0][i]; };
    if (std::any_of(found.begin(), found.end(), differs)) varying.push_back(i);
  }
  bench.record("varying totals", double(varying.size()));
  const uint32_t shown = varying.empty() ? 0 : varying.front();
  bench.record("shown total", shown);
  bench.record("exact total", fmt::format("{:.5f}", exact[shown]));
  for (uint32_t run = 0; run < runs; ++run) {
    bench.record(fmt::format("run {} total", run + 1), fmt::format("{:.5f}", found[run][shown]));
  }
}

void measure(Bench& bench) {
  measure_increments(bench, "plain", false);
  measure_increments(bench, "atomic", true);
  measure_floats(bench);
}

void explain(Writeup& page) {
  std::vector<RowKey> by_run{{"which total", "shown"}, {"exactly", "exact"}};
  for (uint32_t run = 1; run <= runs; ++run) {
    by_run.push_back({{words(fmt::format("run {}", run))}, fmt::format("run {}", run)});
  }
  page.table("A million threads each add 1 to one of 100 counters", {"how"},
             {{"counter += 1", "plain"}, {"atomicAdd", "atomic"}}, {{"count", "count"}, {"us", "µs"}});
  page.table("256 floats are added atomically to each of 100 totals; here is one", {""}, by_run, {{"total", ""}}, {});
  page.say(
      "counter += 1 is a read, an addition and a write. Threads that read before any of them has written all write the "
      "same number, and only one of their increments counts. atomicAdd makes the three steps one.");
  page.conclude(
      page.count("plain lost"), 1, "",
      "Of the million plain increments, {} were lost. The atomic ones were all counted.",
      "No plain increment was lost{where}, as no two threads happened to overlap. The kernel is wrong all the same.");
  page.conclude(
      page.ratio("atomic us", "plain us"), 1.5, "×",
      "Being right multiplied the time by {}, since atomics on one address queue up. Summing within each block "
      "first shortens the queue: see `twinbench compare histogram --variant all`.",
      "Being right multiplied the time by only {}, as both kernels queue for the same few cache lines. An atomic is "
      "done inside that cache, so it is not the slow path of older textbooks.");
  page.conclude(
      page.count("varying totals"), 1, "",
      "Of the 100 float totals, {} changed between runs. Atomics lose nothing, but they keep no order, and each "
      "order rounds differently. For the same bits every time, add in a fixed tree, as `reduce` does.",
      "No float total changed between runs{where}: the additions happened to arrive in one order. Nothing promises "
      "that, and another order would round differently.");
}

}  // namespace

Lesson lesson() {
  return {"atomics",
          "A million plain and atomic increments; float atomics that vary between runs",
          "Of a million plain increments, how many survive? Is an atomic float sum repeatable?",
          {"lessons/increment", "lessons/float_atomics"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::atomics
