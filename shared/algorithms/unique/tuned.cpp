// Sorts and keeps the heads of runs. Integers that are dense enough skip the low digits, and go through a bitmap.
// Only the device learns how dense they are, so a plan may hold both ways, and the kernels of one leave at once.
#include <algorithm>
#include <bit>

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

/// The short cut from the first pass to the bitmap, and to the `counts` of its chunks.
void plan_lists(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const PassDone& done, View bitmap,
                View counts) {
  if (element_count(task.shape) >> lists_from(plan, task, FOR_BITMAP) == 0) return;
  const Lists lists = lists_in(plan, keys.sorted, FOR_BITMAP);
  plan_list_split(plan, task, done, keys.spare, lists);
  // One workgroup to a bucket is a little quicker, but takes long to leave where the lists are not used.
  plan.launch({"unique/mark_lists", Type::u32, {LIST_THREADS, LIST_BATCH}}, plan.device().few_threads ? 256 : 8192,
              LIST_THREADS,
              {address(lists.keys), address(lists.sizes), address(done.state), address(bitmap), address(counts),
               value(lists.room)});
}

void plan_unique_of_capacity(PlanBuilder& plan, const Task& task, Views views) {
  const uint32_t count = index32(element_count(task.shape));
  const View given = views[0];
  const View values = views[1];
  const View total = views[2];
  if (count == 0) return plan.fill(total, 0);

  const View live = count_in(task, views);
  const BitmapParams room = bitmap_for(plan, task);
  const uint32_t bitmap_bits = room.most_bits;
  const View sorted = plan.scratch(given.bytes);
  const bool has_bitmap = bitmap_bits != 0;
  const uint64_t words = has_bitmap ? uint64_t{1} << (bitmap_bits - 5) : 0;
  const View bitmap = plan.scratch(words * 4);
  const SortBuffers keys{given, sorted, values, live};
  const Type bits = bits_of(task.type);
  const uint32_t lanes = plan.device().subgroup_width;
  const bool has_heads = !always_fit(plan, task, room, live);
  const View may_shrink = has_heads ? live : View{};  // a bitmap of every key is as long for any count
  const uint64_t chunk = uint64_t{CHUNK_ROWS} * lanes;
  UniqueParams p{count, uint32_t(ceil_div(has_heads ? count : words, chunk)), is_float(task.type),
                 uint32_t(sign_flip(task.type)), has_bitmap};
  p.scanned = has_bitmap || p.most_chunks > plan.setting("unique.sum_up_to", 4096, {0, 2048, 4096, 8192}) ? 1 : 0;
  const View counts = plan.scratch(uint64_t{p.most_chunks} * 4);

  View state;
  if (has_bitmap || !plan_small_sort(plan, {task.type, task.shape}, keys, {})) {
    state = plan_radix_passes(plan, {task.type, task.shape}, keys, {}, room, [&](const PassDone& done) {
      if (has_bitmap) plan_lists(plan, task, keys, done, bitmap, counts);
    });
  } else {
    // No kernel uses it, but lavapipe makes a load that all lanes share even in a branch that none takes.
    state = plan.scratch(uint64_t{STATE_WORDS} * 4);
  }

  const uint32_t alone = std::min({ALONE_THREADS, plan.device().limits.threads, lanes * lanes});
  if (!has_bitmap && p.scanned == 0 && count <= alone * CHUNK_ROWS) {
    return plan.launch(
        {"unique/heads", bits, {alone, ALONE}}, 1, alone,
        {address(sorted), address(state), address(counts), address(values), address(total), counter(live), value(p)});
  }

  // For the launches that the lists make needless, since many workgroups take long to leave.
  const uint64_t filling = plan.device().limited_loops ? UINT32_MAX : uint64_t{processors_of(plan.device())} * 16;
  if (has_bitmap) {
    const uint32_t threads =
        plan.setting("unique.mark_threads", std::min(MARK_THREADS, plan.device().limits.threads), {256, 512, 1024});
    const uint32_t items =
        plan.setting("unique.mark_items", plan.device().slow_compiler ? 4 : MARK_ITEMS, {4, 8, 12, 16, 24});
    // Longer runs flush their window less often, but there must be enough of them to fill the GPU.
    const uint32_t runs =
        plan.setting("unique.mark_runs", plan.device().few_threads ? 32 : 1056, {132, 264, 528, 1056, 2112, 4224});
    const uint32_t run =
        threads * items * uint32_t(std::min<uint64_t>(ceil_div(count, uint64_t{threads} * items * runs), 256));
    plan.launch({"unique/clear_bitmap", Type::u32, {UNIQUE_THREADS}},
                std::min(filling, ceil_div(words, uint64_t{UNIQUE_THREADS} * 64)), UNIQUE_THREADS,
                {address(state), address(bitmap)});
    plan.launch({"unique/mark_bitmap", bits, {threads, items}}, ceil_div(count, run), threads,
                {address(given), address(sorted), address(state), address(bitmap), counter(live), value(p)});
  }

  const auto sweep = [&](uint32_t write, View sums) {
    const uint64_t groups = plan.groups_for(ceil_div(p.most_chunks, UNIQUE_THREADS / lanes), may_shrink, 12);
    if (has_heads) {
      plan.launch(
          {"unique/heads", bits, {UNIQUE_THREADS, write}}, groups, UNIQUE_THREADS,
          {address(sorted), address(state), address(sums), address(values), address(total), counter(live), value(p)});
    }
    if (has_bitmap) {
      plan.launch({"unique/read_bitmap", bits, {UNIQUE_THREADS, write}},
                  write != 0 ? groups : std::min(groups, filling), UNIQUE_THREADS,
                  {address(given), address(state), address(bitmap), address(sums), address(values), address(total),
                   counter(live), value(p)});
    }
  };
  const View ends = p.scanned != 0 ? plan.scratch(counts.bytes) : counts;
  sweep(0, counts);
  if (p.scanned != 0) plan_tuned_scan(plan, {Type::u32, {p.most_chunks}}, std::array{counts, ends});
  sweep(1, ends);
}

}  // namespace

void plan_tuned_unique(PlanBuilder& plan, const Task& task, Views views) {
  // Up to the first, the chunks' counts need no scan.
  plan_for_each_count(plan, task, views, plan_unique_of_capacity, {1 << 21, always_dense - 1});
}

}  // namespace twinbench
