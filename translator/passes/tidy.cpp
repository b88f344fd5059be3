// The last touches, none of which changes what the shader does.
#include <algorithm>
#include <map>

#include "translator/passes/passes.hpp"
#include "translator/tree/build.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

bool has_code(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& each) { return each.kind != Stmt::comment; });
}

bool is_long_zero(const Expr& value) {
  return value && value->kind == Node::construct && value->operands.empty() && is_array(value->type) &&
         (value->type->length > 4 || value->type->stated_length || is_array(value->type->element));
}

Stmt zeroing(Program& program, const Expr& object, char counter_name) {
  const Type type = object->type;
  if (!is_array(type)) return evaluate(assign(object, zero(type)));
  Variable* counter = program.add(std::string(1, counter_name), int_type);
  const Expr count = type->stated_length ? type->stated_length : integer(int_type, int64_t(type->length));
  Stmt loop = counted_loop(counter, convert(count, int_type),
                           {zeroing(program, element(object, use(counter)), char(counter_name + 1))});
  if (type->length <= 128) loop.text = "unroll";
  return loop;
}

Expr folded(const Expr& node) {
  const auto known = node->kind == Node::binary && is_integer(node->type) ? known_integer(node) : std::nullopt;
  if (!known) return node;
  return *known >= 0 && *known <= INT32_MAX ? convert(integer(int_type, *known), node->type, true) : node;
}

class Tidier {
 public:
  Tidier(Program& program, const Function& function) : program_(program) {
    visit(function.body, [&](const Expr& node) {
      used_.insert(node->named);
      if (node->named != nullptr) add_lengths(node->named);
    });
  }

  Block block(Block source) {
    Block result;
    for (Stmt& each : source) {
      each.body = block(std::move(each.body));
      each.other = block(std::move(each.other));
      const size_t first = result.size();
      const bool spaced = each.spaced;
      statement(std::move(each), result);
      if (first < result.size()) result[first].spaced = spaced;
    }
    return result;
  }

 private:
  void add_lengths(const Variable* variable) {
    const auto add = [&](const Expr& node) {
      if (node->named != nullptr && used_.insert(node->named).second) add_lengths(node->named);
    };
    for (Type type = variable->type; is_array(type); type = type->element) visit(type->stated_length, add);
    visit(variable->initial, add);
  }

  void statement(Stmt each, Block& result) {
    const Variable* variable = each.variable;
    if (variable != nullptr && (variable->storage == Variable::constant && variable->file_scope)) return;
    if (variable != nullptr && !used_.contains(variable)) return keep_effects(each.value, result);
    if (each.kind == Stmt::branch && each.value->kind == Node::literal)
      return append(result, each.value->integer != 0 ? each.body : each.other);
    if (each.kind == Stmt::branch && !has_code(each.body) && !has_code(each.other)) {
      keep_effects(each.value, result);
      return append(result, std::move(each.body));
    }
    if (each.kind == Stmt::branch && each.body.empty()) each = branch(negated(each.value), std::move(each.other));
    if (each.kind == Stmt::block && !has_code(each.body)) return append(result, std::move(each.body));
    if (each.kind == Stmt::selection && (each.body.empty() || each.body.back().kind == Stmt::label))
      each.body.push_back(jump(Stmt::leave));
    if (variable != nullptr && is_long_zero(each.value)) {
      each.value = nullptr;
      each.variable->is_const = false;
      result.push_back(each);
      return result.push_back(zeroing(program_, use(each.variable), 'i'));
    }
    if (each.kind == Stmt::expression && each.value->kind == Node::assign && is_long_zero(each.value->operands[1])) {
      return result.push_back(zeroing(program_, each.value->operands[0], 'i'));
    }
    // `T x; x = y;` is one declaration.
    const bool sets_previous = each.kind == Stmt::expression && each.value->kind == Node::assign &&
                               each.value->text.empty() && !result.empty() && result.back().kind == Stmt::declaration &&
                               !result.back().value && !result.back().joined &&
                               each.value->operands[0]->named == result.back().variable &&
                               !mentions(each.value->operands[1], result.back().variable);
    if (sets_previous && each.remark.empty()) {
      result.back().value = each.value->operands[1];
      return;
    }
    // GLSL starts a loop with one statement.
    const bool one_start =
        each.other.size() <= 1 || std::ranges::all_of(each.other, [&](const Stmt& start) {
          return start.kind == each.other[0].kind &&
                 (start.kind == Stmt::expression ||
                  (start.variable != nullptr && start.variable->type == each.other[0].variable->type));
        });
    const bool plain_start =
        each.other.empty() || each.other[0].kind == Stmt::expression || each.other[0].kind == Stmt::declaration;
    if (each.kind == Stmt::loop && !(one_start && plain_start)) append(result, std::exchange(each.other, {}));
    result.push_back(std::move(each));
  }

  Program& program_;
  std::set<const Variable*> used_;
};

/// `return T(x)` for `T y = x; return y;`, which is how a cast by memcpy comes out.
void return_at_once(Block& body) {
  if (body.size() != 2 || body[0].kind != Stmt::declaration || body[1].kind != Stmt::finish || !body[0].value ||
      body[0].variable->is_precise || !body[1].value || body[1].value->named != body[0].variable) {
    return;
  }
  body = {jump(Stmt::finish, body[0].value)};
}

}  // namespace

void tidy(Program& program) {
  for (Function* function : reached_functions(program)) {
    if (function->from_library) rewrite(function->body, folded);
    // Removing one variable may leave another unused.
    for (int round = 0; round < 3; ++round) function->body = Tidier(program, *function).block(function->body);
    return_at_once(function->body);
  }
}

}  // namespace twinbench::translator
