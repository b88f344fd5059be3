// `twinbench lesson`: list the lessons, or run some.
#include "harness/lessons/lesson.hpp"

#include <algorithm>

#include "harness/base/lists.hpp"
#include "harness/base/text.hpp"
#include "harness/base/twins.hpp"
#include "harness/cli/flags.hpp"
#include "harness/report/lesson_text.hpp"
#include "harness/report/side_by_side.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

using lessons::reading_width;

std::string list_of_lessons() {
  Table table({{"lesson"}, {"shows"}});
  for (const lessons::Lesson& lesson : lessons::all_lessons()) table.add({{lesson.name, Style::bold}, lesson.summary});
  return table.render() + "\n`twinbench lesson NAME` runs one, and docs/course.md makes a course of them.\n";
}

std::vector<const lessons::Lesson*> read_lessons(const Arguments& arguments) {
  std::vector<const lessons::Lesson*> chosen;
  for (const std::string& word : arguments.positionals) {
    for (const std::string& name : split(word, ',')) {
      const auto named = name == "all" ? std::span(lessons::all_lessons()) : std::span(&lessons::find_lesson(name), 1);
      for (const lessons::Lesson& lesson : named) add_once(chosen, &lesson);
    }
  }
  return chosen;
}

void print_sources(const std::vector<const lessons::Lesson*>& chosen) {
  std::vector<std::string> blocks;
  for (const lessons::Lesson* lesson : chosen) {
    for (const std::string& kernel : lesson->kernels) {
      const Twins twins = find_twins(kernel);
      blocks.push_back(side_by_side({twins.cuda, twins.glsl}, terminal_width()));
    }
  }
  print(join(blocks, "\n"));
}

void print_lesson(const lessons::LessonResult& findings, const char* separator) {
  print(separator + lessons::to_text(findings, std::min(terminal_width().value_or(reading_width), reading_width)));
}

void show_saved(const Arguments& arguments, const std::vector<const lessons::Lesson*>& chosen) {
  for (const Flag& flag : machine_flags() + Flags{{"--seed"}, {"--small"}, {"--source"}}) {
    if (arguments.has(flag.name))
      throw Error(Failure::usage, "--saved runs nothing, so it does not go with " + flag.name);
  }
  const ResultFiles files(arguments);
  const lessons::SavedLessons saved = lessons::parse_lessons(lessons::saved_results(), "the saved lessons").value();
  std::vector<lessons::LessonResult> shown;
  for (const lessons::Lesson* lesson : chosen) {
    const auto found = std::ranges::find(saved.lessons, lesson->name, &lessons::LessonResult::name);
    if (found == saved.lessons.end()) throw Error(Failure::usage, "there are no saved results for " + lesson->name);
    print_lesson(*found, shown.empty() ? "" : "\n\n");
    shown.push_back(*found);
  }
  files.write(shown, saved.command, true);
}

int run_and_print(const Arguments& arguments, const std::vector<const lessons::Lesson*>& chosen) {
  lessons::LessonRequest request{chosen, read_machine(arguments), read_seed(arguments),
                                 arguments.has("--small") ? lessons::Sizes::small : lessons::Sizes::usual};
  request.on_findings = [separator = ""](const lessons::LessonResult& findings) mutable {
    print_lesson(findings, std::exchange(separator, "\n\n"));
  };
  const ResultFiles files(arguments);
  const lessons::LessonReport report = lessons::run_lessons(request, terminal_progress(), *arguments.backends);
  const bool faulted = report.failures.contains(Failure::device);
  files.write(report.findings, arguments.line, !report.stopped_by && !faulted);
  if (report.stopped_by) std::rethrow_exception(report.stopped_by);

  if (faulted) return exit_device;
  const auto failed = [](const lessons::LessonResult& findings) { return !findings.mismatches.empty(); };
  if (std::ranges::any_of(report.findings, failed) || report.validation_messages != 0) return exit_mismatch;
  return report.failures.empty() ? exit_ok : exit_code(*report.failures.rbegin());
}

int lesson(const Arguments& arguments) {
  const auto chosen = read_lessons(arguments);
  const bool writes = !arguments.texts({"--json", "--csv", "--html"}).empty();
  if (chosen.empty() && (writes || arguments.has("--source") || arguments.has("--saved"))) {
    throw Error(Failure::usage, "name a lesson, or `all`; `twinbench lesson` lists them");
  }
  if (writes && arguments.has("--source")) {
    throw Error(Failure::usage, "--source runs nothing, so it has nothing to write to --json, --csv or --html");
  }
  if (chosen.empty()) {
    print(list_of_lessons());
  } else if (arguments.has("--saved")) {
    show_saved(arguments, chosen);
  } else if (arguments.has("--source")) {
    print_sources(chosen);
  } else {
    return run_and_print(arguments, chosen);
  }
  return exit_ok;
}

}  // namespace

Command lesson_command() {
  return {"lesson",
          "List the lessons, or run one: an experiment in both APIs, explained",
          {"twinbench lesson", "twinbench lesson banks", "twinbench lesson banks --source",
           "twinbench lesson all --saved --html lessons.html"},
          {"NAME...", "The lessons to run, or `all`", 0, Positionals::many,
           map_each(lessons::all_lessons(), &lessons::Lesson::name)},
          Flags{{"--source", "", "Show the lesson's twin kernels side by side, instead of running it"},
                {"--saved", "", "Show the results from an H100 that come with twinbench, instead of running it"},
                {"--small", "", "Only check the kernels, at sizes that suit a sanitizer or a debugger"}} +
              machine_flags("cuda, vulkan, fragment") +
              Flags{{"--seed", "N", "For the generated data (default 1)"},
                    {"--json", "FILE", "Write the tables and the explanation"},
                    {"--csv", "FILE", "Write the tables, a cell to a line"},
                    {"--html", "FILE", "Write one page with the charts, the explanation and the kernels"}},
          lesson};
}

}  // namespace twinbench
