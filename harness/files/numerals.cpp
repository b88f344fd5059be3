#include "harness/files/numerals.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "harness/files/formats.hpp"

namespace twinbench::files {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// Cuts the first of `choices` that `text` starts with from its front, and returns it.
std::string_view take_any(std::string_view& text, std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return choice;
  }
  return {};
}

void copy_sign(std::string_view& text, std::string& plain) {
  const std::string_view sign = take_any(text, {"+", "-", "\u2212"});
  if (!sign.empty() && sign != "+") plain += '-';
}

/// "nan" or "inf", or empty.
std::string_view special_value(std::string_view text) {
  const std::string word = lower_case(text.substr(0, 16));
  if (word == "inf" || word == "infinity" || word == "\u221e") return "inf";
  return word == "nan" || word == "nan(ind)" ? "nan" : "";
}

template <class T>
Fit store_float(const Numeral& numeral, T& value) {
  const std::string_view text = numeral.plain;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    // Out of range, which is no fault if it is merely too small to tell from zero.
    const double wide = std::strtod(std::string(text).c_str(), nullptr);
    if (std::abs(wide) > 1) return Fit::misfit;
    value = static_cast<T>(wide);
  }
  if (!numeral.integer || text.size() <= std::numeric_limits<T>::digits10) return Fit::held;
  return std::strtold(std::string(text).c_str(), nullptr) == value ? Fit::held : Fit::rounded_integer;
}

template <class T>
Fit store_integer(const Numeral& numeral, T& value) {
  const std::string_view text = numeral.plain;
  if (numeral.integer && std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc()) {
    return Fit::held;
  }
  // "3.0", "1e6" and "-0" are whole too. long double holds every 64-bit integer.
  const long double wide = std::strtold(std::string(text).c_str(), nullptr);
  if (!(wide >= std::numeric_limits<T>::min() && wide <= std::numeric_limits<T>::max())) return Fit::misfit;
  value = static_cast<T>(wide);
  return value == wide ? Fit::held : Fit::misfit;
}

}  // namespace

Numeral NumeralReader::read(std::string_view text, char decimal) {
  // Nearly every number needs no respelling.
  std::string_view rest = text.substr(text.starts_with('-') ? 1 : 0);
  if (!take_digits(rest).empty()) {
    if (rest.empty()) return {text, true};
    if (decimal == '.' && rest[0] == '.' && std::ranges::all_of(rest.substr(1), is_digit)) return {text};
  }
  return respell(text, decimal);
}

Numeral NumeralReader::respell(std::string_view text, char decimal) {
  buffer_.clear();
  copy_sign(text, buffer_);
  if (!text.empty() && !is_digit(text[0])) {
    if (const std::string_view special = special_value(text); !special.empty()) return {buffer_.append(special)};
  }

  const std::string_view leading = take_digits(text);
  buffer_ += leading;
  std::string_view separator;
  if (!leading.empty() && leading.size() <= 3 && leading[0] != '0') {
    // A plain space is left out: it would join two columns into one number.
    separator = take_any(text, {decimal == '.' ? "," : ".", "'", "\u2019", "\u00a0", "\u202f", "\u2009"});
    for (bool more = !separator.empty(); more; more = !take_any(text, {separator}).empty()) {
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return {};
      buffer_ += group;
    }
  }

  const bool has_mark = !take_any(text, {{&decimal, 1}}).empty();
  const std::string_view fraction = has_mark ? take_digits(text) : "";
  if (leading.empty() && fraction.empty()) return {};
  if (has_mark) buffer_.append(".").append(fraction);

  const bool has_exponent = !take_any(text, {"e", "E", "d", "D"}).empty();
  if (has_exponent) {
    if (!separator.empty()) return {};
    buffer_ += 'e';
    copy_sign(text, buffer_);
    const std::string_view exponent = take_digits(text);
    if (exponent.empty()) return {};
    buffer_ += exponent;
  }
  if (!text.empty()) return {};
  return {buffer_, !has_mark && !has_exponent};
}

bool resembles_number(std::string_view text) {
  const std::string word = lower_case(text);
  for (const std::string_view missing : {"na", "n/a", "null", "none", "true", "false", "-", "?"}) {
    if (word == missing) return true;
  }
  if (text.starts_with('#')) return text.ends_with('!') || text.ends_with('?') || word == "#n/a";
  while (!take_any(text, {"+", "-", "\u2212", ".", "(", "<", ">", "$", "\u20ac", "\u00a3"}).empty()) continue;
  if (text.size() >= 3 && text.substr(0, 3) >= "\uff10" && text.substr(0, 3) <= "\uff19") return true;  // Wide digits.
  // Words after a number make a title: "2024 results", "3D scan".
  return !text.empty() && is_digit(text[0]) &&
         std::ranges::count_if(word, [](char c) { return c >= 'a' && c <= 'z'; }) <= 3;
}

Fit store(const Numeral& numeral, Type type, std::byte* element) {
  return with_type(type, [&]<class T>(T value) {
    Fit fit = Fit::held;
    if constexpr (std::is_floating_point_v<T>) {
      fit = store_float(numeral, value);
    } else {
      fit = store_integer(numeral, value);
    }
    std::memcpy(element, &value, sizeof value);
    return fit;
  });
}

}  // namespace twinbench::files
