#include <algorithm>
#include <bit>
#include <utility>

#include "algorithms/sort/radix.hpp"
#include "algorithms/sort/tiles.hpp"
#include "algorithms/sort/ways.hpp"
#include "algorithms/tuned.hpp"
#include "params/sort.h"

namespace twinbench {
namespace {

/// What the launches of all the passes over one array share.
class Passes {
 public:
  Passes(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values, View state = {},
         StepParams steps = {}, Relays relays = {})
      : plan_(plan),
        task_(task),
        keys_(keys),
        values_(values),
        steps_(steps),
        relays_(relays),
        tile_(choose_pass_tile(plan, task)) {
    params = share_out(plan, task, tile_);
    state_ = state.bytes != 0 ? state : plan.scratch(state_words(params, steps) * 4);
    params.crowd = plan.setting("sort.crowd", 6, {0, 4, 6, 10, 16, 256});
    params.floats = is_float(task.type) ? 1 : 0;
    const uint64_t rows = params.runs + MOST_PASSES * params.band;
    counts_ = plan.scratch((rows + relays.ledger_rows) * row_bytes);
    surveys_ = plan.scratch(uint64_t{params.runs} * SURVEY_WORDS * 4);
  }

  [[nodiscard]] View state() const { return state_; }

  /// This pass's rows of totals, one for each band of runs.
  [[nodiscard]] View totals() const {
    return counts_.slice((params.runs + params.pass * params.band) * row_bytes, params.band * row_bytes);
  }

  /// Zeroes the state and the totals of all passes, which lie together.
  void clear() const { plan_.fill(state_.slice(0, counts_.offset + counts_.bytes - state_.offset), 0); }

  /// For passes by field, which are told where to read and write.
  void move_between(const SortBuffers& keys, const SortBuffers& values) {
    keys_ = keys;
    values_ = values;
  }

  void count(uint32_t digit = BY_BYTE) const {
    const Capabilities& device = plan_.device();
    // Where two runs share a multiprocessor, each gets half of the threads.
    const uint32_t usual = std::min(tile_.is_narrow() ? COUNT_THREADS / 2 : COUNT_THREADS, device.limits.threads);
    const uint32_t converts = params.survey != 0 ? params.floats : 0;
    uint32_t threads = plan_.setting("sort.count_threads", device.few_threads ? 64 : usual, {256, 512, 1024});
    if (digit == BY_BYTE) threads >>= converts;
    if (digit == BY_BYTE_AND_STEP) threads = std::max(threads, STEP_DRAWS);
    SortParams p = params;
    if (p.survey != 0 && digit != BY_RULER) p.relays = relays_.ledger_rows * RADIX;
    plan_.launch({"sort/count_digits", bits(), {converts, threads, digit}}, params.runs, threads,
                 {address(keys_.given), address(keys_.sorted), address(keys_.spare), address(state_), address(counts_),
                  address(surveys_), counter(keys_.count), value(steps_), value(p)});
  }

  /// `relayed` has a bit for each pass that calls for relays if it is needed.
  void survey(BitmapParams bitmap, View gates, uint32_t relayed) const {
    SortParams p = params;
    p.relays = relayed;
    StepParams s = steps_;
    s.seed = uint32_t(sample_seed());
    const uint32_t threads =
        plan_.device().few_threads ? std::max(plan_.device().subgroup_width, STEP_COLUMNS / 4) : SURVEY_THREADS;
    plan_.launch({"sort/survey", bits(), {threads, relays_.choosy}},
                 params.band + std::max(1U, steps_.steps / STEP_COLUMNS), threads,
                 {address(keys_.given), address(state_), address(counts_), address(surveys_), address(gates),
                  counter(keys_.count), value(bitmap), value(s), value(p)});
  }

  void scatter(uint32_t digit = BY_BYTE) const {
    move({"sort/scatter_digits",
          bits(),
          {tile_.threads, tile_.items, value_words(task_), tile_.grain, params.floats, digit, relays_.choosy}},
         params.runs, params);
  }

  void relay() const {
    SortParams p = params;
    p.relays = RELAY_PATIENCE;
    const bool keys_descend = task_[option::descending] && value_words(task_) == 0;
    move({"sort/relay", bits(), {RELAY_THREADS, relays_.items, value_words(task_), keys_descend ? 1U : 0U}},
         relays_.groups, p);
  }

  void restore_floats() const {
    // A thread stages 64 bytes.
    const uint32_t most = std::min<uint32_t>(plan_.device().limits.threads, plan_.device().limits.shared_bytes / 72);
    const uint32_t threads = plan_.device().few_threads ? 64 : std::min(RESTORE_THREADS, std::bit_floor(most));
    plan_.launch({"sort/restore_floats", bits(), {threads}}, params.runs, threads,
                 {address(keys_.given), address(keys_.sorted), address(surveys_), counter(keys_.count), value(params)});
  }

  SortParams params{};

 private:
  static constexpr uint64_t row_bytes = uint64_t{RADIX} * 4;
  [[nodiscard]] Type bits() const { return bits_of(task_.type); }

  /// Launches a kernel that moves the keys and values. Its first constant is its threads.
  void move(const Kernel& kernel, uint32_t groups, const SortParams& p) const {
    plan_.launch(kernel, groups, kernel.constants.front(),
                 {address(keys_.given), address(keys_.sorted), address(keys_.spare), address(values_.given),
                  address(values_.sorted), address(values_.spare), address(state_), address(counts_),
                  counter(keys_.count), value(p)});
  }

  PlanBuilder& plan_;
  const Task& task_;
  SortBuffers keys_;
  SortBuffers values_;
  StepParams steps_;
  Relays relays_;
  View state_;
  PassTile tile_;
  View counts_;
  View surveys_;
};

/// One pass for each eight bits that the order depends on. No pass is left out, and the keys move as they were given.
void plan_field_passes(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values) {
  Passes passes(plan, task, keys, values);
  passes.clear();
  SortParams& p = passes.params;
  const auto [begin, end] = key_bits(task);
  const uint64_t inverted = order_flip(task);
  const auto last = uint32_t(ceil_div(end - begin, 8)) - 1;
  const auto in_this_pass = [&](const SortBuffers& array) -> SortBuffers {
    const auto [target, other] =
        (last - p.pass) % 2 == 0 ? std::pair(array.sorted, array.spare) : std::pair(array.spare, array.sorted);
    return {p.pass == 0 ? array.given : other, target, target, array.count};
  };
  for (p.pass = 0; p.pass <= last; ++p.pass) {
    const uint32_t shift = begin + 8 * p.pass;
    const uint32_t mask = (1U << std::min(8U, end - shift)) - 1;
    p.field =
        shift << 8 * FIELD_SHIFT | uint32_t(inverted >> shift) % RADIX << 8 * FIELD_INVERTED | mask << 8 * FIELD_MASK;
    passes.move_between(in_this_pass(keys), in_this_pass(values));
    passes.count(BY_FIELD);
    passes.scatter(BY_FIELD);
  }
}

void plan_sort_of_capacity(PlanBuilder& plan, const Task& task, Views views) {
  SortBuffers keys{views[0], views[views.size() / 2], {}, count_in(task, views)};
  SortBuffers values = task.given(option::value_type) ? SortBuffers{views[1], views[3]} : SortBuffers{};
  const bool alternates = !sorts_in_one_launch(plan, task);
  for (const auto& [array, type] : {std::pair(&keys, task.type), std::pair(&values, task[option::value_type])}) {
    if (alternates) array->spare = plan.scratch(array->sorted.bytes);
    if (array->given != array->sorted) continue;
    // Only the device learns which buffer the first pass writes, and floats are read again after the last.
    array->given = plan.scratch(array->sorted.bytes);
    plan.move(array->sorted, array->given, type, keys.count);
  }
  if (plan_small_sort(plan, task, keys, values)) return;
  if (has_bit_range(task)) return plan_field_passes(plan, task, keys, values);
  plan_radix_passes(plan, task, keys, values, {});
}

}  // namespace

SortState plan_radix_passes(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values,
                            BitmapParams bitmap, const BetweenPasses& between) {
  // A bitmap that has room for every key leaves no case in which the low digits need sorting.
  constexpr uint32_t bucket_pass = BUCKET_BITS / 8;
  const uint32_t first_pass = always_fit(plan, task, bitmap, keys.count) ? bucket_pass : 0;
  const StepParams steps = first_pass == 0 ? choose_steps(plan, task) : StepParams{};
  const bool by_step = steps.steps != 0;
  const Relays relays = first_pass == 0 ? choose_relays(plan, task) : Relays{};
  Passes passes(plan, task, keys, values, {}, steps, relays);
  const View state = passes.state();
  SortParams& p = passes.params;
  if (first_pass == 0 && !by_step) p.tie_limit = plan_tie_sample(plan, task, keys, state);
  const bool by_bucket =
      first_pass == 0 && !by_step && p.tie_limit == 0 && plan_bucket_sample(plan, task, keys, state, bitmap);
  // Floats go to their buckets through launches of their own. Those of the way not taken leave at once.
  const bool by_value = by_bucket && p.floats != 0;
  const std::optional<Lists> lists = by_bucket ? lists_for_sort(plan, task, keys) : std::nullopt;
  Ways ways(plan, by_step || by_bucket);

  // Relays gain nothing on one pass or two, so those of the short cuts, and a lone first one, have counts and scatters.
  const uint32_t all_passes = size_of(task.type);
  const uint32_t lone = p.floats == 0 && p.count >= 1 << 21 ? 1 : 0;
  const uint32_t scattered = relays.items == 0 || relays.choosy ? all_passes : by_bucket && !by_value ? 2 : lone;
  p.flip = uint32_t(order_flip(task) >> (8 * size_of(task.type) - 32));
  p.pass = first_pass;
  p.survey = by_bucket ? FIRST_PASS_AFTER_SAMPLE : FIRST_PASS;
  passes.count(by_step ? BY_BYTE_AND_STEP : BY_BYTE);
  if (by_value) plan.overlapping([&] { passes.count(BY_RULER); });
  passes.survey(bitmap, ways.gates(), (1U << all_passes) - (1U << scattered));
  p.survey = 0;

  const auto in_pass = [&](uint32_t pass, const auto& add_steps) {
    return [&p, pass, add_steps] {
      p.pass = pass;
      add_steps();
    };
  };
  const auto done = [&] { return PassTotals{state, passes.totals()}; };
  const auto add_passes = [&](uint32_t first, uint32_t end) {
    ways.begin_lane();
    for (uint32_t pass = first; pass < end; ++pass) {
      if (pass != first_pass) ways.add(pass, in_pass(pass, [&] { passes.count(); }));
      if (pass != first_pass && relays.choosy) ways.add_beside(WAY_RELAYS, in_pass(pass, [&] { passes.relay(); }));
      if (lists && pass == 1) ways.add_beside(WAY_LISTS, [&] { plan_list_sort(plan, task, keys, state, *lists); });
      ways.add(pass, in_pass(pass, [&] { passes.scatter(); }));
      if (lists && pass == 0)
        ways.add(WAY_LISTS, in_pass(pass, [&] { plan_list_split(plan, task, done(), keys.sorted, *lists); }));
      if (between && pass == bucket_pass) ways.add(WAY_BITMAP, in_pass(pass, [&] { between(done()); }));
    }
  };
  add_passes(first_pass, scattered);
  if (bitmap.most_bits != 0 && scattered <= bucket_pass) add_passes(bucket_pass, 4);
  if (by_step) {
    ways.begin_lane();
    ways.add(WAY_STEPS, [&] { plan_step_deal(plan, keys, state, steps, p); });
    ways.add(WAY_STEPS, [&] { plan_step_sort(plan, keys, state, steps, p); });
  }
  if (by_value) {
    ways.begin_lane();
    ways.add(WAY_BY_VALUE, in_pass(bucket_pass, [&] { passes.scatter(BY_RULER); }));
    ways.add(WAY_BY_VALUE, in_pass(bucket_pass + 1, [&] { passes.count(BY_RULER); }));
    ways.add(WAY_BY_VALUE, in_pass(bucket_pass + 1, [&] { passes.scatter(BY_RULER); }));
  }
  ways.begin_lane();
  for (uint32_t pass = 0; relays.items != 0 && !relays.choosy && pass < all_passes; ++pass)
    ways.add(WAY_RELAYS, in_pass(pass, [&] { passes.relay(); }));
  ways.plan_abreast();

  if (p.tie_limit != 0) plan_tie_break(plan, task, keys, values, state);
  if (by_bucket) plan.gated(ways.gates_of(WAY_FINISH), [&] { plan_bucket_finish(plan, task, keys, values, state); });
  if (p.floats != 0) passes.restore_floats();
  return {state, ways.gates_of(WAY_BITMAP)};
}

void plan_one_pass(PlanBuilder& plan, const Task& task, const SortBuffers& keys, const SortBuffers& values, View state,
                   uint32_t pass) {
  Passes passes(plan, task, keys, values, state);
  passes.params.pass = pass;
  plan.fill(passes.totals(), 0);
  passes.count();
  passes.scatter();
}

void plan_tuned_sort(PlanBuilder& plan, const Task& task, Views views) {
  plan_for_each_count(plan, task, views, plan_sort_of_capacity);
}

}  // namespace twinbench
