// Small operations on text, which every part of the harness needs.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace twinbench {

inline constexpr std::string_view byte_order_mark = "\ufeff";

/// The C library's iconv, from one encoding to another.
class Transcoder {
 public:
  Transcoder(const char* from, const char* to);
  /// Cuts characters from the front of `text` until one is damaged or `target` is full. Returns the bytes written.
  size_t convert(std::string_view& text, std::span<std::byte> target);

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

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
