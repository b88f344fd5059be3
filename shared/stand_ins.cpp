#include "stand_ins.hpp"

#include <algorithm>
#include <map>

namespace twinbench {
namespace {

/// The slots that a step reaches in place, and whether it may write to each. A pointer may go anywhere in its slot.
std::map<uint32_t, bool> slots_in_place(const Step& step) {
  std::map<uint32_t, bool> slots;
  const auto add_buffer = [&](const BufferArgument& buffer) {
    if (buffer.is_image() || buffer.view.bytes == 0) return;
    slots[buffer.view.slot] |= buffer.access == Access::storage || buffer.access == Access::address;
  };
  const auto add_handles = [&](const ValueArgument* value) {
    if (value == nullptr) return;
    for (const auto& handle : value->handles) add_buffer(handle.second);
  };
  const auto* dispatch = std::get_if<Dispatch>(&step.work);
  if (dispatch == nullptr) {
    for (const View& view : std::get<Native>(step.work).views) slots[view.slot] = true;
    return slots;
  }
  for (const Argument& argument : dispatch->arguments) {
    if (const auto* buffer = std::get_if<BufferArgument>(&argument)) add_buffer(*buffer);
    add_handles(std::get_if<ValueArgument>(&argument));
  }
  for (const ModuleVariable& variable : dispatch->variables)
    add_handles(std::get_if<ValueArgument>(&variable.contents));
  return slots;
}

bool overlap(const View& a, const View& b) {
  return a.slot == b.slot && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

class CopyScheduler {
 public:
  void add_step(const Step& step, const std::vector<StandInUse>& uses) {
    std::vector<StandInCopy>& copies = schedule_.before.emplace_back();
    for (const StandInUse& use : uses) bring_up_to_date(use, copies);
    for (const auto& [slot, may_write] : slots_in_place(step)) {
      const View whole{slot, 0, ~uint64_t{0}};
      for (auto& [number, state] : states_) {
        if (overlap(state.view, whole)) copy_back(number, state, copies);
      }
      if (may_write) outdate(whole);
    }
    for (const StandInUse& use : uses) {
      if (use.written) outdate(use.view);
    }
    for (const StandInUse& use : uses) {
      if (use.written) states_[use.stand_in] = {use.view, Contents::newer};
    }
  }

  CopySchedule finish() {
    for (auto& [number, state] : states_) copy_back(number, state, schedule_.last);
    return std::move(schedule_);
  }

 private:
  /// Of a stand-in, beside its view's.
  enum class Contents { older, same, newer };
  struct State {
    View view;
    Contents contents = Contents::older;
  };

  static void copy_back(size_t number, State& state, std::vector<StandInCopy>& copies) {
    if (state.contents != Contents::newer) return;
    copies.push_back({number, state.view, true});
    state.contents = Contents::same;
  }

  void outdate(const View& view) {
    if (std::ranges::count(written_, view) == 0) written_.push_back(view);
    for (auto& entry : states_) {
      if (overlap(entry.second.view, view)) entry.second.contents = Contents::older;
    }
  }

  void bring_up_to_date(const StandInUse& use, std::vector<StandInCopy>& copies) {
    const auto [own, is_new] = states_.try_emplace(use.stand_in, State{use.view});
    if (own->second.view == use.view && own->second.contents != Contents::older) return;
    for (auto& [number, state] : states_) {
      if (number == use.stand_in || overlap(state.view, use.view)) copy_back(number, state, copies);
    }
    const bool untouched = std::ranges::none_of(written_, [&](const View& view) { return overlap(view, use.view); });
    (is_new && untouched ? schedule_.first : copies).push_back({use.stand_in, use.view});
    own->second = {use.view, Contents::same};
  }

  CopySchedule schedule_;
  std::map<size_t, State> states_;
  std::vector<View> written_;  ///< What the steps so far may have changed.
};

}  // namespace

CopySchedule schedule_copies(const Plan& plan, const std::vector<std::vector<StandInUse>>& uses) {
  if (std::ranges::all_of(uses, [](const auto& list) { return list.empty(); })) {
    return {.before = std::vector<std::vector<StandInCopy>>(uses.size())};
  }
  CopyScheduler scheduler;
  for (size_t i = 0; i < uses.size(); ++i) scheduler.add_step(plan.steps.at(i), uses[i]);
  return scheduler.finish();
}

}  // namespace twinbench
