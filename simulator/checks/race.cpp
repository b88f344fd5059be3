#include "simulator/checks/race.hpp"

#include <thread>

#include "simulator/checks/wording.hpp"

namespace twinbench::sim {
namespace {

using Distance = RaceRules::Distance;
using LogPage = AccessLog::Page;

// In a write's `Stamp::step`: another thread wrote the same value without being ordered.
constexpr uint32_t repeated_bit = 1U << 31;

template <class Entry>
void split_cells(std::vector<Entry>& entries, uint32_t shift) {
  if (entries.empty()) return;
  std::vector<Entry> finer(entries.size() << shift);
  for (size_t i = 0; i < finer.size(); ++i) finer[i] = entries[i >> shift];
  entries = std::move(finer);
}

void make_cells_fit(LogPage& page, uint64_t offset, uint32_t bytes) {
  const auto fitting = static_cast<uint32_t>(std::countr_zero(offset | bytes));
  if (fitting >= page.cell_shift) return;
  split_cells(page.writes, page.cell_shift - fitting);
  for (auto* pairs : {&page.reads, &page.strong_writes, &page.strong_reads})
    split_cells(*pairs, page.cell_shift - fitting);
  page.cell_shift = fitting;
}

template <class Entry>
Entry* entries_of(std::vector<Entry>& entries, const LogPage& page) {
  if (entries.empty()) entries.resize(AccessLog::page_bytes >> page.cell_shift);
  return entries.data();
}

// Holds one page at a time against other host threads.
class PageLock {
 public:
  explicit PageLock(bool needed) : needed_(needed) {}
  PageLock(const PageLock&) = delete;
  PageLock& operator=(const PageLock&) = delete;
  ~PageLock() { release(); }

  void hold(LogPage& page) {
    if (!needed_ || held_ == &page) return;
    release();
    while (page.locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
    held_ = &page;
  }

 private:
  void release() {
    if (held_ != nullptr) held_->locked.store(false, std::memory_order_release);
  }

  bool needed_;
  LogPage* held_ = nullptr;
};

class RaceCheck {
 public:
  RaceCheck(Subgroup& subgroup, const MemoryAccess& access)
      : subgroup_(subgroup),
        group_(*subgroup.group),
        access_(access),
        shared_(access.region->space == Space::shared),
        log_(shared_ ? group_.shared_log : *access.region->log),
        lock_(!shared_ && group_.state.parallel),
        first_thread_(group_.order.first_thread + subgroup.first_thread) {}

  void run() {
    const Instruction& instruction = *access_.instruction;
    LaneMask lanes = access_.lanes;
    if (instruction.op == Op::load && !is_strong(instruction))
      lanes = shared_ ? log_quiet_reads<true>() : log_quiet_reads<false>();
    const bool passes_messages = is_strong(instruction) && group_.state.race_rules.sends_messages();
    for (const uint32_t lane : LanesOf{lanes}) {
      if (passes_messages) pass_messages(subgroup_, access_, lane);
      const uint64_t end = access_.offsets[lane] + access_.bytes;
      for (uint64_t offset = access_.offsets[lane]; offset < end;) {
        LogPage& page = log_.page_at(offset);
        lock_.hold(page);
        make_cells_fit(page, offset, access_.bytes);
        check_cell(page, offset, lane);
        offset += uint64_t{1} << page.cell_shift;
      }
    }
    if (repeats_) {
      auto& [time, stored] = subgroup_.order.repeated_stores[access_.step];
      stored = (time >= group_.order.barrier_time ? stored : 0) | access_.lanes;
      time = group_.order.now;
    }
  }

 private:
  // What tells quickly that a stamp is old: it is from before the last barrier of this workgroup, or of this subgroup.
  struct Horizon {
    uint32_t first_of_group, group_threads, group_time, first_of_subgroup, width, subgroup_time;

    template <bool Shared>
    [[nodiscard]] bool covers(const Stamp& stamp, uint32_t thread) const {
      if (stamp.time < group_time && (Shared || stamp.thread == 0 || stamp.thread - first_of_group < group_threads))
        return true;
      return stamp.thread == thread || (stamp.time < subgroup_time && stamp.thread - first_of_subgroup < width);
    }

    template <bool Shared>
    void remember(AccessLog::Pair& pair, const Stamp& stamp) const {
      if (covers<Shared>(pair[0], stamp.thread)) {
        pair[0] = stamp;
      } else if ((pair[0].thread ^ stamp.thread) > (pair[0].thread ^ pair[1].thread) ||
                 covers<Shared>(pair[1], stamp.thread)) {
        pair[1] = stamp;
      }
    }
  };

  [[nodiscard]] Horizon horizon() const {
    return {group_.order.first_thread, group_.state.threads,        group_.order.barrier_time, first_thread_,
            subgroup_.width,           subgroup_.order.barrier_time};
  }

  // The common case, kept short: plain reads of one cell, whose last write is plainly ordered. Returns the other lanes.
  template <bool Shared>
  LaneMask log_quiet_reads() {
    const Horizon old = horizon();
    const uint32_t bytes = access_.bytes;
    const auto shift = static_cast<uint32_t>(std::countr_zero(bytes));
    if (!std::has_single_bit(bytes)) return access_.lanes;
    Stamp stamp{0, group_.order.now, access_.step};
    LaneMask others = 0;
    uint64_t page_index = ~uint64_t{0};
    const Stamp* writes = nullptr;
    AccessLog::Pair* reads = nullptr;
    for (const uint32_t lane : LanesOf{access_.lanes}) {
      const uint64_t offset = access_.offsets[lane];
      if (offset / AccessLog::page_bytes != page_index) {
        page_index = offset / AccessLog::page_bytes;
        LogPage& page = log_.page_at(offset);
        lock_.hold(page);
        make_cells_fit(page, offset, bytes);
        writes = page.writes.empty() ? nullptr : page.writes.data();
        reads = page.cell_shift == shift && page.strong_writes.empty() ? entries_of(page.reads, page) : nullptr;
      }
      const uint64_t cell = offset % AccessLog::page_bytes >> shift;
      stamp.thread = old.first_of_subgroup + lane;
      if (reads == nullptr || (offset & (bytes - 1)) != 0 ||
          (writes != nullptr && !old.covers<Shared>(writes[cell], stamp.thread))) [[unlikely]] {
        others |= lane_bit(lane);
      } else {
        old.remember<Shared>(reads[cell], stamp);
      }
    }
    return others;
  }

  [[nodiscard]] bool is_unordered(const Stamp& earlier, bool reads, uint32_t lane) const {
    if (earlier.thread == 0 || (shared_ && earlier.time < group_.order.barrier_time)) return false;
    return !is_ordered_before(earlier, reads, subgroup_, lane);
  }

  void check_cell(LogPage& page, uint64_t offset, uint32_t lane) {
    const Instruction& instruction = *access_.instruction;
    const uint64_t cell = offset % AccessLog::page_bytes >> page.cell_shift;
    const bool writes = instruction.op != Op::load;
    bool repeats = false;
    const auto check_write = [&](const Stamp& earlier) {
      if (is_unordered(earlier, false, lane)) repeats = meet(earlier, offset, lane, false) || repeats;
    };
    if (!page.writes.empty()) check_write(page.writes[cell]);
    if (!page.strong_writes.empty()) {
      for (const Stamp& earlier : page.strong_writes[cell]) check_write(earlier);
    }
    for (const auto* reads : {&page.reads, &page.strong_reads}) {
      if (!writes || reads->empty()) continue;
      for (const Stamp& earlier : (*reads)[cell]) {
        if (is_unordered(earlier, true, lane)) meet(earlier, offset, lane, repeats);
      }
    }
    repeats_ = repeats_ || repeats;
    // A release ticks the clock before it writes, and whoever acquires from it is ordered after the write too.
    const uint32_t time =
        group_.order.now - (instruction.has(Flag::release) && group_.state.race_rules.sends_messages() ? 1 : 0);
    const Stamp stamp{first_thread_ + lane, time, access_.step | (repeats ? repeated_bit : 0)};
    if (writes && !is_strong(instruction)) {
      entries_of(page.writes, page)[cell] = stamp;
      return;
    }
    AccessLog::Pair& pair = entries_of(writes                   ? page.strong_writes
                                       : is_strong(instruction) ? page.strong_reads
                                                                : page.reads,
                                       page)[cell];
    if (shared_) {
      horizon().remember<true>(pair, stamp);
    } else {
      horizon().remember<false>(pair, stamp);
    }
  }

  [[nodiscard]] bool has_stored_at(uint32_t step, uint32_t lane) const {
    const auto found = subgroup_.order.repeated_stores.find(step);
    return found != subgroup_.order.repeated_stores.end() && found->second.first >= group_.order.barrier_time &&
           (found->second.second & lane_bit(lane)) != 0;
  }

  // Judges an earlier access that is not ordered. Returns whether both wrote the same value.
  bool meet(const Stamp& earlier, uint64_t offset, uint32_t lane, bool repeats_a_write) {
    const LaunchState& state = group_.state;
    const uint32_t step = earlier.step & ~repeated_bit;
    const Instruction& first = *state.steps.list[step].instruction;
    const Instruction& second = *access_.instruction;
    const uint32_t apart = earlier.thread ^ first_thread_;
    const Distance distance = apart < state.width            ? Distance::subgroup
                              : apart < state.padded_threads ? Distance::workgroup
                                                             : Distance::device;
    if (distance == Distance::device &&
        (first.op != second.op || first.combine != second.combine || first.type != second.type))
      group_.worker.need_fixed_order();
    if (state.race_rules.allows(step, access_.step, distance)) return false;
    // Where every thread stores the value itself before it reads it, the other threads' stores change nothing.
    if (repeats_a_write || (second.op == Op::load && (earlier.step & repeated_bit) != 0 && has_stored_at(step, lane)))
      return false;
    const bool same_value =
        first.op == Op::store && second.op == Op::store && (access_.unchanged & lane_bit(lane)) != 0;
    if (group_.worker.is_new(FindingKind::race, access_.step, step, same_value))
      report(earlier.thread, step, offset, lane, distance, same_value);
    return same_value;
  }

  [[nodiscard]] std::string remedy(uint32_t step, Distance distance) const {
    const LaunchState& state = group_.state;
    const Instruction& first = *state.steps.list[step].instruction;
    const Instruction& second = *access_.instruction;
    if (first.op == Op::atomic && second.op == Op::atomic)
      return "Give the atomics a scope that includes both threads.";
    if (distance == Distance::device) {
      return std::string("No barrier orders different ") + in_language(state, "blocks", "workgroups") +
             ": give each its own elements, use an atomic operation, or split the work into two launches.";
    }
    if (first.op == Op::store && step == access_.step)
      return "Give each thread its own element, let only one thread write, or use an atomic operation.";
    std::string text =
        std::string("Put ") + in_language(state, "__syncthreads()", "barrier()") + " between the two accesses";
    if (line_of(state, step) == line_of(state, access_.step))
      text += ", or use an atomic operation if all update one element";
    if (distance == Distance::subgroup) {
      text += in_language(state, ". The lanes of a warp are not in lock step, and need at least __syncwarp()",
                          ". The invocations of a subgroup are not in lock step, and need at least subgroupBarrier()");
    }
    return text + ".";
  }

  void report(uint32_t thread, uint32_t step, uint64_t offset, uint32_t lane, Distance distance,
              bool same_value) const {
    const LaunchState& state = group_.state;
    const Region& region = *access_.region;
    const std::string element = element_name(region, *access_.instruction, static_cast<int64_t>(offset - region.start));
    std::string message = "At " + line_name(state, access_.step) + ", " +
                          thread_name(group_, subgroup_.first_thread + lane) + " " + access_verb(*access_.instruction) +
                          " " + element + (shared_ ? " in shared memory" : "") + ", which " +
                          thread_name(state, thread / state.padded_threads - 1, thread % state.padded_threads) + " " +
                          access_verb(*state.steps.list[step].instruction) + " at " + line_name(state, step) +
                          ", and nothing orders the two. ";
    message += same_value ? "Both write the same value, so no result depends on their order." : remedy(step, distance);
    add_finding(group_.worker.outcome.findings,
                {FindingKind::race, line_of(state, access_.step), line_of(state, step), message, same_value});
  }

  Subgroup& subgroup_;
  Workgroup& group_;
  const MemoryAccess& access_;
  bool shared_;
  AccessLog& log_;
  PageLock lock_;
  uint32_t first_thread_;
  bool repeats_ = false;
};

}  // namespace

void check_for_races(Subgroup& subgroup, const MemoryAccess& access) { RaceCheck(subgroup, access).run(); }

}  // namespace twinbench::sim
