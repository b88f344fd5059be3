// Sources in columns, for a terminal.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "twinbench/sources.hpp"

namespace twinbench {

/// The narrowest `width` for each source that still reads as code.
inline constexpr size_t least_column_width = 24;

/// A column for each of `files`, headed by its path, with each phase starting on one line in all of them.
/// Lines that do not fit in `width` are continued below. Without a width, none is.
std::string side_by_side(const std::vector<SourceFile>& files, std::optional<size_t> width);

/// That of standard output, if it is a terminal.
std::optional<size_t> terminal_width();

}  // namespace twinbench
