// Small pieces of the workbench's messages.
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

bool is_word_character(char c);
bool is_identifier(std::string_view text);

/// A text file as UTF-8 with plain line feeds, however an editor saved it. Throws a usage error.
std::string read_text(const std::string& path);

}  // namespace twinbench::compile
