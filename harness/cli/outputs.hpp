// The result files that a command writes.
#pragma once

#include "harness/cli/command.hpp"
#include "harness/report/report.hpp"
#include "harness/results/results.hpp"

namespace twinbench {

/// --json, --csv, --html
Flags output_flags();
/// The files that those flags name. Make it before the work starts: it refuses a path that cannot be written.
class ResultFiles {
 public:
  /// `inputs` are the files that the command reads, which no result may replace.
  explicit ResultFiles(const Arguments& arguments, std::vector<std::string> inputs = {});
  /// `sources` are a user's own, for the page to show.
  void write(const Results& results, const std::vector<SourceSet>& sources = {}) const;
  /// Writes the JSON alone, for a run that goes on; but not into a pipe, which would get it twice.
  void checkpoint(const Results& results) const;

 private:
  std::optional<std::string> json_;
  std::optional<std::string> csv_;
  std::optional<std::string> html_;
};

}  // namespace twinbench
