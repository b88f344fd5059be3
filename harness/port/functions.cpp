#include "harness/port/functions.hpp"

#include <bit>
#include <cmath>
#include <functional>

namespace twinbench::port {
namespace {

/// With the divisor's sign, as in Python.
Number modulo(Number a, Number b) {
  const Number rest = std::fmod(a, b);
  return rest == 0 ? 0 : (rest < 0) != (b < 0) ? rest + b : rest;
}

bool is_whole(Number value) { return std::abs(value) < 0x1p126L && value == std::floor(value); }

/// As in Python, a negative number has ones without end above its own bits.
template <class Operator>
Number bitwise(Number a, Number b) {
  __extension__ using Bits = __int128;
  return is_whole(a) && is_whole(b) ? Number(Operator()(Bits(a), Bits(b))) : Number(NAN);
}

Number shifted(Number value, Number places, int direction) {
  if (!is_whole(value) || !is_whole(places) || places < 0 || places > 1024) return NAN;
  return std::floor(std::ldexp(value, direction * int(places)));
}

Number ones_in(Number value, Number /*unused*/) {
  return is_whole(value) && value >= 0 && value < 0x1p64L ? Number(std::popcount(uint64_t(value))) : Number(NAN);
}

}  // namespace

const std::map<std::string, Function>& functions() {
  using N = Number;
  static const std::map<std::string, Function> table{
      {"+", {2, [](N a, N b) { return a + b; }}},
      {"-", {2, [](N a, N b) { return a - b; }}},
      {"*", {2, [](N a, N b) { return a * b; }}},
      {"/", {2, [](N a, N b) { return a / b; }}},
      {"//", {2, [](N a, N b) { return std::round((a - modulo(a, b)) / b); }}},
      {"%", {2, modulo}},
      {"==", {2, [](N a, N b) { return N(a == b); }}},
      {"!=", {2, [](N a, N b) { return N(a != b); }}},
      {"<", {2, [](N a, N b) { return N(a < b); }}},
      {"<=", {2, [](N a, N b) { return N(a <= b); }}},
      {">", {2, [](N a, N b) { return N(a > b); }}},
      {">=", {2, [](N a, N b) { return N(a >= b); }}},
      {"&&", {2, [](N a, N b) { return N(a != 0 && b != 0); }}},
      {"||", {2, [](N a, N b) { return N(a != 0 || b != 0); }}},
      {"&", {2, bitwise<std::bit_and<>>}},
      {"|", {2, bitwise<std::bit_or<>>}},
      {"xor", {2, bitwise<std::bit_xor<>>}},
      {"~", {1, [](N a, N) { return bitwise<std::bit_xor<>>(a, -1); }}},
      {"<<", {2, [](N a, N b) { return shifted(a, b, 1); }}},
      {">>", {2, [](N a, N b) { return shifted(a, b, -1); }}},
      {"popcount", {1, ones_in}},
      {"min", {2, [](N a, N b) { return std::isnan(a) || a < b ? a : b; }}},
      {"max", {2, [](N a, N b) { return std::isnan(a) || a > b ? a : b; }}},
      {"pow", {2, [](N a, N b) { return b == 2 ? a * a : std::pow(a, b); }}},
      {"negate", {1, [](N a, N) { return -a; }}},
      {"abs", {1, [](N a, N) { return std::abs(a); }}},
      {"ceil", {1, [](N a, N) { return std::ceil(a); }}},
      {"floor", {1, [](N a, N) { return std::floor(a); }}},
      {"round", {1, [](N a, N) { return std::nearbyint(a); }}},
      {"sqrt", {1, [](N a, N) { return std::sqrt(a); }}},
      {"exp", {1, [](N a, N) { return std::exp(a); }}},
      {"log", {1, [](N a, N) { return std::log(a); }}},
      {"log2", {1, [](N a, N) { return std::log2(a); }}},
      {"sin", {1, [](N a, N) { return std::sin(a); }}},
      {"cos", {1, [](N a, N) { return std::cos(a); }}},
      {"tanh", {1, [](N a, N) { return std::tanh(a); }}},
  };
  return table;
}

}  // namespace twinbench::port
