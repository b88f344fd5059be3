// Making expressions and statements. Each function folds what is trivial.
#pragma once

#include <functional>

#include "translator/tree/tree.hpp"

namespace twinbench::translator {

Expr make(Node node);
Expr nothing();
/// Of an integer or boolean type, wrapped to its width.
Expr integer(Type type, int64_t value);
Expr real(Type type, double value);
Expr truth(bool value);
Expr zero(Type type);
Expr use(Variable* variable);

Expr member(Expr whole, size_t part);
Expr element(Expr array, Expr position);
/// A member, or an element at a fixed position.
Expr part_of(Expr whole, size_t part);
Expr unary(const std::string& op, Expr operand);
/// Both operands have one type, but for a shift or a pointer's offset.
Expr binary(const std::string& op, Expr left, Expr right);
/// The opposite of a condition.
Expr negated(const Expr& condition);
Expr assign(Expr target, Expr value, const std::string& op = "");
Expr increment(Expr target, const std::string& op, bool postfix);
Expr select(Expr condition, Expr yes, Expr no);
Expr convert(Expr value, Type type, bool implicit = false);
Expr bits_as(Expr value, Type type);
Expr construct(Type type, std::vector<Expr> parts);
Expr call(Function* callee, std::vector<Expr> arguments);
Expr builtin(const std::string& name, Type type, std::vector<Expr> arguments = {});
Expr address(Expr object);
Expr deref(Expr pointer, bool is_volatile = false);
Expr sequence(Block statements, Expr value);
/// The same node over other operands.
Expr with_operands(const Expr& node, std::vector<Expr> operands);

Stmt evaluate(Expr expression);
Stmt declare(Variable* variable, Expr initial = {});
Stmt branch(Expr condition, Block body, Block other = {});
Stmt jump(Stmt::Kind kind, Expr value = {});
/// A comment that says why the GLSL differs.
Stmt note(const std::string& text);
/// Runs `body` with `counter` from 0 to below `count`.
Stmt counted_loop(Variable* counter, Expr count, Block body);
void append(Block& block, Block more);

/// Adds to `before` whatever effects the expression has.
void keep_effects(const Expr& expression, Block& before);
/// A variable that holds the value, declared in `before`.
Expr copied(Program& program, const Expr& value, const std::string& name, Block& before);
/// The same, or the expression itself if repeating it costs nothing.
Expr saved(Program& program, const Expr& value, const std::string& name, Block& before);
/// The same object, named so that naming it twice has no effect twice.
Expr stable(Program& program, const Expr& object, Block& before);
/// The same object for good: `before` makes it if it is a temporary, and keeps each index or pointer that leads to it
/// and has a part that `may_change`.
Expr fixed_in_place(Program& program, const Expr& object, const std::function<bool(const Expr&)>& may_change,
                    Block& before);

}  // namespace twinbench::translator
