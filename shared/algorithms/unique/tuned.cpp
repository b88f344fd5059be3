// Sorts and keeps the heads of runs. Integers that are dense enough skip the low digits, and go through a bitmap.
// Only the device learns how dense they are, so a plan may hold both ways, and the kernels of one leave at once.
#include <algorithm>
#include <bit>

#include "algorithms/look_back.hpp"
#include "algorithms/sort/radix.hpp"
#include "algorithms/tuned.hpp"
#include "params/unique.h"

namespace twinbench {
namespace {

/// Room for the widest span of key bits whose bitmap has no more words than there are keys.
BitmapParams bitmap_for(PlanBuilder& plan, const Task& task) {
  const uint64_t count = element_count(task.shape);
  constexpr uint32_t least = uint32_t{1} << 15;
  if (is_float(task.type) || count < least) return {};  // a bitmap would forget which zero or NaN it had seen
  if (plan.device().limits.shared_bytes < (WINDOW_BUCKETS << BUCKET_BITS) / 8) return {};
  // Below this, the bitmap's extra launches cost more than it can save.
  const uint32_t from = plan.setting("unique.bitmap_from", 1U << 23, {least, 1U << 21, 1U << 23, 1U << 25});
  return {count < from ? 0 : std::min(32U, uint32_t(std::bit_width(count)) + 4), from};
}

struct Bitmap {
  BitmapParams room;
  View words;
  View counts;  ///< Of the bits in each chunk.
};

/// The short cut from the first pass to the bitmap and its counts.
void plan_lists(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const PassTotals& done,
                const Bitmap& bitmap) {
  const Lists lists = lists_in(plan, keys.sorted, FOR_BITMAP);
  plan_list_split(plan, task, done, keys.spare, lists);
  // One workgroup to a bucket is a little quicker, but takes long to leave where the lists are not used.
  plan.launch({"unique/mark_lists", Type::u32, {LIST_THREADS, LIST_BATCH}}, plan.device().few_threads ? 256 : 8192,
              LIST_THREADS,
              {address(lists.keys), address(lists.sizes), address(done.state), address(bitmap.words),
               address(bitmap.counts), value(lists.room)});
}

/// Plans the launch that keeps the first of each run of sorted keys.
void plan_heads(PlanBuilder& plan, const Task& task, const SortBuffers& keys, View state, View total,
                const UniqueParams& p) {
  const Capabilities& device = plan.device();
  const uint32_t size = size_of(task.type);
  const uint32_t threads = fold_threads(device, HEAD_THREADS);
  // One workgroup gets through 16 rows sooner than several could meet. More keys take the largest tiles that still give
  // a large GPU about one to each multiprocessor.
  const auto all_rows = uint32_t(ceil_div(p.count, threads));
  const uint32_t wanted = all_rows <= 16 ? std::bit_ceil(all_rows) : std::bit_floor(all_rows / 128);
  const uint32_t rows = plan.setting("unique.rows", std::clamp(wanted, 4U, device.nvidia ? 32U : 16U), {4, 8, 16, 32});
  const auto tiles = uint32_t(ceil_div(all_rows, rows));
  const uint64_t groups = plan.groups_for(tiles, keys.count, (rows * size <= 128 ? 768 : 512) / threads);
  const LookBack back = plan_look_back(plan, tiles, groups, threads, size, uint64_t{threads} * rows * size, keys.count);
  plan.launch({"unique/heads", bits_of(task.type), {threads, rows}}, groups, threads,
              {address(keys.sorted), address(state), address(keys.spare), address(total), address(back.slots),
               address(back.launches), counter(keys.count), value(p), value(back.params)});
}

/// Plans the launches that mark the keys in the bitmap and read it back, if the state says so.
void plan_bitmap(PlanBuilder& plan, const Task& task, const SortBuffers& keys, View state, View total,
                 const Bitmap& bitmap, const UniqueParams& p) {
  const Capabilities& device = plan.device();
  const Type bits = bits_of(task.type);
  const uint32_t threads =
      plan.setting("unique.mark_threads", std::min(MARK_THREADS, device.limits.threads), {256, 512, 1024});
  const uint32_t items = plan.setting("unique.mark_items", device.slow_compiler ? 4 : MARK_ITEMS, {4, 8, 12, 16, 24});
  // Longer runs flush their window less often, but there must be enough of them to fill the GPU.
  const uint32_t usual_runs = p.count < always_dense ? 264 : 1056;
  const uint32_t runs =
      plan.setting("unique.mark_runs", device.few_threads ? 32 : usual_runs, {132, 264, 528, 1056, 2112, 4224});
  const uint32_t run =
      threads * items * uint32_t(std::min<uint64_t>(ceil_div(p.count, uint64_t{threads} * items * runs), 256));
  // For the launches that may be needless, since many workgroups take long to leave.
  const uint64_t filling = device.limited_loops ? UINT32_MAX : uint64_t{processors_of(device)} * 16;
  plan.overlapping([&] {
    plan.launch({"unique/clear_bitmap", Type::u32, {UNIQUE_THREADS}},
                std::min(filling, ceil_div(bitmap.words.bytes / 4, uint64_t{UNIQUE_THREADS} * 64)), UNIQUE_THREADS,
                {address(state), address(bitmap.words)});
  });
  plan.launch({"unique/mark_bitmap", bits, {threads, items}}, ceil_div(p.count, run), threads,
              {address(keys.given), address(keys.sorted), address(state), address(bitmap.words), counter(keys.count),
               value(p)});

  // A bitmap of every key is as long for any count.
  const bool is_sure = always_fit(plan, task, bitmap.room, keys.count);
  const View may_shrink = is_sure ? View{} : keys.count;
  const uint64_t groups =
      plan.groups_for(ceil_div(p.most_chunks, UNIQUE_THREADS / device.subgroup_width), may_shrink, 12);
  const auto read = [&](uint32_t write, View sums) {
    plan.launch({"unique/read_bitmap", bits, {UNIQUE_THREADS, write}},
                write != 0 && is_sure ? groups : std::min(groups, filling), UNIQUE_THREADS,
                {address(keys.given), address(state), address(bitmap.words), address(sums), address(keys.spare),
                 address(total), counter(keys.count), value(p)});
  };
  const View ends = plan.scratch(bitmap.counts.bytes);
  read(0, bitmap.counts);
  plan_tuned_scan(plan, {Type::u32, {p.most_chunks}}, std::array{bitmap.counts, ends});
  read(1, ends);
}

void plan_unique_of_capacity(PlanBuilder& plan, const Task& task, Views views) {
  const uint32_t count = index32(element_count(task.shape));
  const View total = views[2];
  if (count == 0) return plan.fill(total, 0);

  // The result's own buffer serves the sort as its spare one.
  const SortBuffers keys{views[0], plan.scratch(views[0].bytes), views[1], count_in(task, views)};
  const BitmapParams room = bitmap_for(plan, task);
  const bool has_bitmap = room.most_bits != 0;
  const uint64_t words = has_bitmap ? uint64_t{1} << (room.most_bits - 5) : 0;
  const auto chunks = uint32_t(ceil_div(words, uint64_t{CHUNK_ROWS} * plan.device().subgroup_width));
  const Bitmap bitmap{room, plan.scratch(words * 4), plan.scratch(uint64_t{chunks} * 4)};
  const UniqueParams p{count, chunks, is_float(task.type), uint32_t(sign_flip(task.type)), has_bitmap};

  SortState passes;
  if (has_bitmap || !plan_small_sort(plan, {task.type, task.shape}, keys, {})) {
    BetweenPasses lists;
    if (has_bitmap && uint64_t{count} >> lists_from(plan, task, FOR_BITMAP) != 0)
      lists = [&](const PassTotals& done) { plan_lists(plan, task, keys, done, bitmap); };
    passes = plan_radix_passes(plan, {task.type, task.shape}, keys, {}, room, lists);
  } else {
    // No kernel uses it, but lavapipe makes a load that all lanes share even in a branch that none takes.
    passes.state = plan.scratch(uint64_t{STATE_WORDS} * 4);
  }
  if (!has_bitmap) return plan_heads(plan, task, keys, passes.state, total, p);
  plan.gated(passes.bitmap_gates, [&] { plan_bitmap(plan, task, keys, passes.state, total, bitmap, p); });
  if (!always_fit(plan, task, room, keys.count))
    plan.overlapping([&] { plan_heads(plan, task, keys, passes.state, total, p); });
}

}  // namespace

void plan_tuned_unique(PlanBuilder& plan, const Task& task, Views views) {
  plan_for_each_count(plan, task, views, plan_unique_of_capacity, {always_dense - 1});
}

}  // namespace twinbench
