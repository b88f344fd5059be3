// Refusals that point at a place in a user's file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/base/text.hpp"

namespace twinbench::compile {

using Names = std::vector<std::string>;

/// Throws a usage error. `place` is such as "pair.toml:12".
[[noreturn]] void refuse(const std::string& place, const std::string& cause);

/// "unknown key 'shap'; did you mean 'shape'? ...", with the nearest of `valid` and then all of them.
std::string unknown(std::string_view kind, std::string_view word, const Names& valid);

inline std::string listed(const Names& pieces) { return join(pieces, ", "); }

}  // namespace twinbench::compile
