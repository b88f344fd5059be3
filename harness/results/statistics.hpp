// Medians, and ratios with their uncertainty.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace twinbench {

struct Timing {
  double median_us = 0;
  std::vector<double> samples_us;  ///< In the order taken.
  uint32_t block = 1;              ///< This many samples in a row ran as one submission.
  std::vector<std::string> flags;  ///< Any of "noisy", "drift" and "near-floor".
  uint32_t runs_in_sample = 0;     ///< If a sample is the mean of several runs.
};

/// 0 for no values.
double median(std::span<const double> values);

/// Half the width of the median's 95% interval, as a fraction of it. Samples of one block share their luck, so blocks
/// are the units. Infinite with fewer than two.
double uncertainty(const Timing& timing);

/// Sets the median, and the flags that the samples earn. `floor_us` is the time of an empty kernel, or 0.
Timing summarise(std::vector<double> samples_us, uint32_t block = 1, double floor_us = 0);

enum class Speed { faster, slower, unclear };
/// "faster", "slower" or "no clear difference"
std::string_view name(Speed speed);

/// One median over another, with a 95% interval. If either has a single block, `low` is 0 and `high` is infinite.
struct Ratio {
  double value = 0;
  double low = 0;
  double high = 0;

  /// Of the numerator. It is clear only if the whole interval is more than `margin` away from 1.
  [[nodiscard]] Speed verdict(double margin = 0.005) const;
};

Ratio ratio_of(const Timing& numerator, const Timing& denominator);

}  // namespace twinbench
