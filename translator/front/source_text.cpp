#include "translator/front/source_text.hpp"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

namespace twinbench::translator {
namespace {

size_t line_ends_before(llvm::StringRef text, unsigned offset) {
  const llvm::StringRef before = text.take_front(offset);
  return before.drop_front(before.rtrim().size()).count('\n');
}

}  // namespace

bool SourceText::is_foreign(clang::SourceLocation where) const {
  return where.isInvalid() || sources_.isInSystemHeader(sources_.getExpansionLoc(where));
}

bool SourceText::is_in_library(clang::SourceLocation where) const {
  return where.isValid() && sources_.getFilename(sources_.getExpansionLoc(where)).starts_with(library_folder);
}

SourceLine SourceText::line_of(clang::SourceLocation where) const {
  if (is_foreign(where)) return {};
  const clang::PresumedLoc place = sources_.getPresumedLoc(sources_.getExpansionLoc(where));
  return {llvm::sys::path::remove_leading_dotslash(place.getFilename()).str(), place.getLine()};
}

clang::SourceLocation SourceText::start_of(clang::SourceRange range) const {
  return sources_.getExpansionLoc(range.getBegin());
}

clang::SourceLocation SourceText::end_of(clang::SourceRange range) const {
  return sources_.getExpansionRange(range.getEnd()).getEnd();
}

clang::SourceLocation SourceText::after_line(clang::SourceLocation where) const {
  const auto [id, offset] = sources_.getDecomposedExpansionLoc(where);
  const llvm::StringRef text = sources_.getBufferData(id);
  return sources_.getComposedLoc(id, unsigned(std::min(text.find('\n', offset), text.size())));
}

std::string SourceText::spelling(clang::SourceRange range) const {
  const auto tokens = clang::CharSourceRange::getTokenRange(start_of(range), end_of(range));
  return clang::Lexer::getSourceText(tokens, sources_, file_.context->getLangOpts()).str();
}

bool SourceText::follows_empty_line(clang::SourceLocation where) const {
  if (where.isInvalid()) return false;
  auto [id, offset] = sources_.getDecomposedExpansionLoc(where);
  const llvm::StringRef text = sources_.getBufferData(id);
  return line_ends_before(text, offset) > 1;
}

const std::vector<SourceText::Comment>& SourceText::comments_of(clang::FileID id) {
  const auto [found, is_new] = comments_.try_emplace(id);
  const clang::SourceLocation start = sources_.getLocForStartOfFile(id);
  if (!is_new || (is_foreign(start) && !is_in_library(start))) return found->second;
  const llvm::StringRef text = sources_.getBufferData(id);
  clang::Lexer lexer(start, file_.context->getLangOpts(), text.begin(), text.begin(), text.end());
  lexer.SetCommentRetentionState(true);
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
    const auto is_around = [&](clang::SourceRange range) { return encloses(range, token.getLocation()); };
    if (token.isNot(clang::tok::comment) || std::ranges::any_of(file_.skipped, is_around)) continue;
    const unsigned begin = sources_.getFileOffset(token.getLocation());
    const llvm::StringRef before = text.slice(text.rfind('\n', begin) + 1, begin).trim();
    if (before.starts_with("#") && !before.contains("define")) continue;
    found->second.push_back({begin, begin + token.getLength(), !before.empty()});
  }
  return found->second;
}

std::string SourceText::text_of(clang::FileID id, unsigned begin, unsigned end) const {
  llvm::SmallVector<llvm::StringRef> lines;
  sources_.getBufferData(id).slice(begin, end).split(lines, '\n');
  const size_t indent = sources_.getColumnNumber(id, begin) - 1;
  std::string text;
  for (const llvm::StringRef line : lines) {
    const size_t dropped = text.empty() ? 0 : std::min(indent, line.size() - line.ltrim().size());
    text += (text.empty() ? "" : "\n") + line.drop_front(dropped).rtrim().str();
  }
  return text;
}

void SourceText::add_comments(clang::SourceLocation from, clang::SourceLocation to, Block& block) {
  if (from.isInvalid() || to.isInvalid()) return;
  const auto [id, begin] = sources_.getDecomposedLoc(from);
  if (sources_.getFileID(to) != id) return;
  const std::vector<Comment>& all = comments_of(id);
  for (auto each = std::ranges::lower_bound(all, begin, {}, &Comment::begin);
       each != all.end() && each->begin < sources_.getFileOffset(to); ++each) {
    std::string text = text_of(id, each->begin, each->end);
    const bool fits_beside = !block.empty() && block.back().kind != Stmt::comment && block.back().remark.empty();
    if (each->ends_code && fits_beside && text.find('\n') == std::string::npos) {
      block.back().remark = std::move(text);
    } else {
      const bool spaced = line_ends_before(sources_.getBufferData(id), each->begin) > 1;
      block.push_back({.kind = Stmt::comment, .text = std::move(text), .spaced = spaced});
    }
  }
}

std::string SourceText::comment_above(clang::SourceLocation where) {
  if (where.isInvalid()) return {};
  const auto [id, offset] = sources_.getDecomposedExpansionLoc(where);
  const llvm::StringRef text = sources_.getBufferData(id);
  const std::vector<Comment>& all = comments_of(id);
  auto begin = unsigned(text.rfind('\n', offset) + 1);
  unsigned end = 0;
  for (auto each = std::ranges::lower_bound(all, begin, {}, &Comment::begin); each != all.begin();) {
    const llvm::StringRef gap = text.slice((--each)->end, begin);
    if (each->ends_code || !gap.trim().empty() || gap.count('\n') > 1) break;
    begin = each->begin;
    end = std::max(end, each->end);
  }
  return end == 0 ? "" : text_of(id, begin, end);
}

std::string SourceText::comment_beside(clang::SourceLocation where) {
  if (where.isInvalid()) return {};
  const auto [id, offset] = sources_.getDecomposedExpansionLoc(where);
  const std::vector<Comment>& all = comments_of(id);
  const auto next = std::ranges::lower_bound(all, offset, {}, &Comment::begin);
  if (next == all.end() || sources_.getBufferData(id).slice(offset, next->end).contains('\n')) return {};
  return text_of(id, next->begin, next->end);
}

std::string SourceText::preface(clang::SourceLocation where) {
  const clang::FileID id = sources_.getFileID(sources_.getExpansionLoc(where));
  unsigned end = 0;
  for (const Comment& comment : comments_of(id)) {
    const llvm::StringRef gap = sources_.getBufferData(id).slice(end, comment.begin);
    if (!gap.trim().empty() || (end != 0 && gap.count('\n') > 1)) break;
    end = comment.end;
  }
  return end == 0 ? "" : text_of(id, comments_of(id)[0].begin, end);
}

std::vector<std::string> SourceText::macros_of(clang::SourceRange range) const {
  std::vector<std::string> names;
  clang::SourceLocation begin = range.getBegin();
  clang::SourceLocation end = range.getEnd();
  while (begin.isMacroID() && end.isMacroID()) {
    if (sources_.isMacroArgExpansion(begin) && sources_.isMacroArgExpansion(end)) {
      begin = sources_.getImmediateSpellingLoc(begin);
      end = sources_.getImmediateSpellingLoc(end);
      continue;
    }
    // Either end may come from a macro inside the one that holds both.
    const auto outward = [&](clang::SourceLocation where) { return sources_.getImmediateExpansionRange(where); };
    const bool one_macro = sources_.getFileID(begin) == sources_.getFileID(end);
    const bool from_begin = one_macro || sources_.getFileID(end) < sources_.getFileID(begin);
    const bool from_end = one_macro || !from_begin;
    const auto length =
        int(clang::Lexer::MeasureTokenLength(sources_.getSpellingLoc(end), sources_, file_.context->getLangOpts()));
    if (from_begin && !sources_.isAtStartOfImmediateMacroExpansion(begin)) break;
    if (from_end && !sources_.isAtEndOfImmediateMacroExpansion(end.getLocWithOffset(length))) break;
    if (from_begin) begin = outward(begin).getBegin();
    if (from_end) end = outward(end).getEnd();
    if (one_macro && begin == end) names.insert(names.begin(), spelling(sources_.getSpellingLoc(begin)));
  }
  return names;
}

std::string SourceText::outermost_macro(clang::SourceLocation where) const {
  return where.isMacroID() ? spelling(sources_.getExpansionLoc(where)) : "";
}

std::vector<SeenToken> SourceText::tokens_between(clang::SourceLocation from, clang::SourceLocation to) const {
  const auto [id, begin] = sources_.getDecomposedLoc(from);
  const auto all = file_.tokens.find(id);
  std::vector<SeenToken> found;
  if (all == file_.tokens.end() || sources_.getFileID(to) != id) return found;
  for (auto each = all->second.upper_bound(begin);
       each != all->second.end() && each->first < sources_.getFileOffset(to); ++each) {
    found.push_back(each->second);
  }
  return found;
}

bool SourceText::encloses(clang::SourceRange range, clang::SourceLocation where) const {
  if (where.isInvalid() || range.isInvalid()) return false;
  const clang::SourceLocation place = sources_.getExpansionLoc(where);
  return sources_.getFileID(place) == sources_.getFileID(start_of(range)) && start_of(range) <= place &&
         place <= end_of(range);
}

}  // namespace twinbench::translator
