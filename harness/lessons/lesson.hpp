// A lesson measures, then explains. To add one: write its file, and list it in lesson.cpp.
#pragma once

#include <set>
#include <string_view>

#include "harness/lessons/lab.hpp"
#include "harness/measure/request.hpp"
#include "twinbench/error.hpp"

namespace twinbench::lessons {

struct Lesson {
  std::string name;
  std::string summary;               ///< One line.
  std::string question;              ///< For the class to answer before it runs.
  std::vector<std::string> kernels;  ///< The twins that it runs.
  /// Runs and checks the experiments, and records their figures on the benches' sheets.
  void (*measure)(Lab&) = nullptr;
  /// Depends on the sheets alone, so that a test can make them up.
  void (*write)(Writeup&) = nullptr;

  [[nodiscard]] LessonResult explain(Sheets sheets) const;
};

/// In the order of the course.
const std::vector<Lesson>& all_lessons();
/// Throws a usage error that lists the lessons.
const Lesson& find_lesson(std::string_view wanted);

/// The text of results/lessons-h100.json.
std::string_view saved_results();

/// After a mismatch the findings keep their tables, but conclude nothing from them.
LessonResult run_lesson(const Lesson& lesson, const Machine& machine, uint64_t seed, Sizes sizes = Sizes::usual);

struct LessonRequest {
  std::vector<const Lesson*> lessons;
  MachineRequest machine;
  uint64_t seed = 1;
  Sizes sizes = Sizes::usual;
  /// Hears each lesson's findings as it finishes.
  std::function<void(const LessonResult&)> on_findings = [](const LessonResult&) {};
};

struct LessonReport : WorkReport {
  std::vector<LessonResult> findings;
  std::set<Failure> failures;  ///< The kinds of error that kept lessons from running.
};

/// A lesson that cannot run is named in a notice, and the others go on, unless the device has faulted.
/// Throws an `Error` if it cannot begin.
LessonReport run_lessons(const LessonRequest& request, const Progress& progress = {},
                         const Backends& backends = built_backends());

}  // namespace twinbench::lessons
