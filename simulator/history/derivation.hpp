// The part of a history that led to one element, and what it would give if some operation were different.
#pragma once

#include "simulator/history/recording.hpp"

namespace twinbench::sim {

/// A change to the operations of one source line, or of all.
struct Variation {
  enum class Change : uint8_t {
    none,
    exact,            ///< Floats are not rounded.
    fuse,             ///< Products are not rounded before they are added.
    unfuse,           ///< Products are.
    written_literal,  ///< A literal has the decimal value that was written.
    narrow_literal,   ///< An f64 literal is rounded to f32.
    round_nearest_even,
    round_toward_zero,
    round_down,  ///< For an integer division too, whose remainder then has the divisor's sign.
    round_up,
    round_half_away,
    other_sign,
    saturate,  ///< A narrowing conversion clamps instead of wrapping.
    widen,     ///< Integers do not overflow.
  };
  Change change = Change::none;
  const SourceLine* line = nullptr;  ///< Null for all.
};

class Derivation {
 public:
  /// Of a traced element that was stored.
  Derivation(const History& recorded, size_t traced);

  [[nodiscard]] long double value() const;
  /// Branches and addresses stay as they were.
  [[nodiscard]] long double value_with(const Variation& variation) const;
  /// The first node that the variation changes, or `no_node`.
  [[nodiscard]] NodeId first_changed(const Variation& variation) const;
  /// The nodes of the input elements that reach the result, by buffer and element.
  [[nodiscard]] std::map<std::string, std::map<uint64_t, NodeId>> inputs() const;

  const History& history;
  std::string element;  ///< "y[3]"
  NodeId store;
  std::vector<NodeId> nodes;  ///< In order. The last is the result.

 private:
  long double replay(const Variation& variation, NodeId& changed) const;

  std::vector<std::array<uint32_t, 3>> operand_positions_;  ///< One more than the position in `nodes`, or 0.
};

long double number_of(uint64_t bits, Scalar type);
long double number_of(const History& history, NodeId node);
std::string number_text(long double number, Scalar type);
std::string type_name(Scalar type);
/// "x[3]", or "2 * 3.5 = 7"
std::string describe_node(const History& history, NodeId node);
/// The input element that the node is a copy of, seen through choices and conversions. Otherwise `no_node`.
NodeId copied_input(const History& history, NodeId node);

}  // namespace twinbench::sim
