#include "harness/port/sum_bounds.hpp"

#include <algorithm>
#include <cmath>

#include "harness/port/elements.hpp"

namespace twinbench::port {
namespace {

/// The greatest power of two, up to 1, that divides every element. It is 0 if that would be below 2^-60.
double common_step(const Array& floats) {
  double step = 1;
  for (uint64_t i = 0; i < floats.size(); ++i) {
    const auto value = double(element_value(floats, i));
    while (value / step != std::floor(value / step)) {
      step /= 2;
      if (step < 0x1p-60) return 0;
    }
  }
  return step;
}

}  // namespace

double allowed_error(const Tolerance& tolerance, const Array& expected, uint64_t index) {
  if (tolerance.exact) return 0;
  const auto some = std::ranges::lower_bound(tolerance.some, std::pair(index, 0.0));
  return tolerance.absolute + tolerance.relative * std::abs(double(element_value(expected, index))) +
         (tolerance.each ? double(element_value(*tolerance.each, index)) : 0) +
         (some != tolerance.some.end() && some->first == index ? some->second : 0);
}

std::optional<Tolerance> bound_for_any_order(const Problem& problem, const Instance& instance, Expected& answer) {
  Instance magnitudes{instance.task};
  double step = 1;
  for (const Array& input : instance.inputs) {
    Array& copy = magnitudes.inputs.emplace_back(input.clone());
    if (!is_float(input.type())) continue;
    step *= common_step(input);
    const uint64_t sign = uint64_t{1} << (8 * size_of(input.type()) - 1);
    for (uint64_t i = 0; i < copy.size(); ++i) set_element_bits(copy, i, element_bits(copy, i) & ~sign);
  }
  const Array totals = std::move(problem.reference(magnitudes).at(0).values);
  const Type type = totals.type();
  bool exact = true;
  for (uint64_t i = 0; i < totals.size(); ++i) exact = exact && element_value(totals, i) < 2 * step / epsilon(type);

  const Array& terms = instance.inputs[0];
  const uint64_t chain = problem.name == "gemv" ? terms.shape().back() : terms.size();
  Tolerance bound{.exact = false, .each = Array(type, totals.shape()), .flush = answer.tolerance.flush};
  for (uint64_t i = 0; i < totals.size(); ++i) {
    const Number usual = allowed_error(answer.tolerance, answer.values, i);
    const Number worst = Number(chain + 2) * epsilon(type) / 2 * element_value(totals, i);
    store_element(*bound.each, i, type, exact ? std::min<Number>(usual, step / 4) : std::max(usual, worst));
  }
  if (!exact) return bound;
  answer.tolerance = std::move(bound);
  return {};
}

}  // namespace twinbench::port
