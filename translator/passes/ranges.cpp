#include "translator/passes/ranges.hpp"

#include <algorithm>
#include <cmath>

#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

Range range_of_type(Type type) {
  if (type == bool_type) return {0, 1};
  const long double count = std::ldexp(1.0L, int(8 * type->size));
  return type->is_signed ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

Range hull(const Range& a, const Range& b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

Expr without_widening(const Expr& e) {
  return e->kind == Node::convert && e->operands[0]->type->size <= e->type->size ? e->operands[0] : e;
}

}  // namespace

Ranges::Ranges(const Function& function) {
  std::map<const Variable*, int> writes;
  visit(function.body, [&](const Expr& node) {
    for_each_target(*node, [&](const Expr& target) { ++writes[whole_of(target)->named]; });
  });
  visit_statements(function.body, [&](const Stmt& statement) {
    if (statement.kind == Stmt::loop) add_counter(statement, writes);
    if (statement.kind == Stmt::declaration && statement.value && !writes.contains(statement.variable)) {
      variables_[statement.variable] = of(statement.value);
    }
  });
}

// The range is that inside the body. It is claimed only where the loop's own test and step cannot tell.
void Ranges::add_counter(const Stmt& loop, const std::map<const Variable*, int>& writes) {
  if (loop.other.size() != 1 || !loop.other[0].value || !loop.value || !loop.step || loop.value->kind != Node::binary)
    return;
  const Variable* counter = loop.other[0].variable;
  const Expr step = loop.step->statements.size() == 1 ? loop.step->statements[0].value : loop.step;
  if (counter == nullptr || !is_integer(counter->type) || !step || step->operands.empty() ||
      step->operands[0]->named != counter || !writes.contains(counter) || writes.at(counter) != 1 ||
      without_widening(loop.value->operands[0])->named != counter || mentions(loop.value->operands[1], counter)) {
    return;
  }
  const Range start = of(loop.other[0].value);
  const Range bound = of(loop.value->operands[1]);
  const Range amount = step->kind == Node::assign ? of(step->operands[1]) : Range{1, 1};
  const std::string& test = loop.value->text;
  const std::string& op = step->text;
  const long double most = range_of_type(counter->type).high;
  const long double strictness = test.size() == 1 ? 1 : 0;
  if (amount.low < 0 || start.low < 0) return;
  if (test[0] == '<' && (op == "++" || op == "+" || op == "*" || op == "<<")) {
    variables_[counter] = {counter->type->is_signed && op != "*" ? start.low : 0,
                           std::min(bound.high - strictness, most)};
  } else if (op == "/" || op == ">>") {
    variables_[counter] = {0, start.high};
  } else if (test[0] == '>' && (op == "--" || op == "-") && counter->type->is_signed &&
             loop.value->operands[0]->type->is_signed) {
    variables_[counter] = {bound.low + strictness, start.high};
  }
}

Range Ranges::of_operation(const Node& node) const {
  const Range a = of(node.operands[0]);
  const Range b = of(node.operands[1]);
  const std::string& op = node.text;
  if (op == "+") return {a.low + b.low, a.high + b.high};
  if (op == "-") return {a.low - b.high, a.high - b.low};
  if (op == "min") return {std::min(a.low, b.low), std::min(a.high, b.high)};
  if (op == "max") return {std::max(a.low, b.low), std::max(a.high, b.high)};
  if (op == "&" && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : b.high, b.low >= 0 ? b.high : a.high)};
  if ((op == "%" || op == "remainder") && a.low >= 0) return {0, std::min(a.high, std::max(b.high, -b.low) - 1)};
  if (a.low < 0 || b.low < 0) return range_of_type(node.type);
  if (op == "*") return {a.low * b.low, a.high * b.high};
  if (op == "/") return {0, std::floor(a.high / std::max(b.low, 1.0L))};
  if (op == ">>") return {0, std::floor(std::ldexp(a.high, -int(std::min(b.low, 64.0L))))};
  if (op == "<<" && b.high < 32 && std::ldexp(a.high, int(b.high)) <= range_of_type(node.type).high)
    return {0, std::ldexp(a.high, int(b.high))};
  return range_of_type(node.type);
}

Range Ranges::of(const Expr& expression) const {
  const Node& node = *expression;
  if (!is_integer(node.type)) return range_of_type(node.type == bool_type ? bool_type : int64_type);
  const Range all = range_of_type(node.type);
  Range range = all;
  if (const auto known = known_integer(expression)) {
    const long double value =
        node.type->is_signed ? static_cast<long double>(*known) : static_cast<long double>(uint64_t(*known));
    range = {value, value};
  } else if (node.named != nullptr && node.named->storage == Variable::constant) {
    // The pipeline may set a template's parameter to another size.
    range = !node.named->specialisable         ? of(node.named->initial)
            : node.named->initial->integer > 0 ? Range{1, all.high}
                                               : all;
  } else if (const auto found = variables_.find(node.named); found != variables_.end()) {
    range = found->second;
  } else if (node.kind == Node::member && node.operands[0]->kind == Node::builtin &&
             node.operands[0]->text.starts_with("gl_")) {
    const std::string& name = node.operands[0]->text;
    range = name == "gl_LocalInvocationID" ? Range{0, 1023}
            : name == "gl_WorkGroupSize"   ? Range{1, 1024}
                                           : Range{0, 0x7fffffff};
  } else if (node.text == "gl_LocalInvocationIndex") {
    range = {0, 1023};
  } else if (node.kind == Node::convert || node.kind == Node::sequence) {
    range = of(node.operands[0]);
  } else if (node.kind == Node::select) {
    range = hull(of(node.operands[1]), of(node.operands[2]));
  } else if ((node.kind == Node::binary || node.kind == Node::builtin) && node.operands.size() == 2) {
    range = of_operation(node);
    // A signed sum or product that overflows has no meaning in CUDA either.
    if (node.type->is_signed && (node.text == "+" || node.text == "*"))
      range = {std::max(range.low, all.low), std::min(range.high, all.high)};
  }
  return range.low >= all.low && range.high <= all.high ? range : all;
}

}  // namespace twinbench::translator
