#include "translator/passes/offset.hpp"

#include <algorithm>
#include <numeric>

#include "translator/tree/build.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

bool is_sum_or_product(const Expr& e) {
  return e->kind == Node::binary && (e->text == "+" || e->text == "-" || e->text == "*");
}

Expr in_one_type(const std::string& op, const Expr& a, const Expr& b) {
  const Type type = a->type == int_type && b->type == int_type ? int_type : uint_type;
  return binary(op, convert(a, type, true), convert(b, type, true));
}

/// The low 32 bits, without the widening that a 64-bit index had.
Expr low_word(const Expr& e) {
  if (e->type->size < 4) return convert(e, int_type);
  if (e->type->size == 4) return e;
  if (e->kind == Node::literal) return integer(e->integer == int32_t(e->integer) ? int_type : uint_type, e->integer);
  if (e->kind == Node::convert && is_integer(e->operands[0]->type)) return low_word(e->operands[0]);
  if (is_sum_or_product(e)) {
    const Expr a = low_word(e->operands[0]);
    const Expr b = low_word(e->operands[1]);
    const auto is_cut = [](const Expr& part) {
      return contains(part, [](const Expr& node) { return node->type->size == 8; });
    };
    if (!is_cut(a) || !is_cut(b)) return in_one_type(e->text, a, b);
  }
  return convert(e, uint_type);
}

/// Null unless its form shows that nothing is left over.
Expr exactly_divided(const Expr& e, int64_t divisor) {
  if (e->kind == Node::literal) return e->integer % divisor == 0 ? integer(int_type, e->integer / divisor) : nullptr;
  if (e->kind == Node::convert && is_integer(e->operands[0]->type) && e->operands[0]->type->size == 4) {
    return exactly_divided(e->operands[0], divisor);
  }
  if (!is_sum_or_product(e)) return nullptr;
  const Expr a = exactly_divided(e->operands[0], divisor);
  const Expr b = exactly_divided(e->operands[1], divisor);
  if (e->text != "*") return a && b ? in_one_type(e->text, a, b) : nullptr;
  if (!a && !b) return nullptr;
  const Expr& factor = b ? b : a;
  const Expr& other = e->operands[b ? 0 : 1];
  return known_integer(factor) == 1 ? other : in_one_type("*", other, factor);
}

/// `a + b`, without brackets around `b` where they make no difference.
Expr joined_sum(const Expr& a, const Expr& b) {
  if (b->kind != Node::binary || (b->text != "+" && b->text != "-")) return in_one_type("+", a, b);
  return in_one_type(b->text, joined_sum(a, b->operands[0]), b->operands[1]);
}

}  // namespace

Offset Offset::plus(const Expr& count, int64_t scale) const {
  if (count->kind == Node::literal) return plus(int64_t(uint64_t(count->integer) * uint64_t(scale)));
  Offset sum = *this;
  if (scale != 0) sum.terms.push_back({count, scale});
  return sum;
}

std::optional<int64_t> Offset::known() const {
  int64_t sum = constant;
  for (const Term& term : terms) {
    const auto count = known_integer(term.count);
    if (!count) return {};
    sum += *count * term.scale;
  }
  return sum;
}

int64_t Offset::multiple() const {
  int64_t divisor = std::abs(constant);
  for (const Term& term : terms) divisor = std::gcd(divisor, term.scale);
  return divisor;
}

Expr Offset::in_units(int64_t unit) const {
  const int64_t common = std::gcd(multiple(), unit);
  Expr sum;
  for (const Term& term : terms) {
    Expr part = low_word(term.count);
    if (std::abs(term.scale) != common) part = in_one_type("*", part, integer(int_type, std::abs(term.scale) / common));
    sum = term.scale < 0 ? (sum ? in_one_type("-", sum, part) : unary("-", part)) : sum ? joined_sum(sum, part) : part;
  }
  if (!sum) return integer(int_type, constant / unit);
  if (constant != 0) sum = in_one_type(constant < 0 ? "-" : "+", sum, integer(int_type, std::abs(constant) / common));
  if (common == unit) return sum;
  const Expr exact = exactly_divided(sum, unit / common);
  return exact ? exact
               : binary("/", convert(sum, uint_type), convert(integer(int_type, unit / common), uint_type, true));
}

Expr Offset::as_address() const {
  Expr sum;
  const auto add = [&](const Expr& part, bool subtracts) {
    sum = sum ? binary(subtracts ? "-" : "+", sum, part) : subtracts ? unary("-", part) : part;
  };
  const auto number = [](int64_t value) { return convert(integer(int64_type, std::abs(value)), uint64_type, true); };
  for (const Term& term : terms) {
    const Expr count = convert(term.count, uint64_type);
    add(std::abs(term.scale) == 1 ? count : binary("*", count, number(term.scale)), term.scale < 0);
  }
  if (constant != 0 || !sum) add(number(constant), constant < 0);
  return sum;
}

}  // namespace twinbench::translator
