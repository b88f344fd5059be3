// What the simulator's checks report.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace twinbench::sim {

enum class FindingKind : uint8_t { race, barrier, bounds, uninitialised, undefined };

/// As the result file spells it.
const char* name_of(FindingKind kind);

struct SourceLine {
  std::string file;
  uint32_t line = 0;  ///< 0 if there is none.
  bool operator==(const SourceLine&) const = default;
};

struct Finding {
  FindingKind kind = FindingKind::race;
  /// The later access of a race; the place where an uninitialised or undefined value arose.
  SourceLine where;
  /// The earlier access of a race; the place where such a value decided something; the other barrier, or the exit.
  SourceLine other;
  std::string message;   ///< Whole sentences, with the lines, threads, variable, element and usual remedy.
  bool is_note = false;  ///< Harmless, such as writes that all store one value. It must not change a verdict.
};

/// Adds it unless the list has one of its kind for the same lines.
void add_finding(std::vector<Finding>& findings, Finding finding);

}  // namespace twinbench::sim
