// Calls and constructions. Wrappers and accessors are replaced by what they return.
#include "translator/front/lowering.hpp"

namespace twinbench::translator {
namespace {

size_t count_uses(const Expr& body, const Variable* variable) {
  size_t uses = 0;
  visit(body, [&](const Expr& node) { uses += node->named == variable ? 1 : 0; });
  return uses;
}

void rename_declarations(Block& block, const std::map<const Variable*, Expr>& names) {
  for (Stmt& statement : block) {
    if (statement.variable != nullptr && names.contains(statement.variable))
      statement.variable = names.at(statement.variable)->named;
    rename_declarations(statement.body, names);
    rename_declarations(statement.other, names);
  }
}

/// Whether a call with these arguments may change what the node reads.
bool call_may_change(const Expr& node, const std::vector<Expr>& arguments) {
  if (node->named == nullptr) return node->kind == Node::deref;
  const auto lends_it = [&](const Expr& part) {
    return part->kind == Node::address && whole_of(part->operands[0])->named == node->named;
  };
  return node->named->storage == Variable::shared || node->named->storage == Variable::device ||
         node->named->captured ||
         std::ranges::any_of(arguments, [&](const Expr& argument) { return contains(argument, lends_it); });
}

}  // namespace

const clang::FunctionDecl* Lowering::function_named(const clang::Expr* source) {
  const clang::Decl* named = source->IgnoreParenCasts()->getReferencedDeclOfCallee();
  if (const auto found = frame_->functions.find(named); found != frame_->functions.end()) return found->second;
  const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(named);
  if (variable != nullptr && variable->getType().isConstQualified() && variable->hasInit())
    return function_named(variable->getInit());
  return llvm::dyn_cast_or_null<clang::FunctionDecl>(named);
}

Expr Lowering::function_call(const clang::CallExpr& source) {
  const bool keeps_reference = &source == referred_to_ && source.isLValue();
  const clang::FunctionDecl* callee =
      source.getDirectCallee() != nullptr ? source.getDirectCallee() : function_named(source.getCallee());
  if (callee == nullptr) {
    return refuse(source.getExprLoc(),
                  "GLSL has no function pointers. Make the function a template parameter, or use a switch",
                  type_of(source));
  }
  if (callee->hasAttr<clang::CUDAGlobalAttr>()) {
    return refuse(source.getExprLoc(),
                  "a shader cannot launch another. Have the host launch it, with an indirect dispatch if need be");
  }
  if (callee->isConstexpr() || callee->getBuiltinID() != 0) {
    if (Expr value = evaluated(source)) return value;
  }
  Arguments arguments(source.arg_begin(), source.arg_end());
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(callee);
  Expr self;
  const auto* named_by = llvm::dyn_cast<clang::MemberExpr>(source.getCallee()->IgnoreParenImpCasts());
  if (method != nullptr && method->isStatic() && named_by != nullptr && named_by->getBase()->HasSideEffects(context_)) {
    return sequence({evaluate(expression(named_by->getBase()))},
                    call_of(*callee, nullptr, arguments, source.getExprLoc(), keeps_reference));
  }
  if (const auto* by_object = llvm::dyn_cast<clang::CXXMemberCallExpr>(&source)) {
    self = expression(by_object->getImplicitObjectArgument());
    if (by_object->getImplicitObjectArgument()->getType()->isPointerType()) self = deref(self);
  } else if (method != nullptr && llvm::isa<clang::CXXOperatorCallExpr>(source)) {
    self = expression(arguments[0]);
    arguments.erase(arguments.begin());
  }
  if (method != nullptr && method->isTrivial()) {
    if (arguments.empty()) return nothing();
    const Expr value = expression(arguments[0]);
    return is_none(value->type) ? value : assignment(self, value, "", self->type);
  }
  const bool foreign = text_.is_foreign(callee->getLocation()) || callee->getBuiltinID() != 0;
  if (Expr known = foreign && !keeps_reference ? intrinsic(*callee, self, arguments, source) : nullptr) return known;
  if (foreign && method == nullptr && callee->getIdentifier() != nullptr &&
      !text_.is_in_library(callee->getLocation())) {
    std::vector<Type> types;
    for (const clang::ParmVarDecl* each : callee->parameters())
      types.push_back(type_of(each->getType().getNonReferenceType(), source.getExprLoc()));
    llvm::StringRef word = callee->getName();
    word.consume_front("__builtin_");
    if (const clang::FunctionDecl* own = library_function(library_, word.str(), types)) callee = own;
  }
  const Expr result = call_of(*callee, self, arguments, source.getExprLoc(), keeps_reference);
  return is_pointer(result->type) || is_none(result->type) ? result : convert(result, type_of(source));
}

Expr Lowering::construction(const clang::CXXConstructExpr& source) {
  const clang::CXXConstructorDecl& constructor = *source.getConstructor();
  const Type type = type_of(source);
  const Arguments arguments(source.arg_begin(), source.arg_end());
  if (constructor.isTrivial() || source.isElidable()) return arguments.empty() ? zero(type) : expression(arguments[0]);
  Expr value = text_.is_foreign(constructor.getLocation())
                   ? number_method(constructor, nullptr, arguments, innermost(type))
                   : nullptr;
  if (!value) value = call_of(constructor, nullptr, arguments, source.getExprLoc());
  const std::function<Expr(Type)> filled = [&](Type whole) {
    if (!is_array(whole)) return value;
    if (value->kind == Node::construct && value->operands.empty()) return zero(whole);
    return construct(whole, std::vector<Expr>(whole->length, filled(whole->element)));
  };
  return filled(type);
}

Expr Lowering::call_of(const clang::FunctionDecl& source, const Expr& self, const Arguments& arguments,
                       clang::SourceLocation where, bool keeps_reference) {
  const clang::FunctionDecl* definition = source.getDefinition();
  const Type result = type_of(source.getReturnType().getNonReferenceType(), where);
  if (definition == nullptr || definition->getBody() == nullptr || definition->isVariadic()) {
    if (definition != nullptr) report_errors(definition->getSourceRange());
    const std::string problem = text_.is_foreign(source.getLocation()) || source.getBuiltinID() != 0
                                    ? " has no translation. Write it out as a __device__ function"
                                    : " is not defined in this file. Include the file that defines it";
    return refuse(where, text_.is_foreign(where) ? "" : source.getNameAsString() + problem, result);
  }
  Block before;
  std::vector<Expr> values;
  FunctionBindings functions;
  const auto add = [&](const Expr& value) {
    if (is_none(value->type)) return keep_effects(value, before);
    values.push_back(value);
  };
  if (self) add(llvm::cast<clang::CXXMethodDecl>(source).isStatic() ? nothing() : address(self));
  for (unsigned i = 0; i < arguments.size(); ++i) {
    const clang::ParmVarDecl* taker = definition->getParamDecl(i);
    const clang::QualType held = taker->getType().getNonReferenceType();
    if (held->isFunctionType() || held->isFunctionPointerType()) {
      functions[taker] = function_named(arguments[i]);
    } else {
      const Expr value = initialiser(arguments[i], taker->getType());
      add(is_none(value->type) ? zero(type_of(taker->getType(), where)) : value);
      if (is_none(value->type)) keep_effects(value, before);
    }
  }
  // An assignment's right side comes first, also where its operator is a function.
  const bool assigns = clang::CXXOperatorCallExpr::isAssignmentOp(source.getOverloadedOperator()) &&
                       values.size() == 2 && is_pointer(values[0]->type);
  if (assigns && (has_effects(values[0]) || (has_effects(values[1]) && !is_trivial(deref(values[0])))))
    values[1] = copied(program_, values[1], "right", before);
  const Callee& callee = callee_of(*definition, functions, keeps_reference);
  if (callee.is_open) {
    return refuse(where,
                  source.getNameAsString() +
                      " calls itself, and GLSL has no recursion. Write it as a loop, with a stack in an array",
                  result);
  }
  return sequence(std::move(before), invoke(callee, std::move(values), *definition, where));
}

Expr Lowering::invoke(const Callee& callee, std::vector<Expr> arguments, const clang::FunctionDecl& source,
                      clang::SourceLocation where) {
  for (const std::string& text : callee.refusals) {
    const bool names_it = text.empty() && !text_.is_foreign(where);
    refuse(where,
           names_it ? source.getNameAsString() + " has no translation. Write it out as a __device__ function" : text);
  }
  Function& function = *callee.function;
  if (arguments.size() != function.parameters.size())
    return refuse(where, "these arguments have no translation", function.result);
  Block before;
  Expr returned;
  if (callee.returned) {
    Expr& pointer = arguments[*callee.returned];
    const auto may_change = [&](const Expr& node) { return call_may_change(node, arguments); };
    returned = fixed_in_place(program_, deref(pointer), may_change, before);
    pointer = address(returned);
  }
  Expr result = callee.is_inlined ? inlined(function, arguments) : call(&function, std::move(arguments));
  if (returned) {
    keep_effects(result, before);
    return sequence(std::move(before), returned);
  }
  return source.getReturnType()->isReferenceType() && is_pointer(result->type) ? deref(result) : result;
}

Expr Lowering::inlined(const Function& function, const std::vector<Expr>& arguments) {
  const auto code = std::ranges::find_if(function.body, [](const Stmt& each) { return each.value != nullptr; });
  const Expr body = code == function.body.end()  ? nothing()
                    : code->kind == Stmt::finish ? code->value
                                                 : sequence({*code}, nothing());
  const bool branches = contains(body, [](const Expr& node) {
    return node->kind == Node::select || is_short_circuit(node) || node->statements.size() > 1;
  });
  Block before;
  std::map<const Variable*, Expr> values;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Variable* taker = function.parameters[i];
    const Expr& argument = arguments[i];
    const size_t uses = count_uses(body, taker);
    Expr& value = values[taker] = argument;
    if (writes_to(body, taker)) {
      Variable* copy = program_.add(taker->name, taker->type);
      before.push_back(declare(copy, std::exchange(value, use(copy))));
    } else if (uses == 0) {
      keep_effects(argument, before);
    } else if (uses > 1 || (branches && has_effects(argument))) {
      const Expr object = argument->kind == Node::address ? argument->operands[0] : nullptr;
      value = !object             ? saved(program_, argument, taker->name, before)
              : is_object(object) ? address(stable(program_, object, before))
                                  : address(saved(program_, object, taker->name, before));
    }
  }
  visit(body, [&](const Expr& node) {
    visit_statements(node->statements, [&](const Stmt& each) {
      if (each.kind == Stmt::declaration) values[each.variable] = use(program_.add(*each.variable));
    });
  });
  return sequence(std::move(before), rewrite(body, [&](const Expr& node) {
                    if (node->named != nullptr && values.contains(node->named)) return values.at(node->named);
                    if (node->kind != Node::sequence) return node;
                    Node copy = *node;
                    rename_declarations(copy.statements, values);
                    for (Stmt& each : copy.statements) each.line = {};
                    return make(std::move(copy));
                  }));
}

}  // namespace twinbench::translator
