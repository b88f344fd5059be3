// LessonResult for a terminal, and for a script.
#pragma once

#include <span>

#include "harness/report/table.hpp"
#include "harness/results/lesson_result.hpp"

namespace twinbench::lessons {

/// In the model that every format prints.
Table as_table(const DataTable& table);

/// Paragraphs are wrapped at `width`; tables and listings are not.
std::string to_text(const LessonResult& findings, size_t width);

/// One object, as docs/course.md describes it.
std::string to_json(std::span<const LessonResult> lessons, const std::string& command_line);

}  // namespace twinbench::lessons
