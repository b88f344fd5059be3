// A pair from start to end: open the devices, then at each choice of sizes sweep, check, time and check again.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/measure/calibration.hpp"
#include "harness/port/assessment.hpp"
#include "harness/port/dump.hpp"
#include "harness/port/judged.hpp"
#include "harness/port/sweep.hpp"
#include "harness/port/trial_sizes.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

/// A pair with one side needs that side's API, as if its route had been named.
MachineRequest machine_for(const Pair& pair, MachineRequest request) {
  for (const Route route : request.routes) {
    if (route != Route::cuda && route != Route::vulkan) refuse("--route", "a pair runs on cuda and vulkan");
    if (!pair.has_side.at(size_t(api_of(route))))
      refuse(pair.path, fmt::format("it has no {} side", title(api_of(route))));
  }
  for (const Api api : both_apis) {
    if (request.routes.empty() && !pair.has_side.at(1 - size_t(api))) request.routes = {route_of(api)};
  }
  return request;
}

/// The first output stands for the pair in result files, and the other sizes are its options.
Subject subject_of(const SizedPair& sized, compile::Math math) {
  const auto& buffers = sized.pair->buffers;
  const auto output = std::ranges::find_if(buffers, [](const BufferSpec& buffer) { return buffer.check.has_value(); });
  Subject subject{sized.pair->name, type_name(output->type), sized.shapes[size_t(output - buffers.begin())]};
  for (const std::string& word : sized.free_sizes) {
    if (output->shape && std::ranges::count(*output->shape, word, &Expression::text) != 0) continue;
    subject.options[word] = spell(sized.sizes.numbers.at(word));
  }
  if (math != compile::Math::standard) subject.options["math"] = math_name(math);
  return subject;
}

/// "n=1000,m=3"
std::string size_flag(const SizedPair& sized) {
  std::string flag = sized.label();
  std::erase(flag, ' ');
  return flag;
}

/// Gives a side's row the status that `judgement` implies for that side.
void set_status(Result& row, Api api, const Judgement& judgement) {
  Names reasons;
  for (const Fault& fault : judgement.faults) {
    // Where the sides merely differ, neither is cleared, unless the other has been found wrong by itself.
    if (fault.side ? fault.side == api : judgement.verdict() == Verdict::differ) reasons.push_back(fault.headline());
  }
  row.status = Status::pass;
  row.reason = join(reasons, "; ");
  row.notes.insert(row.notes.begin(), judgement.qualifications.begin(), judgement.qualifications.end());
  row.notes.insert(row.notes.begin(), "verdict: " + std::string(verdict_name(judgement.verdict())));
  if (!reasons.empty()) {
    row.status = Status::fail;
  } else if (!judgement.unjudged.empty() || !judgement.obstacles.empty() ||
             (judgement.failed() && judgement.only_each_other)) {
    row.status = Status::unsupported;
    row.reason = judgement.failed() ? "the other side is wrong, so there is nothing to compare with"
                                    : judgement.why_no_verdict();
  }
}

class PairRunner {
 public:
  PairRunner(const Pair& pair, const Request& request, const Progress& progress, const OnStage& on_stage,
             const OnJudged& on_judged)
      : pair_(pair),
        request_(request),
        math_(request.math.value_or(pair.math)),
        machine_request_(machine_for(pair, request.machine)),
        progress_(progress),
        on_stage_(on_stage),
        on_judged_(on_judged),
        files_(progress),
        assessor_{.context = {{}, &watchdog_, &files_, request.seed},
                  .compile = [this](const SizedPair& sized) { return compile_programs(sized); },
                  .subgroup_width = request.machine.subgroup_width,
                  .patient = request.machine.device == simulator_name && request.submission.empty(),
                  .show_printed = progress.notice} {}

  void run(const Backends& backends) {
    const SizedPair first(pair_, request_.sizes.at(0), files_);
    if (request_.sweep && sweepable_sizes(first).empty()) {
      refuse(pair_.path, "--sweep has no size to vary: " + why_no_size_varies(first));
    }
    if (!request_.dump_folder.empty()) make_dump_folder(request_.dump_folder);
    open(backends, first);
    Timer timer(request_.timing, machine_->l2_bytes());
    if (!only_simulates()) describe_timing(timer, machine_->devices(), info_);
    for (const Numbers& choice : request_.sizes) {
      report_ = {};
      try {
        check_and_time(request_.sweep ? smallest_failure(choice).value_or(choice) : choice, timer);
      } catch (const Error& error) {
        if (error.failure() != Failure::unsupported) throw;
        report_.refusal = error.what();
        reset_rows(SizedPair(pair_, choice, files_), Status::unsupported, error.what());
      }
      announce(SizeReport::Stage::finished);
    }
  }

 private:
  [[nodiscard]] bool is_wanted(Api api) const {
    return machine_request_.routes.empty() || std::ranges::count(machine_request_.routes, route_of(api)) != 0;
  }
  [[nodiscard]] bool only_simulates() const { return machine_request_.device == simulator_name; }
  /// Null for a side that has no real device.
  Device*& device(Api api) { return assessor_.context.devices.at(size_t(api)); }

  void open(const Backends& backends, const SizedPair& sized) {
    if (only_simulates() && !request_.sanitize) refuse("--no-sanitize", "it does not go with --device sim");
    const auto open_machine = [&] {
      watchdog_.watch("opening the device", Watchdog::setup_seconds,
                      [&] { machine_ = std::make_unique<Machine>(machine_request_, backends, progress_); });
    };
    if (const std::optional<Error> absence = error_of(open_machine, Failure::unavailable)) {
      compile_programs(sized);  // A kernel that does not compile is worth hearing of even where nothing can run it.
      const bool is_named = !request_.machine.routes.empty() || !request_.machine.device.empty();
      if (is_named || !request_.sanitize) throw Error(*absence);
      progress_.notice(split(absence->what(), '\n').at(0) + " `twinbench doctor` says more.");
      machine_request_.device = simulator_name;
      open_machine();
    }
    for (const Api api : both_apis) device(api) = only_simulates() ? nullptr : machine_->device(api);
    if (device(Api::cuda) != nullptr) kernels_ = {math_, device(Api::cuda)->capabilities().architecture};
    if (request_.sanitize) assessor_.simulation = &simulation_.emplace(kernels_, request_.timeout, progress_);
    info_ = machine_->describe();
    info_.seed = request_.seed;
  }

  Programs compile_programs(const SizedPair& sized) {
    const auto capabilities = [&](Api api) { return device(api) != nullptr ? &device(api)->capabilities() : nullptr; };
    Programs programs;
    watchdog_.watch("compiling the kernels", Watchdog::setup_seconds, [&] {
      programs = make_programs(sized, kernels_, {is_wanted(Api::cuda), is_wanted(Api::vulkan)},
                               {capabilities(Api::cuda), capabilities(Api::vulkan)});
    });
    if (const std::string& problem = kernels_.cuda_problem(); !problem.empty()) {
      if (!machine_request_.routes.empty() || !request_.submission.empty() || !machine_ ||
          machine_->device(Api::vulkan) == nullptr) {
        throw Error(Failure::unavailable, problem);
      }
      programs.notes.insert("the CUDA side was not compiled: " + problem);
      device(Api::cuda) = nullptr;
    } else if (!request_.sanitize && device(Api::cuda) == nullptr && programs.sides[size_t(Api::cuda)]) {
      programs.notes.insert("the CUDA side compiles and fits its arguments, but did not run");
    }
    return programs;
  }

  /// Empty for a side that runs on the device that the result file names.
  [[nodiscard]] std::string why_not_run(Api api) const {
    if (!pair_.has_side.at(size_t(api))) return fmt::format("the pair has no {} side", title(api));
    if (!is_wanted(api)) return "--route left it out";
    if (api == Api::cuda && !kernels_.cuda_problem().empty()) return "it was not compiled: " + kernels_.cuda_problem();
    const std::string absence = machine_->absence(api);
    return absence + (simulation_ && !absence.empty() ? "; the simulator stands in for it" : "");
  }

  [[nodiscard]] std::string heading(const SizedPair& sized) const {
    return pair_.name + (sized.free_sizes.empty() ? "" : ", " + sized.label());
  }

  /// Gives the report a row for each side that runs, and a reason for each other.
  void reset_rows(const SizedPair& sized, Status status, const std::string& reason) {
    report_.heading = heading(sized);
    report_.results = {};
    for (const Api api : both_apis) {
      if (const std::string absence = why_not_run(api); !absence.empty()) {
        report_.results.not_run.push_back({std::string(name(route_of(api))), absence});
      } else {
        report_.results.results.push_back(make_row(sized, api, status, reason));
      }
    }
  }

  [[nodiscard]] Result make_row(const SizedPair& sized, Api api, Status status, const std::string& reason) const {
    return {.subject = subject_of(sized, math_),
            .variant = "port",
            .route = std::string(name(route_of(api))),
            .idea = pair_.path,
            .status = status,
            .reason = reason};
  }

  Result* row_of(Api api) {
    std::vector<Result>& rows = report_.results.results;
    const auto found = std::ranges::find(rows, name(route_of(api)), &Result::route);
    return found != rows.end() ? &*found : nullptr;
  }

  void announce(SizeReport::Stage stage) {
    report_.stage = stage;
    report_.results.machine = info_;
    report_.validation_messages = machine_->validation_messages();
    if (on_stage_) on_stage_(report_);
  }

  void start(const SizedPair& sized) {
    reset_rows(sized, Status::error, "it did not finish");
    announce(SizeReport::Stage::started);
  }

  std::optional<Numbers> smallest_failure(const Numbers& choice) {
    const SizedPair stated(pair_, choice, files_);
    compile_programs(stated);  // so that a mistake in the pair is not taken for a size that it cannot take
    start(stated);
    SweepSummary summary{sweepable_sizes(stated)};
    Numbers largest;
    for (const std::string& word : summary.varied) largest[word] = stated.sizes.numbers.at(word);
    const auto with_the_rest = [&](Numbers sizes) {
      sizes.insert(choice.begin(), choice.end());
      return sizes;
    };
    std::optional<Numbers> smallest = sweep(largest, block_extents(stated), [&](const Numbers& sizes) {
      bool failed = false;
      const bool taken = pair_can_take([&] {
        const SizedPair sized(pair_, with_the_rest(sizes), files_);
        progress_.status(heading(sized));
        const Judgement judgement = assess(assessor_, sized, with_the_rest(sizes), Depth::stated_only).judgement;
        failed = judgement.failed();
        if (!failed) summary.unjudged = judgement.unjudged;
      });
      if (!failed) ++(taken ? summary.passed : summary.refused);
      return failed;
    });
    if (smallest) {
      smallest = with_the_rest(*smallest);
      summary.smallest_failure = size_flag(SizedPair(pair_, *smallest, files_));
    }
    report_.sweep = summary;
    announce(SizeReport::Stage::swept);
    return smallest;
  }

  void check_and_time(const Numbers& choice, Timer& timer) {
    const SizedPair sized(pair_, choice, files_);
    compile_programs(sized);  // so that a mistake in the pair leaves no rows
    progress_.status(heading(sized) + ": checking");
    start(sized);
    const auto folder =
        std::filesystem::path(request_.dump_folder) / (request_.sizes.size() > 1 ? size_flag(sized) : "");
    const bool dump = !request_.dump_folder.empty() && dumped_.insert(folder).second;
    Assessment assessment = assess(assessor_, sized, choice, Depth::full, [&](const PairCheck& check) {
      if (dump) reserve_dump(check, folder);
    });
    Judgement& judgement = assessment.judgement;
    report_.judgement = judgement;
    report_.results.findings = judgement.findings;
    announce(SizeReport::Stage::judged);
    if (on_judged_) {
      const bool is_stated = assessment.check && assessment.check->sized().shapes == sized.shapes;
      return on_judged_({report_.heading, sized, compile_programs(sized), judgement,
                         is_stated ? &*assessment.check : nullptr, assessor_.simulation, assessor_.context, kernels_,
                         *machine_, timer, request_.time});
    }
    if (!assessment.check) return finish_rows(sized, judgement);
    if (dump) {
      write_dump(assessment.telling(), folder);
      progress_.notice("The arrays and the compiled code are in " + folder.string());
    }

    const PairCheck& check = *assessment.check;
    std::vector<size_t> real_sides;
    for (size_t i = 0; i < check.sides().size(); ++i) {
      const Side& side = *check.sides()[i].side;
      if (side.is_simulated()) continue;
      real_sides.push_back(i);
      row_of(side.api())->bytes = check.useful_bytes();
      row_of(side.api())->passes = side.passes();
    }
    const bool passed = !judgement.failed() && judgement.verdict() != Verdict::none;
    if (passed && request_.time && !real_sides.empty()) time(check, real_sides, timer);
    if (report_.after_timing) judgement.faults = report_.after_timing->faults;
    finish_rows(sized, judgement);
    if (const auto& apart = check.twin_difference(); apart && report_.results.not_run.empty()) {
      report_.results.twins.push_back({subject_of(check.sized(), math_), "port", apart->identical(), apart->ulps});
    }
  }

  /// A side that only the simulator ran has no row for this device, unless it failed there.
  void finish_rows(const SizedPair& sized, const Judgement& judgement) {
    for (const Api api : both_apis) {
      if (row_of(api) == nullptr && std::ranges::count(judgement.faults, api, &Fault::side) != 0) {
        report_.results.results.push_back(make_row(sized, api, Status::fail, ""));
      }
      if (Result* row = row_of(api)) set_status(*row, api, judgement);
    }
  }

  /// `sides` are positions among the check's. They are those of the rows, in order.
  void time(const PairCheck& check, const std::vector<size_t>& sides, Timer& timer) {
    progress_.status(report_.heading + ": timing");
    const auto side = [&](size_t i) -> Side& { return *check.sides()[sides[i]].side; };
    std::vector<Result>& rows = report_.results.results;
    std::vector<Timed> plans;
    double seconds = 0;
    for (size_t i = 0; i < sides.size(); ++i) {
      plans.push_back(side(i).prepare_timing(timer, check.sides()[sides[i]].changed));
      seconds += 20 * side(i).seconds() + 4 * timer.options().max_seconds + 1;
    }
    if (request_.rehearse) {
      for (size_t i = 0; i < sides.size(); ++i) side(i).rehearse_timing();
      return;
    }
    watchdog_.watch("timing an empty kernel and a copy", Watchdog::setup_seconds, [&] {
      for (size_t i = 0; i < sides.size(); ++i) {
        calibrate(timer, side(i).device(), info_);
        time_copy(timer, side(i).device(), rows[i]);
      }
    });
    std::vector<Timing> timings;
    watchdog_.watch("timing", seconds, [&] { timings = timer.time(plans); });

    describe_timing(timer, machine_->devices(), info_);

    Judgement afterwards;
    for (size_t i = 0; i < sides.size(); ++i) check.judge_after_timing(sides[i], side(i).snapshot(), afterwards);
    if (afterwards.failed()) {
      report_.after_timing = afterwards;
      return;
    }
    for (size_t i = 0; i < sides.size(); ++i) {
      rows[i].timing = timings[i];
      if (!request_.breakdown) continue;
      Breakdown& breakdown = rows[i].breakdown.emplace(side(i).measure_breakdown(timer));
      breakdown.startup_us = machine_->startup_us(side(i).api());
      breakdown.compile_us += kernels_.compile_us(side(i).api());
    }
    if (timings.size() == 2) {
      report_.results.ratios.push_back({rows[0].subject, "port", "vulkan", "cuda", ratio_of(timings[1], timings[0])});
    }
  }

  const Pair& pair_;
  const Request& request_;
  compile::Math math_;
  MachineRequest machine_request_;
  const Progress& progress_;
  const OnStage& on_stage_;
  const OnJudged& on_judged_;
  Watchdog watchdog_;
  ArrayFiles files_;
  Assessor assessor_;
  KernelCache kernels_{math_, compile::fallback_architecture};
  std::unique_ptr<Machine> machine_;
  std::optional<Simulation> simulation_;
  MachineInfo info_;
  SizeReport report_;                       ///< Of the sizes in hand.
  std::set<std::filesystem::path> dumped_;  ///< Two sweeps may shrink to the same sizes.
};

}  // namespace

void run_pair_here(const Pair& pair, const Request& request, const Backends& backends, const Progress& progress,
                   const OnStage& on_stage, const OnJudged& on_judged) {
  PairRunner(pair, request, progress, on_stage, on_judged).run(backends);
}

}  // namespace twinbench::port
