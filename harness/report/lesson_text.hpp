// LessonResult for a terminal.
#pragma once

#include "harness/report/table.hpp"
#include "harness/results/lesson_result.hpp"

namespace twinbench::lessons {

inline constexpr size_t reading_width = 100;

/// In the model that every format prints.
Table as_table(const DataTable& table);

/// Paragraphs are wrapped at `width`; tables and listings are not.
std::string to_text(const LessonResult& findings, size_t width);

}  // namespace twinbench::lessons
