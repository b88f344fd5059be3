// Small operations on text, which every part of the harness needs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace twinbench {

/// Only ASCII letters change.
std::string lower_case(std::string_view text);
/// The pieces of `text` between separators, without the spaces around them.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
/// "1 buffer", "2 buffers"
std::string counted(uint64_t count, std::string_view noun);
/// Someone's text as one line of sound UTF-8: tabs and line feeds become spaces; other controls and stray bytes, '?'.
std::string printable(std::string_view text);

}  // namespace twinbench
