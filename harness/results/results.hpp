// What a run measured, and its stored forms. docs/results.md describes every field.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string_view>

#include "harness/base/format.hpp"
#include "harness/base/text.hpp"
#include "harness/results/caveats.hpp"
#include "harness/results/statistics.hpp"
#include "twinbench/device.hpp"

namespace twinbench {

inline constexpr int results_schema = 1;

enum class Status { pass, fail, unsupported, error };
std::string_view name(Status status);

/// An algorithm's options by the names of their flags: {"op": "sum", "exclusive": "true"}.
using Options = std::map<std::string, std::string>;

/// One problem on one input. Rows with the same subject can be compared.
struct Subject {
  std::string algorithm;
  std::string type;
  Shape shape;
  std::string input;  ///< The generated data's distribution.
  Options options;

  auto operator<=>(const Subject&) const = default;
  /// "scan u32 2^24, op max, exclusive, sorted input". Options at their usual values are left out.
  [[nodiscard]] std::string label() const;
  /// The label's part after the shape: ", op max, exclusive, sorted input".
  [[nodiscard]] std::string particulars() const;
};

struct PassTime {
  std::string name;
  double median_us = 0;
};

/// Wall times, but for the passes.
struct Breakdown {
  double startup_us = 0;
  double compile_us = 0;
  double upload_us = 0;
  double wall_us = 0;  ///< From launch to finish.
  double download_us = 0;
  std::vector<PassTime> passes;
  std::vector<KernelResources> kernels;
};

struct Result {
  Subject subject;
  std::string variant;  ///< For `vendor` and `cpu`, the variant that it is compared with.
  std::string route;
  std::string library;   ///< `vendor` only: "cub".
  std::string baseline;  ///< `vendor` only: the call and the library's version, as in "cub::DeviceScan (CUB 3.0.1)".
  std::string idea;
  Status status = Status::pass;
  std::string reason;  ///< Unless it passed.
  uint64_t bytes = 0;
  uint64_t operations = 0;  ///< Only where arithmetic, and not memory, sets the pace.
  uint64_t scratch_bytes = 0;
  uint64_t passes = 0;
  std::optional<Timing> timing;  ///< Only if it passed.
  double copy_us = 0;            ///< The same API's time to copy as many bytes; 0 if not measured.
  double pack_us = 0;            ///< `fragment` only: into textures and out of them. Neither is part of `timing`.
  double unpack_us = 0;
  std::map<std::string, uint32_t> settings;
  std::vector<std::string> notes;
  std::optional<Breakdown> breakdown;

  /// Whether its route runs this project's compute kernels, which have variants.
  [[nodiscard]] bool is_twin() const { return route == "cuda" || route == "vulkan"; }
  /// 0 without a time.
  [[nodiscard]] double gbps() const;
};

/// One route's time over another's.
struct RatioResult {
  Subject subject;
  std::string variant;
  std::string numerator;
  std::string denominator;
  Ratio ratio;

  /// "vulkan / cuda", "cuda / itself"
  [[nodiscard]] std::string label() const {
    return numerator + " / " + (numerator == denominator ? "itself" : denominator);
  }
};

/// CUDA's output against Vulkan's.
struct TwinResult {
  Subject subject;
  std::string variant;
  bool identical = true;
  uint64_t max_ulps = 0;  ///< The largest value if the outputs have no distance, as a NaN and a number do not.

  /// "bit-identical", "within 2 ULP"
  [[nodiscard]] std::string summary() const;
};

struct ApiInfo {
  std::string api;  ///< "cuda" or "vulkan"
  std::string version;
  std::string driver;
  std::string architecture;
  uint32_t subgroup_width = 0;
  double floor_us = 0;   ///< An empty kernel.
  double copy_gbps = 0;  ///< The copy ceiling.
};

/// The lowest and the highest that were seen, of the multiprocessors and of the memory.
struct Clocks {
  uint32_t core_min_mhz = 0;
  uint32_t core_max_mhz = 0;
  uint32_t memory_min_mhz = 0;
  uint32_t memory_max_mhz = 0;

  [[nodiscard]] Clocks joined(const std::optional<Clocks>& other) const;
};

struct MachineInfo {
  std::string gpu;
  std::string uuid;
  bool software_device = false;
  std::string commit;
  std::string version;  ///< twinbench's.
  std::string date;     ///< UTC, ISO 8601.
  std::string cpu;
  std::string command;
  std::vector<ApiInfo> apis;
  std::map<std::string, std::string> compilers;  ///< "c++", "cuda", "glsl"
  std::map<std::string, std::string> flags;      ///< The same compilers' flags.
  uint64_t seed = 0;
  bool hot = false;
  uint64_t flush_bytes = 0;
  double max_seconds = 0;
  double precision = 0;
  double copy_gbps = 0;          ///< The best of the APIs' ceilings.
  std::string tuning;            ///< The tuning file in use, or empty.
  std::string settings;          ///< What --set gave, or empty.
  std::string limits;            ///< Imposed limits, as --limit takes them, or empty.
  std::optional<Clocks> clocks;  ///< Read at the end of each timing.

  /// The time of an empty kernel in the API that `route` runs on; 0 if it was not measured.
  [[nodiscard]] double floor_us(std::string_view route) const;
};

/// A side of a pair that has no rows.
struct SideNotRun {
  std::string route;
  std::string reason;
};

/// A fault that the simulator found in a kernel.
struct Finding {
  std::string kind;  ///< "race", "barrier", "bounds", "uninitialised" or "undefined"
  std::string route;
  std::string file;
  uint32_t line = 0;        ///< 0 if the code has no line information.
  uint32_t other_line = 0;  ///< Of the other access of a race, or of where a value decided something; else 0.
  std::string message;

  /// "race at kernel.cu:5"
  [[nodiscard]] std::string headline() const;
  /// Adds it unless the list has one of its kind for the same route and lines.
  void add_to(std::vector<Finding>& findings) const;
};

struct Results {
  MachineInfo machine;
  bool complete = true;  ///< False if the run was cut short.
  std::vector<Result> results;
  std::vector<RatioResult> ratios;
  std::vector<TwinResult> twins;
  std::vector<SideNotRun> not_run;
  std::vector<Finding> findings;

  /// Whether a kernel's output was judged; or, if only the reference was asked for, whether that ran.
  [[nodiscard]] bool ran_anything() const;
};

std::string to_json(const Results& results);
/// Throws a usage error that names `source`, the place and the cause; for a newer schema too.
Results parse_results(std::string_view text, const std::string& source);
Results read_results(const std::string& path);

}  // namespace twinbench
