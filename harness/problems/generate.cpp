#include "harness/problems/generate.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "harness/base/parallel.hpp"
#include "harness/problems/comparison.hpp"
#include "names.hpp"

namespace twinbench {
namespace {

/// `bits` as a fraction of 2^64, times `bound`.
uint64_t scale(uint64_t bits, uint64_t bound) { return uint64_t((__uint128_t{bits} * bound) >> 64); }

/// Where each element lies within its range, as a fraction of 2^64.
class Quantiles {
 public:
  Quantiles(Input input, uint64_t count)
      : input_(input), count_(count), stride_(~uint64_t{0} / std::max<uint64_t>(count, 1)) {}

  uint64_t operator()(uint64_t i) const {
    const uint64_t bits = random_bits(input_.seed, i);
    switch (input_.distribution) {
      case Distribution::sorted:
        return i * stride_ + scale(bits, stride_);
      case Distribution::reversed:
        return (count_ - 1 - i) * stride_ + scale(bits, stride_);
      case Distribution::equal:
        return random_bits(input_.seed, 0) | uint64_t{1} << 32;
      case Distribution::skewed: {
        // The AND of four words: each bit is set one time in 16.
        const uint64_t two = bits & random_bits(~input_.seed, i);
        return ((two >> 32) & two) * 0x100000001;
      }
      default:
        return bits;
    }
  }

 private:
  Input input_;
  uint64_t count_;
  uint64_t stride_;
};

/// Ascends with `position`.
template <class T>
T value_at(uint64_t position, Use use) {
  if constexpr (std::is_floating_point_v<T>) {
    return T(use == Use::terms ? 0.5 + unit_interval(position) : (unit_interval(position) - 0.5) * 0x1p21);
  } else {
    return T(BitsOf<T>(position >> (64 - 8 * sizeof(T))) ^ BitsOf<T>(std::numeric_limits<T>::min()));
  }
}

/// Overwrites a quarter of the elements with special values.
template <class T>
void strew_specials(std::span<T> values, uint64_t seed, Use use) {
  using Is = std::numeric_limits<T>;
  std::vector<T> common{T(0), T(1), T(-1), Is::min()};
  std::vector<T> extreme{Is::max(), Is::lowest()};
  if constexpr (std::is_floating_point_v<T>) {
    common.insert(common.end(), {-T(0), Is::denorm_min(), -Is::denorm_min(), Is::min() / 2});
    const T with_payload = std::bit_cast<T>(std::bit_cast<BitsOf<T>>(Is::signaling_NaN()) | 5);
    const std::vector<T> not_finite{Is::infinity(), -Is::infinity(), Is::quiet_NaN(), -Is::quiet_NaN(), with_payload};
    extreme.insert(extreme.end(), not_finite.begin(), not_finite.end());
    // Whether huge terms overflow depends on the order of a sum, so they have no one right answer.
    if (use == Use::terms) extreme = not_finite;
  }
  // One NaN decides a whole sum, so terms get just two extreme values, which a kernel then has to find.
  const bool rare = std::is_floating_point_v<T> && use == Use::terms;
  if (!rare) common.insert(common.end(), extreme.begin(), extreme.end());
  parallel_each(values.size(), [&](uint64_t i) {
    const uint64_t bits = random_bits(seed, i);
    if (bits % 4 == 0) values[i] = common[scale(bits, common.size())];
  });
  for (uint64_t i = 0; rare && !values.empty() && i < 2; ++i) {
    const uint64_t bits = random_bits(~seed, i);
    values[scale(bits, values.size())] = extreme[bits % extreme.size()];
  }
}

template <class T, class F>
void fill_with(std::span<T> values, const F& element) {
  parallel_each(values.size(), [element, data = values.data()](uint64_t i) { data[i] = T(element(i)); });
}

template <class T>
void fill_distribution(std::span<T> values, Input input, Use use) {
  const Distribution distribution = input.distribution;
  const Quantiles position(input, values.size());
  if constexpr (std::is_floating_point_v<T>) {
    if (distribution == Distribution::equal) return fill_with(values, [](uint64_t) { return 1; });
    // Terms keep random low bits whatever their distribution: the error bound for generated data counts on that.
    if (use == Use::terms && (distribution == Distribution::narrow || distribution == Distribution::skewed)) {
      return fill_with(values, [=](uint64_t i) {
        const uint64_t bits = random_bits(input.seed, i);
        if (distribution == Distribution::narrow) return 1 + unit_interval(bits) / 4;
        return (0.5 + unit_interval(bits)) * (bits % 256 == 0 ? 32 : 1);
      });
    }
  }
  if (distribution == Distribution::narrow) {
    const uint64_t bound = std::max<uint64_t>(values.size() / 4, 1);
    return fill_with(values, [=](uint64_t i) { return int64_t(scale(position(i), bound)); });
  }
  fill_with(values, [=](uint64_t i) { return value_at<T>(position(i), use); });
  if (distribution == Distribution::special) strew_specials(values, input.stream(0).seed, use);
}

}  // namespace

std::string_view name(Distribution distribution) {
  return std::array{"uniform", "narrow", "sorted", "reversed", "equal", "skewed", "special"}.at(size_t(distribution));
}

Distribution parse_distribution(std::string_view text) {
  return find_named(all_distributions, text, "input", [](Distribution choice) { return name(choice); });
}

Input Input::stream(uint64_t number) const { return {distribution, random_bits(seed, ~number)}; }

Array generate_array(Type type, const Shape& shape, Input input, Use use) {
  Array array(type, shape);
  with_type(type, [&]<class T>(T) { fill_distribution(array.as<T>(), input, use); });
  return array;
}

Array generate_below(Type type, const Shape& shape, Input input, uint64_t bound) {
  Array array(type, shape);
  if (is_float(type) || (bound == 0 && array.size() != 0)) {
    throw Error(Failure::usage, "there are no " + std::string(name(type)) + " indices below " + std::to_string(bound));
  }
  if (input.distribution == Distribution::narrow) bound = std::max<uint64_t>(bound / 4, 1);
  const Quantiles position(input, array.size());
  const auto element = [=](uint64_t i) {
    const uint64_t bits = position(i);
    if (input.distribution == Distribution::special && bits % 4 < 2) return bits % 4 * (bound - 1);
    return scale(bits, bound);
  };
  size_of(type) == 4 ? fill_with(array.as<uint32_t>(), element) : fill_with(array.as<uint64_t>(), element);
  return array;
}

}  // namespace twinbench
