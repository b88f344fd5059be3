// GLSL needs every thread at a barrier. So does a warp operation, which takes barriers where subgroups are narrower
// than a warp. A thread that CUDA would let go elsewhere therefore comes along, idle, and a flag says so.
#include <algorithm>

#include "translator/passes/passes.hpp"
#include "translator/passes/uniformity.hpp"
#include "translator/tree/build.hpp"

namespace twinbench::translator {
namespace {

template <class Tree>
bool meets(const Tree& tree) {
  return conduct_in(tree).together != Togetherness::none;
}

bool is_meeting(const Expr& node) { return conduct_of(*node).together != Togetherness::none; }

bool is_repeated(const Stmt& statement) { return statement.kind == Stmt::loop || statement.kind == Stmt::do_loop; }

bool any_statement(const Block& block, const std::function<bool(const Stmt&)>& test) {
  bool found = false;
  visit_statements(block, [&](const Stmt& each) { found = found || test(each); });
  return found;
}

/// Makes statements of the meetings that only some threads would evaluate: in `?:`, `&&`, `||` and a loop's head.
void expose_meetings(Program& program, Block& block) {
  const auto as_sequence = [](const Expr& e) { return e && meets(e) ? sequence({Stmt{.kind = Stmt::block}}, e) : e; };
  const std::function<void(Block&)> mark_loops = [&](Block& statements) {
    for (Stmt& each : statements) {
      if (is_repeated(each)) each.value = as_sequence(each.value);
      mark_loops(each.body);
      mark_loops(each.other);
    }
  };
  mark_loops(block);
  rewrite(block, [&](const Expr& node) {
    if (node->kind != Node::select && !is_short_circuit(node)) return node;
    std::vector<Expr> operands = node->operands;
    std::transform(operands.begin() + 1, operands.end(), operands.begin() + 1, as_sequence);
    return with_operands(node, std::move(operands));
  });
  flatten(program, block);
}

class Converger {
 public:
  Converger(Program& program, const Uniformity& uniformity, std::set<const Function*>& flagged, Function& function)
      : program_(program), uniformity_(uniformity), flagged_(flagged), function_(function) {}

  void run() {
    Variable* live = program_.add("live", bool_type);
    regions_.push_back({nullptr, live, uniformity_.has_idle_callers(function_)});
    is_declared_ = regions_[0].in_force;
    Block body = block(function_.body, true);
    if (result_ != nullptr) {
      body.insert(body.begin(), declare(result_, zero(result_->type)));
      if (body.back().kind != Stmt::finish) body.push_back(jump(Stmt::finish, use(result_)));
    }
    if (uniformity_.has_idle_callers(function_) && mentions(body, live)) {
      function_.parameters.push_back(live);
      flagged_.insert(&function_);
    }
    function_.body = std::move(body);
  }

 private:
  struct Region {
    const Stmt* statement = nullptr;
    Variable* flag = nullptr;
    bool in_force = true;  ///< The flag may be false.
    bool is_turn = false;  ///< It lasts for one turn of its loop.
  };

  [[nodiscard]] bool masked() const { return regions_.back().in_force; }
  [[nodiscard]] Expr flag() const { return masked() ? use(regions_.back().flag) : truth(true); }
  [[nodiscard]] bool harmless(const Expr& e) const { return uniformity_.is_harmless(e, regions_.back().statement); }
  [[nodiscard]] bool has_idling(const Stmt& statement) const {
    const auto idles = [&](const Stmt& each) { return uniformity_.idles(each); };
    return idles(statement) || any_statement(statement.body, idles) || any_statement(statement.other, idles);
  }

  Variable* new_flag(const char* name, const Expr& value, Block& result) {
    Variable* made = program_.add(name, bool_type);
    result.push_back(declare(made, value));
    if (!std::exchange(is_explained_, true)) {
      result.back().remark = "// GLSL: every thread must reach the barriers and warp operations below";
    }
    return made;
  }

  /// Idle threads take no part in a vote, and a function that needs to know of them is told.
  [[nodiscard]] Expr informed(const Expr& expression) const {
    return rewrite(expression, [&](const Expr& node) {
      std::vector<Expr> operands = node->operands;
      if (flagged_.contains(node->callee) && operands.size() < node->callee->parameters.size())
        operands.push_back(flag());
      if (node->kind == Node::builtin && (node->text == "ballot" || node->text == "count_threads")) {
        operands[0] = binary("&&", flag(), operands[0]);
      }
      return with_operands(node, std::move(operands));
    });
  }

  /// The expression with its meetings moved to statements of their own, which all threads run.
  Expr without_meetings(const Expr& expression, Block& result) {
    if (!expression || !meets(expression)) return expression;
    std::vector<Expr> operands;
    for (const Expr& operand : expression->operands) operands.push_back(without_meetings(operand, result));
    if (!is_meeting(expression)) return with_operands(expression, std::move(operands));
    for (size_t i = 0; i < operands.size(); ++i) {
      const bool is_inout = expression->callee != nullptr && expression->callee->parameters[i]->is_inout;
      if (!is_inout && !harmless(operands[i])) operands[i] = select(flag(), operands[i], zero(operands[i]->type));
    }
    const Expr meeting = informed(with_operands(expression, std::move(operands)));
    if (!is_none(meeting->type)) return saved(program_, meeting, "joint", result);
    result.push_back(evaluate(meeting));
    return nothing();
  }

  Block block(const Block& source, bool is_whole_function = false) {
    Block result;
    const auto last_meeting = std::find_if(source.rbegin(), source.rend(), meets<Stmt>).base();
    for (auto each = source.begin(); each != source.end();) {
      if (is_whole_function && each >= last_meeting && masked()) {
        const bool is_over = each->kind == Stmt::finish && result_ == nullptr && harmless(each->value);
        if (!is_over) {
          result.push_back(branch(negated(flag()), {jump(Stmt::finish, idle_result())}));
          result.back().spaced = each->spaced;
        }
        result.insert(result.end(), each, source.end());
        break;
      }
      if (regions_.size() == 1 && !is_declared_ && has_idling(*each)) {
        const bool only_returns =
            each->kind == Stmt::branch && each->other.empty() && !meets(*each) && !each->body.empty() &&
            each->body.back().kind == Stmt::finish && !each->body.back().value &&
            size_t(std::ranges::count(each->body, Stmt::comment, &Stmt::kind)) + 1 == each->body.size();
        const bool at_once = only_returns && is_whole_function;
        regions_[0].flag = new_flag("live", at_once ? negated(each->value) : truth(true), result);
        result.back().spaced = each->spaced;
        is_declared_ = true;
        if (at_once) {
          regions_[0].in_force = true;
          ++each;
          continue;
        }
      }
      const size_t first = result.size();
      const bool spaced = each->spaced;
      each = needs_guard(*each) ? guarded_run(each, source.end(), result) : (statement(*each, result), each + 1);
      if (first < result.size()) result[first].spaced = spaced;
    }
    return result;
  }

  [[nodiscard]] bool needs_guard(const Stmt& each) const {
    const bool is_jump =
        each.kind == Stmt::finish || each.kind == Stmt::leave || each.kind == Stmt::next || each.kind == Stmt::label;
    return masked() && !is_jump && !meets(each) && !uniformity_.is_harmless(each, regions_.back().statement);
  }

  /// Puts as many statements as it can under one `if`. Returns the first of the rest.
  Block::const_iterator guarded_run(Block::const_iterator begin, Block::const_iterator limit, Block& result) {
    auto end = begin + 1;
    for (auto each = end; each != limit && !has_idling(each[-1]); ++each) {
      if (!needs_guard(*each) && (meets(*each) || uniformity_.sets_uniform(*each) ||
                                  !uniformity_.is_harmless(*each, regions_.back().statement)))
        break;
      if (needs_guard(*each)) end = each + 1;
    }
    Block body;
    for (auto each = begin; each != end; ++each) {
      Stmt copy = *each;
      const auto uses_it = [&](const Stmt& later) { return mentions(later, each->variable); };
      if (each->kind == Stmt::declaration && std::any_of(end, limit, uses_it)) {
        const Expr idle = zero(each->variable->type);
        if (each + 1 == end && body.empty() && each->value && !is_array(idle->type)) {
          copy.value = select(flag(), each->value, idle);
          result.push_back(std::move(copy));
          return end;
        }
        each->variable->is_const = false;
        result.push_back(declare(each->variable, idle));
        if (!each->value) continue;
        copy = {.value = assign(use(each->variable), each->value), .remark = each->remark, .spaced = each->spaced};
        body.push_back(std::move(copy));
      } else {
        append(body, with_flags(*each, false));
      }
    }
    guard(std::move(body), result);
    return end;
  }

  void guard(Block body, Block& result) const {
    if (body.empty()) return;
    body[0].spaced = false;
    if (body.size() == 1 && body[0].kind == Stmt::branch && body[0].other.empty()) {
      body[0].value = binary("&&", flag(), body[0].value);
      return result.push_back(std::move(body[0]));
    }
    result.push_back(branch(flag(), std::move(body)));
  }

  Expr idle_result() {
    return is_none(function_.result) ? nullptr : result_ != nullptr ? use(result_) : zero(function_.result);
  }

  /// What a jump becomes: the flags of all the regions that it leaves go down.
  Block idling(const Stmt& jump_statement) {
    Block result;
    if (jump_statement.value) {
      if (result_ == nullptr) result_ = program_.add("result", function_.result);
      result.push_back(evaluate(assign(use(result_), jump_statement.value)));
    }
    for (auto region = regions_.rbegin(); region != regions_.rend(); ++region) {
      result.push_back(evaluate(assign(use(region->flag), truth(false))));
      const bool is_its_loop = region->statement != nullptr && is_repeated(*region->statement);
      if (is_its_loop &&
          (jump_statement.kind == Stmt::next || (jump_statement.kind == Stmt::leave && !region->is_turn)))
        break;
    }
    if (jump_statement.kind == Stmt::finish) regions_[0].in_force = true;
    return result;
  }

  /// A statement without meetings, with its jumps made into flags. `in_loop` says that a `break` leaves part of it.
  Block with_flags(const Stmt& source, bool in_loop) {
    if (!has_idling(source)) return {source};
    if (uniformity_.idles(source)) {
      Block result = idling(source);
      if (in_loop) result.push_back(jump(Stmt::leave));
      return result;
    }
    const bool breaks = is_repeated(source) || source.kind == Stmt::selection;
    const Expr going = use(regions_.back().flag);
    const std::function<Block(const Block&, size_t)> inside = [&](const Block& statements, size_t from) {
      Block result;
      for (size_t i = from; i < statements.size(); ++i) {
        append(result, with_flags(statements[i], in_loop || breaks));
        if (in_loop || breaks || !has_idling(statements[i]) || i + 1 == statements.size()) continue;
        result.push_back(branch(going, inside(statements, i + 1)));
        break;
      }
      return result;
    };
    Block result{source};
    result[0].body = inside(source.body, 0);
    result[0].other = inside(source.other, 0);
    if (breaks && in_loop) result.push_back(branch(negated(going), {jump(Stmt::leave)}));
    return result;
  }

  void statement(const Stmt& source, Block& result) {
    if (meetings_inside(source) != Togetherness::none) return compound(source, result);
    const bool is_simple =
        source.kind == Stmt::expression || source.kind == Stmt::declaration || source.kind == Stmt::comment;
    const bool only_returns = source.kind == Stmt::finish && result_ == nullptr && !uniformity_.idles(source);
    if (!masked() || ((is_simple || only_returns) && harmless(source.value))) {
      Block done = with_flags(source, false);
      if (done.size() == 1 && done[0].value) done[0].value = informed(done[0].value);
      // An idle thread's branch must not rest on a variable that it never set.
      if (source.kind == Stmt::declaration && !source.value && masked() && !is_array(source.variable->type) &&
          source.variable->storage == Variable::local) {
        done[0].value = zero(source.variable->type);
      }
      return append(result, std::move(done));
    }
    const Expr value = without_meetings(source.value, result);
    if (source.kind == Stmt::declaration) {
      result.push_back(source);
      result.back().value = harmless(value) ? value : select(flag(), value, zero(value->type));
      return;
    }
    if (source.kind == Stmt::expression) {
      Block effects;
      keep_effects(value, effects);
      guard(std::move(effects), result);
      result.back().remark = source.remark;
      return;
    }
    const bool is_jump = source.body.empty() && source.other.empty() && source.kind != Stmt::branch;
    if (is_jump && !uniformity_.idles(source)) {
      result.push_back(source);
      if (value)
        result.back().value = result_ == nullptr && harmless(value) ? value : select(flag(), value, idle_result());
      return;
    }
    Block done = with_flags(source, false);
    if (value && is_jump) done[0].value = assign(use(result_), value);
    if (value && !is_jump) done[0].value = value;
    guard(std::move(done), result);
  }

  void compound(const Stmt& source, Block& result) {
    Stmt made{.kind = source.kind, .text = source.text, .remark = source.remark};
    const bool diverges = uniformity_.diverges(source);
    if (source.kind == Stmt::selection && (diverges || masked() || has_idling(source))) {
      program_.refusals.insert(
          {source.line.file.empty() ? program_.line : source.line,
           "threads may part at this switch, which has barriers or warp operations. Use if and else"});
      return;
    }
    const Togetherness together = meetings_inside(source);
    const auto for_any = [&](const Expr& condition) {
      return builtin(together == Togetherness::workgroup ? "any_thread" : "any_lane", bool_type, {condition});
    };
    if (is_repeated(source)) return loop(source, std::move(made), for_any, result);
    const Expr condition = !source.value ? nullptr
                           : masked()    ? without_meetings(source.value, result)
                                         : informed(source.value);
    if (!diverges) {
      made.value = condition;
      made.body = block(source.body);
      made.other = block(source.other);
      return result.push_back(std::move(made));
    }
    Variable* taken = new_flag("taken", binary("&&", flag(), condition), result);
    Variable* otherwise =
        source.other.empty() ? nullptr : new_flag("otherwise", binary("&&", flag(), negated(use(taken))), result);
    for (const auto& [arm, arm_flag] : {std::pair(&source.body, taken), std::pair(&source.other, otherwise)}) {
      if (arm->empty()) continue;
      regions_.push_back({&source, arm_flag});
      Block body = block(*arm);
      regions_.pop_back();
      const bool is_skipped = meets(*arm) && (together == Togetherness::warp || any_statement(*arm, is_repeated));
      append(result, is_skipped ? Block{branch(for_any(use(arm_flag)), std::move(body))} : std::move(body));
    }
  }

  void loop(const Stmt& source, Stmt made, const ExprRewriter& for_any, Block& result) {
    const bool diverges = uniformity_.diverges(source);
    const size_t depth = regions_.size();
    for (const Stmt& start : source.other) {
      // What starts a loop stays in sight of it.
      if (start.kind == Stmt::expression && needs_guard(start)) {
        guard({start}, made.other);
      } else {
        statement(start, made.other);
      }
    }
    made.value = source.value;
    made.step = source.step;
    if (diverges) {
      Variable* going = new_flag("going", flag(), result);
      regions_.push_back({&source, going});
      made.value = for_any(source.value ? assign(use(going), binary("&&", use(going), source.value)) : use(going));
    }
    const Region outer = regions_.back();
    if (uniformity_.skips(source)) regions_.push_back({&source, new_flag("turn", flag(), made.body), true, true});
    append(made.body, block(source.body));
    if (diverges && made.step && !uniformity_.is_harmless(made.step, &source)) {
      made.body.push_back(branch(use(outer.flag), {evaluate(std::exchange(made.step, nullptr))}));
    }
    regions_.resize(depth);
    result.push_back(std::move(made));
  }

  Program& program_;
  const Uniformity& uniformity_;
  std::set<const Function*>& flagged_;  ///< Those whose last parameter says whether the caller is live.
  Function& function_;
  std::vector<Region> regions_;
  Variable* result_ = nullptr;
  bool is_declared_ = false;
  bool is_explained_ = false;
};

}  // namespace

void converge(Program& program) {
  std::vector<Function*> functions = reached_functions(program);
  std::erase_if(functions,
                [](const Function* function) { return conduct_of(*function).together == Togetherness::none; });
  for (Function* function : functions) expose_meetings(program, function->body);
  const Uniformity uniformity(functions);
  std::set<const Function*> flagged;
  for (Function* function : functions) Converger(program, uniformity, flagged, *function).run();
  forget_conduct();
}

}  // namespace twinbench::translator
