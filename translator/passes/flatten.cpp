// GLSL has no statements inside expressions, so they move in front of the statement that has them.
#include <algorithm>

#include "translator/passes/passes.hpp"
#include "translator/tree/build.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

/// glslang gives a struct in a buffer or in the push constants another type than a local one, and its `?:` of the two
/// is not valid SPIR-V.
bool chooses_stored_struct(const Expr& e) {
  const auto is_stored = [](const Expr& node) {
    return node->kind == Node::deref || (node->named != nullptr && (node->named->storage == Variable::view ||
                                                                    node->named->storage == Variable::argument));
  };
  return e->kind == Node::select && is_struct(e->type) &&
         (contains(e->operands[1], is_stored) || contains(e->operands[2], is_stored));
}

bool needs_statements(const Expr& e) {
  return contains(e, [](const Expr& node) { return node->kind == Node::sequence || chooses_stored_struct(node); });
}

void before_each_continue(Block& body, const Block& steps) {
  for (size_t i = 0; i < body.size(); ++i) {
    if (body[i].kind == Stmt::next) {
      body[i] = {.kind = Stmt::block, .body = steps};
      body[i].body.push_back(jump(Stmt::next));
    } else if (body[i].kind != Stmt::loop && body[i].kind != Stmt::do_loop) {
      before_each_continue(body[i].body, steps);
      before_each_continue(body[i].other, steps);
    }
  }
}

class Flattener {
 public:
  explicit Flattener(Program& program) : program_(program) {}

  void statements(Block source, Block& block) {
    for (Stmt& each : source) {
      const size_t first = block.size();
      const Stmt outline{.remark = each.remark, .line = each.line, .spaced = std::exchange(each.spaced, false)};
      statement(std::move(each), block);
      for (size_t i = first; i < block.size(); ++i) {
        if (block[i].line.file.empty()) block[i].line = outline.line;
      }
      if (first == block.size()) continue;
      block[first].spaced = outline.spaced;
      if (block.back().remark.empty()) block.back().remark = outline.remark;
    }
  }

 private:
  Block flat(Block source) {
    Block block;
    statements(std::move(source), block);
    return block;
  }

  void statement(Stmt each, Block& block) {
    if (each.kind == Stmt::expression) {
      if (!needs_statements(each.value)) return block.push_back(std::move(each));
      return keep_effects(expression(each.value, block), block);
    }
    each.body = flat(std::move(each.body));
    each.other = flat(std::move(each.other));
    if (each.kind == Stmt::loop || each.kind == Stmt::do_loop) return loop(std::move(each), block);
    if (each.value) each.value = expression(each.value, block);
    block.push_back(std::move(each));
  }

  void loop(Stmt each, Block& block) {
    Block test;
    if (each.value) each.value = expression(each.value, test);
    if (!test.empty()) test.push_back(branch(negated(std::exchange(each.value, nullptr)), {jump(Stmt::leave)}));
    Block steps;
    if (each.step) keep_effects(expression(std::exchange(each.step, nullptr), steps), steps);
    if (each.kind == Stmt::do_loop && !test.empty()) {
      each.kind = Stmt::loop;
      steps = std::exchange(test, {});
    }
    const auto is_plain = [](const Stmt& step) {
      return step.kind == Stmt::expression && conduct_in(step).together == Togetherness::none;
    };
    if (std::ranges::all_of(steps, is_plain)) {
      for (const Stmt& step : steps) each.step = each.step ? binary(",", each.step, step.value) : step.value;
    } else {
      before_each_continue(each.body, steps);
      append(each.body, std::move(steps));
    }
    append(test, std::move(each.body));
    each.body = std::move(test);
    block.push_back(std::move(each));
  }

  Expr expression(const Expr& source, Block& before) {
    if (!needs_statements(source)) return source;
    std::vector<Expr> operands = source->operands;
    if (source->kind == Node::sequence) {
      statements(source->statements, before);
      return expression(operands[0], before);
    }
    const bool chooses = source->kind == Node::select || is_short_circuit(source);
    if (chooses_stored_struct(source) ||
        (chooses && std::any_of(operands.begin() + 1, operands.end(), needs_statements))) {
      Variable* result = program_.add(source->kind == Node::select ? "chosen" : "holds", source->type);
      const auto set = [&](const Expr& value) { return flat({evaluate(assign(use(result), value))}); };
      const Expr condition = expression(operands[0], before);
      before.push_back(declare(result, source->kind == Node::select ? nullptr : condition));
      before.push_back(source->kind == Node::select
                           ? branch(condition, set(operands[1]), set(operands[2]))
                           : branch(source->text == "&&" ? use(result) : negated(use(result)), set(operands[1])));
      return use(result);
    }
    // A braced list runs in order, and an assignment's value comes before its target.
    if (source->kind == Node::assign) operands[1] = expression(operands[1], before);
    for (size_t i = 0; i < operands.size(); ++i) {
      operands[i] = expression(operands[i], before);
      const bool is_overtaken = std::any_of(operands.begin() + ptrdiff_t(i) + 1, operands.end(), needs_statements);
      if (source->kind == Node::construct && is_overtaken && has_effects(operands[i]))
        operands[i] = saved(program_, operands[i], "part", before);
    }
    return with_operands(source, std::move(operands));
  }

  Program& program_;
};

}  // namespace

void flatten(Program& program, Block& block) { Flattener(program).statements(std::exchange(block, {}), block); }

void flatten(Program& program) {
  for (Function* function : reached_functions(program)) flatten(program, function->body);
  forget_conduct();
}

}  // namespace twinbench::translator
