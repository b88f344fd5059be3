#include "harness/compile/cuda_outline.hpp"

#include <algorithm>

namespace twinbench::compile {
namespace {

/// After any continuations.
size_t end_of_line(std::string_view text, size_t from) {
  size_t end = text.find('\n', from);
  while (end != std::string::npos && end != 0 && text[end - 1] == '\\') end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

size_t end_of_token(std::string_view text, size_t at) {
  const bool number = std::isdigit(uint8_t(text[at + 1 < text.size() && text[at] == '.' ? at + 1 : at])) != 0;
  size_t end = at;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    const bool exponent = number && (c == '+' || c == '-') && std::tolower(uint8_t(text[end - 1])) == 'e';
    if (!is_word_character(c) && !exponent && !(number && (c == '.' || c == '\''))) break;
  }
  if (end != at) return end;
  for (const std::string_view symbol : {"<<<", ">>>", "<<", ">>", "::", "->", "==", "!=", "<=", ">=",
                                        "&&",  "||",  "++", "--", "+=", "-=", "*=", "/=", "|=", "&="}) {
    if (text.substr(at).starts_with(symbol)) return at + symbol.size();
  }
  return at + 1;
}

/// Follows a preprocessor's line markers: # 12 "path" 1 3.
struct LineMarkers {
  std::map<std::string_view, bool> is_users;
  std::string_view toolkit;  ///< The folder of cuda_runtime.h, which nvcc includes first.
  bool in_users = true;

  void read(std::string_view line) {
    const size_t open = line.find('"');
    const size_t close = line.rfind('"');
    if (open == close || line[1] != ' ' || std::isdigit(uint8_t(line[2])) == 0) return;
    const std::string_view path = line.substr(open + 1, close - open - 1);
    if (toolkit.empty() && path.ends_with("/cuda_runtime.h")) toolkit = path.substr(0, path.rfind('/') + 1);
    const bool library = line.find('3', close) != std::string::npos || (!toolkit.empty() && path.starts_with(toolkit));
    in_users = is_users.try_emplace(path, !library).first->second;
  }
};

/// Words whose brackets are not a function's parameters.
bool is_attribute(std::string_view word) {
  static const std::set<std::string_view> words{"__attribute__", "__launch_bounds__", "__cluster_dims__", "__maxnreg__",
                                                "__align__",     "alignas",           "decltype",         "__declspec",
                                                "requires",      "explicit",          "static_assert",    "void"};
  return words.contains(word);
}

}  // namespace

size_t end_of_comment_or_literal(std::string_view text, size_t at) {
  const auto after = [&](const std::string& closing, size_t from) {
    const size_t found = text.find(closing, from);
    return found == std::string::npos ? text.size() : found + closing.size();
  };
  const std::string_view start = text.substr(at, 2);
  if (start == "//") return end_of_line(text, at);
  if (start == "/*") return after("*/", at + 2);
  if (start == "R\"") return after(")" + std::string(text.substr(at + 2, after("(", at) - at - 3)) + "\"", at);
  const bool digit_separator = text[at] == '\'' && at != 0 && std::isxdigit(uint8_t(text[at - 1])) != 0;
  if ((text[at] != '"' && text[at] != '\'') || digit_separator) return at;
  size_t end = at + 1;
  while (end < text.size() && text[end] != text[at] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

CudaOutline::CudaOutline(std::string text) : text_(std::move(text)) {
  read_tokens();
  std::vector<size_t> open;
  for (size_t at = 0; at < size(); ++at) {
    closing_.push_back(at);
    const char c = tokens_[at][0];
    if (c == '(' || c == '[' || c == '{') open.push_back(at);
    if ((c != ')' && c != ']' && c != '}') || open.empty()) continue;
    closing_[open.back()] = at;
    open.pop_back();
  }
  read_declarations({0, size()}, "", false, 0);
}

void CudaOutline::read_tokens() {
  const std::string_view text = text_;
  LineMarkers markers;
  for (size_t at = 0, end = 0; (at = text.find_first_not_of(" \t\n\f\v\r\\", end)) != std::string::npos;) {
    if (text[at] == '#' || !markers.in_users) {
      end = end_of_line(text, at);
      if (text[at] == '#') markers.read(text.substr(at, end - at));
      continue;
    }
    end = end_of_comment_or_literal(text, at);
    if (end != at && text[at] == '/') continue;
    if (end == at) end = end_of_token(text, at);
    tokens_.push_back(text.substr(at, end - at));
  }
  for (const auto& [path, is_users] : markers.is_users) {
    if (is_users) files_.emplace(path);
  }
}

std::string CudaOutline::spelling(TokenRange range) const {
  std::string text;
  for (size_t at = range.begin; at < std::min(range.end, size()); ++at) {
    const bool words = !text.empty() && is_word_character(text.back()) && is_word_character(tokens_[at][0]);
    text.append(words || text.ends_with(',') ? " " : "").append(tokens_[at]);
  }
  return text;
}

size_t CudaOutline::closing_angle(size_t at) const {
  int depth = 0;
  for (size_t next = at; next < std::min(size(), at + 1000); next = closing(next) + 1) {
    const std::string_view token = tokens_[next];
    if (token == ";" || token == ")" || token == "}") break;
    if (token == "<") ++depth;
    if (token == ">" || token == ">>" || token == ">>>") depth -= int(token.size());
    if (depth <= 0) return next;
  }
  return at;
}

size_t CudaOutline::find(std::string_view token, TokenRange range) const {
  size_t at = range.begin;
  while (at < range.end && (*this)[at] != token) at = closing(at) + 1;
  return std::min(at, range.end);
}

std::vector<TokenRange> CudaOutline::split(TokenRange range) const {
  std::vector<TokenRange> pieces;
  size_t begin = range.begin;
  for (size_t at = begin; at < range.end; at = closing(at) + 1) {
    if ((*this)[at] == "<" && closing_angle(at) < range.end) at = closing_angle(at);
    if ((*this)[at] != ",") continue;
    pieces.push_back({begin, at});
    begin = at + 1;
  }
  if (begin < range.end) pieces.push_back({begin, range.end});
  return pieces;
}

/// `mark` is such as "global", which the preprocessor makes of `__global__`.
bool CudaOutline::has_mark(TokenRange range, std::string_view mark) const {
  const std::string keyword = "__" + std::string(mark) + "__";
  for (size_t at = range.begin; at < range.end; ++at) {
    if (tokens_[at] == keyword || (tokens_[at] == mark && (*this)[at - 3] == "__attribute__")) return true;
  }
  return false;
}

Declaration CudaOutline::read_declaration(TokenRange rest) const {
  Declaration declaration{rest};
  const CudaOutline& token = *this;
  bool assigned = false;
  bool initialises_members = false;
  size_t at = rest.begin;
  for (; at < rest.end && token[at] != ";"; at = closing(at) + 1) {
    const bool function = !declaration.name.empty();
    if (token[at] == "operator" && !function && !assigned) {
      declaration.name = "operator";
      at = find("(", {at + 2, rest.end});
    } else if (token[at] == "<" && !function && !assigned) {
      const size_t close = closing_angle(at);
      if (token[at - 1] == "template") declaration.template_parameters = {at + 1, close};
      if (token[close + 1] == "(" && !is_attribute(token[at - 1])) {  // a template's instance
        declaration.name = token[at - 1];
        declaration.parameters = {close + 2, closing(close + 1)};
      }
      at = close;
    } else if (token[at] == "(" && !function && !assigned) {
      if (!is_identifier(token[at - 1]) || is_attribute(token[at - 1]) || token[at + 1] == "*") continue;
      declaration.name = token[at - 1];
      declaration.parameters = {at + 1, closing(at)};
    } else if (token[at] == "{" && !assigned && !(initialises_members && is_identifier(token[at - 1]))) {
      declaration.body = {at, closing(at) + 1};
      if (!function) continue;
      at = closing(at);
      break;
    }
    assigned = assigned || token[at] == "=";
    initialises_members = initialises_members || (function && token[at] == ":");
  }
  declaration.end = std::min(at + 1, rest.end);
  const TokenRange head{rest.begin, declaration.body.size() != 0 ? declaration.body.begin : declaration.end};
  declaration.kernel = !declaration.name.empty() && has_mark(head, "global");
  declaration.device = std::ranges::any_of(std::array{"global", "device", "constant", "shared"}, [&](const char* mark) {
    return has_mark(declaration.name.empty() ? declaration : head, mark);
  });
  return declaration;
}

void CudaOutline::read_declarations(TokenRange range, const std::string& scope, bool members, int depth) {
  const CudaOutline& token = *this;
  for (size_t at = range.begin; at < range.end && depth < 100;) {
    if (token[at + 1] == ":" || token[at] == ";" || token[at] == "}") {  // an access label, or nothing
      at += token[at + 1] == ":" ? 2 : 1;
      continue;
    }
    if (token[at] == "inline" && token[at + 1] == "namespace") ++at;
    size_t open = at + 1;
    while (is_identifier(token[open]) || token[open] == "::" || token[open].starts_with('"')) ++open;
    if ((token[at] == "namespace" || (token[at] == "extern" && open == at + 2)) && token[open] == "{") {
      const bool named = token[at] == "namespace" && open != at + 1;
      read_declarations({open + 1, closing(open)}, named ? scope + spelling({at + 1, open}) + "::" : scope, false,
                        depth + 1);
      at = closing(open) + 1;
      continue;
    }
    Declaration declaration = read_declaration({at, range.end});
    declaration.scope = scope;
    declaration.member = members;
    if (declaration.name.empty() && declaration.body.size() != 0) {
      read_declarations({declaration.body.begin + 1, declaration.body.end - 1}, scope, true, depth + 1);
    }
    at = declaration.end;
    declarations_.push_back(std::move(declaration));
  }
}

}  // namespace twinbench::compile
