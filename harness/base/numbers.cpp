#include "harness/base/numbers.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "harness/base/text.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view why) {
  throw Error(Failure::usage, fmt::format("'{}' {}", text, why));
}

constexpr std::string_view not_a_count = "is not a count such as 1000003, 2^24 or 2^31+1";
constexpr std::string_view past_64_bits = "does not fit in 64 bits";

/// Cuts a whole number from the front of `rest`, which is the end of `text`.
uint64_t cut_digits(std::string_view& rest, std::string_view text) {
  uint64_t number = 0;
  const auto [end, problem] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (problem != std::errc()) refuse(text, problem == std::errc::result_out_of_range ? past_64_bits : not_a_count);
  rest.remove_prefix(size_t(end - rest.data()));
  return number;
}

uint64_t whole_power(uint64_t base, uint64_t exponent, std::string_view text) {
  if (base < 2) return exponent == 0 ? 1 : base;
  uint64_t product = 1;
  for (; exponent > 0; --exponent) {
    if (__builtin_mul_overflow(product, base, &product)) refuse(text, past_64_bits);
  }
  return product;
}

}  // namespace

uint64_t parse_count(std::string_view text) {
  std::string_view rest = text;
  const auto number_after_sign = [&] { return cut_digits(rest = rest.substr(1), text); };
  uint64_t count = cut_digits(rest, text);
  if (rest.starts_with('^')) {
    count = whole_power(count, number_after_sign(), text);
    if (rest.starts_with('+')) {
      if (__builtin_add_overflow(count, number_after_sign(), &count)) refuse(text, past_64_bits);
    } else if (rest.starts_with('-')) {
      if (__builtin_sub_overflow(count, number_after_sign(), &count)) refuse(text, "is negative");
    }
  }
  if (!rest.empty()) refuse(text, not_a_count);
  return count;
}

double parse_real(std::string_view text) {
  const std::string_view number = text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
  const char* last = number.data() + number.size();
  double value = 0;
  const auto [end, problem] = std::from_chars(number.data(), last, value);
  if (problem != std::errc() || end != last || !std::isfinite(value)) refuse(text, "is not a finite number");
  return value;
}

Shape parse_shape(std::string_view text) {
  Shape shape;
  for (const std::string& extent : split(text, text.find('X') != std::string_view::npos ? 'X' : 'x')) {
    if (extent.empty()) refuse(text, "is not a size such as 1000003, 2^24 or 4096x4096");
    shape.push_back(parse_count(extent));
  }
  element_count(shape);  // refuses a product that would wrap
  return shape;
}

std::vector<Shape> parse_sizes(std::string_view text) {
  const size_t dots = text.find("..");
  if (dots == std::string_view::npos) return {parse_shape(text)};
  const std::vector<std::string> end = split(text.substr(dots + 2), ':');
  const uint64_t first = parse_count(text.substr(0, dots));
  const uint64_t last = parse_count(end[0]);
  const uint64_t factor = end.size() == 2 ? parse_count(end[1]) : 2;
  if (end.size() > 2 || first == 0 || first > last || factor < 2) {
    refuse(text, "is not a rising range such as 2^10..2^28, or 2^10..2^28:4 for every fourfold size");
  }
  element_count({last});
  std::vector<Shape> sizes{{first}};
  while (sizes.back()[0] <= last / factor) sizes.push_back({sizes.back()[0] * factor});
  if (sizes.back()[0] != last) sizes.push_back({last});
  return sizes;
}

}  // namespace twinbench
