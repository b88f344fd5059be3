// `twinbench report` and `twinbench diff`: the two commands that read result files, and need no device.
#include "harness/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/base/numbers.hpp"
#include "harness/base/text.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/cli/command.hpp"
#include "harness/cli/outputs.hpp"
#include "harness/report/changes_text.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

constexpr double default_threshold_percent = 5;

int write_report(const Arguments& arguments) {
  for (const char* flag : {"--html", "--markdown", "--svg"}) reserve_document(arguments, flag);
  std::vector<Results> runs(arguments.positionals.size());
  std::ranges::transform(arguments.positionals, runs.begin(), read_results);

  const auto headline = arguments.text("--svg");
  const auto folder = arguments.text("--svg-dir");
  const std::vector<Picture> pictures = headline || folder ? results_pictures(runs) : std::vector<Picture>{};
  if ((headline || folder) && pictures.empty())
    throw Error(Failure::usage, "nothing in these results was timed, so there is no chart");
  if (folder) {
    std::error_code error;
    std::filesystem::create_directories(*folder, error);
    if (error) throw Error(Failure::usage, fmt::format("cannot make the folder {}: {}", *folder, error.message()));
    const auto path_of = [&](const Picture& picture) { return *folder + "/" + picture.name + ".svg"; };
    const bool has_headline =
        headline && std::filesystem::weakly_canonical(std::filesystem::absolute(*headline)) ==
                        std::filesystem::weakly_canonical(std::filesystem::absolute(path_of(pictures[0])));
    const auto others = std::span(pictures).subspan(has_headline ? 1 : 0);
    for (const Picture& picture : others) reserve_output(path_of(picture));
    for (const Picture& picture : others) write_whole_file(path_of(picture), picture.svg);
  }
  if (headline) write_whole_file(*headline, pictures.front().svg);
  if (const auto path = arguments.text("--html")) write_whole_file(*path, results_page(runs));
  if (const auto path = arguments.text("--markdown")) write_whole_file(*path, results_markdown(runs));
  if (arguments.flags.empty()) print(results_markdown(runs));
  return exit_ok;
}

double read_threshold(const Arguments& arguments) {
  const auto text = arguments.text("--threshold");
  if (!text) return default_threshold_percent;
  const double percent = parse_real(text->substr(0, text->size() - (text->ends_with('%') ? 1 : 0)));
  if (percent < 0) throw Error(Failure::usage, "--threshold cannot be negative");
  return percent;
}

int diff(const Arguments& arguments) {
  const double threshold = read_threshold(arguments);
  const std::string& old_path = arguments.positionals[0];
  const std::string& new_path = arguments.positionals[1];
  const Results before = read_results(old_path);
  const Results after = read_results(new_path);
  for (const std::string& sentence : changed_conditions(before.machine, after.machine)) message(printable(sentence));

  const Changes changes = find_changes(before, after, threshold / 100);
  print(render_changes(changes, {before, old_path}, {after, new_path}, threshold));
  if (changes.compared == 0)
    throw Error(Failure::usage, fmt::format("{} and {} have no row in common", old_path, new_path));
  const size_t faults = changes.count(Change::Kind::broken) + changes.count(Change::Kind::regression);
  if (faults != 0 || !changes.missing.empty() || !before.complete || !after.complete) return exit_mismatch;
  if (changes.compared == changes.unsure)
    throw Error(Failure::usage, "no row has enough samples in both files to tell a change from noise");
  return exit_ok;
}

}  // namespace

Command report_command() {
  return {"report",
          "One report from one or many result files",
          {"twinbench report results/h100.json --html report.html",
           "twinbench report laptop.json server.json --html study.html",
           "twinbench report scan.json --markdown table.md --svg-dir figures"},
          {"RESULTS.json...", "Written by --json. With no option, the Markdown goes to standard output", 1,
           Positionals::many},
          {{"--html", "FILE", "Write one page with every chart, table and source"},
           {"--markdown", "FILE", "Write the table of times and ratios"},
           {"--svg", "FILE", "Write the headline chart, of the first GPU"},
           {"--svg-dir", "FOLDER", "Write every chart"}},
          write_report};
}

Command diff_command() {
  return {"diff",
          "What became faster or slower between two result files",
          {"twinbench diff old.json new.json", "twinbench diff old.json new.json --threshold 10"},
          {"OLD.json NEW.json", "Written by --json", 2, 2},
          {{"--threshold", "PERCENT",
            fmt::format("Exit with 1 if a row is slower by more than this (default {})", default_threshold_percent)}},
          diff};
}

}  // namespace twinbench
