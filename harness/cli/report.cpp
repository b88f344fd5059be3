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
#include "harness/report/changes.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

constexpr double default_threshold_percent = 5;

int write_report(const Arguments& arguments) {
  const FileGuard guard;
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
    for (const Picture& picture : pictures) reserve_output(path_of(picture));
    for (const Picture& picture : pictures) write_whole_file(path_of(picture), picture.svg);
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

std::string changes_table(const Changes& changes) {
  Table table(
      {{"case"}, {"variant"}, {"route"}, {"old", true}, {"new", true}, {"change", true}, {"95% interval"}, {""}});
  const auto state = [](const Result* row) {
    return row->timing ? format_time(row->timing->median_us) : std::string(name(row->status));
  };
  const auto percent = [](double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); };
  for (const Change& change : changes.changed) {
    const Result& row = *change.after;
    const auto& ratio = change.ratio;
    Cell verdict = change.regression  ? Cell("REGRESSION", Style::bad)
                   : !ratio           ? ""
                   : ratio->value < 1 ? Cell("faster", Style::good)
                                      : Cell("slower", Style::warning);
    if (!row.reason.empty()) verdict.text += (verdict.text.empty() ? "" : ": ") + printable(row.reason);
    table.add({printable(row.subject.label()), printable(row.variant), printable(row.route), state(change.before),
               state(change.after), ratio ? percent(ratio->value) : "",
               ratio ? percent(ratio->low) + " to " + percent(ratio->high) : "", verdict});
  }
  return changes.changed.empty() ? "" : table.render() + "\n";
}

std::string unmatched(const std::vector<const Result*>& rows, const std::string& path) {
  if (rows.empty()) return "";
  const Result& first = *rows.front();
  return printable(fmt::format("Only in {}: {}, {} {}{}.", path, first.subject.label(), first.route, first.variant,
                               rows.size() > 1 ? fmt::format(", and {} more", rows.size() - 1) : "")) +
         "\n";
}

int diff(const Arguments& arguments) {
  const double threshold = read_threshold(arguments);
  const std::string& old_path = arguments.positionals[0];
  const std::string& new_path = arguments.positionals[1];
  const Results before = read_results(old_path);
  const Results after = read_results(new_path);
  for (const std::string& sentence : changed_conditions(before.machine, after.machine)) message(printable(sentence));

  const Changes changes = find_changes(before, after, threshold / 100);
  if (changes.compared() == 0)
    throw Error(Failure::usage, fmt::format("{} and {} have no row in common", old_path, new_path));
  if (changes.compared() == changes.unsure)
    throw Error(Failure::usage, "no row has enough samples in both files to tell a change from noise");
  const auto regressions = std::ranges::count(changes.changed, true, &Change::regression);
  print(fmt::format("{}Rows compared: {}. Changed: {}. Within the noise: {}.{} Regressions past {:g}%: {}.\n{}{}",
                    changes_table(changes), changes.compared(), changes.changed.size(), changes.steady,
                    changes.unsure != 0 ? fmt::format(" Too few samples to tell: {}.", changes.unsure) : "", threshold,
                    regressions, unmatched(changes.dropped, old_path), unmatched(changes.added, new_path)));
  return regressions != 0 ? exit_mismatch : exit_ok;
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
