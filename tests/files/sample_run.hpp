// Made-up results, for the tests of reports and of `diff`.
#pragma once

#include "harness/results/results.hpp"

namespace twinbench::test {

/// Twenty samples around `median_us`, up to `noise` of it away.
inline Timing timing(double median_us, double noise = 0.001) {
  std::vector<double> samples(20);
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = median_us * (1 + noise * (double(i * 7 % 20) / 9.5 - 1));
  return summarise(samples);
}

inline void add_case(Results& run, const std::string& algorithm, uint64_t size,
                     const std::map<std::string, double>& times) {
  const Subject subject{algorithm, "f32", {size}};
  for (const auto& [route, time] : times) {
    run.results.push_back({.subject = subject,
                           .variant = "tuned",
                           .route = route,
                           .library = route == "vendor" ? "cub" : "",
                           .bytes = 8 * size,
                           .timing = timing(time),
                           .copy_us = 80});
    for (const auto& [other, other_time] : times) {
      if (route == other || route == "vendor" || other == "vulkan") continue;
      run.ratios.push_back({subject, "tuned", route, other, ratio_of(timing(time), timing(other_time))});
    }
  }
  run.twins.push_back({subject, "tuned", algorithm != "stencil", 2});
}

inline Results sample_run(const std::string& gpu = "Test GPU") {
  Results run{{.gpu = gpu,
               .command = "twinbench compare",
               .apis = {{"cuda", "13", "580"}, {"vulkan", "1.4", "580"}},
               .copy_gbps = 3000}};
  add_case(run, "scan", 1 << 24, {{"cuda", 90}, {"vulkan", 120}, {"vendor", 100}});
  add_case(run, "scan", 1 << 20, {{"cuda", 10}, {"vulkan", 8}, {"vendor", 20}});
  add_case(run, "stencil", 1 << 24, {{"cuda", 100}, {"vulkan", 100}});
  return run;
}

}  // namespace twinbench::test
