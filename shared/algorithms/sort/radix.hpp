// What the planners of sort and unique share.
#pragma once

#include "params/sort.h"
#include "twinbench/algorithm.hpp"

namespace twinbench {

/// One array on its way through the passes, which alternate between `sorted` and `spare`.
struct SortBuffers {
  View given;
  View sorted;
  View spare;
  View count;  ///< Of the keys, if that is on the device.
};

struct Workgroup {
  uint32_t threads;
  uint32_t items;  ///< Keys for each thread.

  [[nodiscard]] uint32_t room() const { return threads * items; }
};

/// The bits of a key that its place depends on, from `begin` up to but not including `end`.
struct KeyBits {
  uint32_t begin = 0;
  uint32_t end = 0;

  [[nodiscard]] uint64_t mask() const { return ~uint64_t{0} >> (64 - (end - begin)) << begin; }
};

/// Throws a usage error for a range that is empty, too wide, or of floats.
KeyBits key_bits(const Task& task);
/// Whether the order depends on only some bits of the keys.
bool has_bit_range(const Task& task);

/// Calls `planner`, a sort's or unique's. With a count on the device, it does so for each of several smaller capacities
/// too, and the count chooses between those plans. `limits` are more such capacities, beside those that any sort has.
void plan_for_each_count(PlanBuilder& plan, const Task& task, Views views, const Planner& planner,
                         std::vector<uint32_t> limits = {});

/// From so many keys on, any of 32 bits are dense enough for unique's bitmap.
inline constexpr uint32_t always_dense = 1 << 27;

/// Whether the keys go through `bitmap` whatever they are, and whatever their `count` on the device.
inline bool always_fit(const PlanBuilder& plan, const Task& task, BitmapParams bitmap, View count) {
  return bitmap.most_bits == 8 * size_of(task.type) && (count.bytes == 0 || plan.least_count() >= always_dense);
}

/// The most keys that are sorted in one launch, and the most that are sorted by sample.
std::vector<uint32_t> small_sort_limits(PlanBuilder& plan, const Task& task);

/// Whether `task` is so small that its sort takes one launch, and no spare buffers.
bool sorts_in_one_launch(PlanBuilder& plan, const Task& task);

/// Plans the whole sort, if `task` is too small for radix passes to pay. Returns whether it did.
bool plan_small_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values);

/// What a pass leaves for the steps that may take the place of the next one.
struct PassTotals {
  View state;
  View totals;  ///< A row for each band of runs.
};

/// Adds steps after the pass over the lower digit of a bucket of unique's bitmap.
using BetweenPasses = std::function<void(const PassTotals&)>;

/// What the passes leave on the device.
struct SortState {
  View state;         ///< See params/sort.h.
  View bitmap_gates;  ///< For `PlanBuilder::gated`: they are open if the keys go through unique's bitmap.
};

/// Plans the radix passes, and the short cuts that may take their place.
/// Keys that vary only in the low bits that unique has a `bitmap` for are sorted just as far as that needs.
SortState plan_radix_passes(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values,
                            BitmapParams bitmap, const BetweenPasses& between = {});

/// Plans a single pass from `given` to `sorted`. It runs as the state says, which an earlier launch must write.
void plan_one_pass(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values, View state,
                   uint32_t pass);

/// Draws that differ from process to process, so that no input can be laid out to mislead a sample.
uint64_t sample_seed();

/// The most keys that fit the steps of a ruler.
uint32_t most_stepped(const Capabilities& device);

/// The ruler by which the keys may be dealt out in one launch. It has no steps if the task is not one for that.
StepParams choose_steps(PlanBuilder& plan, const Task& task);

/// The length of the state, which is greater if there are steps.
uint64_t state_words(const SortParams& p, const StepParams& s);

/// Plans the launch that deals the keys out to the steps, if the survey says so.
void plan_step_deal(PlanBuilder& plan, const SortBuffers& keys, View state, const StepParams& s, const SortParams& p);

/// Plans the launch that orders each step, if the keys were dealt out.
void plan_step_sort(PlanBuilder& plan, const SortBuffers& keys, View state, const StepParams& s, const SortParams& p);

/// The power of two from which keys may be sorted by bucket. It is 32 if they never are.
uint32_t buckets_from(PlanBuilder& plan, const Task& task);

/// Plans the sample from which the passes learn whether to sort by bucket only, if the task is one for which that can
/// pay. Returns whether it did. Keys that fit unique's `bitmap` are left to it.
bool plan_bucket_sample(PlanBuilder& plan, const Task& task, const SortBuffers& keys, View state, BitmapParams bitmap);

/// Plans the launches that order each bucket, if the passes sorted by bucket only.
void plan_bucket_finish(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values,
                        View state);

/// The power of two from which keys go to lists for this `use`, FOR_SORT or FOR_BITMAP. It is 32 if they never do.
uint32_t lists_from(PlanBuilder& plan, const Task& task, uint32_t use);

/// Lists that fill a buffer of keys, and so are half full on average.
struct Lists {
  uint32_t use = 0;
  View keys;
  View sizes;
  uint32_t room = 0;  ///< Half keys in each.
};

/// Takes scratch for the sizes of lists that lie in `keys`, and that hold no more than `most` keys each.
Lists lists_in(PlanBuilder& plan, View keys, uint32_t use, uint32_t most = UINT32_MAX);

/// Plans the launch that deals `source` out to the lists, if the state says so.
void plan_list_split(PlanBuilder& plan, const Task& task, const PassTotals& done, View source, const Lists& lists);

/// The lists that a sort by bucket may go through, in its spare buffer.
std::optional<Lists> lists_for_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys);

/// Plans the launches that order each list, if the keys went to lists. They overlap the step before.
void plan_list_sort(PlanBuilder& plan, const Task& task, const SortBuffers& keys, View state, const Lists& lists);

/// Plans the sample from which the passes learn whether to leave low digits out, if the task is large enough for that
/// to pay. Returns `SortParams::tie_limit`.
uint32_t plan_tie_sample(PlanBuilder& plan, const Task& task, const SortBuffers& keys, View state);

/// Plans the launch that orders the keys by the digits left out, if any were.
void plan_tie_break(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values,
                    View state);

inline uint32_t value_words(const Task& task) {
  return task.given(option::value_type) ? size_of(task[option::value_type]) / 4 : 0;
}

/// Whether values, or bits outside a range, tell equal keys apart. Tags of their origins then keep their order.
inline bool is_tagged(const Task& task) { return value_words(task) != 0 || has_bit_range(task); }

/// The bit that puts a signed integer's bits in unsigned order; 0 for other types.
constexpr uint64_t sign_flip(Type type) {
  return type == Type::i32 || type == Type::i64 ? uint64_t{1} << (8 * size_of(type) - 1) : 0;
}

/// A descending sort orders its keys as if these bits were inverted: all. An ascending one has none.
inline uint64_t inverted_bits(const Task& task) { return task[option::descending] ? ~uint64_t{0} : 0; }

/// The bits that put a key in unsigned, ascending order.
inline uint64_t order_flip(const Task& task) { return sign_flip(task.type) ^ inverted_bits(task); }

}  // namespace twinbench
