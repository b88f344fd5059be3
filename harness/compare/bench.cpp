#include "harness/compare/bench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "harness/base/interrupt.hpp"
#include "harness/base/parallel.hpp"
#include "harness/compare/entry.hpp"
#include "harness/report/terminal.hpp"
#include "twinbench/error.hpp"

namespace twinbench {

Result Contest::blank_row(const Contender& contender) const {
  const bool vendor = contender.route == Route::vendor;
  return {.subject = subject,
          .variant = vendor ? variant : contender.variant->name,
          .route = std::string(name(contender.route)),
          .library = vendor ? contender.variant->name : "",
          .idea = contender.variant->idea,
          .notes = contender.route == Route::fragment ? std::vector<std::string>{fragment_warning}
                                                      : std::vector<std::string>{}};
}

/// The stages of one contest. Each acts on the entries that are still in the running.
class Bench::Run {
 public:
  Run(Bench& bench, const Contest& contest) : bench_(bench), options_(bench.options_), contest_(contest) {
    for (const Contender& contender : contest.contenders) entries_.push_back({contender, contest.blank_row(contender)});
  }

  Results results() {
    refuse_what_cannot_fit();
    if (entries_.empty() ? bench_.machine_.has(Route::cpu) : any_running()) make_trial();
    if (trial_) {
      plan();
      compile();
      load();
      measure();
    }
    for (const Entry& entry : entries_) results_.results.push_back(entry.row);
    if (cpu_row_) results_.results.push_back(*cpu_row_);
    add_ratios();
    return std::move(results_);
  }

 private:
  [[nodiscard]] bool any_running() const { return std::ranges::any_of(entries_, &Entry::in_the_running); }

  std::vector<Entry*> running(const Device* device = nullptr) {
    std::vector<Entry*> found;
    for (Entry& entry : entries_) {
      if (entry.in_the_running() && (device == nullptr || device == &entry.device())) found.push_back(&entry);
    }
    return found;
  }

  void announce(std::string_view stage) const {
    throw_if_interrupted();
    progress(fmt::format("{}: {}", contest_.subject.label(), stage));
  }

  /// Does `work` for some entries, and retires them if it fails.
  void attempt(const std::vector<Entry*>& affected, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      const std::lock_guard lock(mutex_);
      bench_.met_.at(size_t(error.failure())) = true;
      const bool refused = error.failure() == Failure::unsupported || error.failure() == Failure::unavailable;
      for (Entry* entry : affected) entry->retire(refused ? Status::unsupported : Status::error, error.what());
    }
  }

  void for_each_running(const std::function<void(Entry&)>& work) {
    for (Entry* entry : running()) {
      throw_if_interrupted();
      attempt({entry}, [&] { work(*entry); });
    }
  }

  [[nodiscard]] Plan plan_of(const Entry& entry, const Task& task) const {
    const Capabilities& caps = entry.device().capabilities();
    return plan_within(bench_.room_, *contest_.algorithm, *entry.contender.variant, task, caps,
                       options_.tuning(*contest_.algorithm, entry.contender, task));
  }

  void refuse_what_cannot_fit() {
    for_each_running([&](Entry& entry) {
      try {
        (void)plan_of(entry, contest_.task);
      } catch (const Error& error) {
        // The data may yet supply what the task lacks. If not, planning with it fails again.
        if (error.failure() != Failure::usage) throw;
      }
    });
  }

  void make_trial() {
    announce("making the data and the reference");
    Entry cpu{
        .row = {.subject = contest_.subject, .variant = contest_.variant, .route = "cpu", .idea = "The reference"}};
    std::vector<Entry*> affected = running();
    affected.push_back(&cpu);
    attempt(affected, [&] {
      require_host_room(bench_.room_.host_bytes, *contest_.algorithm, contest_.task);
      const Problem& problem = find_problem(contest_.algorithm->name);
      Instance instance = generate_inputs(problem, contest_.task, contest_.input);
      cpu.row.timing = summarise({wall_us([&] { trial_.emplace(problem, std::move(instance)); })});
      for (Entry* entry : affected) entry->row.bytes = trial_->useful_bytes();
    });
    if (bench_.machine_.has(Route::cpu)) cpu_row_ = cpu.row;
  }

  void plan() {
    for_each_running([&](Entry& entry) {
      entry.plan = plan_of(entry, trial_->task());
      entry.row.scratch_bytes = entry.plan.scratch_bytes + entry.plan.native_bytes;
      for (const Setting& setting : entry.plan.settings) entry.row.settings[setting.name] = setting.value;
      if (options_.breakdown) entry.row.breakdown = {bench_.machine_.startup_us(api_of(entry.contender.route))};
    });
    // A plan errs only on bad usage, such as a setting's value. Then the routes that ignore it are not run either.
    const auto misused =
        std::ranges::find(entries_, Status::error, [](const Entry& entry) { return entry.row.status; });
    if (misused == entries_.end()) return;
    for (Entry* entry : running()) entry->retire(Status::error, misused->row.reason);
  }

  void compile() {
    announce("compiling");
    const auto compile_one = [](Entry& entry) {
      const double microseconds = wall_us([&] { entry.device().compile(entry.plan); });
      if (entry.row.breakdown) entry.row.breakdown->compile_us = microseconds;
    };
    if (options_.breakdown) return for_each_running(compile_one);  // one at a time, so that each time is its own
    const std::vector<Entry*> all = running();
    parallel_tasks(all.size(), [&](uint64_t i) { attempt({all[i]}, [&] { compile_one(*all[i]); }); });
  }

  /// With the same sizes, this leaves every address as it was, so it also repairs what a faulty plan has damaged.
  double fill(Workspace& workspace) {
    workspace.arrange(trial_->operands(), scratch_bytes_.at(&workspace.device()));
    if (options_.breakdown) workspace.upload(trial_->inputs());  // the first transfer also pins its staging memory
    return wall_us([&] { workspace.upload(trial_->inputs()); });
  }

  void load() {
    announce("uploading");
    if (any_running()) attempt(running(), [&] { bench_.calibrate(); });
    for (Device* device : bench_.machine_.devices()) {
      const std::vector<Entry*> sharers = running(device);
      if (sharers.empty()) continue;
      uint64_t& scratch = scratch_bytes_[device];
      for (Entry* entry : sharers) scratch = std::max(scratch, round_up(entry->plan.scratch_bytes, scratch_alignment));
      attempt(sharers, [&] {
        const double upload_us = fill(bench_.workspaces_.at(device));
        for (Entry* entry : sharers) {
          if (entry->row.breakdown) entry->row.breakdown->upload_us = upload_us;
        }
      });
    }
    for_each_running([&](Entry& entry) { entry.prepare(bench_.workspaces_.at(&entry.device()), options_.control); });
  }

  void measure() {
    const std::vector<Operand>& operands = trial_->operands();
    const bool check_twice = Workspace::bytes_needed(operands, 0) <= options_.two_checks_bytes;
    if (check_twice) {
      check_first_runs();
    } else {
      for_each_running([](Entry& entry) { entry.run_fresh(); });  // so that a fault is blamed on the right entry
    }
    time();
    if (!check_twice && !workspaces_intact(false)) {
      check_first_runs();  // finds the culprit, whose damage has spoilt the others' times too
      time();
    }
    check_replays();
    workspaces_intact(true);
    time_the_rest();
  }

  void convict(Entry& entry, const Verdict& verdict) const {
    const std::string command =
        fmt::format("twinbench compare {} --variant {} --route {} {} --input {} --seed {}{}", contest_.algorithm->name,
                    entry.contender.route == Route::fragment ? contest_.variant : entry.row.variant, entry.row.route,
                    task_flags(*contest_.algorithm, contest_.task), contest_.subject.input, contest_.input.seed,
                    options_.machine_flags);
    message(fmt::format("{}, {} {}: wrong result\n{}", contest_.subject.label(), entry.row.route, entry.row.variant,
                        verdict.report(command)));
    entry.retire(Status::fail, verdict.summary());
  }

  void check_first_runs() {
    announce("checking");
    for_each_running([&](Entry& entry) {
      entry.run_fresh();
      const Verdict verdict = trial_->inspect(*entry.workspace).verdict;
      trial_->excuse_library(entry.device(), entry.plan, verdict);
      if (!verdict.passed()) convict(entry, verdict);
      if (!verdict.damage.empty()) fill(*entry.workspace);
    });
  }

  void time() {
    announce("timing");
    const std::vector<Entry*> all = running();
    std::vector<Timed> plans;
    for (Entry* entry : all) {
      plans.push_back({&entry->device(), entry->work.get()});
      if (entry->control) plans.push_back({&entry->device(), entry->control.get()});
    }
    attempt(all, [&] {
      const std::vector<Timing> timings = bench_.timer_.time(plans);
      size_t next = 0;
      for (Entry* entry : all) {
        entry->row.timing = timings.at(next++);
        if (entry->control) entry->control_timing = timings.at(next++);
      }
    });
  }

  /// Looks at the guards and inputs on each device that has not been found intact since it was timed. Damage is
  /// repaired; or, at the `last` look, it fails every entry there, since none can be cleared of it.
  bool workspaces_intact(bool last) {
    bool intact = true;
    for (Device* device : bench_.machine_.devices()) {
      const std::vector<Entry*> sharers = running(device);
      if (sharers.empty() || std::ranges::count(found_intact_, device) != 0) continue;
      attempt(sharers, [&] {
        Workspace& workspace = bench_.workspaces_.at(device);
        const Verdict verdict{.damage = workspace.damage(trial_->inputs())};
        if (verdict.passed()) return found_intact_.push_back(device);
        intact = false;
        if (!last) return void(fill(workspace));
        for (Entry* entry : sharers) convict(*entry, verdict);
      });
    }
    return intact;
  }

  void check_replays() {
    announce("checking what was timed");
    const Entry* cuda_twin = nullptr;
    Arrays cuda_outputs;
    for_each_running([&](Entry& entry) {
      entry.replay(bench_.timer_, trial_->operands());
      Arrays outputs;
      if (entry.row.breakdown) outputs = entry.workspace->download();  // takes the host's page faults
      outputs.clear();
      const double download_us = wall_us([&] { outputs = entry.workspace->download(); });
      if (entry.row.breakdown) entry.row.breakdown->download_us = download_us;
      const Verdict verdict = trial_->judge(outputs, api_of(entry.contender.route) == Api::vulkan);
      trial_->excuse_library(entry.device(), entry.plan, verdict);
      if (!verdict.passed()) return convict(entry, verdict);
      if (verdict.flushed() != 0) {
        entry.row.notes.push_back(fmt::format("{} elements show subnormals flushed to zero", verdict.flushed()));
      }
      if (entry.contender.route == Route::cuda) {
        cuda_twin = &entry;
        cuda_outputs = std::move(outputs);
      } else if (cuda_twin != nullptr && cuda_twin->contender.variant == entry.contender.variant) {
        const Difference apart = difference(cuda_outputs, outputs);
        results_.twins.push_back({contest_.subject, entry.row.variant, apart.identical(), apart.ulps});
        cuda_outputs.clear();
      }
    });
  }

  void time_the_rest() {
    announce(options_.breakdown ? "timing each pass" : "timing a copy");
    Timer& timer = bench_.timer_;
    for_each_running([&](Entry& entry) {
      Device* device = &entry.device();
      if (entry.pack) {
        entry.row.pack_us = timer.time({{{device, entry.pack.get()}}}).at(0).median_us;
        entry.row.unpack_us = timer.time({{{device, entry.unpack.get()}}}).at(0).median_us;
      }
      if (entry.row.breakdown) entry.dissect(timer, *entry.row.breakdown);
      try {
        entry.row.copy_us = timer.copy(*device, entry.row.bytes).median_us;
      } catch (const Error& error) {
        if (error.failure() != Failure::unsupported) throw;
        entry.row.notes.emplace_back("no room to time a copy of as many bytes");
      }
    });
  }

  void add_ratios() {
    const auto add = [&](const Result& row, const std::string& denominator, const std::optional<Timing>& timing) {
      if (!row.timing || !timing) return;
      results_.ratios.push_back(
          {contest_.subject, row.variant, row.route, denominator, ratio_of(*row.timing, *timing)});
    };
    for (const Entry* over : running()) {
      const Route route = over->contender.route;
      for (const Entry* under : running()) {
        const Route other = under->contender.route;
        const bool twins = route == Route::vulkan && other == Route::cuda && under->row.variant == over->row.variant;
        const bool legacy =
            route == Route::fragment && other == Route::vulkan && under->row.variant == contest_.variant;
        const bool library = route != Route::vendor && other == Route::vendor;
        if (twins || legacy || library) add(over->row, under->row.route, under->row.timing);
      }
      add(over->row, over->row.route, over->control_timing);
    }
  }

  Bench& bench_;
  const BenchOptions& options_;
  const Contest& contest_;
  std::vector<Entry> entries_;
  std::optional<Trial> trial_;
  std::optional<Result> cpu_row_;
  std::map<const Device*, uint64_t> scratch_bytes_;
  std::vector<const Device*> found_intact_;
  Results results_;
  std::mutex mutex_;  ///< Plans compile in parallel.
};

Bench::Bench(const Machine& machine, BenchOptions options)
    : machine_(machine),
      options_(std::move(options)),
      timer_(options_.timing, machine.l2_bytes()),
      info_(machine.describe()),
      room_{UINT64_MAX, available_host_bytes()} {
  const std::vector<Device*> devices = machine.devices();
  for (Device* device : devices) {
    workspaces_.emplace(device, Workspace(*device));
    info_.flush_bytes = timer_.flush_bytes(*device);
    // The APIs share one GPU's memory, and the drivers need a little of it.
    const uint64_t share = device->free_bytes() / devices.size() / 32 * 31;
    room_.device_bytes = std::min(room_.device_bytes, share - std::min(share, info_.flush_bytes));
  }
  info_.hot = options_.timing.hot;
  info_.max_seconds = options_.timing.max_seconds;
  info_.precision = options_.timing.precision;
}

void Bench::calibrate() {
  const std::vector<Device*> devices = machine_.devices();
  for (size_t i = 0; i < devices.size(); ++i) {
    ApiInfo& api = info_.apis.at(i);
    if (api.copy_gbps > 0) continue;
    api.floor_us = timer_.floor_us(*devices[i]);
    api.copy_gbps = timer_.copy_gbps(*devices[i]);
    info_.copy_gbps = std::max(info_.copy_gbps, api.copy_gbps);
  }
}

Results Bench::run(const Contest& contest) { return Run(*this, contest).results(); }

bool Bench::devices_respond() const {
  try {
    for (Device* device : machine_.devices()) device->prepare(empty_kernel(*device), {})->run();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace twinbench
