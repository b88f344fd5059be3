// Spelling types and expressions.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "translator/passes/offset.hpp"
#include "translator/print/spelling.hpp"
#include "translator/tree/build.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

constexpr int assignment_level = 1;
constexpr int choice_level = 2;
constexpr int prefix_level = 13;
constexpr int postfix_level = 14;

int precedence_of(const std::string& op) {
  static const std::map<std::string, int> levels{
      {",", 0},  {"||", 3}, {"&&", 4},  {"|", 5},   {"^", 6},  {"&", 7},  {"==", 8}, {"!=", 8}, {"<", 9}, {">", 9},
      {"<=", 9}, {">=", 9}, {"<<", 10}, {">>", 10}, {"+", 11}, {"-", 11}, {"*", 12}, {"/", 12}, {"%", 12}};
  return levels.at(op);
}

/// The node without a conversion that GLSL makes unasked, as C++ did.
Expr loosened(const Expr& node) {
  const Type to = node->type;
  if (!node->is_implicit) return node;
  if (node->kind == Node::literal) {
    const bool fits = is_integer(to) && to->size >= 4 && node->integer >= 0 && node->integer <= INT32_MAX;
    return fits ? make({.type = int_type, .integer = node->integer, .is_hex = node->is_hex}) : node;
  }
  if (node->kind != Node::convert) return node;
  const Type from = node->operands[0]->type;
  const bool is_word = from == int_type || from == uint_type;
  const bool is_free = (is_word && (to == float_type || to == double_type || to == uint64_type)) ||
                       (from == int_type && (to == uint_type || to == int64_type)) ||
                       (from == float_type && to == double_type);
  return is_free ? node->operands[0] : node;
}

std::string real_text(double value, Type type) {
  const char* suffix = type == double_type ? "lf" : "";
  if (!std::isfinite(value))
    return fmt::format("({}.0{} / 0.0{})", std::isnan(value) ? 0 : value > 0 ? 1 : -1, suffix, suffix);
  std::string text = type == double_type ? fmt::format("{}", value) : fmt::format("{}", float(value));
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return text + suffix;
}

std::string literal_text(const Node& node) {
  const Type type = node.type;
  if (type == bool_type) return node.integer != 0 ? "true" : "false";
  if (type == bfloat_type) return fmt::format("uint16_t({:#x})", std::bit_cast<uint32_t>(float(node.real)) >> 16);
  if (type == half_type) return "float16_t(" + real_text(node.real, float_type) + ")";
  if (is_real(type)) return real_text(node.real, type);
  const bool in_hex = node.is_hex && (node.integer >= 0 || !type->is_signed);
  const std::string digits = in_hex            ? fmt::format("{:#x}", uint64_t(node.integer))
                             : type->is_signed ? std::to_string(node.integer)
                                               : std::to_string(uint64_t(node.integer));
  if (type->size < 4) return plain_type_name(type) + "(" + digits + ")";
  return digits + (type->is_signed ? "" : "u") + (type->size == 8 ? "l" : "");
}

/// A bfloat16 is held as its bits.
Type as_held(Type type) { return type == bfloat_type ? integer_type(2, false) : type; }

std::string with_bits_as(const std::string& value, Type from, Type to) {
  if (from == to) return value;
  if (is_real(from) == is_real(to)) return plain_type_name(to) + "(" + value + ")";
  const Type number = is_real(from) ? from : to;
  const std::string word = std::string((is_real(from) ? to : from)->is_signed ? "int" : "uint") +
                           (number->size == 4 ? "" : std::to_string(8 * number->size));
  std::string target = number == float_type ? "float" : number == half_type ? "float16" : "double";
  const std::string source = is_real(from) ? std::exchange(target, word) : word;
  target[0] = char(std::toupper(target[0]));
  return source + "BitsTo" + target + "(" + value + ")";
}

}  // namespace

bool is_kept(const Field& field) { return !is_none(field.stored) && !is_pointer(innermost(field.stored)); }

std::string plain_type_name(Type type) {
  const Type scalar = as_held(component_of(type));
  const std::string bits = scalar->size == 4 ? "" : std::to_string(8 * scalar->size);
  if (is_vector(type)) {
    const std::string prefix = is_integer(scalar)      ? (scalar->is_signed ? "i" : "u") + bits
                               : scalar == double_type ? "d"
                               : scalar == half_type   ? "f16"
                                                       : "";
    return prefix + "vec" + std::to_string(type->length);
  }
  if (is_integer(scalar)) return (scalar->is_signed ? "int" : "uint") + (bits.empty() ? "" : bits + "_t");
  return scalar == bool_type     ? "bool"
         : scalar == half_type   ? "float16_t"
         : scalar == double_type ? "double"
         : scalar == float_type  ? "float"
                                 : "void";
}

std::string type_name(Type type, const ShaderNames& names) {
  std::string lengths;
  for (; is_array(type); type = type->element) lengths += fmt::format("[{}]", type->length);
  return (is_struct(type) ? names.of(type) : plain_type_name(type)) + lengths;
}

std::string Speller::lengths(Type type) const {
  if (!is_array(type)) return {};
  const std::string length = type->stated_length ? value(type->stated_length)
                             : type->length != 0 ? std::to_string(type->length)
                                                 : "";
  return "[" + length + "]" + lengths(type->element);
}

std::string Speller::declarator(Type type, const std::string& name) const {
  return type_name(innermost(type), names_) + " " + name + lengths(type);
}

std::string Speller::value(const Expr& expression) const { return operand(loosened(expression), assignment_level); }

std::string Speller::operand(const Expr& node, int precedence) const {
  const Spelt spelt = spell(node);
  return spelt.precedence < precedence ? "(" + spelt.text + ")" : spelt.text;
}

Speller::Spelt Speller::operation(const Node& node) const {
  const std::string& op = node.text;
  const int level = precedence_of(op);
  Expr left = node.operands[0];
  Expr right = node.operands[1];
  // One operand keeps the type, and the other follows it.
  if (op == "<<" || op == ">>" || loosened(right) != right) {
    right = loosened(right);
  } else if (op != ",") {
    left = loosened(left);
  }
  // Few readers know how these bind.
  const auto least = [&](const Expr& part, int usual) {
    const bool mixed = part->kind == Node::binary && part->text != op;
    return mixed && op == "||" && part->text == "&&"                       ? 5
           : mixed && (op == "|" || op == "^" || op == "&" || level == 10) ? prefix_level
                                                                           : usual;
  };
  return {
      operand(left, least(left, level)) + (op == "," ? ", " : " " + op + " ") + operand(right, least(right, level + 1)),
      level};
}

Speller::Spelt Speller::conversion(const Node& node) const {
  const Expr& source = node.operands[0];
  if (node.kind == Node::bits) {
    const Type from = as_held(source->type);
    return from == as_held(node.type)
               ? spell(source)
               : Spelt{with_bits_as(operand(source, assignment_level), from, as_held(node.type)), postfix_level};
  }
  if (node.type == bool_type) return operation(*binary("!=", source, convert(zero(int_type), source->type, true)));
  return {plain_type_name(node.type) + "(" + operand(source, assignment_level) + ")", postfix_level};
}

Speller::Spelt Speller::construction(const Node& node) const {
  const Type type = node.type;
  std::vector<std::string> parts;
  const bool repeats = is_vector(type) && std::ranges::all_of(node.operands, [&](const Expr& each) {
                         return is_trivial(each) && alike(each, node.operands[0]);
                       });
  for (size_t i = 0; i < (repeats ? 1 : part_count(type)); ++i) {
    if (is_struct(type) && !is_kept(type->fields[i])) continue;
    const Expr part =
        node.operands.empty() ? zero(is_struct(type) ? type->fields[i].stored : type->element) : node.operands[i];
    parts.push_back(is_vector(type) ? value(part) : operand(part, assignment_level));
  }
  if (parts.empty()) parts.emplace_back("0");
  return {fmt::format("{}({})", type_name(type, names_), fmt::join(parts, ", ")), postfix_level};
}

Speller::Spelt Speller::spell(const Expr& node) const {
  const std::vector<Expr>& operands = node->operands;
  switch (node->kind) {
    case Node::literal: {
      const std::string text = literal_text(*node);
      return {text, text[0] == '-' ? prefix_level : postfix_level};
    }
    case Node::variable:
      return {names_.of(node->named), postfix_level};
    case Node::member: {
      const Type whole = operands[0]->type;
      const auto part = size_t(node->integer);
      return {operand(operands[0], postfix_level) + "." +
                  (is_struct(whole) ? ShaderNames::of_field(whole->fields[part]) : std::string(1, "xyzw"[part])),
              postfix_level};
    }
    case Node::index: {
      const Expr position = operands[1]->type->size == 4 ? operands[1] : Offset().plus(operands[1], 1).in_units(1);
      return {operand(operands[0], postfix_level) + "[" + value(position) + "]", postfix_level};
    }
    case Node::unary:
      return {
          node->text + operand(operands[0], node->text == "-" && operands[0]->text.starts_with('-') ? postfix_level + 1
                                                                                                    : prefix_level),
          prefix_level};
    case Node::binary:
      return operation(*node);
    case Node::assign:
      return {operand(operands[0], prefix_level) + " " + node->text + "= " + value(operands[1]), assignment_level};
    case Node::increment:
      return node->is_postfix ? Spelt{operand(operands[0], postfix_level) + node->text, postfix_level}
                              : Spelt{node->text + operand(operands[0], prefix_level), prefix_level};
    case Node::select: {
      const bool loose = loosened(operands[2]) != operands[2];
      return {operand(operands[0], choice_level + 1) + " ? " +
                  operand(loose ? operands[1] : loosened(operands[1]), choice_level + 1) + " : " +
                  operand(loosened(operands[2]), choice_level),
              choice_level};
    }
    case Node::convert:
    case Node::bits:
      return conversion(*node);
    case Node::construct:
      return construction(*node);
    case Node::deref:
      return {
          references_.at({node->type, node->is_volatile}) + "(" + operand(operands[0], assignment_level) + ").value",
          postfix_level};
    default:
      break;
  }
  if (node->text.starts_with("gl_")) return {node->text, postfix_level};
  const bool is_exact = node->callee == nullptr ? !is_atomic(*node) : names_.is_overloaded(node->callee);
  std::vector<std::string> arguments;
  arguments.reserve(operands.size());
  for (const Expr& each : operands) arguments.push_back(is_exact ? operand(each, assignment_level) : value(each));
  return {
      fmt::format("{}({})", node->callee != nullptr ? names_.of(node->callee) : node->text, fmt::join(arguments, ", ")),
      postfix_level};
}

}  // namespace twinbench::translator
