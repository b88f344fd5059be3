// A step's `args`, as its translated shader takes them.
#pragma once

#include "harness/port/pair.hpp"
#include "harness/port/toml.hpp"
#include "harness/translate/translator.hpp"

namespace twinbench::translate {

/// The latest argument that sets each variable of one .cu file.
using VariableArguments = std::map<std::string, port::Toml>;

/// Adds to `buffers` one for each variable that the shader has as a buffer and the pair does not.
port::Toml shader_arguments(const port::Toml& arguments, const Translation& translation, const port::Pair& pair,
                            const port::Scope& scope, VariableArguments& variables, port::Toml& buffers);

}  // namespace twinbench::translate
