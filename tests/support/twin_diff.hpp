// Compares a CUDA kernel with its GLSL twin, statement by statement.
//
// Each statement is reduced to what both languages share: names, numbers, operators and control flow. Types, casts,
// brackets, templates and the spelling of built-ins and of memory accesses are left out. Twins may still differ where
// a comment in either says "Differs:". That covers the statement below it, with its block if it opens one, and the
// statements beside those as far as they go on differing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace twinbench::test {

/// One message for each run of statements in which the twins differ with no comment to say why.
std::vector<std::string> unexplained_differences(std::string_view cuda, std::string_view glsl);

}  // namespace twinbench::test
