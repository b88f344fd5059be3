#include "algorithms/sort/tiles.hpp"

#include <algorithm>

#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"

namespace twinbench {
namespace {

/// Values of the setting `sort.relays`.
constexpr uint32_t all_relays = 1;
constexpr uint32_t crowded_relays = 2;

uint64_t shared_bytes(const Capabilities& device, const PassTile& tile, Type type) {
  const uint64_t places =
      uint64_t{tile.threads} * tile.items + round_up(uint64_t{tile.grain} / 2 * RADIX, tile.threads);
  return places * size_of(type) + uint64_t{tile.threads / device.subgroup_width / 2 + 4} * RADIX * 4;
}

/// The tiles that suit a large GPU, and that `scatter_digits` is built for. The first is the best for long arrays.
std::vector<PassTile> fitting_tiles(const Task& task) {
  const uint32_t key_words = size_of(task.type) / 4;
  const uint64_t key_bytes = element_count(task.shape) * size_of(task.type);
  const uint32_t pair_words = value_words(task) == 2 ? SORT_WIDE_PAIR_WORDS : SORT_PAIR_WORDS;
  const uint32_t words = value_words(task) != 0 && key_words == 1 ? pair_words : SORT_WORDS;
  const bool has_plain_words = key_words == 1 && !is_tagged(task);
  const bool is_word_pair = key_words == 1 && value_words(task) == 1;
  // While the arrays stay in L2, half-written sectors cost little.
  const bool stays_in_l2 = key_bytes + element_count(task.shape) * 4 * value_words(task) < 16 << 20;
  if (stays_in_l2 && has_bit_range(task))
    return {{SORT_SMALL_THREADS, (key_words == 1 ? pair_words : words) / key_words, 1}};

  std::vector<PassTile> tiles{{SORT_THREADS, words / key_words, 8 / key_words}};
  if (key_bytes >= 32 << 20 || has_bit_range(task)) return tiles;
  if (value_words(task) == 0) tiles.push_back({SORT_THREADS, SORT_PAIR_WORDS / key_words, 8 / key_words});
  if (is_word_pair) tiles.push_back({SORT_THREADS, 10, 8});
  if (stays_in_l2 && has_plain_words)
    tiles.insert(tiles.end(), {{SORT_THREADS, 14, 1}, {SORT_THREADS, 12, 1}, {SORT_THREADS, 10, 1}});
  return tiles;
}

/// A pass takes as long as its longest run, so a short array takes the tile that leaves least of that run's last empty.
PassTile quickest_tile(const Capabilities& device, const Task& task) {
  return std::ranges::min(fitting_tiles(task), {}, [&](const PassTile& tile) {
    const uint64_t rounds =
        ceil_div(element_count(task.shape), uint64_t{processors_of(device)} * tile.threads * tile.items);
    // Beside its rows of words, a tile takes about as long as two more, or three if it holds keys back.
    return rounds * (tile.items * size_of(task.type) / 4 + (tile.grain == 1 ? 2 : 3));
  });
}

/// The keys for each thread that `relay` is built for. With 32-bit pairs, the first is the best for long arrays.
std::vector<uint32_t> relay_items(const Task& task) {
  if (size_of(task.type) == 8)
    return value_words(task) == 0 ? std::vector<uint32_t>{9, 6} : std::vector<uint32_t>{8, 9, 7, 6, 5};
  if (value_words(task) == 0) return {18, 16, 14, 12, 10};
  return value_words(task) == 1 ? std::vector<uint32_t>{12, 14, 13, 11, 10, 9, 8, 6}
                                : std::vector<uint32_t>{8, 12, 11, 10, 9, 6};
}

uint32_t quickest_relay_items(const Capabilities& device, const Task& task) {
  return std::ranges::min(relay_items(task), {}, [&](uint32_t items) {
    const uint64_t rounds =
        ceil_div(element_count(task.shape), uint64_t{processors_of(device)} * RELAY_THREADS * items);
    // Beside its rows of words, a tile takes about as long as three more.
    return rounds * (items * size_of(task.type) / 4 + 3);
  });
}

bool has_narrow_pairs(const Task& task) { return size_of(task.type) == 4 && value_words(task) != 0; }

/// With values, twice as many sectors are half-written. That outweighs the counts, unless the arrays are short, or the
/// keys that a count would read are wide. Long arrays can afford the launches of both ways, and so choose for each
/// pass.
uint32_t usual_relays(const Capabilities& device, const Task& task) {
  const uint64_t count = element_count(task.shape);
  constexpr uint64_t most_rows = 65;
  if (!has_narrow_pairs(task) || count <= most_rows * RELAY_THREADS * processors_of(device)) return all_relays;
  return count >= 9 << 20 ? crowded_relays : 0;
}

}  // namespace

PassTile choose_pass_tile(PlanBuilder& plan, const Task& task) {
  const Capabilities& device = plan.device();
  const uint32_t key_words = size_of(task.type) / 4;
  // Each subgroup has its own counters, so narrow subgroups call for a small workgroup.
  // Software drivers take seconds to compile long unrolled loops, and gain nothing from them.
  PassTile tile{std::min(SORT_SMALL_THREADS, 8 * device.subgroup_width),
                device.slow_compiler ? 4 : SORT_SMALL_WORDS / key_words, 1};
  const uint64_t bytes = element_count(task.shape) * size_of(task.type);
  if (has_bit_range(task) || is_large(plan, "sort", bytes, key_words == 1 ? 22 : 21)) {
    const PassTile best = quickest_tile(device, task);
    if (!device.slow_compiler && shared_bytes(device, best, task.type) <= device.limits.shared_bytes) tile = best;
    const std::string prefix = std::string(is_tagged(task) ? "sort.pair_" : "sort.") + (key_words == 2 ? "wide_" : "");
    tile = {plan.setting(prefix + "threads", tile.threads, {256, 384, 512}),
            plan.setting(prefix + "items", tile.items, {4, 6, 8, 10, 12, 14, 16, 18, 20, 24, 32}),
            plan.setting(prefix + "grain", tile.grain, {1, 4, 8, 16})};
  }
  plan.require_shared(shared_bytes(device, tile, task.type));
  return tile;
}

Relays choose_relays(PlanBuilder& plan, const Task& task) {
  const Capabilities& device = plan.device();
  // Counting for a tile that does not answer takes long loops. The shared memory is sized for subgroups of 32.
  if (!device.nvidia || device.limited_loops || device.limits.threads < RELAY_THREADS ||
      device.limits.shared_bytes < 48 << 10)
    return {};

  const uint64_t count = element_count(task.shape);
  const uint32_t key_words = size_of(task.type) / 4;
  const uint32_t wanted = plan.setting("sort.relays", usual_relays(device, task), {0, all_relays, crowded_relays});
  if (wanted == 0) return {};
  const bool choosy = wanted == crowded_relays && has_narrow_pairs(task);
  const uint32_t quickest = choosy ? relay_items(task).front() : quickest_relay_items(device, task);
  const uint32_t items =
      plan.setting("sort.relay_items", quickest,
                   key_words == 1 ? std::vector<uint32_t>{2, 8, 12, 16} : std::vector<uint32_t>{2, 4, 6, 8});
  const auto tiles = uint32_t(ceil_div(count, uint64_t{RELAY_THREADS} * items));
  return {items, std::min(tiles, processors_of(device)),
          std::min(tiles, LEDGER_RING) + size_of(task.type) * (tiles / SQUAD + 1), choosy};
}

SortParams share_out(PlanBuilder& plan, const Task& task, const PassTile& tile) {
  SortParams p{};
  p.count = index32(element_count(task.shape));
  p.tile = tile.threads * tile.items;
  const auto tiles = uint32_t(ceil_div(p.count, p.tile));
  // Whole waves of workgroups leave no multiprocessor idle at the end. Runs stay short for the software drivers
  // that end all loops after 65,535 turns in total.
  const uint32_t processors = processors_of(plan.device());
  const uint32_t wanted = processors * plan.setting("sort.runs_per_processor", tile.is_narrow() ? 2 : 1, {1, 2, 3, 4});
  const uint32_t short_runs = plan.device().limited_loops ? tiles / 16 : std::min(tiles / 16, 1024U);
  p.runs = std::min(tiles, plan.device().multiprocessors != 0 ? wanted : std::max(wanted, short_runs));
  p.runs = std::clamp(p.runs, tiles / MOST_RUNS + 1, MOST_RUNS);
  // Without tags, a ragged tile takes the careful way, and as long as up to two more. The last run has so many fewer.
  const uint32_t lost = is_tagged(task) ? 0 : std::min(p.count % p.tile * 3 / p.tile, tiles / p.runs - 1);
  p.pace = uint32_t((uint64_t{tiles + lost} << 16) / p.runs);
  // Each run reads the totals of all bands and the counts of its own band, which are fewest if they are equally many.
  while (p.band * p.band < p.runs) ++p.band;
  return p;
}

}  // namespace twinbench
