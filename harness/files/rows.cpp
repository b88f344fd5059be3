#include "harness/files/rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "harness/files/numerals.hpp"

namespace twinbench {
namespace files {
namespace {

constexpr std::string_view utf8_mark = "\xef\xbb\xbf";
constexpr std::string_view no_break_space = "\u00a0";

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }

std::string_view trimmed(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

/// A spreadsheet's error values also start with '#', and must not pass for comments.
bool starts_comment(std::string_view text) {
  if (!text.starts_with('#')) return text.starts_with("//");
  const std::string_view word = text.substr(0, std::min(text.substr(0, 12).find_first_of(" \t\r\n,;|"), size_t{12}));
  const bool capitals = std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  return !(capitals && word.size() > 3 && resembles_number(word));
}

uint64_t count_line_ends(std::string_view text) {
  const auto feeds = std::ranges::count(text, '\n');
  return feeds != 0 ? feeds : std::ranges::count(text, '\r');
}

}  // namespace

std::string_view plain_text(const Source& source, std::string& storage) {
  const std::string_view text = decode_text(source.bytes, source.path, storage);
  const auto* const control = std::ranges::find_if(text, [](char c) { return static_cast<uint8_t>(c) < '\t'; });
  if (control != text.end()) {
    source.refuse(fmt::format("line {}", count_line_ends({text.begin(), control}) + 1),
                  "these bytes are not text; for raw binary, add --format raw, --type and --shape");
  }
  return text;
}

std::string_view Rows::take_line() {
  const std::string_view line(rest_.begin(), std::ranges::find_if(rest_, is_line_end));
  rest_.remove_prefix(line.size());
  rest_.remove_prefix(std::min<size_t>(rest_.starts_with("\r\n") ? 2 : 1, rest_.size()));
  ++line_;
  return line;
}

void Rows::skip_lines(uint64_t count) {
  for (; count != 0 && !rest_.empty(); --count) take_line();
}

void Rows::skip_spaces() {
  while (!rest_.empty() && is_blank(rest_[0]) && (delimiter_ == ' ' || rest_[0] != delimiter_)) rest_.remove_prefix(1);
}

bool Rows::ends_field(std::string_view text) const {
  return text.empty() || is_line_end(text[0]) || text[0] == delimiter_ || (delimiter_ == ' ' && is_blank(text[0]));
}

std::optional<std::string_view> Rows::take_quoted() {
  const size_t start = rest_.starts_with("=\"") ? 2 : 1;  // Excel's way to keep a number's spelling.
  const char quote = rest_.size() > start ? rest_[start - 1] : '\0';
  if (quote != '"' && quote != '\'') return std::nullopt;

  // A quote that is not closed soon, right at the end of a field, is just a character.
  const std::string_view near = rest_.substr(0, 4096);
  size_t end = near.find(quote, start);
  while (end != std::string_view::npos && near.substr(end + 1).starts_with(quote)) end = near.find(quote, end + 2);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view inside = rest_.substr(start, end - start);
  const uint64_t lines = count_line_ends(inside);
  Rows after = *this;
  after.rest_.remove_prefix(end + 1);
  if (delimiter_ != ' ') after.skip_spaces();
  if (!ends_field(after.rest_) || (lines != 0 && quote == '\'')) return std::nullopt;
  rest_ = after.rest_;
  line_ += lines;
  return inside;
}

std::string_view Rows::take_unquoted() {
  size_t length = 0;
  for (; !ends_field(rest_.substr(length)); ++length) {
    // Only a number can have a comment after it: in words, '#' may be "number".
    const bool after_space = length != 0 && is_blank(rest_[length - 1]);
    if (after_space && starts_comment(rest_.substr(length)) &&
        NumeralReader().is_number(trimmed(rest_.substr(0, length))))
      break;
  }
  const std::string_view field = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return field;
}

bool Rows::next(Row& row) {
  row.comment = {};
  row.empty_quotes = 0;
  while (!rest_.empty()) {
    if (rest_.starts_with(utf8_mark)) rest_.remove_prefix(utf8_mark.size());  // Files that were joined.
    const auto* const start = rest_.begin();
    row.line = line_;
    row.fields.clear();
    skip_spaces();
    if (starts_comment(rest_) || rest_.starts_with('%')) {
      const std::string_view line = take_line();
      row.comment = line.substr(std::min(line.find_first_not_of("#%/"), line.size()));
      continue;
    }
    for (bool more = true; more;) {
      const auto inside = take_quoted();
      row.fields.push_back(trimmed(inside ? *inside : take_unquoted()));
      more = delimiter_ == ' ' || rest_.starts_with(delimiter_);
      if (more && delimiter_ != ' ') rest_.remove_prefix(1);
      skip_spaces();
      if (delimiter_ == ' ') more = !ends_field(rest_) && !starts_comment(rest_);
    }
    row.text = {start, rest_.begin()};
    take_line();
    row.count = row.fields.size();
    while (!row.fields.empty() && row.fields.back().empty()) row.fields.pop_back();
    if (!row.fields.empty()) return true;
    if (row.text == R"("")") row.empty_quotes = row.line;
  }
  return false;
}

char guess_delimiter(Rows rows) {
  constexpr std::string_view candidates = "\t;|, ";
  constexpr size_t most_rows = 200;
  constexpr size_t most_chars = 1 << 16;  // Of a row.
  std::array<size_t, candidates.size()> votes{};
  size_t winner = candidates.find(',');
  NumeralReader reader;
  Row line;
  Row row;
  rows.set_delimiter('\0');  // Whole lines, since text has no such character.
  for (size_t seen = 0; seen < most_rows && rows.next(line); ++seen) {
    // A row votes for the delimiter that leaves the most of its digits in numbers, if that splits it at all.
    size_t best = 0;
    std::optional<size_t> choice;
    for (size_t i = 0; i < candidates.size(); ++i) {
      Rows trial(line.text.substr(0, most_chars));
      trial.set_delimiter(candidates[i]);
      if (!trial.next(row)) continue;
      size_t digits = 0;
      bool has_words = false;
      for (const std::string_view field : row.fields) {
        const bool number = reader.is_number(field);
        has_words |= !number;
        if (!number) continue;
        digits += std::max<size_t>(std::ranges::count_if(field, [](char c) { return c >= '0' && c <= '9'; }), 1);
      }
      // Words have spaces in them, and numbers too: "12.5,5 Jan 2024".
      if (candidates[i] == ' ' && has_words && choice) continue;
      const bool splits = row.count > 1;
      if (digits > best || (digits == best && digits != 0 && !choice))
        choice = splits ? std::optional(i) : std::nullopt;
      best = std::max(best, digits);
    }
    // A tie goes to the later row, which is the less likely to be a title. Lone numbers speak for commas, so that
    // "Run 3" above them stays a title.
    if (best == 0) continue;
    const size_t vote = choice.value_or(candidates.find(','));
    if (++votes.at(vote) >= votes.at(winner)) winner = vote;
  }
  return candidates[winner];
}

}  // namespace files

}  // namespace twinbench
