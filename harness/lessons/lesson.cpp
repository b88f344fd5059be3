#include "harness/lessons/lesson.hpp"

#include <algorithm>

#include "harness/lessons/counted.hpp"
#include "harness/machine/simulator.hpp"
#include "names.hpp"

namespace twinbench::lessons {

// `ENTRY(banks)` stands for `banks::lesson()`, which banks.cpp defines.
#define TWINBENCH_LESSONS(ENTRY) \
  ENTRY(three_routes)            \
  ENTRY(indexing)                \
  ENTRY(barriers)                \
  ENTRY(divergence)              \
  ENTRY(atomics)                 \
  ENTRY(memory)                  \
  ENTRY(coalescing)              \
  ENTRY(banks)                   \
  ENTRY(occupancy)               \
  ENTRY(floats)                  \
  ENTRY(launch)                  \
  ENTRY(transfers)               \
  ENTRY(interop)

#define TWINBENCH_DECLARE(name) \
  namespace name {              \
  Lesson lesson();              \
  }
TWINBENCH_LESSONS(TWINBENCH_DECLARE)
#undef TWINBENCH_DECLARE

const std::vector<Lesson>& all_lessons() {
#define TWINBENCH_ENTRY(name) name::lesson(),
  static const std::vector<Lesson> lessons{TWINBENCH_LESSONS(TWINBENCH_ENTRY)};
#undef TWINBENCH_ENTRY
  return lessons;
}

LessonResult Lesson::explain(Sheets sheets) const {
  Writeup page{{.name = name, .summary = summary, .question = question, .kernels = kernels}, sheets};
  write(page);
  return page;
}

const Lesson& find_lesson(std::string_view wanted) {
  return find_named(all_lessons(), wanted, "lesson", [](const Lesson& lesson) { return lesson.name; });
}

namespace {

LessonResult measure_and_explain(const Lesson& lesson, const Machine& machine, uint64_t seed, Sizes sizes) {
  Lab lab(machine, seed, sizes);
  lesson.measure(lab);
  const std::vector<Sheet> sheets = map_each(lab.benches, &Bench::sheet);

  LessonResult findings = lesson.explain(sheets);
  findings.checks = lab.checks;
  findings.mismatches = lab.mismatches;
  for (const Sheet& sheet : sheets) {
    findings.devices.push_back(sheet.label() + ": " + sheet.device.name);
    findings.software = findings.software || sheet.device.software;
  }
  return findings;
}

/// A software device's times teach nothing, so the simulator's counts follow them.
void add_counts(LessonResult& findings, const Lesson& counted, const Machine& machine, uint64_t seed) {
  MachineRequest request{.routes = machine.routes(), .device = std::string(simulator_name)};
  std::erase_if(request.routes, std::not_fn(runs_twins));
  if (request.routes.empty()) return;
  const LessonResult counts = measure_and_explain(counted, Machine(request), seed, Sizes::usual);
  std::ranges::copy(counts.tables, std::back_inserter(findings.tables));
  std::ranges::copy(counts.explanation, std::back_inserter(findings.explanation));
  std::ranges::copy(counts.mismatches, std::back_inserter(findings.mismatches));
  findings.checks += counts.checks;
}

}  // namespace

LessonResult run_lesson(const Lesson& lesson, const Machine& machine, uint64_t seed, Sizes sizes) {
  const bool simulated =
      std::ranges::any_of(machine.devices(), [](Device* open) { return sim::as_simulator(*open) != nullptr; });
  const std::optional<Lesson> counted = counted_form(lesson);
  LessonResult findings = measure_and_explain(simulated ? counted.value_or(lesson) : lesson, machine, seed, sizes);
  if (counted && findings.software && !simulated && sizes == Sizes::usual)
    add_counts(findings, *counted, machine, seed);
  if (!findings.mismatches.empty()) {
    findings.explanation = {"A kernel gave a wrong answer, so nothing can be concluded from these figures."};
  } else if (sizes == Sizes::small) {
    findings.explanation = {"The kernels are right, but at these small sizes the figures say nothing about a GPU."};
  } else if (simulated) {
    findings.explanation.emplace_back(
        counted ? "These counts are a model of a GPU, whose compiler and caches may hide part of each effect."
                : "The kernels ran on the simulator. Their answers are real, but it gives no times.");
  } else if (findings.software) {
    findings.explanation.emplace_back(
        "This device is software: the kernels ran on the CPU. Their answers are real, but any time above is the CPU's "
        "and says nothing about a GPU, so no conclusion is drawn from it.");
  }
  return findings;
}

LessonReport run_lessons(const LessonRequest& request, const Progress& progress, const Backends& backends) {
  for (const Route route : request.machine.routes) {
    if (route != Route::cpu && route != Route::vendor) continue;
    throw Error(Failure::usage, "--route: lessons run on cuda, vulkan and fragment, not " + std::string(name(route)));
  }
  const Machine machine(request.machine, backends, progress);
  LessonReport report;
  report.keep_outcome(machine, [&] {
    for (const Lesson* lesson : request.lessons) {
      progress.status("lesson " + lesson->name);
      try {
        report.findings.push_back(run_lesson(*lesson, machine, request.seed, request.sizes));
      } catch (const Error& error) {
        progress.notice("lesson " + lesson->name + ": " + error.what());
        report.failures.insert(error.failure());
        if (error.failure() == Failure::device) break;
        continue;
      }
      request.on_findings(report.findings.back());
    }
  });
  return report;
}

}  // namespace twinbench::lessons
