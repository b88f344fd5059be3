#include "choice.hpp"

#include <algorithm>

#include "params/core.h"
#include "twinbench/error.hpp"

namespace twinbench {

Choice choice_at(std::span<const Step> steps) {
  Choice choice;
  for (std::span<const Step> rest = steps; !rest.empty(); rest = steps.subspan(choice.steps.size())) {
    const std::optional<CountRange>& range = rest[0].only_for;
    if (!range || choice.branches.size() == CHOOSE_THREADS) break;
    if (!choice.branches.empty()) {
      const CountRange& before = choice.branches.back().range;
      if (range->count != before.count || range->least <= before.most) break;
    }
    const auto end = std::ranges::find_if(rest, [&](const Step& step) { return step.only_for != range; });
    choice.branches.push_back({*range, {rest.begin(), end}});
    choice.steps = {steps.begin(), end};
  }
  return choice;
}

const Dispatch& dispatch_of(const Step& step) {
  const auto is_plain = [](const Argument& argument) {
    const auto* buffer = std::get_if<BufferArgument>(&argument);
    return buffer == nullptr || buffer->access == Access::address;
  };
  const auto* dispatch = std::get_if<Dispatch>(&step.work);
  if (dispatch == nullptr || !std::ranges::all_of(dispatch->arguments, is_plain)) {
    throw Error(Failure::unsupported, step.label() + " cannot be left out by a count on the device");
  }
  return *dispatch;
}

}  // namespace twinbench
