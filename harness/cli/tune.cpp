// `twinbench tune`: searches launch settings for this GPU, and saves the winners.
#include <fmt/core.h>

#include <algorithm>

#include "harness/check/conformance.hpp"
#include "harness/cli/flags.hpp"
#include "harness/measure/fit.hpp"
#include "harness/measure/saved_tuning.hpp"
#include "harness/report/terminal.hpp"
#include "harness/tune/search.hpp"

namespace twinbench {
namespace {

constexpr uint64_t default_budget = 24;
constexpr std::array core{"add", "reduce", "scan", "transpose", "stencil", "unique", "sort"};

std::vector<Task> tasks_to_tune(const Arguments& arguments, const OptionTexts& options, const Algorithm& algorithm,
                                bool software) {
  const Problem& problem = find_problem(algorithm.name);
  std::vector<Type> types = read_types(arguments);
  if (types.empty()) types = {problem.default_type};
  std::vector<Shape> sizes = read_sizes(arguments);
  // An application's output can be many times its input.
  const int size_bits = software ? 16 : std::ranges::count(core, algorithm.name) != 0 ? 26 : 24;
  if (sizes.empty()) sizes = {problem.shape_for(uint64_t{1} << size_bits)};
  std::vector<Task> tasks;
  for (const Type type : types) {
    for (const Task& task : apply_options(options, algorithm, {type})) {
      for (const Shape& size : sizes) tasks.push_back(with_size(problem, task, size));
    }
  }
  return tasks;
}

class Tuner {
 public:
  explicit Tuner(const Arguments& arguments)
      : arguments_(&arguments),
        budget_(arguments.integer("--candidates", 1, 100000).value_or(default_budget)),
        input_{parse_distribution(arguments.text("--input").value_or("uniform")), read_seed(arguments)},
        saved_(arguments.text("--tuning"), terminal_progress(), true),
        machine_(read_machine(arguments), *arguments.backends, terminal_progress()),
        timer_(read_timing(arguments), machine_.l2_bytes()) {}

  void tune(const Algorithm& algorithm, const OptionTexts& options) {
    const std::vector<Device*> devices = machine_.devices();
    const Variant& variant = algorithm.variant("tuned");
    for (const Task& task : tasks_to_tune(*arguments_, options, algorithm, devices.at(0)->capabilities().software)) {
      const Subject subject{algorithm.name, std::string(name(task.type)), task.shape,
                            std::string(name(input_.distribution)), describe_options(algorithm, task)};
      try {
        for (const Device* device : devices) {
          plan_within({device->free_bytes(), available_host_bytes()}, algorithm, variant, task, device->capabilities());
        }
        const Trial trial(find_problem(algorithm.name), task, input_);
        std::vector<Outcome> outcomes;
        outcomes.reserve(devices.size());
        for (Device* device : devices) {
          outcomes.push_back({TuningEntry::about(device->capabilities(), algorithm, trial.task()),
                              tune_variant(*device, timer_, trial, variant, budget_)});
        }
        conclude(subject, outcomes);
      } catch (const Error& error) {
        if (error.failure() != Failure::unsupported) throw;
        message(subject.label() + " is not tuned: " + error.what());
        refused_ = true;
      }
    }
  }

  [[nodiscard]] int finish() const {
    if (entries_ != 0 && !saved_.path().empty()) message("Saved in " + saved_.path() + ", which later runs use.");
    if (wrong_ || machine_.validation_messages() != 0) return exit_mismatch;
    return refused_ && entries_ == 0 ? exit_usage : exit_ok;
  }

 private:
  struct Outcome {
    TuningEntry entry;
    Tuned tuned;
  };

  void conclude(const Subject& subject, std::vector<Outcome>& outcomes) {
    Table table({{"route"}, {"tried", true}, {"wrong", true}, {"default", true}, {"best", true}, {"settings"}});
    for (auto& [entry, tuned] : outcomes) {
      size_t wrong = 0;
      for (const Candidate& candidate : tuned.candidates) {
        if (candidate.fault.empty()) continue;
        ++wrong;
        message(
            fmt::format("{} in {} is wrong with {}:\n{}", subject.label(), entry.api,
                        candidate.settings.empty() ? "the defaults" : "--set " + format_settings(candidate.settings),
                        candidate.fault));
      }
      wrong_ = wrong_ || wrong != 0;
      std::vector<Cell> row{entry.api, std::to_string(tuned.candidates.size()),
                            wrong == 0 ? Cell() : Cell(std::to_string(wrong), Style::bad)};
      if (tuned.candidates[0].fault.empty()) {
        row.insert(row.end(), {format_time(tuned.default_us), format_time(tuned.tuned_us),
                               tuned.settings.empty() ? "the defaults" : format_settings(tuned.settings)});
        entry.settings = tuned.settings;
        entry.default_us = tuned.default_us;
        entry.tuned_us = tuned.tuned_us;
        saved_.save(entry);
        ++entries_;
      }
      table.add(std::move(row));
    }
    print(styled(subject.label(), Style::bold) + "\n" + table.render("  "));
  }

  const Arguments* arguments_;
  size_t budget_;
  Input input_;
  SavedTuning saved_;
  Machine machine_;
  Timer timer_;
  size_t entries_ = 0;
  bool wrong_ = false;
  bool refused_ = false;
};

int run_tune(const Arguments& arguments) {
  std::vector<const Algorithm*> chosen = read_algorithms(arguments);
  if (chosen.empty()) {
    for (const char* algorithm : core) chosen.push_back(&find_algorithm(algorithm));
  }
  const OptionTexts options = read_options(arguments, chosen);
  for (const Route route : read_machine(arguments).routes) {
    if (route == Route::cuda || route == Route::vulkan) continue;
    throw Error(Failure::usage, fmt::format("the {} route has no settings to tune", name(route)));
  }
  Tuner tuner(arguments);
  for (const Algorithm* algorithm : chosen) tuner.tune(*algorithm, options);
  return tuner.finish();
}

}  // namespace

Command tune_command() {
  return {"tune",
          "Search launch settings for this GPU, and save the best for later runs",
          {"twinbench tune", "twinbench tune scan --type u32,f32 --size 2^28",
           "twinbench tune sort --values u32 --candidates 60 --tuning sort.json"},
          {"ALGORITHM...", "Default: the core algorithms and sort", 0, Positionals::many},
          machine_flags() + data_flags() + option_flags() + timing_flags() + tuning_flags() +
              Flags{{"--candidates", "N", fmt::format("The most to try in each API (default {})", default_budget)}},
          run_tune};
}

}  // namespace twinbench
