#include "harness/report/markup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace twinbench::report {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
bool is_word_part(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

std::string_view class_of_word(std::string_view word) {
  constexpr std::string_view keywords =
      " auto bool break buffer case coherent const constexpr continue default do double else extern false float for if"
      " in inline inout int layout namespace out precise readonly restrict return shared sizeof static struct switch"
      " template class true typename uint uint64_t uniform unsigned using void volatile while writeonly __device__"
      " __forceinline__ __global__ __launch_bounds__ __restrict__ __shared__ ";
  if (is_digit(word[0])) return "number";
  if (keywords.find(fmt::format(" {} ", word)) != std::string_view::npos) return "keyword";
  // What each language gives a kernel: these are the words that differ between twins.
  for (const std::string_view start : {"gl_", "subgroup", "atomic", "barrier", "memoryBarrier", "__", "threadIdx",
                                       "blockIdx", "blockDim", "gridDim", "warpSize"}) {
    if (word.starts_with(start)) return "builtin";
  }
  return "";
}

/// The class and length of the token that `text` starts with.
std::pair<std::string_view, size_t> next_token(std::string_view text, bool& in_comment) {
  if (in_comment || text.starts_with("/*")) {
    const size_t end = text.find("*/", in_comment ? 0 : 2);
    in_comment = end == std::string_view::npos;
    return {"comment", in_comment ? text.size() : end + 2};
  }
  if (text.starts_with("//")) return {"comment", text.size()};
  if (text[0] == '"') return {"number", std::min(text.find('"', 1), text.size() - 1) + 1};
  const auto* const end = std::find_if_not(text.begin() + 1, text.end(), is_word_part);
  if (text[0] == '#') return {"keyword", end - text.begin()};
  if (is_word_part(text[0])) return {class_of_word({text.begin(), end}), end - text.begin()};
  return {"", std::find_if(text.begin() + 1, text.end(), [](char c) {
                return is_word_part(c) || c == '/' || c == '"' || c == '#';
              }) - text.begin()};
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    const size_t special = std::string_view("&<>\"'").find(c);
    safe += special == std::string_view::npos ? std::string_view(&c, 1)
                                              : std::array{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"}.at(special);
  }
  return safe;
}

std::string escape_markdown(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    if (c == '<' || c == '&') {
      safe += c == '<' ? "&lt;" : "&amp;";
      continue;
    }
    if (std::string_view("\\`*_[]|#$").find(c) != std::string_view::npos) safe += '\\';
    safe += c;
  }
  return safe;
}

std::string markdown_list(const std::vector<std::string>& items) {
  std::string text = items.empty() ? "" : "\n";
  for (const std::string& item : items) text += "- " + escape_markdown(item) + "\n";
  return text;
}

std::vector<std::string> wrap_words(std::string_view text, const std::function<bool(const std::string&)>& fits) {
  std::vector<std::string> lines;
  for (const std::string& word : split(text, ' ')) {
    if (word.empty()) continue;
    if (lines.empty() || !fits(lines.back() + " " + word)) lines.emplace_back();
    lines.back() += lines.back().empty() ? word : " " + word;
  }
  return lines;
}

std::string slug(std::string_view text) {
  std::string name;
  for (const char c : text.substr(0, 120)) {
    if (is_letter(c) || is_digit(c)) {
      name += static_cast<char>(c | 0x20);
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  return name.ends_with('-') ? name.substr(0, name.size() - 1) : name;
}

std::string class_of(Style style) { return std::array{"", "bold", "dim", "good", "warning", "bad"}.at(size_t(style)); }

std::string highlight(const std::vector<std::string_view>& lines) {
  std::string html;
  bool in_comment = false;
  for (std::string_view line : lines) {
    for (; line.starts_with('\t'); line.remove_prefix(1)) html += "    ";
    while (!line.empty()) {
      const auto [kind, length] = next_token(line, in_comment);
      const std::string token = escape_html(line.substr(0, length));
      html += kind.empty() ? token : fmt::format("<span class=\"{}\">{}</span>", kind, token);
      line.remove_prefix(length);
    }
    html += '\n';
  }
  return html.substr(0, html.find_last_not_of('\n') + 1);
}

}  // namespace twinbench::report
