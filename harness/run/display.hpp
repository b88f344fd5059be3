// Arrays on a terminal: a result, and what each step of a plan leaves behind.
#pragma once

#include "harness/measure/trial.hpp"

namespace twinbench {

/// "16 i32", "3x4 f64", or for one value "f32".
std::string describe(const Array& array);

/// A list on one line, or a matrix in aligned rows. A large one is shown by its corners. Each line ends in a newline.
std::string display(const Array& array, const std::string& indent = "");

/// Runs each prefix of `plan`, and shows the last step's exhibits, or else the outputs that it changed.
/// Throws a usage error unless the input is tiny.
std::string trace(const Trial& trial, Device& device, const Plan& plan);

}  // namespace twinbench
