#include <algorithm>

#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"
#include "params/sort.h"

namespace twinbench {
namespace {

struct TileShape {
  uint32_t threads;
  uint32_t items;
  uint32_t grain;  ///< Keys that fill whole sectors; 1 where nothing is held back.
};

uint64_t shared_bytes(const Capabilities& device, const TileShape& tile, Type type) {
  const uint64_t places =
      uint64_t{tile.threads} * tile.items + round_up(uint64_t{tile.grain} / 2 * RADIX, tile.threads);
  return places * size_of(type) + uint64_t{tile.threads / device.subgroup_width / 2 + 3} * RADIX * 4;
}

TileShape choose_tile(PlanBuilder& plan, const Task& task) {
  const Capabilities& device = plan.device();
  const uint32_t key_words = size_of(task.type) / 4;
  // Each subgroup has its own counters, so narrow subgroups call for a small workgroup.
  // Software drivers take seconds to compile long unrolled loops, and gain nothing from them.
  TileShape tile{std::min(SORT_SMALL_THREADS, 8 * device.subgroup_width),
                 device.slow_compiler ? 4 : SORT_SMALL_WORDS / key_words, 1};
  const uint64_t bytes = element_count(task.shape) * size_of(task.type);
  if (!device.slow_compiler && bytes <= 512 << 10) tile.items /= 2;
  if (is_large(plan, "sort", bytes, key_words == 1 ? 22 : 21)) {
    TileShape best{SORT_THREADS,
                   (task.given(option::value_type) && key_words == 1 ? SORT_PAIR_WORDS : SORT_WORDS) / key_words,
                   8 / key_words};
    // While the arrays stay in L2, half-written sectors cost nothing, and narrower tiles share the work out better.
    if (bytes + element_count(task.shape) * 4 * value_words(task) < 16 << 20)
      best = {SORT_SMALL_THREADS, best.items, 1};
    if (!device.slow_compiler && shared_bytes(device, best, task.type) <= device.limits.shared_bytes) tile = best;
    const std::string prefix =
        std::string(task.given(option::value_type) ? "sort.pair_" : "sort.") + (key_words == 2 ? "wide_" : "");
    tile = {plan.setting(prefix + "threads", tile.threads, {256, 384, 512}),
            plan.setting(prefix + "items", tile.items, {4, 6, 8, 10, 12, 14, 16, 18, 20, 24, 32}),
            plan.setting(prefix + "grain", tile.grain, {1, 4, 8, 16})};
  }
  plan.require_shared(shared_bytes(device, tile, task.type));
  return tile;
}

/// Deals the tiles out to the workgroups.
SortParams share_out(PlanBuilder& plan, const Task& task, const TileShape& tile) {
  SortParams p{};
  p.count = index32(element_count(task.shape));
  p.tile = tile.threads * tile.items;
  const auto tiles = uint32_t(ceil_div(p.count, p.tile));
  // Whole waves of workgroups leave no multiprocessor idle at the end. Runs stay short for the software drivers
  // that end all loops after 65,535 turns in total.
  const uint32_t processors = processors_of(plan.device());
  const uint32_t wanted = processors * plan.setting("sort.runs_per_processor", tile.grain == 1 ? 2 : 1, {1, 2, 3, 4});
  const uint32_t short_runs = plan.device().limited_loops ? tiles / 16 : std::min(tiles / 16, 1024U);
  p.runs = std::min(tiles, plan.device().multiprocessors != 0 ? wanted : std::max(wanted, short_runs));
  p.tiles_per_run = tiles / p.runs;
  p.longer_runs = tiles % p.runs;
  // Each run reads the totals of all bands and the counts of its own band, which are fewest if they are equally many.
  while (p.band * p.band < p.runs) ++p.band;
  p.bands = uint32_t(ceil_div(p.runs, p.band));
  return p;
}

}  // namespace

bool sorts_in_one_launch(PlanBuilder& plan, const Task& task) {
  constexpr uint32_t most = 16384;
  const uint64_t count = element_count(task.shape);
  const auto& groups = plan.device().limits.groups;
  return count <= most && ceil_div(count, RANK_KEYS) <= uint64_t{groups[0]} * groups[1] &&
         count <= plan.setting("sort.rank_up_to", plan.device().few_threads ? 512 : 8192, {512, 4096, 8192, most});
}

View plan_radix_passes(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values,
                       uint32_t bitmap_bits) {
  const TileShape tile = choose_tile(plan, task);
  SortParams p = share_out(plan, task, tile);
  p.crowd = plan.setting("sort.crowd", 6, {0, 4, 6, 10, 16, 256});
  p.bitmap_bits = bitmap_bits;

  const View state = plan.scratch(uint64_t{STATE_WORDS} * 4);
  // Notes save reads from DRAM, so they are for the arrays that L2 cannot hold.
  if (size_of(task.type) == 8) p.may_note = plan.setting("sort.wide_notes", tile.grain != 1 ? 1 : 0, {0, 1});
  const uint64_t count_bytes = uint64_t{p.runs + MOST_PASSES * p.bands} * RADIX * 4;
  const View counts = plan.scratch(count_bytes + round_up(p.count, 16) * p.may_note);
  const View surveys = plan.scratch(uint64_t{p.runs} * SURVEY_WORDS * 4);
  const Type bits = bits_of(task.type);
  p.floats = is_float(task.type) ? 1 : 0;
  const bool few_threads = plan.device().few_threads;
  // Where two runs share a multiprocessor, each gets half of the threads.
  const uint32_t usual_threads =
      std::min(tile.grain == 1 ? COUNT_THREADS / 2 : COUNT_THREADS, plan.device().limits.threads);
  const uint32_t count_threads = plan.setting("sort.count_threads", few_threads ? 64 : usual_threads, {256, 512, 1024});
  const uint32_t survey_threads = few_threads ? plan.device().subgroup_width : SURVEY_THREADS;
  // A bitmap that has room for every key leaves no case in which the low digits need sorting.
  const uint32_t first_pass = bitmap_bits == 8 * size_of(task.type) ? BUCKET_BITS / 8 : 0;
  const uint32_t last_pass = size_of(task.type) - 1;
  if (first_pass == 0) p.tie_limit = plan_tie_sample(plan, task, keys.given, state);
  for (p.pass = first_pass; p.pass <= last_pass; ++p.pass) {
    p.survey = p.pass == first_pass ? 1 : 0;
    p.flip = uint32_t(sign_flip(task.type) >> (8 * p.pass)) % RADIX;
    const uint32_t converts = p.floats & p.survey;
    plan.launch({"sort/count_digits", bits, {converts, count_threads >> converts}}, p.runs, count_threads >> converts,
                {address(keys.given), address(keys.sorted), address(keys.spare), address(state), address(counts),
                 address(surveys), value(p)});
    if (p.survey != 0) {
      plan.launch({"sort/survey", bits, {survey_threads}}, p.bands + 1, survey_threads,
                  {address(state), address(counts), address(surveys), value(p)});
    }
    plan.launch({"sort/scatter_digits",
                 bits,
                 {tile.threads, tile.items, value_words(task), tile.grain, p.pass == last_pass ? p.floats : 0}},
                p.runs, tile.threads,
                {address(keys.given), address(keys.sorted), address(keys.spare), address(values.given),
                 address(values.sorted), address(values.spare), address(state), address(counts), value(p)});
  }
  if (p.tie_limit != 0) plan_tie_break(plan, task, keys, values, state);
  if (p.floats != 0) {
    const uint32_t threads = few_threads ? 64 : RESTORE_THREADS;
    plan.launch({"sort/restore_floats", bits, {threads}}, p.runs, threads,
                {address(keys.given), address(keys.sorted), address(surveys), value(p)});
  }
  return state;
}

void plan_tuned_sort(PlanBuilder& plan, const Task& task, Views views) {
  const uint32_t count = index32(element_count(task.shape));
  SortBuffers keys{views[0], views[views.size() / 2]};
  SortBuffers values = task.given(option::value_type) ? SortBuffers{views[1], views[3]} : SortBuffers{};
  if (sorts_in_one_launch(plan, task)) {
    plan.launch({"sort/rank_all", bits_of(task.type), {RANK_THREADS}}, ceil_div(count, RANK_KEYS), RANK_THREADS,
                {address(keys.given), address(keys.sorted), address(values.given), address(values.sorted),
                 value(RankParams{sign_flip(task.type), count, is_float(task.type), value_words(task)})});
    return;
  }
  keys.spare = plan.scratch(keys.sorted.bytes);
  values.spare = plan.scratch(values.sorted.bytes);
  plan_radix_passes(plan, task, keys, values, 0);
}

}  // namespace twinbench
