// `twinbench compare`: prints each case as it finishes, and keeps what has finished whatever happens.
#include "harness/compare/compare.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/interrupt.hpp"
#include "harness/base/lists.hpp"
#include "harness/cli/flags.hpp"
#include "harness/report/brief.hpp"
#include "harness/report/comparison_text.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

/// How much is printed. `brief` shows a case in full only if a row did not pass.
enum class Verbosity { brief, summary, detail };

Verbosity read_verbosity(const Arguments& arguments) {
  if (arguments.has("--summary") && arguments.has("--detail")) {
    throw Error(Failure::usage, "--summary and --detail do not go together");
  }
  if (arguments.has("--summary")) return Verbosity::summary;
  const bool asks_for_more = arguments.has("--detail") || arguments.has("--variant") || arguments.has("--breakdown") ||
                             arguments.has("--control");
  return asks_for_more ? Verbosity::detail : Verbosity::brief;
}

/// Where a comparison's results go: the terminal and the files.
class CompareOutput {
 public:
  CompareOutput(const ResultFiles& files, Verbosity verbosity, bool sizes_named)
      : files_(files), verbosity_(verbosity), sizes_named_(sizes_named) {}

  void add_case(const Results& rows, const Results& all) {
    const bool passed = std::ranges::all_of(rows.results, [](const Result& row) { return row.status == Status::pass; });
    if (verbosity_ == Verbosity::detail || (verbosity_ == Verbosity::brief && !passed)) {
      show(render_case(rows, all.machine), all);
    }
    for (const Result& row : rows.results) {
      if (row.status != Status::error) continue;
      message(fmt::format("{}, {} {}: {}", row.subject.label(), row.route, row.variant, row.reason));
    }
    // So that even a crash or a kill loses only the last few seconds.
    if (Clock::now() < next_checkpoint_) return;
    files_.checkpoint(all);
    next_checkpoint_ = Clock::now() + std::chrono::seconds(3);
  }

  void finish(const CompareReport& report) {
    const Results& results = report.results;
    progress("");
    if (report.stopped_by) {
      if (report.cases_run != 0) {
        files_.save_unfinished(results, true);
        if (verbosity_ != Verbosity::detail) show(render_summary(results), results);
      }
      std::rethrow_exception(report.stopped_by);
    }
    // The tables come even if the files cannot be written, and the files even if the tables cannot be printed.
    try {
      show_closing(report);
    } catch (...) {
      files_.write(results);
      throw;
    }
    files_.write(results);
  }

 private:
  using Clock = std::chrono::steady_clock;

  void show(const std::string& text, const Results& all) {
    if (!std::exchange(introduced_, true)) print(render_machine(all.machine));
    print(text);
  }

  void show_closing(const CompareReport& report) {
    const Results& results = report.results;
    if (verbosity_ == Verbosity::brief) {
      print((introduced_ ? "\n" : "") + render_brief(results, !sizes_named_));
      return;
    }
    if (report.cases_run != 1 || verbosity_ == Verbosity::summary) show(render_summary(results), results);
    show(render_legend(results), results);
    std::vector<std::string> tally;
    for (const Status status : {Status::pass, Status::fail, Status::unsupported, Status::error}) {
      const auto rows = std::ranges::count(results.results, status, &Result::status);
      if (rows != 0) tally.push_back(fmt::format("{} {}", rows, name(status)));
    }
    if (!tally.empty()) message("Rows: " + join(tally, ", ") + ".");
  }

  const ResultFiles& files_;
  Verbosity verbosity_;
  bool sizes_named_;
  bool introduced_ = false;
  Clock::time_point next_checkpoint_;
};

int compare_exit_code(const CompareReport& report, bool routes_named) {
  const std::vector<Result>& rows = report.results.results;
  const auto count = [&](Status status) { return std::ranges::count(rows, status, &Result::status); };
  if (report.validation_messages != 0) message("The validation layer found faults.");

  if (report.failures.contains(Failure::device)) return exit_device;
  if (count(Status::fail) != 0 || report.validation_messages != 0) return exit_mismatch;
  if (count(Status::error) != 0) return exit_usage;
  if (report.failures.contains(Failure::unavailable) && routes_named) return exit_unavailable;
  const bool cpu_only = report.results.machine.apis.empty();
  const auto counts = [&](const Result& row) { return row.status == Status::pass && (cpu_only || row.route != "cpu"); };
  if (std::ranges::any_of(rows, counts)) return exit_ok;
  const auto refused = std::ranges::find(rows, Status::unsupported, &Result::status);
  throw Error(Failure::unsupported, "nothing ran" + (refused != rows.end() ? ": " + refused->reason : ""));
}

int run_compare(const Arguments& arguments) {
  CompareRequest request{
      read_cases(arguments), read_timing(arguments), {arguments.has("--control"), arguments.has("--breakdown")}};
  request.invocation.reproduce += spell_flags(arguments, {"--set", "--tuning"});
  const Verbosity verbosity = read_verbosity(arguments);
  ResultFiles files(arguments);
  CompareOutput output(files, verbosity, arguments.has("--size"));
  request.resume = [&](const MachineInfo& now) { return files.resume(now); };
  request.resumed_file = arguments.text("--json").value_or("");
  request.on_case = [&](const Results& rows, const Results& all) { output.add_case(rows, all); };

  const DeferInterrupts until_saved;
  const CompareReport report = compare_routes(request, terminal_progress(), *arguments.backends);
  output.finish(report);
  return compare_exit_code(report, !request.machine.routes.empty());
}

}  // namespace

Command compare_command() {
  std::vector<std::string> core = map_each(algorithms_in({Group::core}), &Algorithm::name);
  const std::string last = core.back();
  core.pop_back();
  return {"compare",
          "Check, then time, each route side by side",
          {"twinbench compare", "twinbench compare reduce --variant all",
           "twinbench compare scan --type u32,f32 --size 2^10..2^28 --json scan.json",
           "twinbench compare sort --values u32 --input uniform,skewed --route cuda,vulkan,vendor",
           "twinbench compare transpose --size 4096x4096 --breakdown"},
          {"ALGORITHM...", "By default " + join(core, ", ") + " and " + last, 0, Positionals::many, algorithm_names()},
          variant_flags() + data_flags() + option_flags() + machine_flags() + setting_flags() + tuning_flags() +
              timing_flags() +
              Flags{{"--control", "", "Also time each route against itself, which should read 1"},
                    {"--breakdown", "", "Add wall times, each pass's time and each kernel's resources"},
                    {"--detail", "", "Print every row of every case, as --variant, --control and --breakdown also do"},
                    {"--summary", "", "Print one table, with a line for each case and variant"},
                    {"--resume", "", "Keep the finished cases in the --json file, and run the rest"}} +
              output_flags(),
          run_compare};
}

}  // namespace twinbench
