// The operators and functions of a pair file's expressions.
#pragma once

#include <map>

#include "harness/port/elements.hpp"

namespace twinbench::port {

struct Function {
  size_t operands;
  Number (*apply)(Number, Number);
};

/// By name or symbol. An operand that a bit operator cannot take, such as a fraction, makes its result a NaN.
const std::map<std::string, Function>& functions();

}  // namespace twinbench::port
