#include "simulator/history/derivation.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "simulator/checks/wording.hpp"
#include "simulator/machine/arithmetic.hpp"
#include "simulator/machine/floats.hpp"

namespace twinbench::sim {
namespace {

using Change = Variation::Change;

// `exact` is what the bits stand for, unless a variation has kept more precision.
struct Replayed {
  uint64_t bits = 0;
  Scalar type = Scalar::u32;
  long double exact = 0;

  [[nodiscard]] long double as(Scalar wanted) const { return wanted == type ? exact : number_of(bits, wanted); }
};

Replayed from_bits(uint64_t bits, Scalar type) { return {bits, type, number_of(bits, type)}; }

uint64_t nearest_bits(long double number, Scalar type) {
  if (is_float(type)) return encode_float(static_cast<double>(number), type);
  const auto magnitude = static_cast<uint64_t>(std::fmod(std::fabs(number), 0x1p64L));
  return (number < 0 ? 0 - magnitude : magnitude) & low_bits(bits_of(type));
}

Replayed unrounded(long double number, Scalar type) { return {nearest_bits(number, type), type, number}; }

Scalar with_other_sign(Scalar type) {
  return is_float(type) || type == Scalar::boolean
             ? type
             : static_cast<Scalar>(static_cast<int>(type) + (is_signed(type) ? -4 : 4));
}

long double whole_by(Change change, long double x) {
  switch (change) {
    case Change::round_nearest_even:
      return std::nearbyint(x);
    case Change::round_toward_zero:
      return std::trunc(x);
    case Change::round_down:
      return std::floor(x);
    case Change::round_up:
      return std::ceil(x);
    default:
      return std::round(x);
  }
}

Replayed replay_literal(const Replayed& literal, Change change) {
  if (!is_float(literal.type) || !std::isfinite(literal.exact)) return literal;
  if (change == Change::narrow_literal && literal.type == Scalar::f64)
    return unrounded(static_cast<float>(literal.exact), literal.type);
  if (change != Change::written_literal) return literal;
  // The shortest decimal that gives the literal, also where an f32 literal was widened.
  const Scalar written =
      literal.type == Scalar::f64 && static_cast<float>(literal.exact) == literal.exact ? Scalar::f32 : literal.type;
  for (int digits = 0; digits < 17; ++digits) {
    std::array<char, 40> text{};
    double decimal = 0;
    std::from_chars(text.data(),
                    std::to_chars(text.data(), text.data() + text.size(), static_cast<double>(literal.exact),
                                  std::chars_format::scientific, digits)
                        .ptr,
                    decimal);
    if (number_of(encode_float(decimal, written), written) == literal.exact) return unrounded(decimal, literal.type);
  }
  return literal;
}

// The result without rounding or overflow, where that is simple to say.
std::optional<long double> ideal_result(const Instruction& instruction, const std::array<Replayed, 3>& operands) {
  const Scalar type = instruction.op == Op::convert ? instruction.from : instruction.type;
  const long double a = operands[0].as(type);
  const long double b = operands[1].as(type);
  if (instruction.has(Flag::saturate) || is_float(type) != is_float(instruction.type))
    return is_float(instruction.type) && instruction.flags == 0 ? std::optional(a) : std::nullopt;
  switch (instruction.op) {
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::multiply_add:
      return a * b + operands[2].as(type);
    case Op::divide:
      return is_float(type) ? std::optional(a / b) : b != 0 ? std::optional(std::trunc(a / b)) : std::nullopt;
    case Op::remainder:
      return b != 0 ? std::optional(std::fmod(a, b)) : std::nullopt;
    case Op::shift_right:
      return std::floor(std::ldexp(a, -static_cast<int>(operands[1].bits & 63)));
    case Op::negate:
      return -a;
    case Op::absolute:
      return std::fabs(a);
    case Op::sqrt:
      return std::sqrt(a);
    case Op::convert:
      return a;
    case Op::minimum:
      return std::fmin(a, b);
    case Op::maximum:
      return std::fmax(a, b);
    case Op::select:
      return (operands[2].bits & 1) != 0 ? a : b;
    default:
      return std::nullopt;
  }
}

std::optional<Replayed> replay_rounding(Instruction instruction, const std::array<Replayed, 3>& operands,
                                        Change change) {
  const Scalar type = instruction.type;
  const Op op = instruction.op;
  if (op == Op::round) return from_bits(nearest_bits(whole_by(change, operands[0].as(type)), type), type);
  if (op == Op::convert && is_float(instruction.from) && !is_float(type)) {
    return from_bits(
        evaluate(instruction, nearest_bits(whole_by(change, operands[0].as(instruction.from)), instruction.from), 0),
        type);
  }
  if (op == Op::convert && is_float(type) && change != Change::round_half_away) {
    instruction.rounding =
        static_cast<Rounding>(static_cast<int>(change) - static_cast<int>(Change::round_nearest_even));
    return from_bits(evaluate(instruction, operands[0].bits, 0), type);
  }
  const long double a = operands[0].as(type);
  const long double b =
      op == Op::shift_right ? std::ldexp(1.0L, static_cast<int>(operands[1].bits & 63)) : operands[1].as(type);
  if (b == 0 || (op != Op::remainder && (is_float(type) || (op != Op::divide && op != Op::shift_right))))
    return std::nullopt;
  const long double quotient = whole_by(change, a / b);
  return from_bits(nearest_bits(op == Op::remainder ? a - quotient * b : quotient, type), type);
}

Replayed replay_operation(Instruction instruction, const std::array<Replayed, 3>& operands, Change change,
                          bool widens) {
  const Scalar type = result_type(instruction);
  const Op op = instruction.op;
  if (change >= Change::round_nearest_even && change <= Change::round_half_away) {
    if (const std::optional<Replayed> result = replay_rounding(instruction, operands, change)) return *result;
  }
  if (change == Change::other_sign)
    (op == Op::convert ? instruction.from : instruction.type) =
        with_other_sign(op == Op::convert ? instruction.from : instruction.type);
  if (change == Change::saturate && op == Op::convert && !is_float(type)) instruction.flags |= Flag::saturate;
  if (change == Change::unfuse && op == Op::multiply_add && is_float(type)) {
    instruction.op = Op::multiply;
    const uint64_t product = evaluate(instruction, operands[0].bits, operands[1].bits);
    instruction.op = Op::add;
    return from_bits(evaluate(instruction, product, operands[2].bits), type);
  }
  const bool keeps_all =
      is_float(type) ? change == Change::exact || (change == Change::fuse && op == Op::multiply) : widens;
  const bool carries_more = std::any_of(operands.begin(), operands.end(), [](const Replayed& operand) {
    return is_float(operand.type) && operand.exact != number_of(operand.bits, operand.type) &&
           !std::isnan(operand.exact);
  });
  if (const std::optional<long double> ideal =
          keeps_all || (carries_more && is_float(type)) ? ideal_result(instruction, operands) : std::nullopt) {
    if (keeps_all) return unrounded(*ideal, type);
    // A fused product goes only into a sum.
    if (change != Change::fuse || op == Op::add || op == Op::subtract)
      return from_bits(nearest_bits(*ideal, type), type);
  }
  return from_bits(evaluate(instruction, operands[0].bits, operands[1].bits, operands[2].bits), type);
}

std::string operation_text(const Instruction& instruction, const std::array<std::string, 3>& operands) {
  constexpr const char* relations[] = {"?", "<", "==", "<=", ">", "!=", ">=", "?"};
  const auto infix = [&](const std::string& sign) { return operands[0] + " " + sign + " " + operands[1]; };
  const auto call = [&](const std::string& name) {
    return name + "(" + operands[0] + (operands[1].empty() ? "" : ", " + operands[1]) +
           (operands[2].empty() ? "" : ", " + operands[2]) + ")";
  };
  constexpr const char* functions[] = {"round", "sqrt", "rsqrt", "exp2",  "log2",  "exp",  "log",   "pow",
                                       "sin",   "cos",  "tan",   "asin",  "acos",  "atan", "atan2", "sinh",
                                       "cosh",  "tanh", "asinh", "acosh", "atanh", "ldexp"};
  constexpr const char* roundings[] = {"roundEven", "trunc", "floor", "ceil"};
  switch (instruction.op) {
    case Op::select:
      return operands[2] + " ? " + infix(":");
    case Op::add:
      return infix("+");
    case Op::subtract:
      return infix("-");
    case Op::multiply:
    case Op::multiply_wide:
      return infix("*");
    case Op::multiply_add:
      return is_float(instruction.type) ? call("fma") : infix("*") + " + " + operands[2];
    case Op::divide:
      return infix("/");
    case Op::remainder:
      return infix("%");
    case Op::negate:
      return call("-");
    case Op::absolute:
      return call("abs");
    case Op::minimum:
      return call("min");
    case Op::maximum:
      return call("max");
    case Op::compare:
      return "(" + infix(relations[instruction.relations & 7]) + ")";
    case Op::convert:
      return call(type_name(instruction.type));
    case Op::bit_and:
      return infix("&");
    case Op::bit_or:
      return infix("|");
    case Op::bit_xor:
      return infix("^");
    case Op::bit_not:
      return call(instruction.type == Scalar::boolean ? "!" : "~");
    case Op::shift_left:
      return infix("<<");
    case Op::shift_right:
      return infix(">>");
    case Op::round:
      return call(roundings[static_cast<int>(instruction.rounding)]);
    default:
      return instruction.op > Op::round
                 ? call(functions[static_cast<int>(instruction.op) - static_cast<int>(Op::round)])
                 : call("an operation on the bits of ");
  }
}

}  // namespace

long double number_of(uint64_t bits, Scalar type) {
  if (is_float(type)) return decode_float(bits, type);
  return is_signed(type) ? static_cast<long double>(sign_extend(bits, bits_of(type)))
                         : static_cast<long double>(bits & low_bits(bits_of(type)));
}

long double number_of(const History& history, NodeId node) {
  return number_of(history.nodes[node].bits, history.site_of(node).type);
}

std::string number_text(long double number, Scalar type) {
  if (type == Scalar::boolean) return number != 0 ? "true" : "false";
  if (!is_float(type))
    type = number != std::trunc(number) || !std::isfinite(number) ? Scalar::f64
           : number < 0                                           ? Scalar::s64
                                                                  : Scalar::u64;
  if (bits_of(type) == 16) type = Scalar::f32;
  return value_text(nearest_bits(number, type), type);
}

std::string type_name(Scalar type) {
  constexpr const char* names[] = {"bool", "u8",  "u16", "u32",  "u64", "i8", "i16",
                                   "i32",  "i64", "f16", "bf16", "f32", "f64"};
  return names[static_cast<int>(type)];
}

std::string describe_node(const History& history, NodeId node) {
  const Site& site = history.site_of(node);
  if (site.kind == Site::Kind::input) return site.buffer + "[" + std::to_string(history.nodes[node].operands[0]) + "]";
  if (site.kind != Site::Kind::operation) return number_text(number_of(history, node), site.type);
  const Instruction& instruction = site.instruction;
  std::array<std::string, 3> operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Scalar type = instruction.op == Op::convert            ? instruction.from
                        : instruction.op == Op::select && i == 2 ? Scalar::boolean
                                                                 : instruction.type;
    if (const NodeId operand = history.nodes[node].operands[i]; operand != no_node)
      operands[i] = number_text(number_of(history.nodes[operand].bits, type), type);
  }
  return operation_text(instruction, operands) + " = " + number_text(number_of(history, node), site.type);
}

NodeId copied_input(const History& history, NodeId node) {
  while (node != no_node && history.site_of(node).kind != Site::Kind::input) {
    const Site& site = history.site_of(node);
    const auto& [bits, operands, site_index] = history.nodes[node];
    const Op op = site.kind == Site::Kind::operation ? site.instruction.op : Op::exit;
    if (op == Op::select) {
      node = operands[(history.nodes[operands[2]].bits & 1) != 0 ? 0 : 1];
    } else if (op == Op::minimum || op == Op::maximum) {
      node = operands[history.nodes[operands[0]].bits == bits ? 0 : 1];
    } else {
      node = op == Op::convert || op == Op::absolute || op == Op::negate ? operands[0] : no_node;
    }
  }
  return node;
}

Derivation::Derivation(const History& recorded, size_t traced)
    : history(recorded),
      element(recorded.output.name + "[" + std::to_string(recorded.output.elements[traced]) + "]"),
      store(recorded.results[traced]) {
  const NodeId result = history.nodes[store].operands[0];
  std::vector<bool> reached(result + 1);
  reached[result] = true;
  for (NodeId node = result; node != no_node; --node) {
    if (!reached[node]) continue;
    nodes.push_back(node);
    for (const NodeId operand : history.operands_of(node)) reached[operand] = true;
  }
  std::reverse(nodes.begin(), nodes.end());
  for (const NodeId node : nodes) {
    std::array<uint32_t, 3>& positions = operand_positions_.emplace_back(history.operands_of(node));
    for (uint32_t& position : positions)
      position = static_cast<uint32_t>(std::upper_bound(nodes.begin(), nodes.end(), position) - nodes.begin());
  }
}

long double Derivation::value() const { return number_of(history, store); }

long double Derivation::replay(const Variation& variation, NodeId& changed) const {
  std::vector<Replayed> values(1);
  values.reserve(nodes.size() + 1);
  changed = no_node;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Site& site = history.site_of(nodes[i]);
    const Change change = variation.line == nullptr || *variation.line == site.where ? variation.change : Change::none;
    const Replayed recorded = from_bits(history.nodes[nodes[i]].bits, site.type);
    const auto [a, b, c] = operand_positions_[i];
    const bool replays = site.kind == Site::Kind::operation && (change != Change::none || changed != no_node);
    const Replayed& value =
        values.emplace_back(replays ? replay_operation(site.instruction, {values[a], values[b], values[c]}, change,
                                                       variation.change == Change::widen)
                            : site.kind == Site::Kind::literal ? replay_literal(recorded, change)
                                                               : recorded);
    if (changed == no_node &&
        (value.bits != recorded.bits || (value.exact != recorded.exact && !std::isnan(value.exact))))
      changed = nodes[i];
  }
  return number_of(values.back().bits, history.output.type);
}

long double Derivation::value_with(const Variation& variation) const {
  NodeId changed = no_node;
  return replay(variation, changed);
}

NodeId Derivation::first_changed(const Variation& variation) const {
  NodeId changed = no_node;
  replay(variation, changed);
  return changed;
}

std::map<std::string, std::map<uint64_t, NodeId>> Derivation::inputs() const {
  std::map<std::string, std::map<uint64_t, NodeId>> found;
  for (const NodeId node : nodes) {
    const Site& site = history.site_of(node);
    if (site.kind == Site::Kind::input) found[site.buffer][history.nodes[node].operands[0]] = node;
  }
  return found;
}

}  // namespace twinbench::sim
