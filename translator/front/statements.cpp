// Statements, with the comments and empty lines between them.
#include "translator/front/lowering.hpp"

namespace twinbench::translator {
namespace {

std::string loop_attribute(const clang::AttributedStmt& source, const clang::ASTContext& context) {
  for (const clang::Attr* attribute : source.getAttrs()) {
    const auto* hint = llvm::dyn_cast<clang::LoopHintAttr>(attribute);
    if (hint == nullptr) continue;
    const bool once = hint->getValue() != nullptr && hint->getValue()->EvaluateKnownConstInt(context) == 1;
    if (once || hint->getState() == clang::LoopHintAttr::Disable) return "dont_unroll";
    if (hint->getValue() == nullptr) return "unroll";
  }
  return {};
}

bool leaves(const Block& block) {
  const Stmt::Kind kind = block.empty() ? Stmt::comment : block.back().kind;
  return kind == Stmt::finish || kind == Stmt::leave || kind == Stmt::next;
}

bool may_jump_out(const Block& block, bool in_loop = false) {
  return std::ranges::any_of(block, [&](const Stmt& each) {
    const bool repeats = in_loop || each.kind == Stmt::loop || each.kind == Stmt::do_loop;
    return each.kind == Stmt::finish || (!in_loop && (each.kind == Stmt::leave || each.kind == Stmt::next)) ||
           may_jump_out(each.body, repeats) || may_jump_out(each.other, repeats);
  });
}

/// Makes a switch on 64 bits one on the position of the label that matches, or 0.
void number_the_cases(Program& program, Stmt& selection, Block& before) {
  before.push_back(note("a switch takes 32 bits, so its cases are numbered"));
  const Expr chosen = saved(program, selection.value, "chosen", before);
  selection.value = zero(int_type);
  int64_t position = 0;
  for (Stmt& each : selection.body) {
    if (each.kind != Stmt::label || !each.value) continue;
    const Expr matches = binary("==", chosen, convert(each.value, chosen->type, true));
    each.value = integer(int_type, ++position);
    selection.value = select(matches, each.value, selection.value);
  }
}

}  // namespace

Block Lowering::block_of(const clang::Stmt* source) {
  Block block;
  const auto* compound = llvm::dyn_cast_or_null<clang::CompoundStmt>(source);
  if (compound == nullptr) {
    statement(source, block);
    return block;
  }
  // Clang drops a statement that names a faulty declaration, and says nothing.
  clang::SourceLocation last = text_.start_of(compound->getSourceRange());
  const auto require_nothing_until = [&](clang::SourceLocation next) {
    const auto dropped = file_.errors.empty() || !program_.refusals.empty() ? std::vector<SeenToken>()
                                                                            : text_.tokens_between(last, next);
    if (dropped.empty()) return;
    met_errors_ = true;
    refuse(dropped[0].where, "this uses a declaration that does not compile");
  };
  bool unreachable = false;
  for (const clang::Stmt* each : compound->body()) {
    const clang::Stmt* bare =
        llvm::isa<clang::AttributedStmt>(each) ? llvm::cast<clang::AttributedStmt>(each)->getSubStmt() : each;
    if (bare == each) require_nothing_until(text_.start_of(each->getSourceRange()));
    last = text_.end_of(bare->getSourceRange());
    unreachable = leaves(block) && !llvm::isa<clang::SwitchCase, clang::LabelStmt>(each);
    if (unreachable) frame_->cursor = last;
    if (!unreachable) statement(each, block);
  }
  const clang::SourceLocation end = text_.end_of(compound->getSourceRange());
  if (compound->body_empty() || !llvm::isa<clang::IfStmt>(compound->body_back())) require_nothing_until(end);
  if (!unreachable) text_.add_comments(frame_->cursor, end, block);
  frame_->cursor = std::max(frame_->cursor, end);
  return block;
}

void Lowering::statement(const clang::Stmt* source, Block& block) {
  if (source == nullptr) return;
  const clang::SourceLocation start = text_.start_of(source->getSourceRange());
  text_.add_comments(frame_->cursor, start, block);
  frame_->cursor = std::max(frame_->cursor, start);
  const size_t first = block.size();
  if (text_.outermost_macro(source->getBeginLoc()) == "assert" && llvm::isa<clang::Expr>(source)) {
    std::string condition = text_.spelling(source->getSourceRange());
    std::ranges::replace(condition, '\n', ' ');
    block.push_back(note("no " + condition));
  } else {
    plain_statement(*source, block);
  }
  for (size_t i = first; i < block.size(); ++i) {
    if (block[i].line.file.empty()) block[i].line = text_.line_of(start);
  }
  if (first < block.size()) block[first].spaced = text_.follows_empty_line(start);
}

void Lowering::plain_statement(const clang::Stmt& source, Block& block) {
  using llvm::dyn_cast;
  if (const auto* value = dyn_cast<clang::Expr>(&source)) {
    keep_effects(expression(value), block);
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&source)) {
    const size_t first = block.size();
    for (const clang::Decl* each : declarations->decls()) {
      const size_t next = block.size();
      if (const auto* variable = dyn_cast<clang::VarDecl>(each)) local(*variable, block);
      if (next > first && next < block.size()) block[next].joined = true;
    }
  } else if (llvm::isa<clang::CompoundStmt>(source)) {
    block.push_back({.kind = Stmt::block, .body = block_of(&source)});
  } else if (const auto* choice = dyn_cast<clang::IfStmt>(&source)) {
    if_statement(*choice, block);
  } else if (const auto* counted = dyn_cast<clang::ForStmt>(&source)) {
    block.push_back(loop(counted->getInit(), counted->getConditionVariable(), counted->getCond(), counted->getInc(),
                         counted->getBody()));
  } else if (const auto* repeated = dyn_cast<clang::WhileStmt>(&source)) {
    block.push_back(loop(nullptr, repeated->getConditionVariable(), repeated->getCond(), nullptr, repeated->getBody()));
  } else if (const auto* ranged = dyn_cast<clang::CXXForRangeStmt>(&source)) {
    block.push_back(range_loop(*ranged));
  } else if (const auto* at_least_once = dyn_cast<clang::DoStmt>(&source)) {
    Block body = block_of(at_least_once->getBody());
    const Expr condition = expression(at_least_once->getCond());
    bool jumps = false;
    visit_statements(body,
                     [&](const Stmt& each) { jumps = jumps || each.kind == Stmt::leave || each.kind == Stmt::next; });
    if (known_integer(condition) == 0 && !jumps) return append(block, std::move(body));
    block.push_back({.kind = Stmt::do_loop, .value = condition, .body = std::move(body)});
  } else if (const auto* selection = dyn_cast<clang::SwitchStmt>(&source)) {
    switch_statement(*selection, block);
  } else if (const auto* label = dyn_cast<clang::SwitchCase>(&source)) {
    const auto* numbered = dyn_cast<clang::CaseStmt>(label);
    const clang::Expr* chosen = numbered != nullptr ? numbered->getLHS() : nullptr;
    block.push_back({Stmt::label, chosen == nullptr            ? nullptr
                                  : is_plain_constant(*chosen) ? expression(chosen)
                                                               : evaluated(*chosen)});
    pin(block.back().value);
    statement(label->getSubStmt(), block);
  } else if (const auto* attributed = dyn_cast<clang::AttributedStmt>(&source)) {
    statement(attributed->getSubStmt(), block);
    if (!block.empty() && (block.back().kind == Stmt::loop || block.back().kind == Stmt::do_loop)) {
      block.back().text = loop_attribute(*attributed, context_);
    }
  } else if (const auto* ending = dyn_cast<clang::ReturnStmt>(&source)) {
    return_statement(*ending, block);
  } else if (llvm::isa<clang::BreakStmt, clang::ContinueStmt>(source)) {
    block.push_back(jump(llvm::isa<clang::BreakStmt>(source) ? Stmt::leave : Stmt::next));
  } else if (const auto* ptx = dyn_cast<clang::GCCAsmStmt>(&source)) {
    assembly(*ptx, block);
  } else if (const auto* target = dyn_cast<clang::LabelStmt>(&source)) {
    statement(target->getSubStmt(), block);
  } else if (!llvm::isa<clang::NullStmt>(source)) {
    refuse(source.getBeginLoc(),
           llvm::isa<clang::GotoStmt>(source)
               ? "GLSL has no goto. Use a flag, or move the code into a function that returns"
               : std::string("this kind of statement has no translation: ") + source.getStmtClassName());
  }
}

// GNU's `({ ...; value; })`, which macros use.
Expr Lowering::block_with_value(const clang::StmtExpr& source) {
  const Type type = type_of(source);
  const auto* last = llvm::dyn_cast_or_null<clang::Expr>(source.getSubStmt()->body_back());
  Block block;
  for (const clang::Stmt* each : source.getSubStmt()->body()) {
    if (each != last) plain_statement(*each, block);
  }
  if (may_jump_out(block))
    return refuse(source.getExprLoc(), "GLSL cannot jump out of an expression. Make the macro a statement", type);
  return sequence(std::move(block), last != nullptr ? expression(last) : zero(type));
}

void Lowering::local(const clang::VarDecl& source, Block& block) {
  if (source.isInvalidDecl()) {
    met_errors_ = true;
    if (program_.refusals.empty()) refuse(source.getLocation(), "this uses a declaration that does not compile");
    frame_->objects[&source] = zero(int_type);
    return;
  }
  const clang::Expr* given = source.getInit();
  if (!source.hasLocalStorage()) {
    global(source, source.getLocation());
    frame_->cursor = std::max(frame_->cursor, text_.after_line(source.getEndLoc()));
    return;
  }
  if (Variable* constant = given != nullptr && !is_none(type_of(source.getType(), source.getLocation()))
                               ? constant_variable(source)
                               : nullptr) {
    frame_->objects[&source] = use(constant);
    block.push_back(declare(constant));
    return;
  }
  const clang::QualType held = source.getType();
  if (held.getNonReferenceType()->isFunctionType() || held->isFunctionPointerType()) {
    if (given != nullptr) frame_->functions[&source] = function_named(given);
    frame_->objects[&source] = nothing();
    return;
  }
  const auto* by_default = llvm::dyn_cast_or_null<clang::CXXConstructExpr>(given);
  const bool stays_unset = by_default != nullptr && by_default->getNumArgs() == 0 &&
                           by_default->getConstructor()->isTrivial() && !by_default->requiresZeroInitialization();
  Variable* variable =
      program_.add(source.getName().empty() ? "parts" : source.getNameAsString(), declared_type(source));
  variable->is_reference = held->isReferenceType();
  variable->is_const = held.isConstQualified();
  variable->is_precise = source.hasAttr<clang::AnnotateAttr>() && text_.is_in_library(source.getLocation());
  Expr& object = frame_->objects[&source] = is_none(variable->type) ? nothing() : use(variable);
  if (variable->is_reference && given != nullptr) referred_to_ = given->IgnoreParenImpCasts();
  Expr initial = given == nullptr || stays_unset ? nullptr : initialiser(given, held);
  if (is_none(variable->type)) {
    const auto closure = closures_.find(held.getNonReferenceType()->getAsCXXRecordDecl());
    if (closure != closures_.end() && closure->second.name.empty()) closure->second.name = variable->name;
    return keep_effects(initial, block);
  }
  if (variable->is_reference && initial && initial->kind == Node::address && !is_object(initial->operands[0]) &&
      !given->IgnoreImplicit()->isLValue()) {
    initial = initial->operands[0];  // It keeps a temporary alive.
    *variable = {variable->name, initial->type};
    object = use(variable);
  }
  if (variable->is_reference) object = deref(object);
  if (initial && is_array(variable->type)) {
    const bool zeroes = initial->kind == Node::construct && initial->operands.empty();
    if (zeroes) initial = zero(variable->type);
    if (!zeroes) pin(variable->type);
  }
  block.push_back(declare(variable, initial));
}

void Lowering::if_statement(const clang::IfStmt& source, Block& block) {
  Block start;
  statement(source.getInit(), start);
  if (source.getConditionVariable() != nullptr) local(*source.getConditionVariable(), start);
  // The instances of a template each keep only their own branch.
  const bool in_instance = frame_->source != kernel_ && frame_->source->isTemplateInstantiation();
  if (const Expr fixed = source.isConstexpr() || in_instance ? evaluated(*source.getCond()) : nullptr) {
    const clang::Stmt* taken = fixed->integer != 0 ? source.getThen() : source.getElse();
    append(block, std::move(start));
    if (taken != nullptr && taken->getBeginLoc().isValid()) frame_->cursor = text_.start_of(taken->getSourceRange());
    append(block, block_of(taken));
    frame_->cursor = std::max(frame_->cursor, text_.end_of(source.getSourceRange()));
    return;
  }
  Stmt choice = branch(expression(source.getCond()), {});
  choice.body = block_of(source.getThen());
  if (source.getElse() != nullptr) {
    text_.add_comments(frame_->cursor, text_.start_of(source.getElseLoc()), choice.body);
    frame_->cursor = std::max(frame_->cursor, text_.start_of(source.getElseLoc()));
    choice.other = block_of(source.getElse());
  }
  append(block, std::move(start));
  block.push_back(std::move(choice));
}

Stmt Lowering::loop(const clang::Stmt* start, const clang::VarDecl* tested, const clang::Expr* condition,
                    const clang::Expr* step, const clang::Stmt* body) {
  Stmt made{Stmt::loop};
  if (start != nullptr) plain_statement(*start, made.other);
  if (tested != nullptr) local(*tested, made.body);
  if (condition != nullptr) made.value = expression(condition);
  if (tested != nullptr) made.body.push_back(branch(negated(std::exchange(made.value, nullptr)), {jump(Stmt::leave)}));
  Block steps;
  if (step != nullptr) keep_effects(expression(step), steps);
  if (!steps.empty()) made.step = sequence(std::move(steps), nothing());
  append(made.body, block_of(body));
  return made;
}

Stmt Lowering::range_loop(const clang::CXXForRangeStmt& source) {
  if (!source.getRangeInit()->getType()->isConstantArrayType() || source.getInit() != nullptr ||
      llvm::isa<clang::DecompositionDecl>(source.getLoopVariable())) {
    Stmt whole{Stmt::block};
    for (const clang::Stmt* each : {source.getInit(), static_cast<const clang::Stmt*>(source.getRangeStmt()),
                                    static_cast<const clang::Stmt*>(source.getBeginStmt()),
                                    static_cast<const clang::Stmt*>(source.getEndStmt())}) {
      if (each != nullptr) plain_statement(*each, whole.body);
    }
    Block first;
    local(*source.getLoopVariable(), first);
    Stmt made = loop(nullptr, nullptr, source.getCond(), source.getInc(), source.getBody());
    made.body.insert(made.body.begin(), first.begin(), first.end());
    whole.body.push_back(std::move(made));
    return whole;
  }
  Stmt whole{Stmt::block};
  const auto may_change = [](const Expr& node) {
    return node->kind == Node::deref ||
           (node->named != nullptr && !node->named->is_const && !node->named->is_reference);
  };
  const Expr array = fixed_in_place(program_, expression(source.getRangeInit()), may_change, whole.body);
  const clang::VarDecl& item = *source.getLoopVariable();
  Variable* counter = program_.add(item.getNameAsString() + "_index", int_type);
  Block body;
  Expr& object = frame_->objects[&item] = element(array, use(counter));
  if (!item.getType()->isReferenceType()) {
    Variable* copy = program_.add(item.getNameAsString(), type_of(item.getType(), item.getLocation()));
    body.push_back(declare(copy, convert(std::exchange(object, use(copy)), copy->type, true)));
  }
  append(body, block_of(source.getBody()));
  const Type type = array->type;
  whole.body.push_back(counted_loop(
      counter, type->stated_length ? type->stated_length : integer(int_type, int64_t(type->length)), std::move(body)));
  return whole.body.size() == 1 ? whole.body[0] : whole;
}

void Lowering::switch_statement(const clang::SwitchStmt& source, Block& block) {
  statement(source.getInit(), block);
  if (source.getConditionVariable() != nullptr) local(*source.getConditionVariable(), block);
  Stmt made{Stmt::selection, expression(source.getCond())};
  made.body = block_of(source.getBody());
  size_t labels = 0;
  for (const clang::SwitchCase* each = source.getSwitchCaseList(); each != nullptr; each = each->getNextSwitchCase())
    ++labels;
  if (size_t(std::ranges::count(made.body, Stmt::label, &Stmt::kind)) != labels)
    refuse(source.getBeginLoc(), "GLSL's switch has no labels inside other statements. Use if and else");
  if (made.value->type->size > 4) number_the_cases(program_, made, block);
  const Type type = made.value->type->size == 4 ? made.value->type : int_type;
  made.value = convert(made.value, type);
  for (Stmt& each : made.body) {
    if (each.kind == Stmt::label && each.value) each.value = convert(each.value, type);
  }
  // Nothing before the first label runs, and GLSL allows nothing there, but it may declare variables.
  const auto first_label = std::ranges::find(made.body, Stmt::label, &Stmt::kind);
  std::copy_if(made.body.begin(), first_label, std::back_inserter(block),
               [](const Stmt& each) { return each.kind == Stmt::declaration || each.kind == Stmt::comment; });
  made.body.erase(made.body.begin(), first_label);
  if (made.body.empty()) return keep_effects(made.value, block);
  block.push_back(std::move(made));
}

void Lowering::return_statement(const clang::ReturnStmt& source, Block& block) {
  const Type type = frame_->callee->function->result;
  Expr value;
  if (source.getRetValue() != nullptr) {
    value = is_pointer(type) ? initialiser(source.getRetValue(), frame_->source->getReturnType())
                             : expression(source.getRetValue());
  }
  if (is_none(type)) keep_effects(std::exchange(value, nullptr), block);
  if (frame_->made != nullptr && !is_none(type)) value = use(frame_->made);
  block.push_back(jump(Stmt::finish, value));
}

}  // namespace twinbench::translator
