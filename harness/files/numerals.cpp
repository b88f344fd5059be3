#include "harness/files/numerals.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "harness/base/convert.hpp"
#include "harness/base/text.hpp"

namespace twinbench::files {
namespace {

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// Cuts the first of `choices` that `text` starts with from its front, and returns it.
std::string_view take_any(std::string_view& text, std::initializer_list<std::string_view> choices) {
  const auto* const found = std::ranges::find_if(choices, [&](std::string_view one) { return text.starts_with(one); });
  if (found == choices.end()) return {};
  text.remove_prefix(found->size());
  return *found;
}

std::string_view take_sign(std::string_view& text) {
  return take_any(text, {"+"}).empty() && !take_any(text, {"-", "\u2212"}).empty() ? "-" : "";
}

template <class T>
bool parse_whole_of(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

template <class T>
Parsed parse_as(std::string_view text, char decimal, T& value) {
  const auto is_integer = [](std::string_view number) { return std::ranges::all_of(number.substr(1), is_digit); };
  constexpr bool floats = std::is_floating_point_v<T>;
  // Nearly every number needs no respelling. Only a long integer can be more than a float holds.
  if ((decimal == '.' || !floats) && parse_whole_of(text, value) &&
      !(floats && text.size() > std::numeric_limits<T>::digits10 && is_integer(text))) {
    return Parsed::stored;
  }
  const std::string plain = plain_number(text, decimal);
  if (plain.empty()) return Parsed::no_number;
  const bool integer = is_integer(plain);
  if (parse_whole_of(plain, value) && !(floats && integer)) return Parsed::stored;
  const long double wide = std::strtold(plain.c_str(), nullptr);  // It holds every 64-bit integer.
  const std::optional<uint64_t> bits = encode_element(type_of<T>(), wide);
  if (!bits || (floats && std::isinf(wide))) return integer || floats ? Parsed::out_of_range : Parsed::not_whole;
  std::memcpy(&value, &*bits, sizeof value);
  if (floats) return integer && value != wide ? Parsed::rounded_integer : Parsed::stored;
  return integer ? Parsed::stored : Parsed::from_fraction;
}

}  // namespace

std::string plain_number(std::string_view text, char decimal) {
  if (text.size() > 4096) return {};  // Any f64 is exact in 1,100 digits.
  // Some programs quote with apostrophes, and ="007" keeps a number's spelling in Excel.
  if (text.size() > 2 && text.front() == '\'' && text.back() == '\'') text = text.substr(1, text.size() - 2);
  if (text.size() > 3 && text.starts_with("=\"") && text.back() == '"') text = text.substr(2, text.size() - 3);
  while (!take_any(text, {" ", "\u00a0"}).empty()) continue;
  while (text.ends_with(' ') || text.ends_with("\u00a0")) text.remove_suffix(text.ends_with(' ') ? 1 : 2);
  std::string plain(take_sign(text));
  if (text == "\u221e") text = "inf";
  if (double special = 0; !text.empty() && text[0] > '9' && parse_whole_of(text, special)) return plain.append(text);

  const std::string_view leading = take_digits(text);
  plain += leading;
  std::string_view separator;
  if (!leading.empty() && leading.size() <= 3 && leading[0] != '0') {
    // Windows-1252 has the no-break space as the single byte A0.
    separator = take_any(text, {decimal == '.' ? "," : ".", "'", " ", "\u2019", "\u00a0", "\u202f", "\u2009", "\xa0"});
    for (bool more = !separator.empty(); more; more = !take_any(text, {separator}).empty()) {
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return {};
      plain += group;
    }
  }
  const bool has_mark = !take_any(text, {{&decimal, 1}}).empty();
  const std::string_view fraction = has_mark ? take_digits(text) : "";
  // "5." is a number, but the comma of "5, 6" is a delimiter.
  if (fraction.empty() && (leading.empty() || (has_mark && decimal == ','))) return {};
  if (has_mark) plain.append(".").append(fraction);
  if (separator.empty() && !text.empty() && !take_any(text, {"e", "E", "d", "D"}).empty()) {
    plain.append("e").append(take_sign(text));
    const std::string_view exponent = take_digits(text);
    if (exponent.empty()) return {};
    plain += exponent;
  }
  return text.empty() ? plain : "";
}

bool is_number(std::string_view text) { return !plain_number(text, '.').empty() || !plain_number(text, ',').empty(); }

bool is_missing_value(std::string_view text) {
  if (text.size() > 12) return false;
  const std::string word = lower_case(text);
  if (text.starts_with('#') && text.size() > 3 && text[1] >= 'A' && text[1] <= 'Z' && text[2] < 'a')
    return text.ends_with('!') || text.ends_with('?') || word == "#n/a" || word == "#nv";
  constexpr std::array words{"na", "n/a", "n.a.", "<na>", "null", "none", "\\n", "true", "false", "?", "."};
  return std::ranges::find(words, word) != words.end() && text != "Na";  // That is sodium.
}

bool may_be_value(std::string_view text) {
  if (text.empty() || is_missing_value(text) || text == "-" || is_number(text)) return true;
  while (!take_any(text, {"+", "-", "\u2212", "\u2013", ".", "(", "<", ">", "~", "$", "\u20ac", "\u00a3", " "}).empty())
    continue;
  if (text.substr(0, 3) >= "\uff10" && text.substr(0, 3) <= "\uff19") return true;  // Full-width digits.
  // Words after a number make a title: "2024 results", "3D scan".
  return !text.empty() && is_digit(text[0]) &&
         std::ranges::count_if(text, [](char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }) <= 3;
}

Parsed store_number(std::string_view text, char decimal, Type type, std::byte* element) {
  return with_type(type, [&]<class T>(T value) {
    const Parsed parsed = parse_as(text, decimal, value);
    std::memcpy(element, &value, sizeof value);
    return parsed;
  });
}

}  // namespace twinbench::files
