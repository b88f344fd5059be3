// Finds the change to one line's arithmetic that would give the expected values.
#include <algorithm>
#include <cmath>

#include "simulator/history/causes.hpp"
#include "simulator/machine/floats.hpp"

namespace twinbench::sim {
namespace {

using Kind = Variation::Change;
using Blame = Explanation::Cause;

constexpr uint64_t max_replayed_nodes = 1 << 23;

// Whether the variation gives each expected value exactly, or with `closely`, leaves at most a sixteenth of its error.
bool accounts_for_all(const Inquiry& inquiry, const Variation& variation, bool closely) {
  const Scalar type = inquiry.history().output.type;
  for (size_t i = 0; i < inquiry.derivations.size(); ++i) {
    const long double wanted = is_float(type)
                                   ? number_of(encode_float(static_cast<double>(inquiry.expected[i]), type), type)
                                   : inquiry.expected[i];
    const long double before = std::fabs(inquiry.derivations[i].value() - wanted);
    const long double after = std::fabs(inquiry.derivations[i].value_with(variation) - wanted);
    const long double allowed = std::isfinite(before) ? before / 16 : std::fabs(wanted) / 1024;
    if (before == 0 || !(after == 0 || (closely && is_float(type) && after <= allowed))) return false;
  }
  return true;
}

// The lines of the derivation, as many as there is time to try.
std::vector<const SourceLine*> lines_of(const Derivation& derivation) {
  std::set<uint32_t> sites;
  for (const NodeId node : derivation.nodes) sites.insert(derivation.history.nodes[node].site);
  std::vector<const SourceLine*> lines;
  for (const uint32_t site : sites) {
    const Site& at = derivation.history.sites[site];
    const bool known =
        std::any_of(lines.begin(), lines.end(), [&](const SourceLine* line) { return *line == at.where; });
    if (!known && at.kind != Site::Kind::input && lines.size() * derivation.nodes.size() * 16 < max_replayed_nodes)
      lines.push_back(&at.where);
  }
  return lines;
}

// The longest run of sums in which each takes the one before it, among those on the node's line.
size_t accumulated_terms(const Derivation& derivation, NodeId sum) {
  const History& history = derivation.history;
  std::unordered_map<NodeId, size_t> lengths;
  size_t longest = 0;
  for (const NodeId node : derivation.nodes) {
    const Site& site = history.site_of(node);
    if (site.kind != Site::Kind::operation) continue;
    size_t length = 0;
    for (const NodeId operand : history.operands_of(node)) length = std::max(length, lengths[operand]);
    const Op op = site.instruction.op;
    const bool adds = (op == Op::add || op == Op::multiply_add) && site.where == history.site_of(sum).where;
    longest = std::max(longest, lengths[node] = length + (adds ? 1 : 0));
  }
  return longest;
}

Explanation describe_lost_precision(const Inquiry& inquiry, NodeId node, const std::string& at) {
  const Site& site = inquiry.history().site_of(node);
  const std::string type = type_name(site.type);
  const std::string step = describe_node(inquiry.history(), node);
  if (const size_t terms = accumulated_terms(inquiry.derivations.front(), node); terms > 4) {
    return {Blame::precision, site.where,
            at + "a sum of " + std::to_string(terms) + " terms is kept in " + type +
                ", which is too narrow an accumulator. It first rounds at " + step +
                ". Accumulate in a wider type, or add in a tree."};
  }
  return {Blame::precision, site.where,
          at + "rounding to " + type + " loses the difference: " + step +
              ". Compute this in a wider type, or rearrange it so that nothing cancels."};
}

Explanation describe_variation(const Inquiry& inquiry, const Variation& variation) {
  const NodeId node = inquiry.derivations.front().first_changed(variation);
  const Site& site = inquiry.history().site_of(node);
  const std::string at = "At " + inquiry.place(node) + ", ";
  const std::string step = describe_node(inquiry.history(), node);
  const std::string gives = " gives the value of " + inquiry.reference + ".";
  constexpr const char* directions[] = {"to the nearest, with halves to even,", "towards zero", "down", "up",
                                        "to the nearest, with halves away from zero,"};
  switch (variation.change) {
    case Kind::fuse:
      return {Blame::fusion, site.where,
              at + "the product " + step +
                  " is rounded before it is added, so the arithmetic is not fused, while that of " + inquiry.reference +
                  " is. Write fma() on both sides, or keep both from fusing with --math strict."};
    case Kind::unfuse:
      return {Blame::fusion, site.where,
              at + step + " is fused, and so rounded once, while " + inquiry.reference +
                  " rounds the product first. Write fma() on both sides, or keep both from fusing with --math strict."};
    case Kind::written_literal:
      return {Blame::precision, site.where,
              at + "the literal " + step + " has too little precision. The decimal number in full precision" + gives +
                  " In GLSL, a double literal ends in LF."};
    case Kind::narrow_literal:
      return {Blame::precision, site.where,
              at + "the literal " + step + " has double precision. The same literal in single precision" + gives +
                  " In CUDA, a float literal ends in f."};
    case Kind::other_sign:
      return {Blame::signedness, site.where,
              at + step + " takes its operand as " +
                  (is_signed(site.instruction.op == Op::convert ? site.instruction.from : site.instruction.type)
                       ? "signed. Taking it as unsigned"
                       : "unsigned. Taking it as signed") +
                  gives};
    case Kind::saturate:
      return {Blame::rounding, site.where, at + "the conversion " + step + " wraps around. Clamping it" + gives};
    case Kind::widen:
      return {Blame::precision, site.where,
              at + step + " overflows " + std::to_string(bits_of(site.type)) + " bits. A wider integer" + gives};
    case Kind::exact:
      return describe_lost_precision(inquiry, node, at);
    default:
      return {Blame::rounding, site.where,
              at + step + " rounds in another direction. Rounding " +
                  (site.instruction.op == Op::remainder ? "the quotient " : "") +
                  directions[static_cast<int>(variation.change) - static_cast<int>(Kind::round_nearest_even)] + gives};
  }
}

}  // namespace

std::optional<Explanation> blame_arithmetic(const Inquiry& inquiry) {
  std::vector<const SourceLine*> lines = lines_of(inquiry.derivations.front());
  lines.push_back(nullptr);
  // The narrower a change, the more it tells. So one that is exact comes before one that is close.
  constexpr Kind exactly[] = {Kind::fuse,
                              Kind::unfuse,
                              Kind::written_literal,
                              Kind::narrow_literal,
                              Kind::round_down,
                              Kind::round_toward_zero,
                              Kind::round_half_away,
                              Kind::round_nearest_even,
                              Kind::round_up,
                              Kind::other_sign,
                              Kind::saturate,
                              Kind::widen};
  constexpr Kind closely[] = {Kind::fuse, Kind::unfuse, Kind::written_literal, Kind::narrow_literal, Kind::exact};
  for (const std::span<const Kind> changes : {std::span<const Kind>(exactly), std::span<const Kind>(closely)}) {
    for (const Kind change : changes) {
      for (const SourceLine* line : lines) {
        if (accounts_for_all(inquiry, {change, line}, changes.data() == closely))
          return describe_variation(inquiry, {change, line});
      }
    }
  }
  return std::nullopt;
}

}  // namespace twinbench::sim
