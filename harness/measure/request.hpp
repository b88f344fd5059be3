// What `compare`, `check` and `tune` are all asked: which cases to make, and where and how to run them.
#pragma once

#include <exception>

#include "harness/machine/machine.hpp"
#include "harness/problems/problem.hpp"

namespace twinbench {

/// How a command was given, as text for result files and reports to quote. None of it changes what runs.
struct Invocation {
  std::string command;
  std::string limits;     ///< As --limit gave them.
  std::string settings;   ///< As --set gave them.
  std::string reproduce;  ///< The flags that a command needs beside a case's own to run it again: " --device 1".

  void record(MachineInfo& machine) const;
};

/// An empty list leaves that choice to the command.
struct CaseRequest {
  std::vector<const Algorithm*> algorithms;
  std::vector<std::string> variants;  ///< Names, or "all". A name need only belong to one of the algorithms.
  std::vector<Type> types;
  std::vector<Shape> sizes;
  std::vector<Distribution> distributions;
  uint64_t seed = 1;
  OptionTexts options;

  MachineRequest machine;
  std::optional<std::string> tuning_file;  ///< As `SavedTuning` takes it.
  Tuning settings;                         ///< They replace the tuning file's.
  Invocation invocation;

  /// Throws a usage error for a variant or an option that none of `among` has, and for a bad value of an option.
  void validate(const std::vector<const Algorithm*>& among) const;
  /// A task without a shape for each type and each choice of options. By default, the type is the problem's own.
  [[nodiscard]] std::vector<Task> unsized_tasks(const Algorithm& algorithm) const;
};

/// What every command's work leaves, beside its own results.
struct WorkReport {
  uint64_t validation_messages = 0;
  /// Why the results are not complete: Ctrl-C, a lost device, or what a callback threw. Null if they are complete.
  std::exception_ptr stopped_by;

  /// Does `work` on `machine`, and keeps whatever stops it, so that the caller can still save what has finished.
  void keep_outcome(const Machine& machine, const std::function<void()>& work);
};

/// The algorithm's variants that `names` select, from the plainest; with no names, those that `fallback` selects, or
/// else the last.
std::vector<const Variant*> select_variants(const Algorithm& algorithm, const std::vector<std::string>& names,
                                            const std::string& fallback);

/// How result files name a case. `input` is the distribution, and is empty for a user's own data.
Subject subject_of(const Algorithm& algorithm, const Task& task, std::string_view input);
/// The contender's row for that case, with nothing measured yet.
Result blank_row(const Contender& contender, Subject subject);

/// As `--set` takes them: "scan.threads=256,scan.vectors=16".
std::string format_settings(const Tuning& settings);
/// The name of one of `settings` that no row's plan consulted.
std::optional<std::string> unused_setting(const Tuning& settings, const Results& results);

}  // namespace twinbench
