#include "harness/base/text.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace twinbench {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    std::string_view piece = text.substr(start, end - start);
    while (piece.starts_with(' ')) piece.remove_prefix(1);
    while (piece.ends_with(' ')) piece.remove_suffix(1);
    pieces.emplace_back(piece);
    start = end + 1;
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < pieces.size(); ++i) text.append(i == 0 ? "" : separator).append(pieces[i]);
  return text;
}

std::string counted(uint64_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto lead = static_cast<uint8_t>(text[0]);
    const size_t length = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint32_t code = length == 1 ? lead : lead & 0x7fU >> length;
    size_t taken = 1;
    for (; taken < std::min(length, text.size()) && (text[taken] & 0xc0) == 0x80; ++taken)
      code = code << 6 | (text[taken] & 0x3f);
    const auto [least, most] =
        std::array<std::pair<uint32_t, uint32_t>, 4>{{{' ', '~'}, {0xa0, 0x7ff}, {0x800, 0xfffd}, {0x10000, 0x10ffff}}}
            .at(length - 1);
    const bool surrogate = code >> 11 == 0x1b;
    shown += taken == length && code >= least && code <= most && !surrogate ? text.substr(0, length)
             : lead == '\t' || lead == '\n'                                 ? " "
                                                                            : "?";
    text.remove_prefix(taken);
  }
  return shown;
}

}  // namespace twinbench
