// Walking the tree, and what the passes ask of it.
#pragma once

#include <functional>

#include "translator/tree/tree.hpp"

namespace twinbench::translator {

using ExprVisitor = std::function<void(const Expr&)>;
using ExprTest = std::function<bool(const Expr&)>;
using ExprRewriter = std::function<Expr(const Expr&)>;

/// Each node, parents first, but not those of the functions that are called.
void visit(const Expr& expression, const ExprVisitor& visitor);
void visit(const Stmt& statement, const ExprVisitor& visitor);
void visit(const Block& block, const ExprVisitor& visitor);
/// Each statement, parents first, but not those inside expressions.
void visit_statements(const Block& block, const std::function<void(const Stmt&)>& visitor);

template <class Tree>
bool contains(const Tree& tree, const ExprTest& test) {
  bool found = false;
  visit(tree, [&](const Expr& node) { found = found || test(node); });
  return found;
}

template <class Tree>
bool mentions(const Tree& tree, const Variable* variable) {
  return contains(tree, [&](const Expr& node) { return node->named == variable; });
}

/// Replaces each node, children first.
Expr rewrite(const Expr& expression, const ExprRewriter& rewriter);
void rewrite(Block& block, const ExprRewriter& rewriter);

/// The kernel and all that it calls, each function after those that it calls.
std::vector<Function*> reached_functions(const Program& program);

/// Which threads must make a call together.
enum class Togetherness { none, warp, workgroup };

/// What a function or an expression does beyond computing a value from its operands.
struct Conduct {
  bool writes = false;  ///< To anything but the function's own variables.
  bool touches_memory = false;
  bool knows_thread = false;  ///< Its result may differ between threads that have the same operands.
  bool may_stray = false;     ///< It has a loop or an index, which arbitrary operands could send astray.
  Togetherness together = Togetherness::none;

  void include(const Conduct& other);
};

/// Of one node, apart from its operands.
Conduct conduct_of(const Node& node);
Conduct conduct_of(const Function& function);
template <class Tree>
Conduct conduct_in(const Tree& tree) {
  Conduct all;
  visit(tree, [&](const Expr& node) { all.include(conduct_of(*node)); });
  return all;
}
/// To be called when a function's body changes.
void forget_conduct();

/// Whether one node has an effect, apart from its operands.
bool acts(const Node& node);
bool has_effects(const Expr& expression);
/// A literal, a variable, or a member of one.
bool is_trivial(const Expr& expression);
/// Whether it names an object.
bool is_object(const Expr& expression);
bool is_comparison(const std::string& op);
bool is_short_circuit(const Expr& expression);
bool is_atomic(const Node& node);
bool alike(const Expr& a, const Expr& b);

/// The variable or the dereference that a member or an element is part of.
const Expr& whole_of(const Expr& object);
/// Calls `visitor` with each object that the node itself may write.
void for_each_target(const Node& node, const ExprVisitor& visitor);
template <class Tree>
bool writes_to(const Tree& tree, const Variable* variable) {
  return contains(tree, [&](const Expr& node) {
    bool found = false;
    for_each_target(*node, [&](const Expr& target) { found = found || whole_of(target)->named == variable; });
    return found;
  });
}

/// The value of an integer expression of literals and fixed constants.
std::optional<int64_t> known_integer(const Expr& expression);
/// Keeps the pipeline from setting any constant that it depends on, because the translation has used its value.
void pin(const Expr& expression);
/// The same for the lengths of an array.
void pin(Type type);
/// Has the constants that it depends on declared at file scope.
void publish(const Expr& expression);
void publish(Type type);

}  // namespace twinbench::translator
