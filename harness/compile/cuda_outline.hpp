// The user's own part of a CUDA source, as tokens and declarations. It finds what compiled code no longer shows: the
// templates that have no instance, the variables that have an initialiser, and the host's launches.
#pragma once

#include <set>

#include "harness/compile/source.hpp"

namespace twinbench::compile {

/// Tokens from `begin`, up to but not including `end`.
struct TokenRange {
  size_t begin = 0;
  size_t end = 0;

  [[nodiscard]] size_t size() const { return end > begin ? end - begin : 0; }
};

/// A declaration in a namespace or a class.
struct Declaration : TokenRange {
  std::string scope;  ///< Its namespaces: "outer::inner::".
  std::string name;   ///< Of a function; empty for anything else.
  TokenRange template_parameters;
  TokenRange parameters;
  TokenRange body;  ///< With its braces.
  bool member = false;
  bool kernel = false;
  bool device = false;  ///< It is, or it holds, something that is marked for the device.
};

class CudaOutline {
 public:
  /// Takes plain source, or a preprocessor's output, of which it skips the system's and the toolkit's headers.
  explicit CudaOutline(std::string text);
  CudaOutline(CudaOutline&&) = delete;

  [[nodiscard]] const std::string& text() const { return text_; }
  /// The user's files that a preprocessor's output names.
  [[nodiscard]] const std::set<std::string>& files() const { return files_; }
  /// In order, with members before their class.
  [[nodiscard]] const std::vector<Declaration>& declarations() const { return declarations_; }

  [[nodiscard]] size_t size() const { return tokens_.size(); }
  /// A piece of `text()`; empty outside the tokens.
  std::string_view operator[](size_t at) const { return at < size() ? tokens_[at] : std::string_view{}; }
  /// The tokens, with a space between two words and after a comma.
  [[nodiscard]] std::string spelling(TokenRange range) const;

  /// The bracket that closes a (, [ or {. For any other token, itself.
  [[nodiscard]] size_t closing(size_t at) const { return at < size() ? closing_[at] : at; }
  /// The token that closes the template arguments which open at `at`; `at` itself if none does.
  [[nodiscard]] size_t closing_angle(size_t at) const;
  /// The first `token` that no bracket inside `range` encloses, or the end of the range.
  [[nodiscard]] size_t find(std::string_view token, TokenRange range) const;
  /// The pieces between the commas that no bracket encloses.
  [[nodiscard]] std::vector<TokenRange> split(TokenRange range) const;

 private:
  void read_tokens();
  void read_declarations(TokenRange range, const std::string& scope, bool members, int depth);
  [[nodiscard]] Declaration read_declaration(TokenRange rest) const;
  [[nodiscard]] bool has_mark(TokenRange range, std::string_view mark) const;

  std::string text_;
  std::set<std::string> files_;
  std::vector<std::string_view> tokens_;
  std::vector<size_t> closing_;
  std::vector<Declaration> declarations_;
};

/// The end of the comment, or the string or character literal, that starts at `at`; `at` itself if none does.
size_t end_of_comment_or_literal(std::string_view text, size_t at);

}  // namespace twinbench::compile
