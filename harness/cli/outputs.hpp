// The result files that a command writes.
#pragma once

#include <list>

#include "harness/base/whole_file.hpp"
#include "harness/cli/command.hpp"
#include "harness/report/report.hpp"
#include "harness/results/results.hpp"

namespace twinbench {

/// --json, --csv, --html
Flags output_flags();

/// Reserves the file that a flag such as --svg names, if it was given. Refuses a name that promises another format.
std::optional<std::string> reserve_document(const Arguments& arguments, const std::string& flag,
                                            OutputUse use = OutputUse::replace);

/// The files of `output_flags`. Only a run that finished, and ran something, replaces a file that was there before.
/// The rows of a run that was cut short then go to FILE.partial, beside the JSON file, where `resume` finds them.
class ResultFiles {
 public:
  /// Make it before the work starts: it refuses a path that cannot be written, or that another run is writing.
  /// `inputs` are files that the command will read later, or in another process.
  explicit ResultFiles(const Arguments& arguments, const std::vector<std::string>& inputs = {});

  /// With --resume, the rows that earlier runs left, if any. Refuses rows that were not measured as `now` will be.
  std::optional<Results> resume(const MachineInfo& now);

  /// `sources` are a user's own, for the page to show, unless `page` takes its place. It tells the user of each file
  /// that it leaves as it was.
  void write(const Results& results, const std::vector<SourceSet>& sources = {}, const std::string& page = "") const;
  void write(std::span<const lessons::LessonResult> lessons, const std::string& command_line, bool complete) const;
  /// `write`, on the way out of a run that was cut short. An error is only printed, so as not to hide that cause.
  void save_unfinished(const Results& results, bool resumable) const;
  /// Writes the JSON alone, for a run that goes on; but not into a pipe, which would get it twice.
  void checkpoint(const Results& results) const;
  /// Where the rows of a run that is cut short go; nothing without --json.
  [[nodiscard]] std::optional<std::string> checkpoint_path() const;

 private:
  struct Output {
    std::string path;
    bool occupied = false;  ///< It held something when this run began.
  };
  std::optional<Output> reserve(const Arguments& arguments, const std::string& flag, OutputUse use);
  /// `unfit` says why the run may not replace an earlier file, or is empty if it may.
  static bool may_write(const std::optional<Output>& output, std::string_view unfit);

  bool resuming_;
  std::list<FileLock> locks_;
  std::optional<Output> json_;
  std::optional<Output> csv_;
  std::optional<Output> html_;
  std::string partial_;             ///< Empty unless the JSON goes to a regular file.
  std::optional<Results> earlier_;  ///< With --resume, what the JSON file held.
};

}  // namespace twinbench
