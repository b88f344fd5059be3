// `twinbench tune`: prints what each search found.
#include "harness/tune/tune.hpp"

#include <fmt/core.h>

#include "harness/cli/flags.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

/// Returns how many candidates were wrong.
size_t print_searches(const TunedTask& task) {
  Table table(columns_of("route|>tried|>wrong|>default|>best|settings"));
  size_t all_wrong = 0;
  for (const auto& [api, search] : task.searches) {
    size_t wrong = 0;
    for (const Candidate& candidate : search.candidates) {
      if (candidate.fault.empty()) continue;
      ++wrong;
      const Tuning& settings = candidate.settings;
      message(fmt::format("{} in {} is wrong with {}:\n{}", task.subject.label(), name(api),
                          settings.empty() ? "the defaults" : "--set " + format_settings(settings), candidate.fault));
    }
    std::vector<Cell> row{std::string(name(api)), std::to_string(search.candidates.size()),
                          wrong == 0 ? Cell() : Cell(std::to_string(wrong), Style::bad)};
    if (search.defaults_right()) {
      row.insert(row.end(), {format_time(search.default_us), format_time(search.tuned_us),
                             search.settings.empty() ? "the defaults" : format_settings(search.settings)});
    }
    table.add(std::move(row));
    all_wrong += wrong;
  }
  print(styled(task.subject.label(), Style::bold) + "\n" + table.render("  "));
  return all_wrong;
}

int run_tune(const Arguments& arguments) {
  TuneRequest request{read_cases(arguments), read_timing(arguments)};
  request.candidates = arguments.integer("--candidates", 1, 100000).value_or(request.candidates);
  size_t searched = 0;
  size_t wrong = 0;
  request.on_task = [&](const TunedTask& task) {
    ++searched;
    wrong += print_searches(task);
  };
  const TuneReport report = tune_settings(request, terminal_progress(), *arguments.backends);
  if (!report.file.empty()) message("Saved in " + report.file + ", which later runs use.");
  if (wrong + report.validation_messages != 0) return exit_mismatch;
  return searched == 0 ? exit_usage : exit_ok;
}

}  // namespace

Command tune_command() {
  return {"tune",
          "Search launch settings for this GPU, and save the best for later runs",
          {"twinbench tune", "twinbench tune scan --type u32,f32 --size 2^28",
           "twinbench tune sort --values u32 --candidates 60 --tuning sort.json"},
          {"ALGORITHM...", "Default: the core algorithms and sort", 0, Positionals::many, algorithm_names()},
          machine_flags("cuda, vulkan") + data_flags() + option_flags() + timing_flags() + tuning_flags() +
              Flags{{"--candidates", "N",
                     fmt::format("The most to try in each API (default {})", TuneRequest().candidates)}},
          run_tune};
}

}  // namespace twinbench
