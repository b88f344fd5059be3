// `twinbench report` and `twinbench diff`: the two commands that read result files, and need no device.
#include "harness/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/contents.hpp"
#include "harness/base/lists.hpp"
#include "harness/base/numbers.hpp"
#include "harness/base/text.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/cli/figure_files.hpp"
#include "harness/cli/outputs.hpp"
#include "harness/report/changes_text.hpp"
#include "harness/report/lesson_text.hpp"
#include "harness/report/markup.hpp"
#include "harness/report/selection.hpp"
#include "harness/report/study.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

constexpr double default_threshold_percent = 5;

int report_lessons(const Arguments& arguments, const lessons::SavedLessons& saved) {
  for (const char* flag : {"--where", "--group-by", "--markdown", "--latex", "--json", "--method"}) {
    if (arguments.has(flag)) throw Error(Failure::usage, std::string(flag) + " does not go with a file of lessons");
  }
  write_figures(arguments, [&](Fit fit) { return lesson_pictures(saved.lessons, fit); });
  if (const auto path = arguments.text("--html")) write_whole_file(*path, lesson_page(saved.lessons, saved.command));
  if (const auto path = arguments.text("--csv")) write_whole_file(*path, lesson_csv(saved.lessons));
  if (!arguments.flags.empty()) return exit_ok;
  for (const lessons::LessonResult& lesson : saved.lessons)
    print(lessons::to_text(lesson, lessons::reading_width) + "\n");
  return exit_ok;
}

std::string methods(const std::vector<Results>& runs, bool as_latex) {
  std::vector<std::string> paragraphs;
  for (const Results& run : runs) {
    const std::string paragraph = report::method_paragraph(run);
    add_once(paragraphs, as_latex ? report::escape_latex(paragraph) : paragraph);
  }
  return join(paragraphs, "\n\n") + "\n";
}

int report_runs(const Arguments& arguments, const std::vector<Results>& runs) {
  const std::vector<std::string> group_by = arguments.list("--group-by");
  const report::Study study(runs, group_by);
  const auto markdown = [&] {
    const Table table = study.reading();
    return group_by.empty() ? results_markdown(runs)
                            : table.markdown() + "\n" + report::escape_markdown(table.title) + "\n";
  };
  write_figures(arguments, [&](Fit fit) { return results_pictures(runs, fit); });
  if (const auto path = arguments.text("--html")) write_whole_file(*path, results_page(runs));
  if (const auto path = arguments.text("--markdown")) write_whole_file(*path, markdown());
  if (const auto path = arguments.text("--csv")) write_whole_file(*path, study.data().csv());
  if (const auto path = arguments.text("--json")) write_whole_file(*path, study.data().json());
  if (const auto path = arguments.text("--latex")) write_whole_file(*path, study.reading().latex());
  if (const auto path = arguments.text("--method"))
    write_whole_file(*path, methods(runs, lower_case(*path).ends_with(".tex")));
  const auto only_chooses = [](const auto& flag) { return flag.first == "--where" || flag.first == "--group-by"; };
  if (std::ranges::all_of(arguments.flags, only_chooses)) print(markdown());
  return exit_ok;
}

int write_report(const Arguments& arguments) {
  for (const char* flag : {"--html", "--markdown", "--svg", "--csv", "--json", "--latex"})
    reserve_document(arguments, flag);
  if (const auto path = arguments.text("--method")) reserve_output(*path);
  std::vector<Results> runs;
  lessons::SavedLessons saved;
  for (const std::string& path : arguments.positionals) {
    const std::string text = read_text_file(path);
    if (const auto more = lessons::parse_lessons(text, path)) {
      saved.lessons.insert(saved.lessons.end(), more->lessons.begin(), more->lessons.end());
      saved.command += (saved.command.empty() ? "" : "\n") + more->command;
    } else {
      runs.push_back(parse_results(text, path));
    }
  }
  if (runs.empty()) return report_lessons(arguments, saved);
  if (runs.size() < arguments.positionals.size())
    throw Error(Failure::usage, "a report is of lessons or of results, and these files have both");
  return report_runs(arguments, report::select_rows(std::move(runs), arguments.list("--where")));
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
  return {
      "report",
      "One report from one or many result files",
      {"twinbench report results/h100.json --html report.html",
       "twinbench report laptop.json server.json --html study.html",
       "twinbench report sweep.json --where 'size>=2^20' --group-by algorithm --latex table.tex",
       "twinbench report scan.json --figures figures --fit slide --method method.tex"},
      {"RESULTS.json...", "Written by --json. With no option, the Markdown goes to standard output", 1,
       Positionals::many},
      Flags{{"--where", "KEY=VALUES", "Keep only these rows; also KEY!=VALUES, size>=COUNT and size<=COUNT"},
            {"--group-by", "KEYS", "Make the table one of geometric means, for each GPU and each value of these keys"},
            {"--html", "FILE", "Write one page with every chart, table and source"},
            {"--markdown", "FILE", "Write the table of times and ratios"},
            {"--csv", "FILE", "Write it with the ratios' intervals, for a program"},
            {"--json", "FILE", "The same, as a list of objects"},
            {"--latex", "FILE", "Write it with the intervals, for a paper"},
            {"--method", "FILE", "Write the paragraph of method; as LaTeX if the name ends in .tex"}} +
          figure_flags(),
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
