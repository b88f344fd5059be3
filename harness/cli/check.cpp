// `twinbench check`: prints the first mismatches in full, and a table of counts for each algorithm.
#include "harness/check/check.hpp"

#include <fmt/core.h>

#include "harness/base/interrupt.hpp"
#include "harness/cli/flags.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

/// One fault in a kernel fails most cases, and the first few say it all.
constexpr uint64_t most_reports = 3;

Cell count_cell(uint64_t count, Style style) { return count == 0 ? Cell() : Cell(std::to_string(count), style); }

std::string tally_table(const std::vector<Tally>& tallies) {
  Table table(columns_of("variant|route|>passed|>failed|>errors|>refused|against CUDA|notes"));
  for (const Tally& tally : tallies) {
    std::string notes = tally.flushed == 0 ? "" : fmt::format("subnormals flushed in {}", tally.flushed);
    if (tally.refused != 0) notes += (notes.empty() ? "" : "; ") + tally.first_refusal;
    if (tally.passed + tally.failed + tally.errors + tally.refused == 0) notes = "takes none of these types or inputs";
    table.add({tally.contender.variant->name, std::string(name(tally.contender.route)),
               Cell(std::to_string(tally.passed), tally.passed != 0 ? Style::good : Style::plain),
               count_cell(tally.failed, Style::bad), count_cell(tally.errors, Style::bad),
               count_cell(tally.refused, Style::warning), tally.from_twin ? tally.from_twin->summary() : "",
               Cell(notes, Style::dim)});
  }
  return table.render("  ");
}

int check_exit_code(const CheckReport& report, const Tuning& settings) {
  const Tally& total = report.total;
  if (total.errors != 0) return exit_device;
  if (total.failed + report.validation_messages != 0) return exit_mismatch;
  if (total.passed == 0) {
    throw Error(Failure::unsupported, total.refused != 0 ? "nothing could run: " + total.first_refusal
                                                         : "no chosen variant and route takes these types and inputs");
  }
  if (const auto setting = unused_setting(settings, report.results)) {
    throw Error(Failure::usage, "--set " + *setting + " went unchecked: no plan at these sizes has that setting");
  }
  return exit_ok;
}

int run_check(const Arguments& arguments) {
  CheckRequest request{read_cases(arguments), arguments.integer("--repeat", 1, 10'000'000)};
  std::map<std::string, uint64_t> reports;
  request.on_row = [&](const Result& row, const std::string& report) {
    if (report.empty() || ++reports[row.subject.algorithm + " " + row.variant + " " + row.route] > most_reports) return;
    print(fmt::format("{} {}, {} on {}\n{}\n", styled(row.status == Status::fail ? "MISMATCH" : "ERROR", Style::bad),
                      row.subject.label(), row.variant, row.route, report));
  };
  request.on_algorithm = [](const Algorithm& algorithm, const std::vector<Tally>& tallies) {
    print(styled(algorithm.name, Style::bold) + "\n" + tally_table(tallies) + "\n");
  };
  const ResultFiles files(arguments);

  const DeferInterrupts until_saved;
  const CheckReport report = check_routes(request, terminal_progress(), *arguments.backends);
  if (report.stopped_by) {
    if (!report.results.results.empty()) files.save_unfinished(report.results, false);
    std::rethrow_exception(report.stopped_by);
  }
  files.write(report.results);
  const Tally& total = report.total;
  const uint64_t messages = report.validation_messages;
  print(fmt::format("{} passed, {} failed, {} refused, {} device errors{} on {}\n", total.passed, total.failed,
                    total.refused, total.errors, messages == 0 ? "" : fmt::format(", {} validation messages", messages),
                    report.results.machine.gpu));
  return check_exit_code(report, request.settings);
}

}  // namespace

Command check_command() {
  return {"check",
          "Check every variant and type against the reference, at edge sizes and on special values",
          {"twinbench check", "twinbench check scan --variant tuned --type f32 --size 2^24+1 --op sum,max",
           "twinbench check sort --repeat 10000", "twinbench check --validate --limit groups=7,shared=2^14"},
          {"ALGORITHM...", "Default: all", 0, Positionals::many, algorithm_names()},
          machine_flags() + variant_flags() + data_flags() + option_flags() +
              Flags{{"--repeat", "N", "Soak: N runs of `tuned` on changing data, at changing sizes up to --size"}} +
              setting_flags() + tuning_flags() + output_flags(),
          run_check};
}

}  // namespace twinbench
