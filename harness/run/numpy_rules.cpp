#include "harness/run/numpy_rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/convert.hpp"
#include "twinbench/error.hpp"
#include "twinbench/options.hpp"

namespace twinbench {
namespace {

/// Their counts take 1 GiB.
constexpr uint64_t most_automatic_bins = uint64_t{1} << 28;

bool has_option(const Algorithm& algorithm, const OptionInfo& option) {
  return std::ranges::count(algorithm.options, option.name, &OptionInfo::name) != 0;
}

/// The first element at which the running sum is past the range of `T`. With `whole`, only the last sum counts.
template <class T>
std::optional<uint64_t> first_overflow(std::span<const T> values, bool whole) {
  T sum = 0;
  int64_t wraps = 0;
  for (uint64_t i = 0; i < values.size(); ++i) {
    if (__builtin_add_overflow(sum, values[i], &sum)) wraps += values[i] > 0 ? 1 : -1;
    if (wraps != 0 && (!whole || i + 1 == values.size())) return i;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Type> widen_for_sums(const Algorithm& algorithm, const Task& task, std::vector<Array>& inputs) {
  Array& values = inputs[0];
  if (!has_option(algorithm, option::op) || task[option::op] != Op::sum || is_float(values.type())) return std::nullopt;
  const Type wide = is_signed_integer(values.type()) ? Type::i64 : Type::u64;
  if (values.type() != wide) values = convert(values, wide).array;

  const bool whole = !has_option(algorithm, option::exclusive);
  const auto require_fit = [&](uint64_t begin, uint64_t end, const std::string& where) {
    const uint64_t terms = end - begin - (task[option::exclusive] && end != begin ? 1 : 0);
    const auto overflow = wide == Type::i64
                              ? first_overflow<int64_t>(values.as<int64_t>().subspan(begin, terms), whole)
                              : first_overflow<uint64_t>(values.as<uint64_t>().subspan(begin, terms), whole);
    if (!overflow) return;
    throw Error(Failure::usage, fmt::format("the sum of the first {0} values{2} does not fit in 64 bits ({1}); --type "
                                            "f64 would round it, and --type {1} would wrap it",
                                            *overflow + 1, name(wide), where));
  };
  if (!has_option(algorithm, option::rows)) {
    require_fit(0, std::min(values.size(), task.given(option::count).value_or(values.size())), "");
    return wide;
  }
  // Offsets that are out of order are refused later.
  uint64_t begin = 0;
  for (uint64_t row = 0; row + 1 < inputs[1].size(); ++row) {
    const uint64_t end = std::clamp(element_bits(inputs[1], row + 1), begin, values.size());
    require_fit(begin, end, fmt::format(" of row {}", row));
    begin = end;
  }
  return wide;
}

void fit_bins(const Algorithm& algorithm, Task& task, const Array& values, const Progress& progress) {
  if (!has_option(algorithm, option::bins) || is_float(values.type())) return;
  const std::optional<uint32_t> given = task.given(option::bins);
  const uint64_t limit = given ? *given : most_automatic_bins;
  uint64_t needed = task[option::bins];
  uint64_t outside = 0;
  uint64_t first_outside = 0;
  with_type(values.type(), [&]<class T>(T) {
    const std::span<const T> all = values.as<T>();
    for (uint64_t i = 0; i < all.size(); ++i) {
      const auto bin = static_cast<uint64_t>(all[i]);  // A negative value becomes a huge one.
      if (bin < limit) needed = std::max(needed, bin + 1);
      if (bin >= limit && outside++ == 0) first_outside = i;
    }
  });
  task.set(option::bins, static_cast<uint32_t>(needed));
  if (outside == 0) return;
  if (!given) {
    throw Error(Failure::usage, fmt::format("element {} is {}, but {} has a bin for each value from 0, up to 2^28 "
                                            "bins; with --bins N it counts 0 to N - 1, and leaves out the rest",
                                            first_outside, spell_element(values, first_outside), algorithm.name));
  }
  progress.notice(fmt::format("{} of {} values fall outside the bins, 0 to {}, and are not counted", outside,
                              values.size(), limit - 1));
}

bool ignores_order(const Algorithm& algorithm) {
  return std::ranges::count(std::array{"reduce", "sort", "unique", "histogram"}, algorithm.name) != 0;
}

bool works_on_planes(const Algorithm& algorithm) {
  return has_option(algorithm, option::boundary) || algorithm.name == "transpose";
}

}  // namespace twinbench
