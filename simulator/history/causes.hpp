// Tests of the known causes of a wrong value. Each gives nothing unless its cause accounts for the difference.
#pragma once

#include <optional>

#include "simulator/history/derivation.hpp"

namespace twinbench::sim {

/// One side's wrong elements, and what they should be.
struct Inquiry {
  std::vector<Derivation> derivations;
  std::vector<long double> expected;
  std::string side;       ///< "the shader"
  std::string reference;  ///< "the answer", or the other side.

  [[nodiscard]] const History& history() const { return derivations.front().history; }
  /// "line 9 of the shader"
  [[nodiscard]] std::string place(NodeId node) const;
};

/// Replays the history with one line's arithmetic changed, in each way in which two languages or two programs differ.
std::optional<Explanation> blame_arithmetic(const Inquiry& inquiry);
std::optional<Explanation> blame_ties(const Inquiry& inquiry);
std::optional<Explanation> blame_lost_elements(const Inquiry& inquiry);

/// "x[3], x[7 to 9] and 12 more"
std::string list_elements(const std::string& buffer, const std::vector<uint64_t>& elements);

}  // namespace twinbench::sim
