// Puts an explanation together: where two sides part, or where one side's value comes from, and the cause if it is
// known.
#include <algorithm>
#include <cmath>

#include "simulator/checks/wording.hpp"
#include "simulator/history/causes.hpp"
#include "simulator/machine/arithmetic.hpp"

namespace twinbench::sim {
namespace {

std::optional<Explanation> blame_unwritten(const History& history, const std::string& side) {
  const auto missing = std::find(history.results.begin(), history.results.end(), no_node);
  if (missing == history.results.end()) return std::nullopt;
  const uint64_t element = history.output.elements[missing - history.results.begin()];
  return Explanation{Explanation::Cause::unwritten,
                     {},
                     "No thread of " + side + " writes " + list_elements(history.output.name, {element}) +
                         ". Check the size of the grid, and the test that guards the write."};
}

Inquiry inquiry_into(const History& history, const std::string& side, const std::string& reference) {
  Inquiry inquiry{.side = side, .reference = reference};
  for (size_t i = 0; i < history.results.size(); ++i) inquiry.derivations.emplace_back(history, i);
  return inquiry;
}

std::string sources_text(const Derivation& derivation) {
  std::string text;
  for (const auto& [buffer, reaching] : derivation.inputs()) {
    std::vector<uint64_t> elements;
    for (const auto& [element, node] : reaching) elements.push_back(element);
    text += (text.empty() ? "" : ", and ") + list_elements(buffer, elements);
  }
  return text;
}

// The comparison that the thread last branched on before it stored the element.
NodeId last_comparison(const Derivation& derivation) {
  const History& history = derivation.history;
  NodeId test = history.nodes[derivation.store].operands[1];
  while (test != no_node && history.site_of(test).kind == Site::Kind::operation &&
         history.site_of(test).instruction.op == Op::bit_not)
    test = history.nodes[test].operands[0];
  return history.site_of(test).instruction.op == Op::compare ? test : no_node;
}

bool is_tie(const History& history, NodeId comparison) {
  return std::binary_search(history.ties.begin(), history.ties.end(), comparison);
}

// A comparison on the way that met equal operands for every wrong element, so that < and <= would differ.
std::optional<Explanation> blame_boundary(const Inquiry& inquiry) {
  const History& history = inquiry.history();
  NodeId found = no_node;
  for (const Derivation& derivation : inquiry.derivations) {
    const auto tie = std::find_if(derivation.nodes.rbegin(), derivation.nodes.rend(),
                                  [&](NodeId node) { return is_tie(history, node); });
    const NodeId node = tie != derivation.nodes.rend() ? *tie : last_comparison(derivation);
    const uint8_t relations = history.site_of(node).instruction.relations;
    const bool orders = ((relations & Relation::less) != 0) != ((relations & Relation::greater) != 0);
    if (!is_tie(history, node) || !orders ||
        (found != no_node && history.nodes[found].site != history.nodes[node].site))
      return std::nullopt;
    if (found == no_node) found = node;
  }
  const Site& site = history.site_of(found);
  return Explanation{Explanation::Cause::ties, site.where,
                     "For each wrong element that was followed, the comparison at " + inquiry.place(found) +
                         " meets a tie: both its operands are " +
                         value_text(history.nodes[history.nodes[found].operands[0]].bits, site.instruction.type) +
                         " for " + inquiry.derivations.front().element +
                         ". Check whether it should hold for equal values."};
}

Explanation describe_origin_of(const Inquiry& inquiry) {
  const Derivation& derivation = inquiry.derivations.front();
  const History& history = derivation.history;
  const NodeId result = derivation.nodes.back();
  const std::string sources = sources_text(derivation);
  std::string text = "In " + inquiry.side + ", " + derivation.element + " is written at " +
                     line_name(history.site_of(derivation.store).where);
  if (history.site_of(result).kind == Site::Kind::operation)
    text += ", after " + describe_node(history, result) + " at " + line_name(history.site_of(result).where);
  if (!sources.empty())
    text += (history.site_of(result).kind == Site::Kind::input ? ". It is a copy of " : ". It is made from ") + sources;
  return {Explanation::Cause::unknown, history.site_of(derivation.store).where, text + "."};
}

// A side's values, and for each node a hash of the input elements that went into it.
class Side {
 public:
  explicit Side(const Derivation& derivation) : derivation_(derivation), history_(derivation.history) {
    for (const NodeId node : derivation.nodes) {
      const Site& site = history_.site_of(node);
      uint64_t sources = 0;
      if (site.kind == Site::Kind::input) sources = std::hash<std::string>{}(describe_node(history_, node));
      for (const NodeId operand : history_.operands_of(node)) sources += sources_[operand];
      sources_[node] = sources;
      for (const long double reading : readings(node)) values_.insert(reading);
    }
  }

  // The operations whose operands the other side has too, but not their result.
  [[nodiscard]] std::vector<NodeId> departures_from(const Side& other) const {
    std::vector<NodeId> departures;
    const auto shared = [&](NodeId node) {
      return node == no_node || sources_.at(node) == 0 || other.has(readings(node));
    };
    for (const NodeId node : derivation_.nodes) {
      const std::array<NodeId, 3> operands = history_.operands_of(node);
      if (history_.site_of(node).kind != Site::Kind::operation || history_.site_of(node).type == Scalar::boolean)
        continue;
      if (!other.has(readings(node)) && std::all_of(operands.begin(), operands.end(), shared))
        departures.push_back(node);
    }
    return departures;
  }

  [[nodiscard]] uint64_t sources(NodeId node) const { return sources_.at(node); }

 private:
  // Loads and moves do not tell whether their bits are floats, or signed.
  [[nodiscard]] std::array<long double, 2> readings(NodeId node) const {
    const Site& site = history_.site_of(node);
    const uint64_t bits = history_.nodes[node].bits;
    const long double number = number_of(bits, site.type);
    return {std::isnan(number) ? 0x1p2000L : number,
            site.type == Scalar::boolean ? 0 : 0x1p1100L * static_cast<long double>(bits)};
  }

  [[nodiscard]] bool has(const std::array<long double, 2>& value) const {
    return values_.contains(value[0]) || values_.contains(value[1]);
  }

  const Derivation& derivation_;
  const History& history_;
  std::unordered_map<NodeId, uint64_t> sources_;
  std::set<long double> values_;
};

Explanation describe_parting(const Inquiry& first, const Inquiry& second) {
  const Derivation& a = first.derivations.front();
  const Derivation& b = second.derivations.front();
  const Side side_a(a);
  const Side side_b(b);
  const std::vector<NodeId> in_a = side_a.departures_from(side_b);
  const std::vector<NodeId> in_b = side_b.departures_from(side_a);
  NodeId node_a = in_a.empty() ? a.nodes.back() : in_a.front();
  NodeId node_b = in_b.empty() ? b.nodes.back() : in_b.front();
  // Best is a pair that works on the same elements.
  std::unordered_map<uint64_t, NodeId> by_sources;
  for (const NodeId node : in_b) by_sources.emplace(side_b.sources(node), node);
  const auto paired = std::find_if(in_a.begin(), in_a.end(), [&](NodeId node) {
    return side_a.sources(node) != 0 && by_sources.contains(side_a.sources(node));
  });
  if (paired != in_a.end()) {
    node_a = *paired;
    node_b = by_sources[side_a.sources(node_a)];
  }
  const auto what = [](const Inquiry& inquiry, NodeId node) {
    const History& history = inquiry.history();
    const Site::Kind kind = history.site_of(node).kind;
    if (kind == Site::Kind::operation) return inquiry.place(node) + " computes " + describe_node(history, node);
    const NodeId store = inquiry.derivations.front().store;
    return inquiry.place(store) + " writes " + (kind == Site::Kind::input ? describe_node(history, node) + " = " : "") +
           number_text(number_of(history, store), history.output.type);
  };
  return {Explanation::Cause::unknown, b.history.site_of(node_b).where,
          "For " + a.element + ", the sides first part where " + what(first, node_a) + ", and " + what(second, node_b) +
              "."};
}

std::optional<Explanation> blame_other_inputs(const Inquiry& inquiry, const Inquiry& other) {
  auto own = inquiry.derivations.front().inputs();
  if (own.empty()) return std::nullopt;
  for (const auto& [buffer, reaching] : other.derivations.front().inputs()) {
    std::vector<uint64_t> missing;
    for (const auto& [element, node] : reaching) {
      if (!own[buffer].contains(element)) missing.push_back(element);
    }
    if (missing.empty() || buffer == inquiry.history().output.name || !inquiry.history().inputs.contains(buffer))
      continue;
    const std::string instead = own[buffer].size() < reaching.size()
                                    ? ""
                                    : ", where it is made from " + sources_text(inquiry.derivations.front());
    return Explanation{Explanation::Cause::lost_elements,
                       {},
                       inquiry.derivations.front().element + " depends on " + list_elements(buffer, missing) + " in " +
                           other.side + " but not in " + inquiry.side + instead + "."};
  }
  return std::nullopt;
}

// Whether the sides would agree if neither rounded.
std::optional<Explanation> blame_order(const Inquiry& first, const Inquiry& second) {
  for (size_t i = 0; i < first.derivations.size(); ++i) {
    const Variation exact{Variation::Change::exact};
    const long double apart = std::fabs(first.derivations[i].value() - second.derivations[i].value());
    if (!(std::fabs(first.derivations[i].value_with(exact) - second.derivations[i].value_with(exact)) <= apart / 16))
      return std::nullopt;
  }
  return Explanation{Explanation::Cause::order,
                     {},
                     "Without rounding the two would agree: they do the same arithmetic in another order or precision. "
                     "Allow for that in the tolerance, or use the same order on both sides."};
}

}  // namespace

std::string Inquiry::place(NodeId node) const { return line_name(history().site_of(node).where) + " of " + side; }

Explanation explain_against(const History& history, std::span<const long double> expected) {
  if (history.overflowed || history.results.empty()) return {};
  const std::string side = "the kernel";
  if (std::optional<Explanation> unwritten = blame_unwritten(history, side)) return *unwritten;
  Inquiry inquiry = inquiry_into(history, side, "the answer");
  inquiry.expected.assign(expected.begin(), expected.end());
  for (const auto blame : {blame_ties, blame_arithmetic, blame_lost_elements, blame_boundary}) {
    if (std::optional<Explanation> explanation = blame(inquiry)) return *explanation;
  }
  return describe_origin_of(inquiry);
}

Explanation explain_difference(const History& first, const std::string& first_name, const History& second,
                               const std::string& second_name) {
  if (first.overflowed || second.overflowed || first.results.empty()) return {};
  if (std::optional<Explanation> unwritten = blame_unwritten(second, second_name)) return *unwritten;
  if (std::optional<Explanation> unwritten = blame_unwritten(first, first_name)) return *unwritten;
  Inquiry a = inquiry_into(first, first_name, second_name);
  Inquiry b = inquiry_into(second, second_name, first_name);
  for (size_t i = 0; i < a.derivations.size(); ++i) {
    a.expected.push_back(b.derivations[i].value());
    b.expected.push_back(a.derivations[i].value());
  }
  if (a.expected.front() == b.expected.front()) return {};
  Explanation explanation = describe_parting(a, b);
  std::optional<Explanation> cause;
  for (const auto blame : {blame_ties, blame_arithmetic}) {
    if (!cause) cause = blame(b);
    if (!cause) cause = blame(a);
  }
  if (!cause) cause = blame_boundary(b);
  if (!cause) cause = blame_boundary(a);
  if (!cause) cause = blame_other_inputs(b, a);
  if (!cause) cause = blame_other_inputs(a, b);
  if (!cause) cause = blame_order(a, b);
  if (!cause) return explanation;
  return {cause->cause, cause->where.line != 0 ? cause->where : explanation.where,
          explanation.text + " " + cause->text};
}

}  // namespace twinbench::sim
