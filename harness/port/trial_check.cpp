// Judging a pair on data that its author did not choose. Its rules were written for other data, so they are eased
// wherever the answer itself is sensitive to rounding. What is sought here is a gross error.
#include <algorithm>
#include <cmath>

#include "harness/port/pair_check.hpp"
#include "harness/port/sum_bounds.hpp"

namespace twinbench::port {
namespace {

constexpr std::array nudges{1, -1, 2};
/// An element may be off by this many times as much as it moves when the inputs are nudged.
constexpr Number sensitivity_margin = 8;

Number mean_magnitude(const Array& values) {
  Number total = 0;
  Number count = 0;
  for (uint64_t i = 0; i < values.size(); ++i) {
    const Number size = std::abs(element_value(values, i));
    if (!std::isfinite(size)) continue;
    total += size;
    ++count;
  }
  return count == 0 ? 0 : total / count;
}

bool is_all_finite(const Array& values) {
  for (uint64_t i = 0; is_float(values.type()) && i < values.size(); ++i) {
    if (!std::isfinite(element_value(values, i))) return false;
  }
  return true;
}

}  // namespace

const Array* PairCheck::baseline_of(size_t buffer) const {
  if (const Expected* answer = answers_.expected(buffer)) return &answer->values;
  return sides_.size() == 2 && sides_[0].outputs[buffer] ? &*sides_[0].outputs[buffer] : nullptr;
}

const std::vector<Contents>& PairCheck::nudged_baselines() {
  if (!nudged_.empty()) return nudged_;
  for (const int nudge : nudges) {
    Dataset dataset = dataset_;
    dataset.nudge = nudge;
    const Contents contents = make_contents(sized_, *context_.files, context_.seed, dataset);
    const Answers answers(sized_, contents, *context_.files, dataset);
    Contents& baselines = nudged_.emplace_back(contents.size());
    if (sides_.size() == 2) {
      const Side& first = *sides_[0].side;
      Side side(first.api(), first.device(), sized_, first.program(), contents, *context_.watchdog);
      Names ignored;
      baselines = answers.comparable_outputs(side.run(Poison::first).slots, ignored);
    }
    for (size_t i = 0; i < baselines.size(); ++i) {
      if (const Expected* answer = answers.expected(i)) baselines[i] = answer->values.clone();
    }
  }
  return nudged_;
}

std::vector<Number> PairCheck::leeway(size_t buffer, const Array& baseline, const PairCheck& stated) {
  const BufferSpec& spec = sized_.pair->buffers[buffer];
  const bool all_finite = is_all_finite(baseline);
  // Sorting moves every element after one that is not finite.
  std::vector<Number> leeway(baseline.size(), spec.check->any_order && !all_finite ? HUGE_VALL : 0);
  for (uint64_t i = 0; !all_finite && i < leeway.size(); ++i) {
    if (!std::isfinite(element_value(baseline, i))) leeway[i] = HUGE_VALL;
  }
  const bool has_own_bound = answers_.expected(buffer) != nullptr && !spec.expect && !spec.check->tolerance_given;
  if (has_own_bound) return leeway;

  // A kernel may have its own cancellation, as tanh from exp has near 0. That scales with the usual result.
  const Array* usual = stated.baseline_of(buffer);
  const Number scale =
      std::max(mean_magnitude(baseline), std::min<Number>(usual != nullptr ? mean_magnitude(*usual) : 0, 1));
  if (is_float(spec.type)) {
    const Number least = scale * std::max(relative_allowance(*spec.check, spec.type), 4 * epsilon(spec.type));
    for (Number& each : leeway) each = std::max(each, least);
  }
  if (answers_.needs_no_rounding(buffer)) return leeway;
  for (const Contents& nudged : nudged_baselines()) {
    if (!nudged[buffer] || nudged[buffer]->size() != baseline.size()) return {};
    for (uint64_t i = 0; i < leeway.size(); ++i) {
      const Number moved = std::abs(element_value(*nudged[buffer], i) - element_value(baseline, i));
      leeway[i] = std::isnan(moved) ? HUGE_VALL : std::max(leeway[i], sensitivity_margin * moved);
    }
  }
  return leeway;
}

std::optional<Fault> PairCheck::eased_mismatch(size_t buffer, const SideRuns& runs, const PairCheck& stated) {
  const Array& baseline = *baseline_of(buffer);
  const Expected* answer = answers_.expected(buffer);
  const Tolerance between_sides = answer == nullptr ? answers_.tolerance(buffer, baseline) : Tolerance{};
  const Tolerance& rule = answer != nullptr ? answers_.widest_tolerance(buffer) : between_sides;
  Array values = runs.outputs[buffer]->clone();
  const bool shader = runs.side->api() == Api::vulkan;
  if (compare("", values, baseline, rule, shader).passed()) return {};

  const std::vector<Number> extra = leeway(buffer, baseline, stated);
  if (extra.size() != baseline.size()) return {};  // Rounding decides how many elements there are.
  for (uint64_t i = 0; i < std::min(values.size(), baseline.size()); ++i) {
    const Number error = std::abs(element_value(values, i) - element_value(baseline, i));
    if (std::isinf(extra[i]) || error <= allowed_error(rule, baseline, i) + extra[i]) {
      set_element_bits(values, i, element_bits(baseline, i));
    }
  }
  return mismatch(buffer, runs, values, {baseline, rule, answer != nullptr ? nullptr : sides_.data()}, true);
}

Judgement PairCheck::judge_trial(const PairCheck& stated, const std::vector<size_t>& outputs) {
  Judgement judgement;
  for (size_t i = 0; dataset_.kind != Dataset::stated && i < contents_.size(); ++i) {
    if (!contents_[i] || is_all_finite(*contents_[i]) || !is_all_finite(*stated.contents_[i])) continue;
    judgement.obstacles.push_back("the fill of " + sized_.pair->buffers[i].name + " is not finite on this data");
    return judgement;
  }
  std::vector<Fault> damaged;
  for (SideRuns& runs : sides_) {
    run_first(runs, judgement);
    std::ranges::move(damage(runs, runs.first), std::back_inserter(damaged));
  }
  for (const size_t buffer : outputs) {
    if (baseline_of(buffer) == nullptr) continue;
    const bool between_sides = answers_.expected(buffer) == nullptr;
    for (size_t side = between_sides ? 1 : 0; side < sides_.size(); ++side) {
      auto fault = eased_mismatch(buffer, sides_[side], stated);
      if (!fault) continue;
      judgement.faults.push_back(std::move(*fault));
      if (!between_sides) wrong_outputs_.emplace(side, buffer);
    }
  }
  std::ranges::move(damaged, std::back_inserter(judgement.faults));
  doubts_.untested = why_untested(outputs);
  excuse_device_limits(judgement);
  return judgement;
}

}  // namespace twinbench::port
