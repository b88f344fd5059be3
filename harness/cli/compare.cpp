// `twinbench compare`: turns the flags into contests, runs them, and keeps what has finished whatever happens.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <filesystem>

#include "harness/base/interrupt.hpp"
#include "harness/cli/flags.hpp"
#include "harness/compare/resume.hpp"
#include "harness/measure/saved_tuning.hpp"
#include "harness/report/comparison_text.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

/// The graphics pipeline can take minutes over more than this, so it does so only when asked.
constexpr uint64_t largest_default_fragment = uint64_t{1} << 24;

/// One algorithm's part of the command line: everything that can be read without a device.
struct Selection {
  const Algorithm* algorithm;
  std::vector<const Variant*> variants;
  std::vector<Task> tasks;  ///< Without their shapes.
};

std::vector<Selection> read_selections(const Arguments& arguments) {
  std::vector<const Algorithm*> chosen = read_algorithms(arguments);
  if (chosen.empty()) {
    for (const char* core : {"add", "reduce", "scan", "transpose", "stencil", "unique"}) {
      chosen.push_back(&find_algorithm(core));
    }
  }
  const OptionTexts options = read_options(arguments, chosen);
  std::vector<Selection> selections;
  for (const Algorithm* algorithm : chosen) {
    Selection selection{algorithm, read_variants(arguments, *algorithm, chosen, "tuned")};
    if (selection.variants.empty() && arguments.has("--variant")) continue;
    if (selection.variants.empty()) selection.variants = {&algorithm->variants.at(algorithm->variants.size() - 1)};
    std::vector<Type> types = read_types(arguments);
    if (types.empty()) types = {find_problem(algorithm->name).default_type};
    for (const Type type : types) {
      for (const Task& task : apply_options(options, *algorithm, {type})) selection.tasks.push_back(task);
    }
    selections.push_back(std::move(selection));
  }
  return selections;
}

std::vector<Input> read_inputs(const Arguments& arguments) {
  std::vector<std::string> names = arguments.list("--input");
  if (names.empty()) names = {"uniform"};
  std::vector<Input> inputs;
  inputs.reserve(names.size());
  for (const std::string& wanted : names) inputs.push_back({parse_distribution(wanted), read_seed(arguments)});
  return inputs;
}

/// From a size that shows the cost of a launch to one that shows the bandwidth.
std::vector<Shape> default_sizes(const Machine& machine, const Problem& problem) {
  std::vector<uint64_t> counts{1 << 12, 1 << 18};
  if (const auto devices = machine.devices(); !devices.empty() && !devices[0]->capabilities().software) {
    counts = {1 << 16, 1 << 20, 1 << 24};
    const uint64_t memory = std::min(devices[0]->capabilities().memory_bytes, available_host_bytes());
    const uint64_t largest = std::min(uint64_t{1} << 28, std::bit_floor(memory / 64));
    if (largest > counts.back()) counts.push_back(largest);
  }
  const uint64_t weight = problem.name == "neighbors" ? 64 : 1;  // each point brings dozens of indices
  std::vector<Shape> sizes;
  sizes.reserve(counts.size());
  for (const uint64_t count : counts) sizes.push_back(problem.shape_for(count / weight));
  return sizes;
}

std::vector<Contest> make_contests(const std::vector<Selection>& selections, const std::vector<Shape>& sizes,
                                   const std::vector<Input>& inputs, const Machine& machine) {
  std::vector<Contest> contests;
  for (const Selection& selection : selections) {
    const Algorithm& algorithm = *selection.algorithm;
    const std::vector<Contender> contenders = machine.contenders(algorithm, selection.variants);
    if (contenders.empty() && !machine.devices().empty()) {
      message(fmt::format("None of those routes has {}.", algorithm.name));
      continue;
    }
    const Problem& problem = find_problem(algorithm.name);
    for (const Task& unsized : selection.tasks) {
      for (const Shape& size : sizes.empty() ? default_sizes(machine, problem) : sizes) {
        const Task task = with_size(problem, unsized, size);
        for (const Input& input : inputs) {
          const Subject subject{algorithm.name, std::string(name(task.type)), task.shape,
                                std::string(name(input.distribution)), describe_options(algorithm, task)};
          if (std::ranges::count(contests, subject, &Contest::subject) != 0) continue;
          contests.push_back({&algorithm, task, input, subject, contenders, selection.variants.back()->name});
        }
      }
    }
  }
  return contests;
}

/// A setting that no plan consults is a slip of the hand, which would otherwise pass for a measurement of it.
void require_settings_used(Tuning unused, const std::vector<Contest>& contests) {
  const Tuning settings = unused;
  for (const Contest& contest : contests) {
    for (const Contender& contender : contest.contenders) {
      if (unused.empty()) return;
      try {
        const Capabilities& caps = contender.device->capabilities();
        for (const Setting& used :
             make_plan(*contest.algorithm, *contender.variant, contest.task, caps, settings).settings) {
          unused.erase(used.name);
        }
      } catch (const Error&) {
        // Its row will say why. It might have consulted the rest, unless it is a route that has no settings.
        if (contender.route == Route::cuda || contender.route == Route::vulkan) return;
      }
    }
  }
  if (!unused.empty()) throw Error(Failure::usage, "--set: nothing here has the setting " + unused.begin()->first);
}

BenchOptions read_bench_options(const Arguments& arguments, SavedTuning& saved) {
  const auto tuning = [&saved, given = read_settings(arguments)](const Algorithm& algorithm, const Contender& contender,
                                                                 const Task& task) {
    return saved.settings(contender.device->capabilities(), algorithm, *contender.variant, task, given);
  };
  BenchOptions options{read_timing(arguments), tuning, arguments.has("--control"), arguments.has("--breakdown")};
  options.machine_flags = spell_flags(arguments, {"--device", "--limit", "--set", "--tuning"});
  return options;
}

/// The run of all contests, with its results so far.
class Sweep {
 public:
  Sweep(const Arguments& arguments, const ResultFiles& files, const SavedTuning& saved, const Machine& machine,
        const BenchOptions& options)
      : arguments_(arguments), files_(files), saved_(saved), machine_(machine), bench_(machine, options) {
    describe_machine();
  }

  void take_over(Results earlier, const std::string& path) {
    require_same_conditions(earlier.machine, results_.machine, path);
    results_ = std::move(earlier);
  }
  [[nodiscard]] const Results& results() const { return results_; }

  void run(const std::vector<Contest>& contests) {
    const DeferInterrupts until_saved;
    results_.complete = false;
    try {
      for (const Contest& contest : contests) run(contest);
    } catch (...) {
      save_what_has_finished();
      if (finished_ != 0 && arguments_.has("--summary")) show(render_summary(results_));
      throw;
    }
    results_.complete = true;
    progress("");
    // The tables come even if the files cannot be written, and the files even if the tables cannot be printed.
    try {
      if (finished_ != 1 || arguments_.has("--summary")) show(render_summary(results_));
      show(render_legend(results_));
    } catch (...) {
      files_.write(results_);
      throw;
    }
    files_.write(results_);
  }

  [[nodiscard]] int verdict() const {
    const auto count = [&](Status status) { return std::ranges::count(results_.results, status, &Result::status); };
    const auto gpu_pass = [](const Result& row) { return row.status == Status::pass && row.route != "cpu"; };
    const bool ran =
        machine_.devices().empty() ? count(Status::pass) != 0 : std::ranges::any_of(results_.results, gpu_pass);
    std::vector<std::string> tally;
    for (const Status status : {Status::pass, Status::fail, Status::unsupported, Status::error}) {
      if (count(status) != 0) tally.push_back(fmt::format("{} {}", count(status), name(status)));
    }
    if (!tally.empty()) message("Rows: " + join(tally, ", ") + ".");
    if (machine_.validation_messages() != 0) message("The validation layer found faults.");

    if (bench_.met(Failure::device)) return exit_device;
    if (count(Status::fail) != 0 || machine_.validation_messages() != 0) return exit_mismatch;
    if (count(Status::error) != 0) return exit_usage;
    if (bench_.met(Failure::unavailable) && arguments_.has("--route")) return exit_unavailable;
    if (ran) return exit_ok;
    const auto refused = std::ranges::find(results_.results, Status::unsupported, &Result::status);
    message("twinbench: nothing ran" + (refused != results_.results.end() ? ": " + refused->reason : ""));
    return exit_usage;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void describe_machine() {
    MachineInfo& info = results_.machine;
    if (bench_.machine_info().copy_gbps == 0 && !info.command.empty()) return;  // nothing new has been measured
    const std::string tuning = saved_.path_in_use().empty() ? info.tuning : saved_.path_in_use();
    // A resumed file holds the rows of several commands, and it takes them all to reproduce it.
    std::string commands = info.command;
    if (commands != arguments_.line && !commands.ends_with("\n" + arguments_.line)) {
      commands += (commands.empty() ? "" : "\n") + arguments_.line;
    }
    info = bench_.machine_info();
    record_command(info, arguments_);
    info.tuning = tuning;
    info.command = commands;
    info.seed = read_seed(arguments_);
  }

  void show(const std::string& text) {
    if (!std::exchange(introduced_, true)) print(render_machine(results_.machine));
    print(text);
  }

  void run(const Contest& contest) {
    const Results rows = bench_.run(contest);
    merge(results_, rows);
    describe_machine();
    ++finished_;
    if (!arguments_.has("--summary")) show(render_case(rows, results_.machine));
    bool faulted = false;
    for (const Result& row : rows.results) {
      if (row.status != Status::error) continue;
      message(fmt::format("{}, {} {}: {}", contest.subject.label(), row.route, row.variant, row.reason));
      faulted = true;
    }
    if (faulted && !bench_.devices_respond()) {
      throw Error(Failure::device, "the device no longer runs kernels; only a new process can use it again");
    }
    // So that even a crash or a kill loses only the last few seconds.
    if (Clock::now() - last_saved_ > std::chrono::seconds(3)) {
      files_.checkpoint(results_);
      last_saved_ = Clock::now();
    }
  }

  void save_what_has_finished() const {
    if (finished_ == 0) return;
    try {
      files_.write(results_);
      if (const auto path = arguments_.text("--json")) {
        message(fmt::format("{} has the {} rows so far; add --resume to go on.", *path, results_.results.size()));
      }
    } catch (const Error& error) {
      message(std::string("The finished rows were not saved: ") + error.what());
    }
  }

  const Arguments& arguments_;
  const ResultFiles& files_;
  const SavedTuning& saved_;
  const Machine& machine_;
  Bench bench_;
  Results results_;
  size_t finished_ = 0;
  bool introduced_ = false;
  Clock::time_point last_saved_ = Clock::now();
};

int compare_routes(const Arguments& arguments) {
  const std::vector<Selection> selections = read_selections(arguments);
  const std::vector<Input> inputs = read_inputs(arguments);
  const std::vector<Shape> sizes = read_sizes(arguments);
  SavedTuning saved(arguments.text("--tuning"), terminal_progress());
  const BenchOptions options = read_bench_options(arguments, saved);
  const ResultFiles files(arguments);
  const std::string json = arguments.text("--json").value_or("");
  std::optional<Results> earlier;
  if (arguments.has("--resume")) {
    if (json.empty()) throw Error(Failure::usage, "--resume needs --json FILE, the results to go on from");
    if (std::filesystem::is_regular_file(json)) earlier = read_results(json);
  }

  const Machine machine(read_machine(arguments), *arguments.backends, terminal_progress());
  std::vector<Contest> contests = make_contests(selections, sizes, inputs, machine);
  for (Contest& contest : contests) {
    const bool asked = !sizes.empty() || arguments.has("--route");
    if (asked || element_count(contest.task.shape) <= largest_default_fragment) continue;
    std::erase_if(contest.contenders, [](const Contender& contender) { return contender.route == Route::fragment; });
  }
  require_settings_used(read_settings(arguments), contests);

  Sweep sweep(arguments, files, saved, machine, options);
  if (earlier) {
    sweep.take_over(std::move(*earlier), json);
    const size_t all = contests.size();
    contests = unfinished(std::move(contests), sweep.results(), options, machine.has(Route::cpu));
    message(fmt::format("{} has {} of the {} cases already.", json, all - contests.size(), all));
  }
  sweep.run(contests);
  return sweep.verdict();
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Check, then time, each route side by side",
          {"twinbench compare", "twinbench compare reduce --variant all",
           "twinbench compare scan --type u32,f32 --size 2^10..2^28 --json scan.json",
           "twinbench compare sort --values u32 --input uniform,skewed --route cuda,vulkan,vendor",
           "twinbench compare transpose --size 4096x4096 --breakdown"},
          {"ALGORITHM...", "By default add, reduce, scan, transpose, stencil and unique", 0, Positionals::many},
          variant_flags() + data_flags() + option_flags() + machine_flags() + setting_flags() + tuning_flags() +
              timing_flags() +
              Flags{{"--control", "", "Also time each route against itself, which should read 1"},
                    {"--breakdown", "", "Add wall times, each pass's time and each kernel's resources"},
                    {"--summary", "", "Print only the closing table"},
                    {"--resume", "", "Keep the finished cases in the --json file, and run the rest"}} +
              output_flags(),
          compare_routes};
}

}  // namespace twinbench
