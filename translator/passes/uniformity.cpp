#include "translator/passes/uniformity.hpp"

#include <algorithm>

namespace twinbench::translator {
namespace {

bool is_loop(const Stmt& statement) { return statement.kind == Stmt::loop || statement.kind == Stmt::do_loop; }

bool has_meeting(const Stmt& statement) { return conduct_in(statement).together != Togetherness::none; }

}  // namespace

Togetherness meetings_inside(const Stmt& statement) {
  return std::max(conduct_in(statement.body).together, conduct_in(statement.other).together);
}

Uniformity::Uniformity(const std::vector<Function*>& functions) {
  do {
    changed_ = false;
    for (const Function* function : functions) {
      Context context{.masked = masked_.contains(function)};
      for (const Variable* parameter : function->parameters) {
        if (!parameter->is_inout && !parameter->file_scope) homes_[parameter] = nullptr;
      }
      walk(function->body, context);
    }
  } while (changed_);
}

// All threads that read one place get one value, or the kernel has a race. An idle thread reads nothing.
bool Uniformity::varies(const Expr& expression, bool masked) const {
  if (!expression) return false;
  if (expression->kind == Node::builtin && expression->text == "count_threads") return false;
  const Conduct conduct = conduct_of(*expression);
  return conduct.knows_thread || (masked && conduct.touches_memory) || varying_.contains(expression->named) ||
         (expression->callee != nullptr && conduct.together != Togetherness::none) ||
         std::ranges::any_of(expression->operands, [&](const Expr& operand) { return varies(operand, masked); });
}

bool Uniformity::is_harmless(const Expr& expression, const Stmt* region) const {
  return !contains(expression, [&](const Expr& node) {
    bool escapes = false;
    const Conduct conduct = conduct_of(*node);
    if (conduct.together != Togetherness::none) return false;
    for_each_target(*node, [&](const Expr& target) {
      const auto home = homes_.find(whole_of(target)->named);
      escapes = escapes || home == homes_.end() || home->second != region;
    });
    const bool divides =
        (node->text == "/" || node->text == "%" || node->text == "remainder") && is_integer(node->type);
    const bool strays = node->kind == Node::call ? conduct.may_stray
                                                 : (conduct.may_stray || divides) && varies(node->operands[1], true);
    return escapes || strays || conduct.touches_memory || conduct.writes;
  });
}

bool Uniformity::is_harmless(const Stmt& statement, const Stmt* region) const {
  const bool simple =
      statement.kind == Stmt::expression || statement.kind == Stmt::declaration || statement.kind == Stmt::comment;
  return simple && is_harmless(statement.value, region);
}

bool Uniformity::sets_uniform(const Stmt& statement) const {
  if (statement.kind == Stmt::declaration) return !varying_.contains(statement.variable);
  return statement.kind == Stmt::expression && contains(statement.value, [&](const Expr& node) {
           bool found = false;
           for_each_target(*node, [&](const Expr& target) {
             const Variable* variable = whole_of(target)->named;
             found = found || (homes_.contains(variable) && !varying_.contains(variable));
           });
           return found;
         });
}

void Uniformity::walk_expression(const Expr& expression, const Context& context, bool guarded) {
  const bool differs = guarded || context.apart || varies(expression, context.masked);
  visit(expression, [&](const Expr& node) {
    for_each_target(*node, [&](const Expr& target) {
      const Variable* variable = whole_of(target)->named;
      const auto home = homes_.find(variable);
      const bool is_thread_own = variable != nullptr && variable->storage == Variable::local;
      if (is_thread_own && (differs || home == homes_.end() || home->second != context.region)) add(varying_, variable);
    });
    if (node->callee == nullptr || conduct_of(*node).together == Togetherness::none) return;
    if (context.masked) add<Function>(masked_, node->callee);
    for (size_t i = 0; i < node->operands.size(); ++i) {
      const bool is_guarded = context.masked && !is_harmless(node->operands[i], context.region);
      if (is_guarded || varies(node->operands[i], context.masked)) add<Variable>(varying_, node->callee->parameters[i]);
    }
  });
}

void Uniformity::walk(const Block& block, Context& context) {
  const bool follows_block = context.meeting_follows;
  const auto last_meeting = std::find_if(block.rbegin(), block.rend(), has_meeting).base();
  for (auto each = block.begin(); each != block.end(); ++each) {
    context.meeting_follows = follows_block || each + 1 < last_meeting;
    const Stmt& statement = *each;
    const bool guarded = context.masked && !is_harmless(statement, context.region);
    if (statement.kind == Stmt::declaration) {
      homes_[statement.variable] = context.region;
      if (guarded || context.apart || varies(statement.value, context.masked))
        add<Variable>(varying_, statement.variable);
    }
    if (!is_loop(statement)) walk_expression(statement.value, context, guarded);
    if (statement.kind == Stmt::finish || statement.kind == Stmt::leave || statement.kind == Stmt::next)
      walk_jump(statement, context);
    if (!statement.body.empty() || !statement.other.empty() || is_loop(statement)) walk_compound(statement, context);
  }
  context.meeting_follows = follows_block;
}

void Uniformity::walk_jump(const Stmt& jump, Context& context) {
  const Stmt* target = jump.kind == Stmt::leave ? context.breakable : jump.kind == Stmt::next ? context.loop : nullptr;
  if (target != nullptr && meetings_inside(*target) == Togetherness::none) return;
  const bool in_region =
      target == nullptr ? context.region != nullptr : context.region != context.loop_region || context.region == target;
  // In a region, a plain `return` would take the idle threads along, unless it stands under a guard.
  const bool is_last = target == nullptr && !context.meeting_follows && (context.apart || !in_region);
  if ((!context.apart && !in_region) || is_last) return;
  add(idling_, &jump);
  context.masked = true;
  if (target != nullptr) return add(jump.kind == Stmt::leave ? divergent_ : skipping_, target);
  for (const Stmt* loop : context.loops) add(divergent_, loop);
}

void Uniformity::walk_compound(const Stmt& statement, Context& context) {
  const bool meets = meetings_inside(statement) != Togetherness::none;
  Context inner = context;
  inner.apart = context.apart || (!meets && context.masked);
  if (is_loop(statement)) walk(statement.other, inner);
  const bool differs =
      varies(statement.value, context.masked) || (context.masked && !is_harmless(statement.value, context.region));
  if (meets && differs) add(divergent_, &statement);
  // Threads that leave a loop at different turns differ in all that it sets.
  bool breaks = false;
  visit_statements(statement.body,
                   [&](const Stmt& each) { breaks = breaks || each.kind == Stmt::leave || each.kind == Stmt::next; });
  inner.apart = context.apart || (!meets && (differs || context.masked || (breaks && is_loop(statement))));
  if (meets && diverges(statement)) {
    inner.region = &statement;
    inner.masked = true;
    for (const Stmt& start : statement.other) {
      if (is_loop(statement) && start.variable != nullptr) homes_[start.variable] = &statement;
    }
  }
  if (is_loop(statement) || statement.kind == Stmt::selection) inner.breakable = &statement;
  if (is_loop(statement)) {
    const bool step_is_guarded = inner.masked && !is_harmless(statement.step, inner.region);
    if (meets && step_is_guarded) add(divergent_, &statement);
    walk_expression(statement.value, inner, diverges(statement));
    walk_expression(statement.step, inner, step_is_guarded || diverges(statement));
    inner.loop = &statement;
    inner.meeting_follows = inner.meeting_follows || meets;
    if (meets) inner.loops.push_back(&statement);
    if (skips(statement)) {
      inner.region = &statement;
      inner.masked = true;
    }
    if (meets) inner.loop_region = inner.region;
  }
  Context other = inner;
  // Both arms of a branch are walked through, one after the other.
  if (statement.kind == Stmt::branch && diverges(statement)) {
    inner.meeting_follows = inner.meeting_follows || conduct_in(statement.other).together != Togetherness::none;
  }
  walk(statement.body, inner);
  if (!is_loop(statement)) walk(statement.other, other);
  // The threads of a `return` stay idle. Those of another jump do until their loop, or its turn, ends.
  const auto leaves_some_idle = [&](const Stmt& each) {
    if (idles(each) && (each.kind == Stmt::finish || !is_loop(statement))) context.masked = true;
  };
  visit_statements(statement.body, leaves_some_idle);
  visit_statements(statement.other, leaves_some_idle);
}

}  // namespace twinbench::translator
