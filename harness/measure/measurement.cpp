#include "harness/measure/measurement.hpp"

#include <algorithm>
#include <set>

#include "harness/base/errors.hpp"
#include "harness/base/interrupt.hpp"
#include "harness/measure/bound_plan.hpp"
#include "harness/measure/calibration.hpp"

namespace twinbench {
namespace {

void stop_all(const std::vector<MeasuredPlan*>& plans, const Error& error) {
  const bool refused = error.failure() == Failure::unsupported || error.failure() == Failure::unavailable;
  for (MeasuredPlan* one : plans) {
    one->failure = error.failure();
    one->stop(refused ? Status::unsupported : Status::error, error.what());
  }
}

/// The steps of `measure_plans`. Each acts on the plans that are still active.
class Measurement {
 public:
  Measurement(const Trial& trial, std::span<MeasuredPlan> plans, Workspaces& workspaces, Timer& timer,
              const MeasureOptions& options, const MeasureObserver& observer)
      : trial_(trial), plans_(plans), workspaces_(workspaces), timer_(timer), options_(options), observer_(observer) {}

  void run() {
    compile();
    load();
    const bool check_twice = Workspace::bytes_needed(trial_.operands(), 0) <= options_.two_checks_bytes;
    if (check_twice) {
      check_first_runs();
    } else {
      for_each_active(plans_,
                      [&](MeasuredPlan& one) { bound_.at(&one).run_fresh(); });  // so that a fault has one owner
    }
    time();
    if (!check_twice && !check_guards(false)) {
      check_first_runs();  // finds the culprit, whose damage has spoilt the others' times too
      time();
    }
    check_replays();
    check_guards(true);
    time_parts();
  }

 private:
  void announce(std::string_view step) const {
    throw_if_interrupted();
    observer_.on_step(step);
  }

  /// Calls `work` with the workspace of each device that has active plans.
  void for_each_workspace(const std::function<void(Workspace&)>& work) const {
    std::set<const Device*> seen;
    for (const MeasuredPlan* one : active_plans(plans_)) {
      if (seen.insert(one->device).second)
        attempt(active_plans(plans_, one->device), [&] { work(workspaces_.on(*one->device)); });
    }
  }

  void compile() {
    announce("compiling");
    if (options_.breakdown) {  // one at a time, so that each time is its own
      return for_each_active(plans_, [](MeasuredPlan& one) {
        one.row.breakdown = Breakdown{.compile_us = wall_us([&] { one.device->compile(one.plan); })};
      });
    }
    std::vector<std::pair<Device*, const Plan*>> jobs;
    for (MeasuredPlan* one : active_plans(plans_)) jobs.emplace_back(one->device, &one->plan);
    compile_in_parallel(jobs);
  }

  /// With the same sizes, this leaves every address as it was, so it also repairs what a faulty plan has damaged.
  void fill(Workspace& workspace) const {
    workspace.arrange(trial_.operands(), scratch_bytes_.at(&workspace.device()));
    workspace.upload(trial_.inputs());
  }

  void load() {
    announce("uploading");
    for (const MeasuredPlan* one : active_plans(plans_)) {
      uint64_t& most = scratch_bytes_[one->device];
      most = std::max(most, round_up(one->plan.scratch_bytes, scratch_alignment));
      for (const Plan& rival : one->rivals) most = std::max(most, round_up(rival.scratch_bytes, scratch_alignment));
    }
    for_each_workspace([&](Workspace& workspace) {
      fill(workspace);
      if (!options_.breakdown) return;
      // The first transfer also pinned its staging memory.
      const double upload_us = wall_us([&] { workspace.upload(trial_.inputs()); });
      for (MeasuredPlan* one : active_plans(plans_, &workspace.device())) {
        if (one->row.breakdown) one->row.breakdown->upload_us = upload_us;
      }
    });
    for_each_active(plans_, [&](MeasuredPlan& one) {
      keep_fastest(one);
      const Plan timed = one.plan.only(Stage::work);
      one.row.passes = trial_.running(timed).steps.size();
      const BoundPlan& bound = bound_.try_emplace(&one, workspaces_.on(*one.device), one.plan).first->second;
      if (options_.control) controls_[&one] = one.device->prepare(timed, bound.memory);
    });
  }

  void keep_fastest(MeasuredPlan& one) const {
    if (one.rivals.empty()) return;
    const auto time_of = [&](const Plan& plan) {
      const BoundPlan bound(workspaces_.on(*one.device), plan);
      return timer_.time({{{one.device, bound.work.get()}}}).at(0).median_us;
    };
    double fastest = time_of(one.plan);
    for (Plan& rival : std::exchange(one.rivals, {})) {
      try {
        if (const double time = time_of(rival); time < fastest) {
          fastest = time;
          one.plan = std::move(rival);
        }
      } catch (const Error& error) {
        if (error.failure() != Failure::unsupported) throw;
      }
    }
    record_plan(trial_.running(one.plan), one.row);
    fill(workspaces_.on(*one.device));  // None of them has been checked, and the other plans share their memory.
  }

  /// Whether the plan is still active.
  bool conclude(MeasuredPlan& one, OutputCheck verdict) const {
    trial_.excuse_library(*one.device, one.plan, verdict);
    if (!verdict.passed()) one.stop(Status::fail, verdict.summary());
    one.verdict = std::move(verdict);
    return one.active();
  }

  void check_first_runs() {
    announce("checking");
    for_each_active(plans_, [&](MeasuredPlan& one) {
      const BoundPlan& bound = bound_.at(&one);
      bound.run_fresh();
      conclude(one, trial_.inspect(*bound.workspace).verdict);
      if (!one.verdict.damage.empty()) fill(*bound.workspace);
    });
  }

  /// An error ends the plans on the device whose turn it was. Those on the others are then timed afresh.
  void time() {
    announce("timing");
    for (auto all = active_plans(plans_); !all.empty(); all = active_plans(plans_)) {
      const Device* in_turn = nullptr;
      std::vector<Timed> timed;
      for (MeasuredPlan* one : all) {
        const auto take_turn = [&in_turn, one] { in_turn = one->device; };
        timed.push_back({one->device, bound_.at(one).work.get(), nullptr, take_turn});
        if (options_.control) timed.push_back({one->device, controls_.at(one).get(), nullptr, take_turn});
      }
      const std::optional<Error> error = error_of([&] {
        const std::vector<Timing> timings = timer_.time(timed);
        size_t next = 0;
        for (MeasuredPlan* one : all) {
          one->row.timing = timings.at(next++);
          if (options_.control) one->control = timings.at(next++);
        }
      });
      if (!error) return;
      stop_all(active_plans(plans_, in_turn), *error);
    }
  }

  /// Looks at the guards and inputs on each device that has not been found intact since it was timed. Damage is
  /// repaired; or, at the `last` look, it fails every plan there, since none can be cleared of it.
  bool check_guards(bool last) {
    bool intact = true;
    for_each_workspace([&](Workspace& workspace) {
      if (found_intact_.contains(&workspace)) return;
      const OutputCheck verdict{.damage = workspace.damage(trial_.inputs())};
      if (verdict.passed()) return void(found_intact_.insert(&workspace));
      intact = false;
      if (!last) return fill(workspace);
      for (MeasuredPlan* one : active_plans(plans_, &workspace.device())) conclude(*one, verdict);
    });
    return intact;
  }

  void check_replays() {
    announce("checking what was timed");
    for_each_active(plans_, [&](MeasuredPlan& one) {
      const BoundPlan& bound = bound_.at(&one);
      bound.replay(timer_);
      Arrays outputs = bound.workspace->download();
      if (one.row.breakdown) {  // the first download took the host's page faults
        outputs.clear();
        one.row.breakdown->download_us = wall_us([&] { outputs = bound.workspace->download(); });
      }
      if (conclude(one, trial_.judge(outputs, *one.device))) observer_.on_outputs(one, std::move(outputs));
    });
  }

  void time_parts() {
    if (options_.breakdown) announce("timing each pass");
    for_each_active(plans_, [&](MeasuredPlan& one) {
      const BoundPlan& bound = bound_.at(&one);
      if (bound.pack) {
        one.row.pack_us = timer_.time({{{one.device, bound.pack.get()}}}).at(0).median_us;
        one.row.unpack_us = timer_.time({{{one.device, bound.unpack.get()}}}).at(0).median_us;
      }
      if (one.row.breakdown)
        break_down(timer_, *one.device, trial_.running(one.plan), bound.memory, *bound.work, *one.row.breakdown);
    });
  }

  const Trial& trial_;
  std::span<MeasuredPlan> plans_;
  Workspaces& workspaces_;
  Timer& timer_;
  const MeasureOptions& options_;
  const MeasureObserver& observer_;
  std::map<const Device*, uint64_t> scratch_bytes_;
  std::map<const MeasuredPlan*, BoundPlan> bound_;
  std::map<const MeasuredPlan*, std::unique_ptr<Prepared>> controls_;
  std::set<const Workspace*> found_intact_;
};

}  // namespace

void MeasuredPlan::stop(Status status, std::string reason) {
  row.status = status;
  row.reason = std::move(reason);
  row.timing.reset();
  row.breakdown.reset();
}

std::vector<MeasuredPlan*> active_plans(std::span<MeasuredPlan> plans, const Device* device) {
  std::vector<MeasuredPlan*> found;
  for (MeasuredPlan& one : plans) {
    if (one.active() && (device == nullptr || device == one.device)) found.push_back(&one);
  }
  return found;
}

void attempt(const std::vector<MeasuredPlan*>& affected, const std::function<void()>& work) {
  if (const std::optional<Error> error = error_of(work)) stop_all(affected, *error);
}

void for_each_active(std::span<MeasuredPlan> plans, const std::function<void(MeasuredPlan&)>& work) {
  for (MeasuredPlan* one : active_plans(plans)) {
    throw_if_interrupted();
    attempt({one}, [&] { work(*one); });
  }
}

void measure_plans(const Trial& trial, std::span<MeasuredPlan> plans, Workspaces& workspaces, Timer& timer,
                   const MeasureOptions& options, const MeasureObserver& observer) {
  Measurement(trial, plans, workspaces, timer, options, observer).run();
}

}  // namespace twinbench
