#include "harness/lessons/lesson.hpp"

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
  Writeup page{{.name = name, .summary = summary, .kernels = kernels}, sheets};
  write(page);
  return page;
}

const Lesson& find_lesson(std::string_view wanted) {
  return find_named(all_lessons(), wanted, "lesson", [](const Lesson& lesson) { return lesson.name; });
}

LessonResult run_lesson(const Lesson& lesson, const Machine& machine, uint64_t seed, Sizes sizes) {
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
  if (!findings.mismatches.empty()) {
    findings.explanation = {"A kernel gave a wrong answer, so nothing can be concluded from these figures."};
  } else if (sizes == Sizes::small) {
    findings.explanation = {"The kernels are right, but at these small sizes the figures say nothing about a GPU."};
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
