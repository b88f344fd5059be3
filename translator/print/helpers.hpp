// The parts of library/helpers.glsl that a shader needs.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "translator/tree/tree.hpp"

namespace twinbench::translator {

struct Helpers {
  /// `built_ins` are the shader's calls of functions that it does not define.
  explicit Helpers(const std::vector<Expr>& built_ins);

  std::string text;
  std::set<std::string> names;  ///< That the text declares.
  std::set<std::string> extensions;
};

}  // namespace twinbench::translator
