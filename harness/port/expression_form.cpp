// What an expression's form shows; and expressions inside other text.
#include <algorithm>
#include <cmath>

#include "harness/port/syntax.hpp"

namespace twinbench::port {
namespace {

bool any_node(const Expression::Node& node, const std::function<bool(const Expression::Node&)>& holds) {
  return holds(node) || std::ranges::any_of(node.operands, [&](const auto& each) { return any_node(each, holds); });
}

bool is_call(const Expression::Node& node, std::initializer_list<std::string_view> words) {
  return node.kind == Expression::Node::call && std::ranges::count(words, node.word) != 0;
}

bool is_exact_form(const Expression::Node& node, const std::function<bool(const std::string&)>& is_short) {
  if (node.kind == Expression::Node::number) return is_short_fraction(node.value);
  if (node.kind != Expression::Node::call) return is_short(node.word);
  if (is_call(node, {"pow"}) && node.operands.size() == 2 && node.operands[1].value == 2) {
    return is_exact_form(node.operands[0], is_short);
  }
  return !is_call(node, {"/", "pow", "sqrt", "exp", "log", "log2", "sin", "cos", "tanh"}) &&
         std::ranges::all_of(node.operands, [&](const auto& each) { return is_exact_form(each, is_short); });
}

/// Calls `visit` with the text before each "{expression}" and that expression, and returns the text after the last.
std::string_view for_each_inner(std::string_view text, const std::string& place,
                                const std::function<void(std::string_view, const Expression&)>& visit) {
  for (;;) {
    const size_t close = text.find('}');
    const size_t open = text.rfind('{', close);
    if (close == std::string::npos || open == std::string::npos) return text;
    visit(text.substr(0, open), Expression(std::string(text.substr(open + 1, close - open - 1)), place));
    text.remove_prefix(close + 1);
  }
}

}  // namespace

bool is_short_fraction(Number value) {
  if (value == std::floor(value)) return true;
  int exponent = 0;
  const Number bits = std::ldexp(std::frexp(value, &exponent), 8);
  return bits == std::floor(bits);
}

Names Expression::names() const {
  Names names;
  any_node(*root_, [&](const Node& node) {
    if (node.kind == Node::name || node.kind == Node::element) names.push_back(node.word);
    return false;
  });
  return names;
}

bool Expression::has_number(Number value) const {
  return any_node(*root_, [&](const Node& node) { return node.kind == Node::number && node.value == value; });
}

bool Expression::has_sum() const {
  return any_node(*root_, [](const Node& node) { return is_call(node, {"sum"}); });
}

bool Expression::needs_no_rounding(const std::function<bool(const std::string&)>& is_short) const {
  return is_exact_form(*root_, is_short);
}

std::vector<bool> Expression::whole_roundings(const Numbers& numbers, bool also_ceil) const {
  std::vector<bool> whole;
  // A part may use the variable of a loop or of a sum, which has no one value.
  const auto is_unknown = [&](const Node& node) { return node.kind == Node::name && !numbers.contains(node.word); };
  any_node(*root_, [&](const Node& node) {
    const bool rounds = is_call(node, {"//", ">>", "floor", "round"}) || (also_ceil && is_call(node, {"ceil"}));
    if (!rounds || any_node(node, is_unknown)) return false;
    Number value = evaluate_part(node.operands[0], numbers);
    if (node.word == "//") value /= evaluate_part(node.operands[1], numbers);
    if (node.word == ">>") value /= std::exp2(evaluate_part(node.operands[1], numbers));
    whole.push_back(value == std::floor(value));
    return false;
  });
  return whole;
}

std::string interpolate(std::string_view text, const Scope& scope, const std::string& place) {
  std::string result;
  const std::string_view rest = for_each_inner(text, place, [&](std::string_view before, const Expression& inner) {
    result.append(before).append(spell(inner.evaluate(scope)));
  });
  return result.append(rest);
}

std::vector<Expression> interpolated_parts(std::string_view text, const std::string& place) {
  std::vector<Expression> parts;
  for_each_inner(text, place, [&](std::string_view /*before*/, const Expression& inner) { parts.push_back(inner); });
  return parts;
}

}  // namespace twinbench::port
