// Arrays on a terminal: a result, and what each step of a plan leaves behind.
#pragma once

#include "harness/run/trace.hpp"

namespace twinbench {

/// "16 i32", "3x4 f64", or for one value "f32".
std::string format_array_kind(Type type, const Shape& shape);

/// A list on one line, or a matrix in aligned rows. A large one is shown by its corners. Each line ends in a newline.
std::string format_array(const Array& array);

/// Steps that show nothing share a line.
std::string format_trace(const Trace& trace);

}  // namespace twinbench
