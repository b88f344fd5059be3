#include "translator/tree/query.hpp"

#include <algorithm>
#include <map>

#include "translator/tree/build.hpp"

namespace twinbench::translator {
namespace {

std::map<const Function*, Conduct> known_conduct;

Conduct conduct_of_builtin(const Node& node) {
  const std::string& name = node.text;
  const auto among = [&](std::initializer_list<const char*> names) { return std::ranges::count(names, name) != 0; };
  if (among({"barrier", "count_threads", "any_thread"})) return {.writes = true, .together = Togetherness::workgroup};
  if (among({"warp_barrier", "shuffle", "ballot", "any_lane"}) || name.starts_with("warp_reduce")) {
    return {.writes = true, .knows_thread = true, .together = Togetherness::warp};
  }
  if (among({"memoryBarrier", "groupMemoryBarrier", "imageStore"}) || is_atomic(node)) {
    return {.writes = true, .touches_memory = true, .knows_thread = true};
  }
  return {.touches_memory = among({"imageLoad", "texelFetch"}),
          .knows_thread = name.starts_with("gl_Local") || name.starts_with("gl_Global") || name.starts_with("clock")};
}

void reach(Function* function, std::set<const Function*>& seen, std::vector<Function*>& order) {
  if (!seen.insert(function).second) return;
  visit(function->body, [&](const Expr& node) {
    if (node->callee != nullptr) reach(node->callee, seen, order);
  });
  order.push_back(function);
}

void for_each_constant(const Expr& expression, const std::function<void(Variable&)>& visitor) {
  visit(expression, [&](const Expr& node) {
    if (node->named == nullptr || node->named->storage != Variable::constant) return;
    visitor(*node->named);
    for_each_constant(node->named->initial, visitor);
  });
}

}  // namespace

void visit(const Expr& expression, const ExprVisitor& visitor) {
  if (!expression) return;
  visitor(expression);
  visit(expression->statements, visitor);
  for (const Expr& operand : expression->operands) visit(operand, visitor);
}

void visit(const Stmt& statement, const ExprVisitor& visitor) {
  if (statement.kind == Stmt::loop) visit(statement.other, visitor);
  visit(statement.value, visitor);
  visit(statement.body, visitor);
  visit(statement.step, visitor);
  if (statement.kind != Stmt::loop) visit(statement.other, visitor);
}

void visit(const Block& block, const ExprVisitor& visitor) {
  for (const Stmt& statement : block) visit(statement, visitor);
}

void visit_statements(const Block& block, const std::function<void(const Stmt&)>& visitor) {
  for (const Stmt& statement : block) {
    visitor(statement);
    visit_statements(statement.other, visitor);
    visit_statements(statement.body, visitor);
  }
}

Expr rewrite(const Expr& expression, const ExprRewriter& rewriter) {
  if (!expression) return {};
  Block statements = expression->statements;
  rewrite(statements, rewriter);
  std::vector<Expr> operands;
  operands.reserve(expression->operands.size());
  for (const Expr& operand : expression->operands) operands.push_back(rewrite(operand, rewriter));
  if (expression->kind == Node::sequence) return rewriter(sequence(std::move(statements), operands[0]));
  return rewriter(with_operands(expression, std::move(operands)));
}

void rewrite(Block& block, const ExprRewriter& rewriter) {
  for (Stmt& statement : block) {
    rewrite(statement.other, rewriter);
    statement.value = rewrite(statement.value, rewriter);
    rewrite(statement.body, rewriter);
    statement.step = rewrite(statement.step, rewriter);
  }
}

std::vector<Function*> reached_functions(const Program& program) {
  std::set<const Function*> seen;
  std::vector<Function*> order;
  reach(program.kernel, seen, order);
  return order;
}

void Conduct::include(const Conduct& other) {
  writes = writes || other.writes;
  touches_memory = touches_memory || other.touches_memory;
  knows_thread = knows_thread || other.knows_thread;
  may_stray = may_stray || other.may_stray;
  together = std::max(together, other.together);
}

Conduct conduct_of(const Node& node) {
  switch (node.kind) {
    case Node::builtin:
      return conduct_of_builtin(node);
    case Node::call:
      return conduct_of(*node.callee);
    case Node::deref:
      return {.touches_memory = true, .knows_thread = node.is_volatile};
    case Node::variable: {
      const Variable::Storage storage = node.named->storage;
      return {.touches_memory = storage == Variable::shared || storage == Variable::view || storage == Variable::device,
              .knows_thread = storage == Variable::local && (node.named->file_scope || node.named->captured)};
    }
    case Node::index:
      return {.may_stray = !known_integer(node.operands[1])};
    case Node::assign:
    case Node::increment: {
      const Variable* target = whole_of(node.operands[0])->named;
      return {.writes = target == nullptr || target->storage != Variable::local || target->file_scope ||
                        target->captured || target->is_inout};
    }
    default:
      return {};
  }
}

Conduct conduct_of(const Function& function) {
  if (const auto found = known_conduct.find(&function); found != known_conduct.end()) return found->second;
  Conduct conduct = conduct_in(function.body);
  visit_statements(function.body, [&](const Stmt& statement) {
    if (statement.kind == Stmt::loop || statement.kind == Stmt::do_loop) conduct.may_stray = true;
  });
  return known_conduct[&function] = conduct;
}

void forget_conduct() { known_conduct.clear(); }

bool acts(const Node& node) {
  return node.kind == Node::assign || node.kind == Node::increment || node.kind == Node::sequence ||
         ((node.kind == Node::call || node.kind == Node::builtin) && conduct_of(node).writes);
}

bool has_effects(const Expr& expression) {
  return acts(*expression) || std::ranges::any_of(expression->operands, has_effects);
}

bool is_trivial(const Expr& expression) {
  if (expression->kind == Node::member) return is_trivial(expression->operands[0]);
  if (expression->kind == Node::variable) return !conduct_of(*expression).touches_memory;
  return expression->operands.empty() && expression->kind != Node::call && !acts(*expression);
}

bool is_object(const Expr& expression) {
  const Node::Kind kind = whole_of(expression)->kind;
  return kind == Node::variable || kind == Node::deref;
}

bool is_comparison(const std::string& op) {
  return op == "<" || op == ">" || op == "<=" || op == ">=" || op == "==" || op == "!=";
}

bool is_short_circuit(const Expr& expression) {
  return expression->kind == Node::binary && (expression->text == "&&" || expression->text == "||");
}

bool is_atomic(const Node& node) { return node.kind == Node::builtin && node.text.starts_with("atomic"); }

bool alike(const Expr& a, const Expr& b) {
  return a->kind == b->kind && same(a->type, b->type) && a->text == b->text && a->integer == b->integer &&
         a->real == b->real && a->named == b->named && a->callee == b->callee && a->kind != Node::sequence &&
         std::ranges::equal(a->operands, b->operands, alike);
}

const Expr& whole_of(const Expr& object) {
  return object->kind == Node::member || object->kind == Node::index ? whole_of(object->operands[0]) : object;
}

void for_each_target(const Node& node, const ExprVisitor& visitor) {
  const bool first = node.kind == Node::assign || node.kind == Node::increment || node.kind == Node::address ||
                     is_atomic(node) || (node.kind == Node::builtin && node.text == "imageStore");
  if (first) visitor(node.operands[0]);
  for (size_t i = 0; node.kind == Node::call && i < node.operands.size(); ++i) {
    if (node.callee->parameters[i]->is_inout) visitor(node.operands[i]);
  }
}

std::optional<int64_t> known_integer(const Expr& expression) {
  const Type type = expression->type;
  if (!is_integer(type) && type != bool_type) return {};
  if (expression->kind == Node::literal) return expression->integer;
  if (const Variable* variable = expression->named) {
    if (variable->storage != Variable::constant || variable->specialisable) return {};
    return known_integer(variable->initial);
  }
  if (expression->kind != Node::convert && expression->kind != Node::binary) return {};
  const auto left = known_integer(expression->operands[0]);
  const auto right = left ? known_integer(expression->operands.back()) : left;
  if (!right) return {};
  if (expression->kind == Node::convert) return type == bool_type ? *left != 0 : integer(type, *left)->integer;
  const auto a = uint64_t(*left);
  const auto b = uint64_t(*right);
  const std::string& op = expression->text;
  const auto wrapped = [&](uint64_t value) { return integer(type, int64_t(value))->integer; };
  if (op == "+" || op == "-" || op == "*") return wrapped(op == "+" ? a + b : op == "-" ? a - b : a * b);
  if (op == "==" || op == "!=") return (a == b) == (op == "==");
  if (*left < 0 || *right < 0) return {};
  if ((op == "/" || op == "%") && b != 0) return wrapped(op == "/" ? a / b : a % b);
  if ((op == "<<" || op == ">>") && b < 8 * type->size) return wrapped(op == "<<" ? a << b : a >> b);
  return {};
}

void pin(const Expr& expression) {
  for_each_constant(expression, [](Variable& constant) { constant.specialisable = false; });
}

void pin(Type type) {
  for (; is_array(type); type = type->element) pin(type->stated_length);
}

void publish(const Expr& expression) {
  for_each_constant(expression, [](Variable& constant) {
    constant.file_scope = true;
    // GLSL derives only integers from specialisation constants.
    if (contains(constant.initial, [](const Expr& node) { return is_real(node->type); })) pin(constant.initial);
  });
}

void publish(Type type) {
  for (; is_array(type); type = type->element) publish(type->stated_length);
}

}  // namespace twinbench::translator
