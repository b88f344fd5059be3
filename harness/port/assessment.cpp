#include "harness/port/assessment.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/lists.hpp"
#include "harness/port/explanation.hpp"
#include "harness/port/widths.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

void append(auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); }

/// Adds the judgement of the sides that only the simulator runs, and of the others beside them, to that of the others
/// alone. `circumstance` is empty, or reads "at n=3: ".
void merge(Judgement& real, Judgement simulated, const std::string& circumstance) {
  for (const std::string& match : simulated.matches) {
    if (!match.starts_with(also_tried)) real.matches.push_back(circumstance + match);
  }
  const bool shader_has_failed = real.failed();
  for (Fault& fault : simulated.faults) {
    if (shader_has_failed && fault.side != Api::cuda) continue;
    if (!fault.summary.starts_with("at ") && !fault.summary.starts_with("with ")) fault.summary.insert(0, circumstance);
    real.faults.push_back(std::move(fault));
  }
  for (const std::string& obstacle : simulated.obstacles) add_once(real.obstacles, obstacle);
  real.notes.merge(simulated.notes);
  real.unjudged = simulated.unjudged;
  real.only_each_other = simulated.only_each_other;
}

class Assessing {
 public:
  Assessing(const Assessor& assessor, const SizedPair& sized, const Numbers& choice, Depth depth,
            const std::function<void(const PairCheck&)>& on_loaded)
      : assessor_(assessor),
        sized_(sized),
        choice_(choice),
        full_(depth == Depth::full),
        on_loaded_(on_loaded),
        real_(assessor.context) {}

  Assessment run() {
    if (assessor_.simulation != nullptr) inspect();
    judge();
    Judgement& judgement = result_.judgement;
    if (full_ && result_.check) result_.telling().find_step_at_fault(judgement);
    if (!ladder_) return std::move(result_);

    judgement.faults.insert(judgement.faults.begin(), inspected_.faults.begin(), inspected_.faults.end());
    judgement.findings = inspected_.findings;
    judgement.notes.merge(inspected_.notes);
    judgement.qualifications = inspected_.qualifications;
    append(judgement.obstacles, inspected_.obstacles);
    if (!judgement.failed()) append(judgement.matches, inspected_.matches);
    if (full_) look_closer();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool has_side(Api api) const { return ladder_->stated().programs.sides.at(size_t(api)).has_value(); }
  [[nodiscard]] bool has_real_device(Api api) const { return assessor_.context.devices.at(size_t(api)) != nullptr; }

  [[nodiscard]] Programs compile_for_simulator(const SizedPair& sized) const {
    Programs programs = assessor_.compile(sized);
    auto& shader = programs.sides[size_t(Api::vulkan)];
    if (!shader) return programs;
    const Device* device = assessor_.context.devices[size_t(Api::vulkan)];
    const bool follows_device = device != nullptr && depends_on_width(sized, *shader) && shader->missing_lanes.empty();
    const uint32_t usual = follows_device ? device->capabilities().subgroup_width : 32;
    const uint32_t needed = std::clamp(std::max(usual, shader->least_subgroup_width), 4U, 64U);
    set_width(sized, *shader, assessor_.subgroup_width != 0 ? assessor_.subgroup_width : needed);
    return programs;
  }

  /// Decides where each side is judged: on its real device, on the simulator, or nowhere.
  void inspect() {
    ladder_.emplace(
        *assessor_.simulation, assessor_.context, sized_, choice_,
        [&](const SizedPair& sized) { return compile_for_simulator(sized); },
        Ladder::Options{{!has_real_device(Api::cuda), !has_real_device(Api::vulkan)}, full_, assessor_.patient});
    for (const Api api : both_apis) {
      if (!has_side(api)) continue;
      const SideInspection& side = ladder_->of(api);
      append(inspected_.findings, side.findings);
      append(inspected_.faults, side.faults);
      inspected_.notes.insert(side.last.notes.begin(), side.last.notes.end());
      real_.has_findings.at(size_t(api)) = !side.findings.empty();
      if (is_unsafe(side.findings)) {
        real_.devices.at(size_t(api)) = nullptr;
        if (has_real_device(api))
          inspected_.notes.insert(
              fmt::format("the {} side was not launched, as it could crash or hang its device", title(api)));
      } else if (side.largest == nullptr) {
        (has_real_device(api) ? inspected_.qualifications : inspected_.obstacles)
            .push_back(fmt::format("the simulator cannot run the {} side: {}", title(api), side.refusal));
      } else if (!has_real_device(api)) {
        simulated_.push_back(api);
        if (full_ && !side.last.printed.empty()) assessor_.show_printed(side.last.printed);
      }
      if (side.largest != nullptr) describe_reach(api, side);
    }
  }

  void describe_reach(Api api, const SideInspection& side) {
    const std::string sample = fmt::format("a sample of {} of the {} side's {}", side.last.groups_run, title(api),
                                           counted(side.last.groups, "workgroup"));
    if (side.whole == nullptr) inspected_.qualifications.push_back("the simulator checked " + sample);
    std::string reach;
    if (side.whole != nullptr && side.whole != &ladder_->stated()) reach = ", up to " + side.whole->sized.label();
    if (side.whole != nullptr && side.whole != side.largest) {
      reach += fmt::format(", and in {} at {}", sample, side.largest->sized.label());
    }
    inspected_.matches.push_back(fmt::format("{}: the simulator finds no race or other fault{}", title(api), reach));
  }

  /// The largest rung at which the simulator can run all of its sides whole, and at which the answers hold.
  [[nodiscard]] const Rung* common_rung() const {
    const Rung* common = &ladder_->stated();
    for (const Api api : simulated_) {
      const Rung* whole = ladder_->of(api).whole;
      if (whole == nullptr) return nullptr;
      if (total_bytes(whole->sized) < total_bytes(common->sized)) common = whole;
    }
    return common == &ladder_->stated() || ladder_->answers_follow() ? common : nullptr;
  }

  /// The real devices, with the simulator for each side that has none.
  [[nodiscard]] RunContext mixed_context() const {
    RunContext mixed = real_;
    for (const Api api : simulated_) mixed.devices.at(size_t(api)) = &assessor_.simulation->device(api);
    return mixed;
  }

  void judge() {
    const bool has_real_sides = std::ranges::count(real_.devices, nullptr) != 2;
    if (simulated_.empty() && !has_real_sides && total_bytes(sized_) > most_usual_bytes) return;
    if (simulated_.empty()) return keep(check_at(real_, sized_, choice_), "");
    const Rung* rung = common_rung();
    const bool is_smaller = rung != nullptr && rung != &ladder_->stated();
    const std::string circumstance = is_smaller ? "at " + rung->sized.label() : "";
    inspected_.qualifications.insert(
        inspected_.qualifications.begin(),
        fmt::format("{} ran only on the simulator{}", simulated_.size() == 2 ? "both sides" : title(simulated_[0]),
                    is_smaller ? ", " + circumstance : ""));
    if (rung != &ladder_->stated() && has_real_sides) {
      keep(check_at(real_, sized_, choice_), "");
    }
    keep(rung != nullptr ? check_at(mixed_context(), rung->sized, rung->choice) : check_sample(),
         is_smaller ? circumstance + ": " : "");
  }

  [[nodiscard]] Programs compile_for(const RunContext& context, const SizedPair& sized) const {
    Device* shaders = context.devices[size_t(Api::vulkan)];
    return shaders != nullptr && sim::as_simulator(*shaders) != nullptr ? compile_for_simulator(sized)
                                                                        : assessor_.compile(sized);
  }

  [[nodiscard]] Assessment load(const RunContext& context, const SizedPair& sized) const {
    Assessment made{.check = std::make_unique<PairCheck>(context, sized, compile_for(context, sized))};
    if (!result_.check && on_loaded_) on_loaded_(*made.check);
    return made;
  }

  [[nodiscard]] Assessment check_at(const RunContext& context, const SizedPair& sized, const Numbers& choice) const {
    Assessment made = load(context, sized);
    made.judgement = made.check->judge();
    if (!full_ || made.judgement.failed() || inspected_.failed()) return made;
    const auto is_idle = [](const PairCheck::SideRuns& runs) { return runs.side->passes() == 0; };
    if (std::ranges::any_of(made.check->sides(), is_idle)) {
      throw Error(Failure::unsupported,
                  "no kernel was launched: every grid of a side is empty, or no step repeats even once");
    }
    const auto compile = [&](const SizedPair& other) { return compile_for(context, other); };
    if (!ladder_) {
      made.other_failure = run_trials(*made.check, choice, compile, made.judgement);
    } else if (made.judgement.unjudged.empty()) {  // Otherwise a trial could find only what the ladder has sought.
      made.other_failure =
          run_trials(*made.check, choice, compile, made.judgement, std::bind_front(&Ladder::permits, &*ladder_));
    }
    return made;
  }

  /// Judges the elements that a sample of the workgroups writes. That takes a single launch with no atomics: otherwise
  /// those elements may not have their final values.
  [[nodiscard]] Assessment check_sample() {
    RunContext context = mixed_context();
    std::list<sim::ControlsGuard> guards;
    for (const Api api : simulated_) {
      const SideInspection& side = ladder_->of(api);
      if (side.whole == &ladder_->stated()) continue;
      if (side.largest == &ladder_->stated() && sized_.launches.size() == 1 && !side.last.has_atomics) {
        guards.emplace_back(assessor_.simulation->device(api));
        assessor_.simulation->device(api).controls.budget = {usual_budget};
        context.sampled.at(size_t(api)) = true;
        if (side.whole != nullptr) {  // If no size ran whole, the verdict says so already.
          inspected_.qualifications.push_back(
              fmt::format("the {} side's results were judged in a sample of its workgroups", title(api)));
        }
        continue;
      }
      context.devices.at(size_t(api)) = nullptr;
      inspected_.obstacles.push_back(fmt::format(
          "the {} side is too large for the simulator to give its results. Use smaller sizes, or a GPU", title(api)));
    }
    Assessment made = load(context, sized_);
    made.judgement = made.check->judge_once();
    return made;
  }

  void keep(Assessment made, const std::string& circumstance) {
    if (!result_.check) {
      result_ = std::move(made);
      return;
    }
    if (!result_.judgement.failed() && made.judgement.failed()) {
      result_.other_failure = std::move(made.other_failure ? made.other_failure : made.check);
    }
    merge(result_.judgement, std::move(made.judgement), circumstance);
  }

  /// Explains a failure, and tries the shader at other subgroup widths.
  void look_closer() {
    Judgement& judgement = result_.judgement;
    const Simulation& simulation = *assessor_.simulation;
    const Rung* cheap = &ladder_->stated();
    for (const Api api : both_apis) {
      const Rung* own = ladder_->of(api).cheap;
      if (!has_side(api) || cheap == nullptr) continue;
      if (own == nullptr || total_bytes(own->sized) < total_bytes(cheap->sized)) cheap = own;
    }
    if (cheap != &ladder_->stated() && !ladder_->answers_follow())
      cheap = ladder_->of(Api::vulkan).whole == &ladder_->stated() ? &ladder_->stated() : nullptr;
    if (judgement.failed() && judgement.findings.empty()) {
      explain_faults(
          simulation, result_.telling(), cheap, [&](const SizedPair& sized) { return compile_for_simulator(sized); },
          judgement);
    }
    if (cheap == nullptr || !has_side(Api::vulkan)) return;
    if (!depends_on_width(cheap->sized, cheap->programs.sides[size_t(Api::vulkan)].value())) return;
    const std::string limit = survey_widths(simulation, mixed_context(), *cheap);
    if (!limit.empty()) judgement.qualifications.push_back(limit);
  }

  const Assessor& assessor_;
  const SizedPair& sized_;
  const Numbers& choice_;
  bool full_;
  const std::function<void(const PairCheck&)>& on_loaded_;
  RunContext real_;  ///< Without the devices of unsafe sides.
  std::optional<Ladder> ladder_;
  std::vector<Api> simulated_;  ///< The sides that the simulator is to judge.
  Judgement inspected_;         ///< What the ladder adds to the verdict.
  Assessment result_;
};

}  // namespace

Assessment assess(const Assessor& assessor, const SizedPair& sized, const Numbers& choice, Depth depth,
                  const std::function<void(const PairCheck&)>& on_loaded) {
  return Assessing(assessor, sized, choice, depth, on_loaded).run();
}

}  // namespace twinbench::port
