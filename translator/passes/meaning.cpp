// Where the same text means something else in GLSL, a helper from helpers.glsl takes its place.
#include <algorithm>
#include <bit>
#include <cmath>

#include "translator/passes/passes.hpp"
#include "translator/passes/ranges.hpp"
#include "translator/tree/build.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

bool is_bfloat(Type type) { return component_of(type) == bfloat_type; }

Type with_component(Type type, Type component) {
  return is_vector(type) ? vector_type(component, type->length) : component;
}

/// Of 32 bits, since GLSL's other floats have fewer operations, or none.
Expr as_float(const Expr& value) {
  if (!is_bfloat(value->type) || value->kind == Node::literal)
    return convert(value, with_component(value->type, float_type));
  return builtin(is_vector(value->type) ? "from_bfloat2" : "from_bfloat", with_component(value->type, float_type),
                 {value});
}

/// As a float that rounds to the same `small` as the value itself does.
Expr on_the_way_to(Type small, const Expr& value) {
  const bool has_more_digits =
      value->type == double_type || (small == bfloat_type && is_integer(value->type) && value->type->size >= 4);
  if (!has_more_digits) return as_float(value);
  const Expr wide = convert(value, double_type);
  // A tie of either type has 12 zeros at its end.
  const auto near = float(wide->real);
  if (wide->kind == Node::literal && (near == wide->real || std::bit_cast<uint32_t>(near) % 4096 != 0))
    return as_float(value);
  return builtin("rounded_to_odd", float_type, {wide});
}

Expr from_float(const Expr& value, Type type) {
  if (value->kind == Node::literal && convert(value, type)->kind == Node::literal) return convert(value, type);
  return builtin(std::string(is_bfloat(type) ? "to_bfloat" : "to_half") + (is_vector(type) ? "2" : ""), type, {value});
}

/// CUDA rounds a quotient or a root correctly. GLSL's may lie just below a whole number that it should equal.
Expr correctly_rounded(const Expr& value) {
  if (value->type != float_type || value->operands.empty()) return value;
  if (value->kind == Node::builtin && value->text == "sqrt") return builtin("exact_sqrt", float_type, value->operands);
  int exponent = 0;
  const bool by_power_of_two =
      value->operands.back()->kind == Node::literal && std::frexp(value->operands.back()->real, &exponent) == 0.5;
  return value->kind == Node::binary && value->text == "/" && !by_power_of_two
             ? builtin("exact_quotient", float_type, value->operands)
             : value;
}

/// `blockIdx.x * blockDim.x + threadIdx.x`, in any order.
Expr as_global_index(const Expr& sum) {
  const auto is_axis = [](const Expr& e, const char* name, int64_t axis) {
    return e->kind == Node::member && e->integer == axis && e->operands[0]->text == name;
  };
  for (size_t i = 0; sum->kind == Node::binary && sum->text == "+" && i < 4; ++i) {
    const Expr& own = sum->operands[i / 2];
    const Expr& product = sum->operands[1 - i / 2];
    if (product->kind == Node::binary && product->text == "*" && is_axis(own, "gl_LocalInvocationID", own->integer) &&
        is_axis(product->operands[i % 2], "gl_WorkGroupID", own->integer) &&
        is_axis(product->operands[1 - i % 2], "gl_WorkGroupSize", own->integer)) {
      return member(builtin("gl_GlobalInvocationID", own->operands[0]->type), size_t(own->integer));
    }
  }
  return sum;
}

class MeaningKeeper {
 public:
  MeaningKeeper(Program& program, const Request& request, const Function& function)
      : program_(program), request_(request), function_(function), ranges_(function) {
    const auto remember = [&](const Variable* variable, const Expr& value) {
      if (variable != nullptr && value && is_real(variable->type)) values_.emplace(variable, value);
    };
    visit_statements(function.body, [&](const Stmt& each) { remember(each.variable, each.value); });
    visit(function.body, [&](const Expr& node) {
      if (node->kind == Node::assign && node->text.empty()) remember(node->operands[0]->named, node->operands[1]);
    });
  }

  Expr operator()(const Expr& node) {
    if (node->kind == Node::convert) return conversion(node);
    if (node->kind == Node::binary || node->kind == Node::unary) return operation(node);
    if (node->kind == Node::builtin && node->operands.size() == 1 && is_rounding(node->text)) {
      return builtin(node->text, node->type, {correctly_rounded(node->operands[0])});
    }
    if (node->kind == Node::builtin && request_.strict) return correctly_rounded(node);
    if ((node->kind != Node::assign && node->kind != Node::increment) || node->text.empty()) return node;
    if (node->kind == Node::increment && !is_bfloat(node->type)) return node;
    // A compound assignment is spelt out if its operation needs a helper.
    const Expr value = node->kind == Node::assign ? node->operands[1] : real(node->type, 1);
    const std::string op = node->text.substr(0, node->kind == Node::assign ? 2 : 1);
    if (operation(binary(op, node->operands[0], value))->kind == Node::binary) return node;
    Block before;
    const Expr target = stable(program_, node->operands[0], before);
    const Expr old =
        node->is_postfix ? saved(program_, convert(as_float(target), float_type), "before", before) : nullptr;
    const Expr changed = assign(target, operation(binary(op, target, value)));
    if (old) before.push_back(evaluate(changed));
    return sequence(std::move(before), old ? from_float(old, node->type) : changed);
  }

 private:
  static bool is_rounding(const std::string& name) {
    return name == "floor" || name == "ceil" || name == "trunc" || name == "roundEven" || name == "round_away";
  }

  Expr conversion(const Expr& node) {
    Expr value = node->operands[0];
    const Type to = component_of(node->type);
    const Type from = component_of(value->type);
    if (from == bfloat_type || (from == half_type && to != float_type)) value = as_float(value);
    if (to == bfloat_type || to == half_type) return from_float(on_the_way_to(to, value), node->type);
    if (!is_integer(to) || !is_real(value->type) || function_.from_library)
      return convert(value, node->type, node->is_implicit && from != half_type);
    const Type wide = integer_type(std::max<uint64_t>(to->size, 4), to->is_signed);
    const std::string name = std::string(from->size == 8 && wide->size == 4 ? "double_" : "") +
                             (wide->is_signed ? "to_int" : "to_uint") + (wide->size == 8 ? "64" : "");
    return convert(builtin(name, wide, {correctly_rounded(value)}), to);
  }

  Expr operation(const Expr& node) {
    const std::string& op = node->text;
    const Expr& left = node->operands[0];
    const Expr& right = node->operands.back();
    const Type type = left->type;
    if (op == ",") return node;
    if (is_bfloat(type) || (component_of(type) == half_type && op == "/")) {
      if (node->kind == Node::unary) return from_float(unary(op, as_float(left)), type);
      const Expr result = binary(op, as_float(left), as_float(right));
      return is_comparison(op) ? result : from_float(result, type);
    }
    if (node->kind == Node::unary || function_.from_library) return node;
    if (op == "%" && type->is_signed && (ranges_.of(left).low < 0 || ranges_.of(right).low < 0)) {
      return builtin("remainder", type, {left, right});
    }
    if ((op == "<<" || op == ">>") && !node->is_implicit) {
      const Range count = ranges_.of(right);
      if (count.low >= 0 && count.high < 8 * type->size) return node;
      return builtin(op == "<<" ? "shift_left" : "shift_right", type, {left, convert(right, uint_type, true)});
    }
    if (is_real(type) && (op == "+" || op == "-") && cancels(node)) {
      Variable* kept = program_.add("difference", type);
      kept->is_precise = true;
      kept->remark = "// GLSL: without `precise`, a driver may cancel these terms";
      return sequence({declare(kept, node)}, use(kept));
    }
    return request_.strict ? correctly_rounded(node) : as_global_index(node);
  }

  /// Whether it takes a term from a sum that has it, as Kahan's summation and rounding by addition do.
  [[nodiscard]] bool cancels(const Expr& node) const {
    const auto has_term = [&](const Expr& whole, const Expr& term, bool subtracted) {
      std::vector<Expr> forms{whole};
      for (auto [each, end] = values_.equal_range(whole->named); each != end; ++each) forms.push_back(each->second);
      return std::ranges::any_of(forms, [&](const Expr& form) {
        if (form->kind != Node::binary || (form->text != "+" && form->text != "-") || alike(term, whole)) return false;
        return (subtracted && alike(form->operands[0], term)) ||
               ((form->text == "+") == subtracted && alike(form->operands[1], term));
      });
    };
    const bool subtracts = node->text == "-";
    return has_term(node->operands[0], node->operands[1], subtracts) ||
           has_term(node->operands[1], node->operands[0], subtracts);
  }

  Program& program_;
  const Request& request_;
  const Function& function_;
  Ranges ranges_;
  std::multimap<const Variable*, Expr> values_;  ///< All that each float variable is set to.
};

}  // namespace

void keep_meaning(Program& program, const Request& request) {
  for (Function* function : reached_functions(program)) {
    rewrite(function->body, as_global_index);
    MeaningKeeper keeper(program, request, *function);
    rewrite(function->body, std::ref(keeper));
  }
  forget_conduct();
}

}  // namespace twinbench::translator
