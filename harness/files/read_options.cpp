#include "harness/files/read_options.hpp"

#include <fmt/core.h>

#include "harness/files/rows.hpp"
#include "names.hpp"

namespace twinbench {
namespace {

using NamedMark = std::pair<std::string_view, char>;
constexpr std::array<NamedMark, 6> delimiter_names{
    {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'}, {"none", files::no_delimiter}}};
constexpr std::array<NamedMark, 2> decimal_names{{{"point", '.'}, {"comma", ','}}};

/// A mark by its name, or as itself.
char parse_mark(std::string_view text, std::string_view kind, std::span<const NamedMark> marks) {
  for (const NamedMark& mark : marks) {
    if (text == std::string_view(&mark.second, 1)) return mark.second;
  }
  return find_named(marks, text, kind, [](const NamedMark& mark) { return mark.first; }).second;
}

uint64_t parse_line_count(std::string_view text, std::string_view option) {
  if (const auto count = files::whole_number(text)) return *count;
  throw Error(Failure::usage, fmt::format("{} takes a whole number, not {}", option, files::in_quotes(text)));
}

/// Whether `text` is the first of two choices.
bool is_first_of(std::string_view text, std::string_view kind, const std::array<std::string_view, 2>& choices) {
  return find_named(choices, text, kind, std::identity()) == choices[0];
}

}  // namespace

std::span<const ReadingOption> reading_options() {
  using Text = std::string_view;
  static constexpr std::array<ReadingOption, 10> options{{
      {"column", "LIST", "Columns, PLY properties or image channels: names, or numbers from 1",
       [](ReadOptions& read, Text text) { read.columns.emplace_back(text); }},
      {"format", "NAME", "Of the input files, if it cannot be told: npy, text, xyz, ply, png, pgm or raw",
       [](ReadOptions& read, Text text) { read.format = files::parse_format(text); }},
      {"raw-type", "TYPE", "What a raw file stores, if not --type: such as u8, i16, f16, or f32be for big-endian",
       [](ReadOptions& read, Text text) {
         read.raw_big_endian = text.ends_with("be");
         read.raw_type = parse_storage_type(text.substr(0, text.size() - (read.raw_big_endian ? 2 : 0)));
       }},
      {"delimiter", "MARK", "Between the values of text: comma, semicolon, tab, space, bar, or none for one column",
       [](ReadOptions& read, Text text) { read.delimiter = parse_mark(text, "delimiter", delimiter_names); }},
      {"decimal", "MARK", "The decimal mark of text: point or comma",
       [](ReadOptions& read, Text text) { read.decimal = parse_mark(text, "decimal mark", decimal_names); }},
      {"skip", "N", "Lines to pass over at the top of text",
       [](ReadOptions& read, Text text) { read.skip_lines = parse_line_count(text, "skip"); }},
      {"header", "ANSWER", "Whether the first row of text names the columns: yes or no",
       [](ReadOptions& read, Text text) {
         read.header = is_first_of(text, "answer for header", {"yes", "no"});
       }},
      {"skip-footer", "N", "Rows to leave out at the bottom of text, such as totals; 0 says that all are data",
       [](ReadOptions& read, Text text) { read.skip_footer = parse_line_count(text, "skip-footer"); }},
      {"comments", "ANSWER", "Whether lines of text that start with #, % or // are comments: yes or no",
       [](ReadOptions& read, Text text) {
         read.comments = is_first_of(text, "answer for comments", {"yes", "no"});
       }},
      {"empty-rows", "ACTION", "For a row of text that may be missing values: refuse (the default) or skip",
       [](ReadOptions& read, Text text) {
         read.skip_empty_rows = is_first_of(text, "action for empty-rows", {"skip", "refuse"});
       }},
  }};
  return options;
}

}  // namespace twinbench
