#include "harness/port/datasets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/base/parallel.hpp"
#include "harness/problems/generate.hpp"

namespace twinbench::port {
namespace {

struct ValueRange {
  Number low;
  Number high;
  Number last;  ///< The highest value that it holds.
};

ValueRange range_of(const Dataset& dataset, const BufferSpec& buffer, const Scope& sizes) {
  const DataSource& source = *buffer.fill;
  const Type type = buffer.type;
  Number low = 0;
  Number high = is_float(type) ? 1 : type == Type::i8 ? 128 : 256;
  if (source.kind == DataSource::random && !source.terms.empty()) {
    low = source.terms[0].evaluate(sizes);
    high = source.terms[1].evaluate(sizes);
  } else if (is_float(type) && dataset.kind != Dataset::stated) {
    low = epsilon(type) - 1;
  }
  const bool fits =
      std::isfinite(high - low) && encode_element(type, low) && encode_element(type, is_float(type) ? high : high - 1);
  if (!fits || !(low < high)) {
    refuse(source.place, fmt::format("[{}, {}) is not a range of {}", spell(low), spell(high), type_name(type)));
  }
  // A float just below the end would round up to it.
  return {low, high, is_float(type) ? std::max(low, high - ulp_at(type, high)) : high - 1};
}

/// The 3 to 8 multiples of a power of two that lie in the range, nearest to zero first.
std::vector<Number> coarse_values(const ValueRange& range) {
  const Number step = std::ldexp(Number{1}, std::ilogb((range.high - range.low) / 4));
  std::vector<Number> values;
  for (int i = 0; i < 8; ++i) {
    const Number value = (std::ceil(range.low / step) + Number(i)) * step;
    if (value < range.high) values.push_back(value);
  }
  std::ranges::stable_sort(values, {}, [](Number value) { return std::abs(value); });
  return values;
}

Number unit_interval(uint64_t bits) { return Number(bits) * 0x1p-64L; }

}  // namespace

std::string Dataset::label() const {
  return std::array{"", "negative values", "zeros and ties", "values that add up exactly", "sparse values"}.at(kind);
}

bool Dataset::changes(const Pair& pair, size_t buffer) const {
  const BufferSpec& spec = pair.buffers[buffer];
  if (kind == stated || !is_float(spec.type) || !spec.fill || spec.fill->kind == DataSource::zero) return false;
  if (spec.fill->kind == DataSource::random) return kind != negative || spec.fill->terms.empty();
  return kind >= exact && std::ranges::any_of(pair.references, [&](const Against& against) {
           return against.adds_up() && std::ranges::count(against.inputs, spec.name) != 0;
         });
}

Array random_array(const Dataset& dataset, size_t buffer, const SizedPair& sized, uint64_t seed) {
  const BufferSpec& spec = sized.pair->buffers[buffer];
  const Type type = spec.type;
  const ValueRange range = range_of(dataset, spec, sized.sizes);
  const bool coarse = dataset.is_coarse() && is_float(type);
  const std::vector<Number> values = coarse ? coarse_values(range) : std::vector<Number>{};
  const size_t first = dataset.kind == Dataset::sparse || (dataset.kind == Dataset::exact && coarse && values[0] == 0);
  Array array(widened(type), sized.shapes[buffer]);
  const uint64_t count = array.size();
  const auto value_at = [&](uint64_t i) {
    const uint64_t bits = random_bits(seed, i);
    if (!coarse) {
      const Number step = (range.high - range.low) * unit_interval(bits);
      return std::min(range.last, range.low + (is_float(type) ? step : std::floor(step)));
    }
    // The ends are where elements get lost. They have one sign, so that losing both cannot go unseen.
    if (dataset.kind >= Dataset::exact && (i == 0 || i + 1 == count)) return values.back();
    if (dataset.kind == Dataset::sparse && (bits >> 8) % std::max<uint64_t>(count / 16, 4) != 0) return values[0];
    if (dataset.kind == Dataset::ties && (i == 0 || (bits >> 8) % 4 == 0)) return values[0];
    return values[first + bits % (values.size() - first)];
  };
  parallel_for(count, [&](uint64_t begin, uint64_t end) {
    for (uint64_t i = begin; i < end; ++i) store_element(array, i, type, value_at(i));
  });
  return array;
}

Number relative_allowance(const Rule& rule, Type type) {
  return is_float(type) ? std::max<Number>(rule.relative, Number(rule.ulps) * epsilon(type)) : 0;
}

void nudge_elements(Array& array, const Dataset& dataset, size_t buffer, const SizedPair& sized) {
  const BufferSpec& spec = sized.pair->buffers[buffer];
  if (dataset.nudge == 0 || !is_float(spec.type)) return;
  Number reach = epsilon(spec.type) * (is_narrow_float(spec.type) ? 4 : 128);
  for (const BufferSpec& other : sized.pair->buffers) {
    if (other.check) reach = std::max(reach, std::min(relative_allowance(*other.check, other.type), 0x1p-6L));
  }
  const bool random = spec.fill->kind == DataSource::random || dataset.changes(*sized.pair, buffer);
  const ValueRange range = random ? range_of(dataset, spec, sized.sizes) : ValueRange{-HUGE_VALL, HUGE_VALL, HUGE_VALL};
  for (uint64_t i = 0; i < array.size(); ++i) {
    const Number value = element_value(array, i);
    if (!random && value == std::floor(value)) continue;  // It may be an index or a flag.
    const Number share = 2 * unit_interval(random_bits(uint64_t(std::abs(dataset.nudge)), element_bits(array, i))) - 1;
    const Number moved = value * (1 + reach * (dataset.nudge < 0 ? -share : share));
    store_element(array, i, spec.type, std::clamp(moved, range.low, range.last));
  }
}

}  // namespace twinbench::port
