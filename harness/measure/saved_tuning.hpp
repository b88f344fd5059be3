// The file in which `twinbench tune` keeps its winners, and their use by later runs. docs/tuning.md describes it.
#pragma once

#include <set>

#include "harness/base/progress.hpp"
#include "harness/problems/options.hpp"

namespace twinbench {

inline constexpr int tuning_schema = 1;

/// The best launch settings of one `tuned` variant, for one task on one GPU in one API.
struct TuningEntry {
  std::string gpu;
  std::string api;
  std::string algorithm;
  std::string type;
  Shape shape;
  OptionTexts options;
  Tuning settings;  ///< Those that differ from the defaults.
  std::string driver;
  double default_us = 0;
  double tuned_us = 0;

  /// An entry with everything that says what it is for, and no settings or times.
  static TuningEntry about(const Capabilities& device, const Algorithm& algorithm, const Task& task);
};

std::string tuning_to_json(const std::vector<TuningEntry>& entries);
/// Throws a usage error that names `source`, the place and the cause; for a newer schema too.
std::vector<TuningEntry> parse_tuning(std::string_view text, const std::string& source);

class SavedTuning {
 public:
  /// No file, and so the built-in defaults.
  SavedTuning() = default;
  /// Reads the file `named`, or else the one that $TWINBENCH_TUNING names, or else the user's own if there is one.
  /// The name "none" means no file. With `to_update`, a named file need not exist yet.
  explicit SavedTuning(const std::optional<std::string>& named, Progress progress = {}, bool to_update = false);

  /// Empty for `--tuning none`.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// The path once `settings` has taken something from the file or `save` has added to it; until then, empty.
  [[nodiscard]] std::string path_in_use() const { return used_ ? path_ : ""; }

  /// `overrides`, over the settings that were tuned at the nearest size, if one is near and they still make a plan.
  /// The first time that the file is used, a notice names it.
  Tuning settings(const Capabilities& device, const Algorithm& algorithm, const Variant& variant, const Task& task,
                  Tuning overrides = {});

  /// Replaces any entry for the same task, GPU and API, and writes the file whole.
  void save(TuningEntry entry);

 private:
  Progress progress_;
  std::string path_;
  std::vector<TuningEntry> entries_;
  std::set<size_t> left_out_;  ///< The entries that a notice has said are not used.
  bool used_ = false;
};

}  // namespace twinbench
