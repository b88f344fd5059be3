// What `explain` finds out about two sides, as plain data. docs/explain.md describes its JSON.
#pragma once

#include <set>

#include "harness/results/results.hpp"

namespace twinbench::explain {

/// Totals for one line of one side, from the simulator.
struct LineCount {
  std::string route;
  std::string file;
  uint32_t line = 0;
  std::string kind;
  uint64_t requests = 0;  ///< Instructions, each run by one warp.
  /// Sectors of 32 bytes; passes through the banks; branches at which lanes parted; or operations on floats.
  uint64_t transactions = 0;
  uint64_t lanes = 0;  ///< Active lanes, summed over the requests.
  uint64_t bytes = 0;  ///< What those lanes load or store.

  [[nodiscard]] bool is_memory() const {
    return kind.starts_with("global") || kind.starts_with("shared") || kind == "atomic";
  }
};

/// One kernel, as a driver compiled it.
struct CompiledKernel {
  std::string name;
  uint32_t threads = 0;
  uint32_t registers = 0;
  uint32_t shared_bytes = 0;
  uint32_t local_bytes = 0;
  uint32_t resident = 0;                ///< Workgroups on a multiprocessor, as these figures allow; 0 if not known.
  std::string limited_by;               ///< "threads", "workgroups", "registers", "shared memory", or the last two.
  std::map<std::string, uint32_t> mix;  ///< How often each opcode stands in the machine code.
  std::string listing;                  ///< Empty if the machine code is not available.
};

struct SideProfile {
  std::string route;
  uint64_t groups = 0;
  uint64_t groups_counted = 0;  ///< Fewer if the counts are scaled up from a sample; 0 if there are none.
  double time_us = 0;           ///< 0 if it was not timed on an NVIDIA GPU.
  double launch_us = 0;         ///< As many empty launches.
  std::vector<CompiledKernel> kernels;
};

/// Measured on the GPU in the same run.
struct Peaks {
  double copy_gbps = 0;
  double gflops = 0;
  double double_gflops = 0;
  double special_gops = 0;  ///< Of exp2, which takes the same unit as roots and sines.
};

struct Cause {
  std::string kind;   ///< "launch", "source", "compiler" or "runtime"
  std::string name;   ///< "uncoalesced access"
  double us = 0;      ///< Its share of the gap. Negative if it favours the slower side, and 0 without a GPU.
  std::string basis;  ///< "measured", "estimated", or without a GPU, "counted".
  std::string route;
  std::string file;
  uint32_t line = 0;
  std::string evidence;
  std::string advice;
};

struct Source {
  std::string route;
  std::string path;
  std::string text;
};

struct Explanation {
  std::string title;
  std::string gpu;      ///< Empty if nothing was timed.
  std::string verdict;  ///< As `port` gives it.
  std::vector<std::string> faults;
  std::vector<std::string> summary;  ///< A few plain sentences.
  std::vector<std::string> notes;    ///< What was sampled, or was not available.
  std::vector<SideProfile> sides;
  std::vector<LineCount> counts;
  uint64_t useful_bytes = 0;
  Peaks peaks;

  Ratio ratio;             ///< Vulkan's time over CUDA's.
  double imported_us = 0;  ///< CUDA's own binary under Vulkan; 0 if that was not possible.
  double crowded_us = 0;   ///< CUDA with only as many resident workgroups as Vulkan has; 0 if that is no fewer.
  /// The kernels that were held back for that, by their positions on the two sides. Not in the JSON.
  std::set<std::pair<size_t, size_t>> held_back;
  double gap_us = 0;  ///< How much longer the slower side takes; 0 if neither clearly does.
  double unaccounted_us = 0;
  std::vector<Cause> causes;    ///< The largest first.
  std::vector<Source> sources;  ///< Not in the JSON that users get.

  [[nodiscard]] bool is_timed() const { return !gpu.empty(); }
  /// The sum of the counts whose kind starts with `kind`.
  [[nodiscard]] LineCount total(const std::string& route, std::string_view kind) const;
};

/// The counts of memory go into `counts`, and the others into `work`.
std::string explanation_json(const Explanation& explanation, bool with_sources = false);
/// Of what `explanation_json` wrote in this build, with the sources.
Explanation parse_explanation(const std::string& text);

}  // namespace twinbench::explain
