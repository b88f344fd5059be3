#include "harness/results/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "harness/results/caveats.hpp"

namespace twinbench {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double noisy_above = 0.02;
constexpr double drift_above = 0.02;
constexpr double near_floor_below = 2;

/// The 97.5th percentile of Student's t.
double student_t(size_t degrees) {
  constexpr std::array first{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306};
  if (degrees <= first.size()) return first.at(degrees - 1);
  return 1.96 + 2.37 / double(degrees) + 3.2 / double(degrees * degrees);
}

std::vector<double> block_medians(const Timing& timing) {
  const std::span<const double> samples = timing.samples_us;
  const size_t block = std::max<size_t>(timing.block, 1);
  std::vector<double> medians;
  for (size_t start = 0; start < samples.size(); start += block) {
    medians.push_back(median(samples.subspan(start, std::min(block, samples.size() - start))));
  }
  return medians;
}

/// Whether the first and last thirds of the run lie wholly apart, as they do when a clock changes.
bool drifts(std::span<const double> blocks) {
  const size_t third = blocks.size() / 3;
  if (third < 2) return false;
  const auto [early_low, early_high] = std::ranges::minmax(blocks.first(third));
  const auto [late_low, late_high] = std::ranges::minmax(blocks.last(third));
  return late_low > early_high * (1 + drift_above) || early_low > late_high * (1 + drift_above);
}

}  // namespace

double median(std::span<const double> values) {
  if (values.empty()) return 0;
  std::vector<double> sorted(values.begin(), values.end());
  std::sort(sorted.begin(), sorted.end());
  return std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
}

// The Tukey-McLaughlin interval over the logarithms of the blocks' medians. It clamps the outer fifth at each end, so
// a block that another process disturbed widens the interval no more than it moves the median.
double uncertainty(const Timing& timing) {
  std::vector<double> logs = block_medians(timing);
  std::sort(logs.begin(), logs.end());
  const size_t count = logs.size();
  const size_t trimmed = count / 5;
  if (count < 2 || logs[trimmed] <= 0) return infinity;
  const double low = logs[trimmed];
  const double high = logs[count - 1 - trimmed];
  for (double& value : logs) value = std::log(std::clamp(value, low, high));
  const double mean = std::accumulate(logs.begin(), logs.end(), 0.0) / double(count);
  double squares = 0;
  for (const double value : logs) squares += (value - mean) * (value - mean);
  const size_t kept = count - 2 * trimmed;
  constexpr double median_over_trimmed_mean = 1.17;  // their standard errors, for normal noise
  return median_over_trimmed_mean * student_t(kept - 1) * std::sqrt(squares / double(kept * (kept - 1)));
}

Timing summarise(std::vector<double> samples_us, uint32_t block, double floor_us) {
  Timing timing{median(samples_us), std::move(samples_us), block};
  const std::vector<double> blocks = block_medians(timing);
  if (blocks.size() > 1 && uncertainty(timing) > noisy_above) timing.flags.emplace_back(name(Caveat::noisy));
  if (drifts(blocks)) timing.flags.emplace_back(name(Caveat::drift));
  if (timing.median_us < near_floor_below * floor_us) timing.flags.emplace_back(name(Caveat::near_floor));
  return timing;
}

std::string_view name(Speed speed) { return std::array{"faster", "slower", "no clear difference"}.at(size_t(speed)); }

Speed Ratio::verdict(double margin) const {
  if (low > 1 + margin) return Speed::slower;
  return high < 1 / (1 + margin) ? Speed::faster : Speed::unclear;
}

Ratio ratio_of(const Timing& numerator, const Timing& denominator) {
  if (numerator.median_us <= 0 || denominator.median_us <= 0) return {1, 0, infinity};
  const double value = numerator.median_us / denominator.median_us;
  const double spread = std::exp(std::hypot(uncertainty(numerator), uncertainty(denominator)));
  return {value, value / spread, value * spread};
}

}  // namespace twinbench
