// `twinbench lesson`: list the lessons, or run some.
#include "harness/lessons/lesson.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/base/twins.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/cli/flags.hpp"
#include "harness/report/lesson_text.hpp"
#include "harness/report/report.hpp"
#include "harness/report/side_by_side.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench {
namespace {

constexpr size_t reading_width = 100;

std::string list_of_lessons() {
  Table table({{"lesson"}, {"shows"}});
  for (const lessons::Lesson& lesson : lessons::all_lessons()) table.add({{lesson.name, Style::bold}, lesson.summary});
  return table.render() + "\n`twinbench lesson NAME` runs one, and docs/course.md makes a course of them.\n";
}

std::vector<const lessons::Lesson*> read_lessons(const Arguments& arguments) {
  std::vector<const lessons::Lesson*> chosen;
  const auto add = [&](const lessons::Lesson& lesson) {
    if (std::find(chosen.begin(), chosen.end(), &lesson) == chosen.end()) chosen.push_back(&lesson);
  };
  for (const std::string& word : arguments.positionals) {
    for (const std::string& name : split(word, ',')) {
      if (name == "all") {
        std::for_each(lessons::all_lessons().begin(), lessons::all_lessons().end(), add);
      } else {
        add(lessons::find_lesson(name));
      }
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

MachineRequest read_lesson_machine(const Arguments& arguments) {
  MachineRequest request = read_machine(arguments);
  for (const Route route : request.routes) {
    if (route == Route::cpu || route == Route::vendor) {
      throw Error(Failure::usage, "--route: lessons run on cuda, vulkan and fragment, not " + std::string(name(route)));
    }
  }
  return request;
}

std::vector<std::string> output_paths(const Arguments& arguments) {
  return arguments.texts({"--json", "--csv", "--html"});
}

void write_files(const Arguments& arguments, const std::vector<lessons::Findings>& all) {
  if (all.empty()) return;
  if (const auto path = arguments.text("--json")) write_whole_file(*path, lessons::to_json(all, arguments.line));
  if (const auto path = arguments.text("--csv")) write_whole_file(*path, lesson_csv(all));
  if (const auto path = arguments.text("--html")) write_whole_file(*path, lesson_page(all, arguments.line));
}

int run_lessons(const Arguments& arguments, const std::vector<const lessons::Lesson*>& chosen) {
  const uint64_t seed = read_seed(arguments);
  const auto sizes = arguments.has("--small") ? lessons::Sizes::small : lessons::Sizes::usual;
  require_own_paths(output_paths(arguments));
  const Machine machine(read_lesson_machine(arguments), *arguments.backends, terminal_progress());

  int code = exit_ok;
  std::vector<lessons::Findings> all;
  for (const lessons::Lesson* lesson : chosen) {
    progress("lesson " + lesson->name);
    try {
      all.push_back(lessons::run_lesson(*lesson, machine, seed, *arguments.backends, sizes));
    } catch (const Error& error) {
      // One lesson that cannot run costs neither the others nor the files.
      message("lesson " + lesson->name + ": " + error.what());
      code = std::max(code, exit_code(error.failure()));
      if (error.failure() == Failure::device) break;
      continue;
    }
    try {
      print((all.size() == 1 ? "" : "\n\n") +
            lessons::to_text(all.back(), std::min(terminal_width().value_or(reading_width), reading_width)));
    } catch (...) {
      write_files(arguments, all);  // A reader who has left must not cost them.
      throw;
    }
  }
  write_files(arguments, all);

  const auto failed = [](const lessons::Findings& findings) { return !findings.mismatches.empty(); };
  const bool wrong = std::any_of(all.begin(), all.end(), failed) || machine.validation_messages() != 0;
  return wrong && code != exit_device ? exit_mismatch : code;
}

int lesson(const Arguments& arguments) {
  const auto chosen = read_lessons(arguments);
  const bool writes = !output_paths(arguments).empty();
  if (chosen.empty() && (writes || arguments.has("--source"))) {
    throw Error(Failure::usage, "name a lesson, or `all`; `twinbench lesson` lists them");
  }
  if (writes && arguments.has("--source")) {
    throw Error(Failure::usage, "--source runs nothing, so it has nothing to write to --json, --csv or --html");
  }
  if (chosen.empty()) {
    print(list_of_lessons());
  } else if (arguments.has("--source")) {
    print_sources(chosen);
  } else {
    return run_lessons(arguments, chosen);
  }
  return exit_ok;
}

}  // namespace

Command lesson_command() {
  return {"lesson",
          "List the lessons, or run one: an experiment in both APIs, explained",
          {"twinbench lesson", "twinbench lesson banks", "twinbench lesson banks --source",
           "twinbench lesson all --html lessons.html"},
          {"NAME...", "The lessons to run, or `all`", 0, Positionals::many},
          Flags{{"--source", "", "Show the lesson's twin kernels side by side, instead of running it"},
                {"--small", "", "Only check the kernels, at sizes that suit a sanitizer or a debugger"}} +
              machine_flags() +
              Flags{{"--seed", "N", "For the generated data (default 1)"},
                    {"--json", "FILE", "Write the tables and the explanation"},
                    {"--csv", "FILE", "Write the tables, a cell to a line"},
                    {"--html", "FILE", "Write one page with the charts, the explanation and the kernels"}},
          lesson};
}

}  // namespace twinbench
