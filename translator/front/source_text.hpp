// What the tree leaves out: lines, comments, empty lines and the names of macros.
#pragma once

#include "translator/front/parse.hpp"
#include "translator/tree/tree.hpp"

namespace twinbench::translator {

class SourceText {
 public:
  explicit SourceText(const ParsedFile& file) : file_(file), sources_(file.context->getSourceManager()) {}

  /// Whether it lies in a system header or in the translator's library.
  [[nodiscard]] bool is_foreign(clang::SourceLocation where) const;
  [[nodiscard]] bool is_in_library(clang::SourceLocation where) const;
  /// Empty where it is foreign.
  [[nodiscard]] SourceLine line_of(clang::SourceLocation where) const;
  /// In the file, outside any macro.
  [[nodiscard]] clang::SourceLocation start_of(clang::SourceRange range) const;
  [[nodiscard]] clang::SourceLocation end_of(clang::SourceRange range) const;
  [[nodiscard]] clang::SourceLocation after_line(clang::SourceLocation where) const;
  [[nodiscard]] std::string spelling(clang::SourceRange range) const;
  [[nodiscard]] bool follows_empty_line(clang::SourceLocation where) const;

  /// Adds the comments between two places to `block`. One that ends a line of code goes to the last statement.
  void add_comments(clang::SourceLocation from, clang::SourceLocation to, Block& block);
  /// The comments on the lines directly above the one where a declaration starts.
  std::string comment_above(clang::SourceLocation where);
  /// The comment that ends the line.
  std::string comment_beside(clang::SourceLocation where);
  /// The comments that open the file.
  std::string preface(clang::SourceLocation where);

  /// The macros without parameters of which the range is the whole expansion, outermost first.
  [[nodiscard]] std::vector<std::string> macros_of(clang::SourceRange range) const;
  /// The macro whose call this place comes from, if any.
  [[nodiscard]] std::string outermost_macro(clang::SourceLocation where) const;
  /// The tokens that lie strictly between two places.
  [[nodiscard]] std::vector<SeenToken> tokens_between(clang::SourceLocation from, clang::SourceLocation to) const;
  [[nodiscard]] bool encloses(clang::SourceRange range, clang::SourceLocation where) const;

 private:
  struct Comment {
    unsigned begin = 0;
    unsigned end = 0;
    bool ends_code = false;  ///< There is code before it on its line.
  };
  const std::vector<Comment>& comments_of(clang::FileID id);
  [[nodiscard]] std::string text_of(clang::FileID id, unsigned begin, unsigned end) const;

  const ParsedFile& file_;
  const clang::SourceManager& sources_;
  std::map<clang::FileID, std::vector<Comment>> comments_;
};

}  // namespace twinbench::translator
