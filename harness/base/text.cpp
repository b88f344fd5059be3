#include "harness/base/text.hpp"

#include <iconv.h>

#include <algorithm>

#include "twinbench/error.hpp"

namespace twinbench {

Transcoder::Transcoder(const char* from, const char* to) : handle_(nullptr, iconv_close) {
  auto* const handle = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(handle) == -1) throw Error(Failure::unavailable, "iconv lacks " + std::string(from));
  handle_.reset(handle);
}

size_t Transcoder::convert(std::string_view& text, std::span<std::byte> target) {
  char* from = const_cast<char*>(text.data());
  char* to = reinterpret_cast<char*>(target.data());
  size_t unread = text.size();
  size_t room = target.size();
  iconv(handle_.get(), &from, &unread, &to, &room);
  text = {from, unread};
  return target.size() - room;
}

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
  Transcoder decoder("UTF-8", "WCHAR_T");
  std::string shown;
  while (!text.empty()) {
    wchar_t code = 0;
    std::string_view after = text;
    if (decoder.convert(after, std::as_writable_bytes(std::span(&code, 1))) == 0) after = text.substr(1);
    const bool visible = (code >= ' ' && code <= '~') || (code >= 0xa0 && code <= 0x10ffff && (code | 1) != 0xffff);
    shown += visible ? text.substr(0, text.size() - after.size()) : code == '\t' || code == '\n' ? " " : "?";
    text = after;
  }
  return shown;
}

}  // namespace twinbench
