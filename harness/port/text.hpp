#pragma once

#include "harness/compile/glsl.hpp"
#include "harness/compile/text.hpp"
#include "harness/report/terminal.hpp"

namespace twinbench::port {
using compile::code_of, compile::compile_glsl, compile::Spirv;
using compile::is_identifier, compile::is_word_character, compile::listed, compile::Names;
using compile::read_text, compile::refuse, compile::unknown;
}  // namespace twinbench::port
