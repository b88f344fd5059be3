// What keeps a check from a verdict: a limit of the device, or a test that could not have failed.
#include <algorithm>
#include <cmath>

#include "harness/machine/backends.hpp"
#include "harness/port/pair_check.hpp"

namespace twinbench::port {

void PairCheck::excuse_device_limits(Judgement& judgement) {
  const auto concerns_shader = [](const Fault& fault) { return fault.side != Api::cuda; };
  if (std::ranges::none_of(judgement.faults, concerns_shader) || sides_.back().side->api() != Api::vulkan) return;
  Side& side = *sides_.back().side;
  doubts_.device = side.program().missing_lanes;
  if (doubts_.device.empty() && side.device().capabilities().limited_loops) {
    if (const auto launch = side.first_launch_cut_short()) {
      doubts_.device = side.device().capabilities().name + " ends a thread's loops after 65,535 turns in all, and " +
                       sized_.launches[*launch].label + " takes more. Use smaller sizes, more threads, or a GPU";
    }
  }
  if (doubts_.device.empty()) return;
  std::erase_if(judgement.faults, concerns_shader);
  judgement.obstacles = {doubts_.device};
  wrong_outputs_.erase(wrong_outputs_.lower_bound({sides_.size() - 1, 0}), wrong_outputs_.end());
}

void PairCheck::complete_sample(SideRuns& runs, Judgement& judgement) {
  const SideRuns& other = &runs == sides_.data() ? sides_.back() : sides_.front();
  uint64_t reached = 0;
  for (size_t buffer = 0; buffer < contents_.size(); ++buffer) {
    const auto& rule = sized_.pair->buffers[buffer].check;
    const Expected* answer = answers_.expected(buffer);
    const auto& others = other.outputs[buffer];
    auto& output = runs.outputs[buffer];
    if (!rule || !output || !others) continue;
    const Array& right = answer != nullptr ? answer->values : *others;
    if (rule->any_order || rule->count) {
      output = right.clone();
      continue;
    }
    const size_t slot = sized_.final_slots[buffer];
    Indices untouched = runs.side->poisoned(runs.first, slot, Poison::first);
    for (uint64_t i = 0; contents_[slot] && i < output->size(); ++i) {
      if (element_bits(*output, i) == element_bits(*contents_[slot], i)) untouched.push_back(i);
    }
    for (const uint64_t i : untouched) set_element_bits(*output, i, element_bits(right, i));
    reached += output->size() - untouched.size();
  }
  if (reached != 0) return;
  judgement.obstacles.push_back("the sample of the " + std::string(title(runs.side->api())) +
                                " side's workgroups wrote nothing that can be judged");
}

std::string PairCheck::why_untested(const std::vector<size_t>& outputs) const {
  Names reasons;
  for (const size_t buffer : outputs) {
    const BufferSpec& spec = sized_.pair->buffers[buffer];
    const Array* baseline = baseline_of(buffer);
    if (baseline == nullptr) continue;
    uint64_t numbers = 0;
    while (numbers < baseline->size() && std::isnan(element_value(*baseline, numbers))) ++numbers;
    if (numbers == baseline->size()) {
      reasons.push_back(numbers == 0 ? spec.name + " is empty" : "every expected value of " + spec.name + " is NaN");
      continue;
    }
    const Expected* answer = answers_.expected(buffer);
    const Tolerance between_sides = answer == nullptr ? answers_.tolerance(buffer, *baseline) : Tolerance{};
    const auto passes = [&](const Array& values) {
      return compare("", values, *baseline, answer != nullptr ? answer->tolerance : between_sides).passed();
    };
    const auto& first = contents_[sized_.final_slots[buffer]];
    Array zeros(baseline->type(), baseline->shape());
    std::ranges::fill(zeros.bytes(), std::byte{0});
    if (first && !spec.check->any_order && passes(*first)) {
      reasons.push_back(spec.name + " would pass with its first contents");
    } else if (passes(zeros) && !compare("", zeros, *baseline, {.exact = false}).passed()) {
      reasons.push_back("the rule of " + spec.name + " is so wide that zeros would pass");
    } else {
      return {};
    }
  }
  return reasons.empty() ? "" : "nothing was tested: " + listed(reasons);
}

}  // namespace twinbench::port
