#include "translator/tree/build.hpp"

#include <cmath>
#include <map>

#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

bool is_literal(const Expr& e) { return e->kind == Node::literal; }

Expr converted_literal(const Expr& value, Type type) {
  const bool from_real = is_real(value->type) || value->type == bfloat_type;
  if (type == bool_type) return truth(from_real ? value->real != 0 : value->integer != 0);
  if (is_integer(type)) {
    if (!from_real) return integer(type, value->integer);
    return value->real >= 0 && value->real < 128 ? integer(type, int64_t(value->real)) : nullptr;
  }
  const long double exact = from_real                ? value->real
                            : value->type->is_signed ? static_cast<long double>(value->integer)
                                                     : static_cast<long double>(uint64_t(value->integer));
  if (type == double_type) return real(type, double(exact));
  if (type == float_type) return real(type, float(exact));
  // Both 16-bit types hold these exactly.
  const bool small = std::abs(exact) <= 16 && std::floor(exact * 16) == exact * 16;
  return small && !is_aggregate(type) && !is_pointer(type) ? real(type, double(exact)) : nullptr;
}

}  // namespace

Expr make(Node node) { return std::make_shared<const Node>(std::move(node)); }

Expr nothing() { return make({Node::literal, no_type}); }

Expr integer(Type type, int64_t value) {
  const uint64_t spare = 64 - 8 * type->size;
  const uint64_t high = uint64_t(value) << spare;
  return make({.type = type, .integer = type->is_signed ? int64_t(high) >> spare : int64_t(high >> spare)});
}

Expr real(Type type, double value) { return make({.type = type, .real = value}); }

Expr truth(bool value) { return make({.type = bool_type, .integer = value ? 1 : 0}); }

Expr zero(Type type) { return make({is_aggregate(type) ? Node::construct : Node::literal, type}); }

Expr use(Variable* variable) { return make({.kind = Node::variable, .type = variable->type, .named = variable}); }

Expr member(Expr whole, size_t part) {
  const Type type = part_type(whole->type, part);
  if (whole->kind == Node::construct && !has_effects(whole)) {
    return whole->operands.empty() ? zero(type) : whole->operands[part];
  }
  return make({.kind = Node::member, .type = type, .operands = {std::move(whole)}, .integer = int64_t(part)});
}

Expr element(Expr array, Expr position) {
  const Type type = array->type->element;
  if (is_vector(array->type) && is_literal(position)) return member(array, size_t(position->integer));
  return make({Node::index, type, {std::move(array), std::move(position)}});
}

Expr part_of(Expr whole, size_t part) {
  if (!is_array(whole->type) || whole->kind == Node::construct) return member(std::move(whole), part);
  return element(std::move(whole), integer(int_type, int64_t(part)));
}

Expr unary(const std::string& op, Expr operand) {
  const Type type = operand->type;
  if (op == "~" && is_literal(operand) && type == uint_type && operand->integer == 0) {
    return make({.type = type, .integer = UINT32_MAX, .is_hex = true});
  }
  if (op == "-" && is_literal(operand) && type->is_signed) {
    return is_real(type) ? real(type, -operand->real) : integer(type, int64_t(0 - uint64_t(operand->integer)));
  }
  return make({Node::unary, type, {std::move(operand)}, op});
}

Expr binary(const std::string& op, Expr left, Expr right) {
  if ((op == "&&" || op == "||") && is_literal(left)) return (left->integer != 0) == (op == "&&") ? right : left;
  if ((op == "&&" || op == "||") && is_literal(right) && (right->integer != 0) == (op == "&&")) return left;
  if (op == "&" && is_literal(right) && right->type == uint_type && right->integer == UINT32_MAX) return left;
  const bool apart = op == "-" && is_pointer(right->type);
  const Type type = is_comparison(op) ? bool_type : apart ? int64_type : op == "," ? right->type : left->type;
  return make({Node::binary, type, {std::move(left), std::move(right)}, op});
}

Expr negated(const Expr& condition) {
  static const std::map<std::string, std::string> opposites{{"<", ">="}, {">=", "<"},  {">", "<="},
                                                            {"<=", ">"}, {"==", "!="}, {"!=", "=="}};
  if (is_literal(condition)) return truth(condition->integer == 0);
  if (condition->kind == Node::unary) return condition->operands[0];
  if (condition->kind == Node::convert && is_integer(condition->operands[0]->type)) {
    return binary("==", condition->operands[0], convert(zero(int_type), condition->operands[0]->type, true));
  }
  if (condition->kind == Node::binary) {
    const Expr& left = condition->operands[0];
    const Expr& right = condition->operands[1];
    if (condition->text == "||") return binary("&&", negated(left), negated(right));
    // Every order fails for a NaN.
    if (is_comparison(condition->text) &&
        (is_integer(left->type) || condition->text.ends_with("==") || condition->text == "!=")) {
      return binary(opposites.at(condition->text), left, right);
    }
  }
  return unary("!", condition);
}

Expr assign(Expr target, Expr value, const std::string& op) {
  const Type type = target->type;
  return make({Node::assign, type, {std::move(target), std::move(value)}, op});
}

Expr increment(Expr target, const std::string& op, bool postfix) {
  const Type type = target->type;
  return make(
      {.kind = Node::increment, .type = type, .operands = {std::move(target)}, .text = op, .is_postfix = postfix});
}

Expr select(Expr condition, Expr yes, Expr no) {
  if (is_literal(condition)) return condition->integer != 0 ? yes : no;
  if (is_none(yes->type)) {
    Stmt choice = branch(std::move(condition), {});
    keep_effects(yes, choice.body);
    keep_effects(no, choice.other);
    return sequence({std::move(choice)}, nothing());
  }
  const Type type = yes->type;
  return make({Node::select, type, {std::move(condition), std::move(yes), std::move(no)}});
}

Expr convert(Expr value, Type type, bool implicit) {
  if (same(value->type, type)) return value;
  if (is_literal(value) && (is_pointer(type) || is_pointer(value->type))) {
    if (value->integer == 0) return zero(type);
  } else if (const Expr folded = is_literal(value) ? converted_literal(value, type) : nullptr) {
    Node copy = *folded;
    copy.is_implicit = implicit && (value->type == int_type || value->is_implicit);
    copy.is_hex = value->is_hex;
    return make(std::move(copy));
  }
  if (value->kind == Node::convert) {
    const Expr& inner = value->operands[0];
    const bool widened = is_integer(value->type) && is_integer(inner->type) && value->type->size >= inner->type->size;
    const bool kept = widened && is_integer(type) && type->size <= value->type->size;
    const bool was_bool = inner->type == bool_type && is_integer(value->type);
    if (kept || was_bool) return convert(inner, type, implicit && value->is_implicit);
  }
  return make({.kind = Node::convert, .type = type, .operands = {std::move(value)}, .is_implicit = implicit});
}

Expr bits_as(Expr value, Type type) {
  if (value->kind == Node::bits) value = value->operands[0];
  if (value->type == type) return value;
  if (type == bool_type) return convert(bits_as(value, byte_type), bool_type);
  if (value->type == bool_type || (is_integer(value->type) && is_integer(type))) return convert(value, type);
  if (is_literal(value) && value->integer == 0 && value->real == 0 && !std::signbit(value->real)) return zero(type);
  return make({Node::bits, type, {std::move(value)}});
}

Expr construct(Type type, std::vector<Expr> parts) { return make({Node::construct, type, std::move(parts)}); }

Expr call(Function* callee, std::vector<Expr> arguments) {
  return make({.kind = Node::call, .type = callee->result, .operands = std::move(arguments), .callee = callee});
}

Expr builtin(const std::string& name, Type type, std::vector<Expr> arguments) {
  return make({Node::builtin, type, std::move(arguments), name});
}

Expr address(Expr object) {
  if (is_none(object->type)) return object;
  if (object->kind == Node::deref) return object->operands[0];
  const Type type = pointer_type(object->type);
  return make({Node::address, type, {std::move(object)}});
}

Expr deref(Expr pointer, bool is_volatile) {
  if (is_none(pointer->type)) return pointer;
  if (pointer->kind == Node::address && !is_volatile) return pointer->operands[0];
  const Type type = pointer->type->element;
  return make({.kind = Node::deref, .type = type, .operands = {std::move(pointer)}, .is_volatile = is_volatile});
}

Expr sequence(Block statements, Expr value) {
  if (statements.empty()) return value;
  const Type type = value->type;
  return make(
      {.kind = Node::sequence, .type = type, .operands = {std::move(value)}, .statements = std::move(statements)});
}

Expr with_operands(const Expr& node, std::vector<Expr> operands) {
  if (operands == node->operands) return node;
  if (node->kind == Node::address) return address(operands[0]);
  if (node->kind == Node::deref && operands[0]->kind == Node::address) return deref(operands[0], node->is_volatile);
  if (node->kind == Node::convert) return convert(operands[0], node->type, node->is_implicit);
  if (node->kind == Node::select) return select(operands[0], operands[1], operands[2]);
  if (node->kind == Node::unary && node->text == "!") return negated(operands[0]);
  if (node->kind == Node::binary) return binary(node->text, operands[0], operands[1]);
  if (node->kind == Node::member && is_vector(operands[0]->type)) return member(operands[0], size_t(node->integer));
  Node copy = *node;
  copy.operands = std::move(operands);
  return make(std::move(copy));
}

Stmt evaluate(Expr expression) { return {Stmt::expression, std::move(expression)}; }

Stmt declare(Variable* variable, Expr initial) { return {Stmt::declaration, std::move(initial), variable}; }

Stmt branch(Expr condition, Block body, Block other) {
  return {Stmt::branch, std::move(condition), nullptr, std::move(body), std::move(other)};
}

Stmt jump(Stmt::Kind kind, Expr value) { return {kind, std::move(value)}; }

Stmt note(const std::string& text) { return {.kind = Stmt::comment, .text = "// GLSL: " + text}; }

Stmt counted_loop(Variable* counter, Expr count, Block body) {
  return {Stmt::loop,
          binary("<", use(counter), convert(std::move(count), counter->type, true)),
          nullptr,
          std::move(body),
          {declare(counter, zero(counter->type))},
          increment(use(counter), "++", false)};
}

void append(Block& block, Block more) {
  block.insert(block.end(), std::move_iterator(more.begin()), std::move_iterator(more.end()));
}

void keep_effects(const Expr& expression, Block& before) {
  if (!expression || !has_effects(expression)) return;
  const bool conditional = expression->kind == Node::select || is_short_circuit(expression);
  if (conditional) {
    const bool unless = expression->text == "||";
    Stmt choice = branch(unless ? negated(expression->operands[0]) : expression->operands[0], {});
    keep_effects(expression->operands[1], choice.body);
    if (expression->kind == Node::select) keep_effects(expression->operands[2], choice.other);
    before.push_back(std::move(choice));
  } else if (expression->kind != Node::sequence && acts(*expression)) {
    before.push_back(evaluate(expression));
  } else {
    append(before, expression->statements);
    for (const Expr& operand : expression->operands) keep_effects(operand, before);
  }
}

Expr copied(Program& program, const Expr& value, const std::string& name, Block& before) {
  Variable* variable = program.add(name, value->type);
  variable->is_const = true;
  before.push_back(declare(variable, value));
  return use(variable);
}

Expr saved(Program& program, const Expr& value, const std::string& name, Block& before) {
  return is_trivial(value) ? value : copied(program, value, name, before);
}

Expr stable(Program& program, const Expr& object, Block& before) {
  if (!has_effects(object)) return object;
  std::vector<Expr> operands = object->operands;
  if (object->kind == Node::sequence || object->kind == Node::assign || object->kind == Node::increment) {
    append(before, object->statements);
    operands[0] = stable(program, operands[0], before);
    if (object->kind != Node::sequence) before.push_back(evaluate(with_operands(object, operands)));
    return operands[0];
  }
  if (object->kind != Node::member && object->kind != Node::index && object->kind != Node::deref) {
    return saved(program, object, "value", before);
  }
  if (object->kind != Node::deref) operands[0] = stable(program, operands[0], before);
  if (object->kind != Node::member && has_effects(operands.back())) {
    operands.back() = saved(program, operands.back(), "position", before);
  }
  return with_operands(object, std::move(operands));
}

Expr fixed_in_place(Program& program, const Expr& object, const ExprTest& may_change, Block& before) {
  Expr once = stable(program, object, before);
  if (once->kind == Node::variable || is_none(once->type)) return once;
  if (once->kind == Node::select) return deref(copied(program, address(once), "chosen", before));
  if (once->kind != Node::member && once->kind != Node::index && once->kind != Node::deref)
    return copied(program, once, "value", before);
  std::vector<Expr> operands = once->operands;
  if (once->kind != Node::deref) operands[0] = fixed_in_place(program, operands[0], may_change, before);
  if (once->kind != Node::member && contains(operands.back(), may_change))
    operands.back() = copied(program, operands.back(), "position", before);
  return with_operands(once, std::move(operands));
}

}  // namespace twinbench::translator
