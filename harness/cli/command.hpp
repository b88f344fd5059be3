// A command is plain data. To add one: write its file, declare it below, and list it in commands.cpp.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/machine/backends.hpp"
#include "twinbench/error.hpp"

namespace twinbench {

inline constexpr int exit_ok = 0;
inline constexpr int exit_mismatch = 1;
inline constexpr int exit_usage = 2;
inline constexpr int exit_unavailable = 3;
inline constexpr int exit_device = 4;
inline constexpr int exit_interrupted = 130;
inline constexpr int exit_closed_pipe = 141;

constexpr int exit_code(Failure failure) {
  if (failure == Failure::unavailable) return exit_unavailable;
  return failure == Failure::device ? exit_device : exit_usage;
}

struct Flag {
  std::string name;   ///< "--route"
  std::string value;  ///< How the help names its value, "LIST"; empty for a switch.
  std::string help;
  std::vector<std::string> choices;  ///< For a shell to complete.
};
using Flags = std::vector<Flag>;

/// Joins groups of flags: `machine_flags() + Flags{{"--hot", "", "..."}}`.
Flags operator+(Flags first, const Flags& second);

/// All the words of a command line that are not flags.
struct Positionals {
  static constexpr uint32_t many = ~0U;
  std::string name;  ///< "ALGORITHM..."; empty if the command takes none.
  std::string help;
  uint32_t least = 0;
  uint32_t most = 0;
  std::vector<std::string> choices;  ///< For a shell to complete, beside files.
};

/// A parsed command line. Every accessor takes the flag with its dashes, and throws a usage error for a bad value.
struct Arguments {
  std::vector<std::string> positionals;
  std::map<std::string, std::vector<std::string>> flags;  ///< Each value of each flag that was given.
  std::string line;                                       ///< The whole command, quoted for a shell.
  const Backends* backends = &built_backends();           ///< Tests bring their own.

  [[nodiscard]] bool has(const std::string& flag) const { return flags.contains(flag); }
  /// Refuses a flag that was given twice.
  [[nodiscard]] std::optional<std::string> text(const std::string& flag) const;
  /// The value of each of these flags that was given.
  [[nodiscard]] std::vector<std::string> texts(const std::vector<std::string>& names) const;
  /// Every value, split at commas. Empty if the flag was not given.
  [[nodiscard]] std::vector<std::string> list(const std::string& flag) const;
  /// Takes "1000" and "2^10".
  [[nodiscard]] std::optional<uint64_t> integer(const std::string& flag, uint64_t least = 0,
                                                uint64_t most = ~uint64_t{0}) const;
  /// Finite.
  [[nodiscard]] std::optional<double> real(const std::string& flag) const;
};

struct Command {
  std::string name;
  std::string summary;                ///< One line.
  std::vector<std::string> examples;  ///< Whole command lines.
  Positionals positionals;
  Flags flags;
  /// Returns the exit code, or throws an `Error`, which is printed and turned into one.
  int (*run)(const Arguments&) = nullptr;
};

const std::vector<Command>& commands();

std::string quoted_for_shell(const std::string& word);

/// Parses and runs a command line, less the program's name. Prints any error, and returns the exit code.
int run_command_line(const std::vector<std::string>& words, const Backends& backends = built_backends());

Command compare_command();
Command show_command();
Command check_command();
Command tune_command();
Command list_command();
Command doctor_command();
Command lesson_command();
Command report_command();
Command diff_command();
Command run_command();
Command port_command();
Command translate_command();
Command explain_command();
Command mark_command();
Command examples_command();
Command completion_command();

}  // namespace twinbench
