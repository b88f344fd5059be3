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

/// Reads "base^exponent+offset" from left to right.
class CountReader {
 public:
  explicit CountReader(std::string_view text) : text_(text), rest_(text) {}

  uint64_t read() {
    uint64_t count = digits();
    if (take('^')) {
      count = power(count, digits());
      if (take('+')) {
        if (__builtin_add_overflow(count, digits(), &count)) too_large();
      } else if (take('-')) {
        if (__builtin_sub_overflow(count, digits(), &count)) refuse(text_, "is negative");
      }
    }
    if (!rest_.empty()) malformed();
    return count;
  }

 private:
  [[noreturn]] void too_large() const { refuse(text_, "does not fit in 64 bits"); }
  [[noreturn]] void malformed() const { refuse(text_, "is not a count such as 1000003, 2^24 or 2^31+1"); }

  bool take(char sign) {
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  uint64_t digits() {
    uint64_t number = 0;
    const auto [end, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (problem == std::errc::result_out_of_range) too_large();
    if (problem != std::errc()) malformed();
    rest_.remove_prefix(size_t(end - rest_.data()));
    return number;
  }

  [[nodiscard]] uint64_t power(uint64_t base, uint64_t exponent) const {
    if (base < 2) return exponent == 0 ? 1 : base;
    uint64_t product = 1;
    for (; exponent > 0; --exponent) {
      if (__builtin_mul_overflow(product, base, &product)) too_large();
    }
    return product;
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

uint64_t parse_count(std::string_view text) { return CountReader(text).read(); }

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
