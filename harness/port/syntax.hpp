// An expression's text as a tree.
#pragma once

#include "harness/port/expression.hpp"

namespace twinbench::port {

struct Expression::Node {
  enum Kind { number, name, call, element };
  Kind kind = number;
  Number value = 0;
  std::string word;  ///< A name, a function or an operator.
  std::vector<Node> operands;
};

/// Of `expression.text()`. Refuses text that is not an expression, or is too long or too deeply nested.
Expression::Node parse_syntax(const Expression& expression);

}  // namespace twinbench::port
