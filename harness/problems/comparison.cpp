#include "harness/problems/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "harness/base/parallel.hpp"

namespace twinbench {
namespace {

/// Comparing is so quick that a smaller chunk would not pay for its thread.
constexpr uint64_t compared_at_once = uint64_t{1} << 19;
constexpr double infinite = std::numeric_limits<double>::infinity();

template <class T>
T from_bits(uint64_t bits) {
  return std::bit_cast<T>(BitsOf<T>(bits));
}

template <class T>
uint64_t to_bits(T value) {
  return std::bit_cast<BitsOf<T>>(value);
}

template <class T>
bool is_poison(T value) {
  return to_bits(value) == BitsOf<T>(poison_word * uint64_t{0x100000001});
}

template <class T>
uint64_t ulps_between(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) == std::isnan(b) ? 0 : Difference::incomparable;
    const uint64_t x = to_bits(std::abs(a));
    const uint64_t y = to_bits(std::abs(b));
    return std::signbit(a) == std::signbit(b) ? std::max(x, y) - std::min(x, y) : x + y;
  } else {
    return BitsOf<T>(to_bits(std::max(a, b)) - to_bits(std::min(a, b)));
  }
}

template <class T>
double error_between(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isfinite(a) && std::isfinite(b) ? std::abs(double(a) - double(b)) : infinite;
  } else {
    return double(ulps_between(a, b));
  }
}

/// Counts wrong elements that come after those that `all` has already.
void add_wrong(Comparison& all, uint64_t count, const Discrepancy& first, const Discrepancy& worst) {
  const auto excess = [](const Discrepancy& element) { return element.error - element.allowed; };
  if (all.wrong == 0) all.first = first;
  if (all.wrong == 0 || excess(worst) > excess(all.worst)) all.worst = worst;
  all.wrong += count;
}

template <class T>
double own_bound(const Tolerance& tolerance, uint64_t index) {
  if (tolerance.each) return double(tolerance.each->as<T>()[index]);
  const auto found = std::ranges::lower_bound(tolerance.some, index, {}, &std::pair<uint64_t, double>::first);
  return found != tolerance.some.end() && found->first == index ? found->second : 0;
}

template <class T>
Comparison compare_chunk(const T* actual, const T* expected, const Tolerance& tolerance, bool may_flush, uint64_t begin,
                         uint64_t end) {
  Comparison chunk;
  if (std::memcmp(actual + begin, expected + begin, (end - begin) * sizeof(T)) == 0) return chunk;
  for (uint64_t i = begin; i < end; ++i) {
    const T got = actual[i];
    const T wanted = expected[i];
    if (to_bits(got) == to_bits(wanted)) continue;
    const double error = error_between(got, wanted);
    double allowed = 0;
    if (!tolerance.exact && error < infinite) {
      allowed = tolerance.absolute + tolerance.relative * std::abs(double(wanted)) + own_bound<T>(tolerance, i);
      if (error <= allowed || ulps_between(got, wanted) <= tolerance.ulps) continue;
      if (std::is_floating_point_v<T> && may_flush && error <= allowed + tolerance.flush) {
        ++chunk.flushed;
        continue;
      }
    }
    if (!tolerance.exact && std::isnan(got) && std::isnan(wanted) && !is_poison(got)) continue;
    const Discrepancy element{i, to_bits(got), to_bits(wanted), error, allowed};
    add_wrong(chunk, 1, element, element);
    if (is_poison(got)) ++chunk.unwritten;
  }
  return chunk;
}

std::string coordinates(uint64_t index, const Shape& shape) {
  std::string text;
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    text.insert(0, fmt::format("{}{}", axis == 0 ? "" : ", ", index % shape[axis]));
  }
  return "[" + (text.empty() ? "0" : text) + "]";
}

std::string describe(std::string_view which, const Discrepancy& element, const Comparison& comparison) {
  const auto value = [&](uint64_t bits) {
    return fmt::format("{} (0x{:0{}x})", format_element(comparison.type, bits), bits, 2 * size_of(comparison.type));
  };
  std::string line = fmt::format("  {} at {}: got {}, expected {}", which, coordinates(element.index, comparison.shape),
                                 value(element.actual_bits), value(element.expected_bits));
  if (element.allowed > 0)
    line += fmt::format(", off by {:.3g} where {:.3g} is allowed", element.error, element.allowed);
  return line + "\n";
}

template <class T>
Difference chunk_difference(const T* a, const T* b, uint64_t count) {
  Difference found;
  if (std::memcmp(a, b, count * sizeof(T)) == 0) return found;
  for (uint64_t i = 0; i < count; ++i) {
    found = found + Difference{to_bits(a[i]) != to_bits(b[i]) ? 1U : 0U, ulps_between(a[i], b[i])};
  }
  return found;
}

}  // namespace

std::string Comparison::summary() const {
  std::string text = misfit;
  if (wrong != 0) {
    text += fmt::format("{}{} of {} elements {} wrong", text.empty() ? "" : "; ", wrong, element_count(shape),
                        wrong == 1 ? "is" : "are");
  }
  if (unwritten != 0) text += fmt::format(" ({} never written)", unwritten);
  return name + ": " + (text.empty() ? "right" : text);
}

std::string Comparison::report() const {
  if (wrong == 0) return summary() + "\n";
  return summary() + "\n" + describe("first", first, *this) + describe("worst", worst, *this);
}

Comparison compare(std::string name, const Array& actual, const Array& expected, const Tolerance& tolerance,
                   bool may_flush) {
  Comparison result{std::move(name), expected.type(), expected.shape()};
  if (actual.type() != expected.type()) {
    result.misfit = fmt::format("is {}, expected {}", twinbench::name(actual.type()), twinbench::name(expected.type()));
    return result;
  }
  if (actual.size() != expected.size()) {
    result.misfit = fmt::format("has {} elements, expected {}", actual.size(), expected.size());
  }
  const auto of_chunk = [&](uint64_t begin, uint64_t end) {
    return with_type(expected.type(), [&]<class T>(T) {
      return compare_chunk(actual.as<T>().data(), expected.as<T>().data(), tolerance, may_flush, begin, end);
    });
  };
  for (const Comparison& chunk : parallel_map(std::min(actual.size(), expected.size()), of_chunk, compared_at_once)) {
    if (chunk.wrong != 0) add_wrong(result, chunk.wrong, chunk.first, chunk.worst);
    result.unwritten += chunk.unwritten;
    result.flushed += chunk.flushed;
  }
  return result;
}

std::string Difference::summary() const {
  if (identical()) return "bit-identical";
  if (ulps == incomparable) return fmt::format("{} element{} not comparable", elements, elements == 1 ? "" : "s");
  return fmt::format("within {} ULP", ulps);
}

Difference difference(const Array& a, const Array& b) {
  if (a.type() != b.type() || a.size() != b.size()) {
    return {std::max({a.size(), b.size(), uint64_t{1}}), Difference::incomparable};
  }
  const auto differ = [&](uint64_t begin, uint64_t end) {
    return with_type(a.type(), [&]<class T>(T) {
      return chunk_difference(a.as<T>().data() + begin, b.as<T>().data() + begin, end - begin);
    });
  };
  Difference total;
  for (const Difference& chunk : parallel_map(a.size(), differ, compared_at_once)) total = total + chunk;
  return total;
}

Difference difference(const Arrays& a, const Arrays& b) {
  if (a.size() != b.size()) return {1, Difference::incomparable};
  Difference total;
  for (size_t i = 0; i < a.size(); ++i) total = total + difference(a[i], b[i]);
  return total;
}

uint64_t ulp_distance(Type type, uint64_t a_bits, uint64_t b_bits) {
  return with_type(type, [&]<class T>(T) { return ulps_between(from_bits<T>(a_bits), from_bits<T>(b_bits)); });
}

std::string format_element(Type type, uint64_t bits) {
  return with_type(type, [&]<class T>(T) { return fmt::format("{}", from_bits<T>(bits)); });
}

}  // namespace twinbench
