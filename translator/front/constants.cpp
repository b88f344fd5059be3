// Constants under their own names, and the variables outside functions.
#include "translator/front/lowering.hpp"
#include "translator/front/symbols.hpp"

namespace twinbench::translator {
namespace {

bool is_number(clang::QualType type) { return type->isIntegralOrEnumerationType() || type->isRealFloatingType(); }

}  // namespace

Expr Lowering::evaluated(const clang::Expr& source) {
  clang::Expr::EvalResult result;
  if (!is_number(source.getType()) || source.isValueDependent() || !source.EvaluateAsRValue(result, context_) ||
      result.HasSideEffects || result.Val.isLValue()) {
    return nullptr;
  }
  return from_value(result.Val, type_of(source), source.getType(), source.getExprLoc());
}

Expr Lowering::from_value(const clang::APValue& value, Type type, clang::QualType source, clang::SourceLocation where) {
  if (is_none(type) || !value.hasValue() || (value.isLValue() && value.isNullPointer())) return zero(type);
  if (value.isInt()) return integer(type, int64_t(value.getInt().extOrTrunc(64).getZExtValue()));
  if (value.isFloat()) {
    llvm::APFloat number = value.getFloat();
    bool lost = false;
    number.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &lost);
    return real(type, number.convertToDouble());
  }
  std::vector<Expr> parts(part_count(type));
  if (value.isArray()) {
    const clang::QualType held = context_.getAsArrayType(source)->getElementType();
    for (unsigned i = 0; i < parts.size(); ++i) {
      const bool given = i < value.getArrayInitializedElts();
      parts[i] =
          from_value(given ? value.getArrayInitializedElt(i) : value.getArrayFiller(), type->element, held, where);
    }
    return construct(type, std::move(parts));
  }
  if (!value.isStruct() || !is_aggregate(type)) {
    return refuse(where, "this initial value has no translation. Pass it as an argument", type);
  }
  const clang::CXXRecordDecl* record = source->getAsCXXRecordDecl()->getDefinition();
  const auto add = [&](const clang::Decl* key, const clang::APValue& part, clang::QualType held) {
    const auto position = positions_.find({record, key});
    if (position != positions_.end())
      parts[position->second] = from_value(part, part_type(type, position->second), held, where);
  };
  unsigned count = 0;
  for (const clang::CXXBaseSpecifier& base : record->bases()) {
    add(base.getType()->getAsCXXRecordDecl()->getDefinition(), value.getStructBase(count++), base.getType());
  }
  for (const clang::FieldDecl* field : record->fields())
    add(field, value.getStructField(field->getFieldIndex()), field->getType());
  return construct(type, std::move(parts));
}

bool Lowering::is_plain_constant(const clang::Expr& source) {
  const clang::Expr* bare = source.IgnoreParens();
  if (!is_number(bare->getType()) || bare->isValueDependent()) return false;
  if (llvm::isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CXXBoolLiteralExpr, clang::CharacterLiteral,
                clang::SubstNonTypeTemplateParmExpr, clang::UnaryExprOrTypeTraitExpr, clang::DeclRefExpr>(bare)) {
    return evaluated(*bare) != nullptr;
  }
  const auto* operation = llvm::dyn_cast<clang::BinaryOperator>(bare);
  if (operation != nullptr && operation->getOpcode() == clang::BO_Rem) {
    const auto is_negative = [&](const clang::Expr* operand) {
      const Expr value = evaluated(*operand);
      return !value || value->integer < 0;
    };
    if (is_negative(operation->getLHS()) || is_negative(operation->getRHS())) return false;
  }
  const bool simple =
      (operation != nullptr && !operation->isCommaOp()) ||
      llvm::isa<clang::UnaryOperator, clang::ConditionalOperator, clang::CastExpr, clang::ConstantExpr>(bare);
  // glslang folds only the 32-bit types and double.
  return simple && (type_of(*bare)->size >= 4 || bare->getType()->isBooleanType()) && evaluated(*bare) &&
         llvm::all_of(bare->children(),
                      [&](const clang::Stmt* child) { return is_plain_constant(*llvm::cast<clang::Expr>(child)); });
}

Variable* Lowering::named_constant(const std::string& name, const Expr& value, const std::function<Expr()>& spelt) {
  for (const auto& [known, constant] : named_constants_) {
    if (constant->name == name && alike(known, value)) return constant;
  }
  const Expr initial = spelt ? spelt() : value;
  Variable* constant = program_.add({name, value->type, Variable::constant, initial});
  if (is_integer(value->type)) constant->suffix = std::to_string(value->integer);
  publish(use(constant));
  named_constants_.emplace_back(value, constant);
  return constant;
}

Expr Lowering::macro_constant(const clang::Expr& source) {
  if (!source.getBeginLoc().isMacroID() || llvm::isa<clang::ImplicitCastExpr, clang::ConstantExpr>(source) ||
      !source.isPRValue()) {
    return nullptr;
  }
  std::vector<std::string> macros = text_.macros_of(source.getSourceRange());
  std::erase_if(macros, [&](const std::string& macro) {
    return open_macros_.contains({&source, macro}) || macro.starts_with("__") || macro == "NULL";
  });
  Expr value = macros.empty() ? nullptr : evaluated(source);
  if (!value) return nullptr;
  const clang::SourceLocation definition = context_.getSourceManager().getSpellingLoc(source.getBeginLoc());
  bool is_new = false;
  const auto spelt = [&] {
    is_new = true;
    if (text_.is_foreign(definition) || !is_plain_constant(source)) return value;
    open_macros_.emplace(&source, macros[0]);
    Expr initial = expression(&source);
    open_macros_.erase({&source, macros[0]});
    pin(initial);
    return initial;
  };
  Variable* constant = named_constant(macros[0], value, spelt);
  if (is_new && macros.size() == 1) constant->remark = text_.comment_beside(definition);
  constant->from_define = request_.defines.contains(macros[0]);
  return use(constant);
}

Expr Lowering::template_constant(const clang::SubstNonTypeTemplateParmExpr& source) {
  Expr value = evaluated(source);
  const std::string word = source.getParameter()->getNameAsString();
  if (!value) return expression(source.getReplacement());
  if (text_.is_foreign(source.getNameLoc())) return value;
  const auto own = template_constants_.find(int(source.getIndex()));
  const clang::FunctionDecl* owner = source.getAssociatedDecl()->getAsFunction();
  const bool of_kernel =
      owner != nullptr && owner->hasAttr<clang::CUDAGlobalAttr>() && own != template_constants_.end();
  if (of_kernel && !source.getPackIndex()) {
    kept_names_.insert(source.getNameLoc());
    return use(own->second);
  }
  Variable* constant = named_constant(word, value);
  constant->specialisable = false;
  return use(constant);
}

Variable* Lowering::constant_variable(const clang::VarDecl& source) {
  if (const auto found = globals_.find(source.getCanonicalDecl()); found != globals_.end()) return found->second;
  const clang::VarDecl* defining = nullptr;
  const clang::Expr* initial = source.getAnyInitializer(defining);
  const clang::QualType held = source.getType();
  if (initial == nullptr || !held.isConstant(context_) || held.isVolatileQualified() || held->isReferenceType() ||
      initial->isValueDependent() || llvm::isa<clang::ParmVarDecl>(source) ||
      (!is_number(held) && source.hasLocalStorage() && !source.isConstexpr())) {
    return nullptr;
  }
  const clang::APValue* value = defining->evaluateValue();
  if (value == nullptr || (value->isLValue() && !value->isNullPointer())) return nullptr;
  const Type type = type_of(defining->getType(), source.getLocation());
  const bool is_local = source.isLocalVarDecl();
  const bool spelt = !text_.is_foreign(source.getLocation()) && is_plain_constant(*initial);
  const Expr first = spelt ? expression(initial) : from_value(*value, type, defining->getType(), source.getLocation());
  Variable* constant = program_.add({source.getNameAsString(), type, Variable::constant, first});
  if (is_local && frame_->source == kernel_) {
    kernel_constants_.push_back(constant);
    kept_names_.insert(source.getLocation());
  }
  if (!is_local) {
    if (const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(source.getDeclContext())) {
      constant->name = owner->getNameAsString() + "_" + constant->name;
    }
    constant->comment = text_.comment_above(defining->getBeginLoc());
    constant->remark = text_.comment_beside(defining->getEndLoc());
  }
  if (value->isInt()) constant->suffix = llvm::toString(value->getInt(), 10);
  if (!is_local || !is_number(held)) publish(use(constant));
  return globals_[source.getCanonicalDecl()] = constant;
}

Expr Lowering::global(const clang::VarDecl& source, clang::SourceLocation where) {
  const Type type = type_of(source.getType(), where);
  if (is_none(type)) return nothing();
  if (Variable* variable = constant_variable(source)) {
    if (variable->storage != Variable::constant) return use(variable);
    const bool is_trait =
        text_.is_foreign(source.getLocation()) && !is_aggregate(type) && source.getName() != "warpSize";
    publish(use(variable));
    return is_trait ? variable->initial : use(variable);
  }
  const bool is_shared = source.hasAttr<clang::CUDASharedAttr>();
  if (!is_shared && !source.hasAttr<clang::CUDADeviceAttr>() && !source.hasAttr<clang::CUDAConstantAttr>() &&
      !source.isStaticLocal()) {
    return refuse(where, source.getNameAsString() + " is a variable of the host. Pass it as an argument", type);
  }
  const clang::VarDecl& defining = source.getDefinition() != nullptr ? *source.getDefinition() : source;
  Variable* variable = program_.add(
      {source.getNameAsString(), declared_type(defining), is_shared ? Variable::shared : Variable::device});
  publish(variable->type);
  variable->remark = text_.comment_beside(defining.getEndLoc());
  if (!source.isLocalVarDecl()) variable->comment = text_.comment_above(defining.getBeginLoc());
  globals_[source.getCanonicalDecl()] = variable;
  if (is_shared) return use(variable);

  variable->in_constant_space = source.hasAttr<clang::CUDAConstantAttr>();
  Input input{variable, variable->type, source.isStaticLocal() ? variable->name : demangled_name(&source)};
  // As in `port`, a pair may leave out the outer namespaces, unless that names another variable.
  const std::string own = comparable(input.variable);
  for (const auto& given : request_.variables) {
    const std::string wanted = comparable(given.first);
    if (own == wanted || (own.ends_with("::" + wanted) && !surveyed_.names.contains(wanted)))
      input.variable = given.first;
  }
  const bool host_sets = request_.lists_variables ? request_.variables.contains(input.variable)
                                                  : surveyed_.named_by_host.contains(source.getCanonicalDecl());
  const auto* by_default = llvm::dyn_cast_or_null<clang::CXXConstructExpr>(defining.getInit());
  if (!host_sets && defining.hasInit() && (by_default == nullptr || by_default->getNumArgs() != 0)) {
    const clang::APValue* value = defining.evaluateValue();
    variable->initial = value != nullptr
                            ? from_value(*value, variable->type, defining.getType(), where)
                            : refuse(where, "the initial value of " + variable->name + " is no constant", type);
    input.initial = variable->initial;
  }
  program_.inputs.push_back(std::move(input));
  return use(variable);
}

// The pipeline may set a constant only if the shader names it wherever the kernel does. Elsewhere, as in the arguments
// of a template, its value has already been used.
void Lowering::pin_what_was_evaluated(const clang::FunctionDecl& kernel) {
  const clang::FunctionDecl* pattern = kernel.getTemplateInstantiationPattern();
  const bool from_macro = kernel.getLocation().isMacroID();
  for (Variable* constant : kernel_constants_) {
    if (pattern == nullptr || from_macro) pin(use(constant));
  }
  for (const SeenToken& token :
       text_.tokens_between(text_.start_of((pattern != nullptr ? pattern : &kernel)->getLocation()),
                            text_.end_of(kernel.getBody()->getSourceRange()))) {
    if (token.name == nullptr || kept_names_.contains(token.where)) continue;
    for (Variable* constant : kernel_constants_) {
      if (constant->name == token.name->getName()) pin(use(constant));
    }
  }
}

}  // namespace twinbench::translator
