// Findings for a terminal, and for a script.
#pragma once

#include <span>

#include "harness/report/table.hpp"
#include "harness/results/findings.hpp"

namespace twinbench::lessons {

/// In the model that every format prints.
twinbench::Table as_table(const Table& table);

/// Paragraphs are wrapped at `width`; tables and listings are not.
std::string to_text(const Findings& findings, size_t width);

/// One object, as docs/course.md describes it.
std::string to_json(std::span<const Findings> lessons, const std::string& command_line);

}  // namespace twinbench::lessons
