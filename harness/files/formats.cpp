#include "harness/files/formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "twinbench/error.hpp"

namespace twinbench::files {
namespace {

/// A pair file has keys where `run` has flags: `--decimal comma` becomes `decimal = "comma"`.
std::string with_keys_for_flags(std::string text) {
  constexpr const char* in_words = "abcdefghijklmnopqrstuvwxyzN0123456789-";
  bool reading = false;
  for (size_t at = 0; (at = text.find(" --", at)) != std::string::npos;) {
    size_t end = std::min(text.find_first_not_of(in_words, ++at), text.size());
    std::string key = text.substr(at + 2, end - at - 2);
    const bool is_option = std::ranges::count(reading_options(), key, &ReadingOption::name) != 0;
    if (!is_option && key != "type" && key != "shape") continue;
    reading = reading || is_option;
    if (const size_t start = end + 1; text[end] == ' ') {
      end = std::min(text.find_first_not_of(in_words, start), text.size());
      const std::string value = text.substr(start, end - start);
      key += " = " + (value.find_first_not_of("N0123456789") == std::string::npos ? value : '"' + value + '"');
    }
    text.replace(at, end - at, key);
  }
  return reading ? text + R"(, in the table file = { path = "...", ... })" : text;
}

}  // namespace

void Source::refuse(const std::string& cause) const { refuse("", cause); }

void Source::refuse(const std::string& place, const std::string& cause) const {
  const std::string advice = options.in_pair_file ? with_keys_for_flags(cause) : cause;
  throw Error(Failure::usage, path + (place.empty() ? "" : ", ") + place + ": " + advice);
}

void Source::note(const std::string& text) const {
  if (options.on_note) options.on_note(path + ": " + text);
}

void Target::refuse(const std::string& cause) const {
  throw Error(Failure::usage, "cannot write " + path + ": " + cause);
}

void Target::note(const std::string& text) const {
  if (on_note) on_note(path + ": " + text);
}

std::string in_quotes(std::string_view text) {
  constexpr size_t most = 40;
  return "'" + printable(text.substr(0, most)) + (text.size() > most ? "...'" : "'");
}

std::optional<uint64_t> whole_number(std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::string_view take_word(std::string_view& text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  const auto* const start = std::find_if_not(text.begin(), text.end(), is_space);
  const auto* const end = std::find_if(start, text.end(), is_space);
  text = {end, text.end()};
  return {start, end};
}

std::vector<size_t> find_columns(const Source& source, const std::vector<std::string>& wanted,
                                 const std::vector<std::string>& names, size_t count) {
  std::vector<size_t> columns;
  for (const std::string& word : wanted) {
    const bool exact = std::ranges::count(names, word) != 0;
    std::optional<size_t> found;
    for (size_t i = 0; i < names.size(); ++i) {
      if (exact ? names[i] != word : lower_case(names[i]) != lower_case(word)) continue;
      if (found) {
        source.refuse(
            fmt::format("columns {} and {} are both named {}; choose by number", *found + 1, i + 1, in_quotes(word)));
      }
      found = i;
    }
    if (const uint64_t number = whole_number(word).value_or(0); !found && number >= 1 && number <= count)
      found = number - 1;
    if (!found) {
      constexpr size_t most = 12;
      std::string known;
      for (size_t i = 0; i < std::min(names.size(), most); ++i) known += in_quotes(names[i]) + ", ";
      source.refuse(fmt::format("there is no column {}; choose {}a number from 1 to {}", in_quotes(word),
                                known.empty() ? "" : known + "or ", count));
    }
    columns.push_back(*found);
  }
  return columns;
}

}  // namespace twinbench::files
