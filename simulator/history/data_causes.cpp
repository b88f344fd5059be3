// Causes that lie in which elements reach a result: ties, and elements that are lost on the way.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "simulator/checks/wording.hpp"
#include "simulator/history/causes.hpp"
#include "simulator/machine/arithmetic.hpp"

namespace twinbench::sim {
namespace {

std::optional<uint64_t> input_bits(const History::Buffer& buffer, uint64_t element) {
  const uint64_t size = bytes_of(buffer.type);
  if (element >= buffer.bytes.size() / size) return std::nullopt;
  uint64_t bits = 0;
  std::memcpy(&bits, buffer.bytes.data() + element * size, size);
  return bits;
}

// The last comparison at which each input element met an equal one.
using TiedElements = std::map<std::pair<std::string, uint64_t>, NodeId>;

TiedElements tied_elements(const History& history) {
  TiedElements tied;
  for (const NodeId tie : history.ties) {
    const NodeId a = copied_input(history, history.nodes[tie].operands[0]);
    const NodeId b = copied_input(history, history.nodes[tie].operands[1]);
    if (a == no_node || b == no_node || a == b) continue;
    for (const NodeId input : {a, b}) tied[{history.site_of(input).buffer, history.nodes[input].operands[0]}] = tie;
  }
  return tied;
}

// The positions in the input that the wrong and the expected result stand for. An index stands for itself, and a value
// that goes with a key for the place that it was taken from.
std::vector<std::pair<uint64_t, uint64_t>> rival_positions(const Derivation& derivation, long double expected) {
  const History& history = derivation.history;
  std::vector<std::pair<uint64_t, uint64_t>> rivals;
  const auto is_index = [](long double number) {
    return number >= 0 && number < 0x1p32 && number == std::trunc(number);
  };
  if (is_index(derivation.value()) && is_index(expected)) rivals.emplace_back(derivation.value(), expected);
  if (const NodeId input = copied_input(history, derivation.nodes.back()); input != no_node) {
    const History::Buffer& values = history.inputs.at(history.site_of(input).buffer);
    for (uint64_t i = 0; input_bits(values, i) && rivals.size() < 4; ++i) {
      if (number_of(*input_bits(values, i), history.output.type) == expected)
        rivals.emplace_back(history.nodes[input].operands[0], i);
    }
  }
  return rivals;
}

struct Tie {
  std::string buffer;
  uint64_t chosen = 0;
  uint64_t expected = 0;
  NodeId comparison = no_node;
};

std::optional<Tie> find_tie(const Derivation& derivation, uint64_t element, long double expected,
                            const TiedElements& tied) {
  const History& history = derivation.history;
  const uint64_t outputs = std::max<uint64_t>(history.output.count, 1);
  for (const auto& [chosen, wanted] : rival_positions(derivation, expected)) {
    for (const auto& [name, keys] : history.inputs) {
      // A position counts along the element's row, down its column, or through the whole input.
      const uint64_t length = keys.elements / outputs;
      for (const auto& [start, stride, limit] :
           {std::array<uint64_t, 3>{element * length, 1, length}, {element, outputs, length}, {0, 1, keys.elements}}) {
        const Tie tie{name, start + chosen * stride, start + wanted * stride};
        const auto met = tied.find({name, tie.chosen});
        if (std::max(chosen, wanted) < limit && met != tied.end() && input_bits(keys, tie.chosen) &&
            input_bits(keys, tie.chosen) == input_bits(keys, tie.expected)) {
          return Tie{name, tie.chosen, tie.expected, met->second};
        }
      }
    }
  }
  return std::nullopt;
}

// Whether a node leads to anything that is left in global memory.
std::vector<bool> nodes_that_count(const History& history) {
  std::vector<bool> counts(history.nodes.size());
  for (const auto& [place, node] : history.global_memory) counts[node] = true;
  for (auto node = static_cast<NodeId>(counts.size() - 1); node != no_node; --node) {
    if (!counts[node]) continue;
    for (const NodeId operand : history.operands_of(node)) counts[operand] = true;
  }
  return counts;
}

// The last node that was made from this one.
NodeId dead_end(const History& history, NodeId input) {
  std::vector<bool> follows(history.nodes.size());
  follows[input] = true;
  NodeId last = input;
  for (NodeId node = input + 1; node < follows.size(); ++node) {
    for (const NodeId operand : history.operands_of(node)) follows[node] = follows[node] || follows[operand];
    if (follows[node]) last = node;
  }
  return last;
}

// Whether the lost elements add up to the difference, or one of them is the expected minimum or maximum.
bool makes_up_difference(const Derivation& derivation, long double expected, const History::Buffer& buffer,
                         const std::vector<uint64_t>& lost) {
  const Scalar type = derivation.history.output.type;
  if (bytes_of(type) != bytes_of(buffer.type)) return false;
  long double sum = derivation.value();
  for (const uint64_t element : lost) {
    const long double number = number_of(input_bits(buffer, element).value_or(0), type);
    if (number == expected) return true;
    sum += number;
  }
  if (!is_float(type)) return std::fmod(sum - expected, std::ldexp(1.0L, static_cast<int>(bits_of(type)))) == 0;
  return std::fabs(sum - expected) <= std::fabs(derivation.value() - expected) / 16;
}

}  // namespace

std::string list_elements(const std::string& buffer, const std::vector<uint64_t>& elements) {
  constexpr size_t most_runs = 3;
  std::string text;
  size_t next = 0;
  for (size_t runs = 0; runs < most_runs && next < elements.size(); ++runs) {
    const uint64_t first = elements[next];
    while (++next < elements.size() && elements[next] == elements[next - 1] + 1) {
    }
    text += runs == 0 ? "" : next == elements.size() ? " and " : ", ";
    text += buffer + "[" + std::to_string(first) + "]" +
            (elements[next - 1] != first ? " to " + buffer + "[" + std::to_string(elements[next - 1]) + "]" : "");
  }
  return next == elements.size() ? text : text + " and " + std::to_string(elements.size() - next) + " more";
}

std::optional<Explanation> blame_ties(const Inquiry& inquiry) {
  const History& history = inquiry.history();
  const TiedElements tied = tied_elements(history);
  std::optional<Tie> tie;
  for (size_t i = inquiry.derivations.size(); i-- > 0;) {
    tie = find_tie(inquiry.derivations[i], history.output.elements[i], inquiry.expected[i], tied);
    if (!tie) return std::nullopt;
  }
  const Site& site = history.site_of(tie->comparison);
  const std::string key = value_text(*input_bits(history.inputs.at(tie->buffer), tie->chosen), site.instruction.type);
  return Explanation{Explanation::Cause::ties, site.where,
                     "Only ties are broken differently. For " + inquiry.derivations.front().element + ", " +
                         inquiry.side + " chooses " + list_elements(tie->buffer, {tie->chosen}) + " and " +
                         inquiry.reference + " " + list_elements(tie->buffer, {tie->expected}) + ", which are both " +
                         key + ". The comparison at " + inquiry.place(tie->comparison) +
                         " meets such a tie. When the values are equal, compare the indices too."};
}

std::optional<Explanation> blame_lost_elements(const Inquiry& inquiry) {
  const Derivation& derivation = inquiry.derivations.front();
  const History& history = derivation.history;
  const std::vector<bool> counts = nodes_that_count(history);
  for (const auto& [name, reaching] : derivation.inputs()) {
    const History::Buffer& buffer = history.inputs.at(name);
    if (name == history.output.name || buffer.elements <= history.output.count) continue;
    std::map<uint64_t, NodeId> read;
    std::vector<bool> used(buffer.elements + 1);
    for (NodeId node = 1; node < history.nodes.size(); ++node) {
      const Site& site = history.site_of(node);
      if (site.kind != Site::Kind::input || site.buffer != name) continue;
      read[history.nodes[node].operands[0]] = node;
      if (counts[node]) used[history.nodes[node].operands[0]] = true;
    }
    // The element's share of the input is all of it, or its own stretch if that holds all that reaches it.
    const uint64_t length = buffer.elements / std::max<uint64_t>(history.output.count, 1);
    const uint64_t start = history.output.elements.front() * length;
    const bool has_stretch = reaching.begin()->first >= start && reaching.rbegin()->first < start + length;
    std::vector<uint64_t> lost;
    for (uint64_t i = has_stretch ? start : 0; i < (has_stretch ? start + length : buffer.elements); ++i) {
      if (!used[i] && (history.complete || has_stretch || read.contains(i))) lost.push_back(i);
    }
    if (lost.empty()) continue;
    // An element that only decides branches, as in a search for a maximum, has no path to the result and is not lost.
    const bool certain = makes_up_difference(derivation, inquiry.expected.front(), buffer, lost);
    if (!certain && reaching.size() < 2) continue;
    std::string text =
        std::to_string(lost.size()) +
        (lost.size() == 1 ? " element of " + name + " never reaches" : " elements of " + name + " never reach") +
        " the result in " + inquiry.side + ": " + list_elements(name, lost) +
        (certain ? ", which is what " + derivation.element + " lacks. " : ". ");
    const auto first_read =
        std::find_if(lost.begin(), lost.end(), [&](uint64_t element) { return read.contains(element); });
    if (first_read == lost.end()) {
      const NodeId load = reaching.rbegin()->second;
      return Explanation{Explanation::Cause::lost_elements, history.site_of(load).where,
                         text + "Nothing reads there. Check the bounds of the read at " + inquiry.place(load) +
                             ", and the size of the grid."};
    }
    const NodeId end = dead_end(history, read[*first_read]);
    text += list_elements(name, {*first_read}) + " gets as far as " + inquiry.place(end) +
            ", and nothing takes it from there. " +
            "A loop that halves its range drops elements like this when the number is not a power of two.";
    return Explanation{Explanation::Cause::lost_elements, history.site_of(end).where, text};
  }
  return std::nullopt;
}

}  // namespace twinbench::sim
