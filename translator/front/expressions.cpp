// Expressions, other than calls.
#include "translator/front/lowering.hpp"

namespace twinbench::translator {
namespace {

Expr reinterpreted(Expr object, Type type) {
  if (is_none(type) || is_none(object->type)) return zero(type);
  return deref(convert(address(std::move(object)), pointer_type(type)));
}

Expr after_effects_of(const Expr& first, Expr value) {
  Block before;
  keep_effects(first, before);
  return sequence(std::move(before), std::move(value));
}

bool is_zero(const Expr& value) {
  if (value->kind == Node::construct) return std::ranges::all_of(value->operands, is_zero);
  return value->kind == Node::literal && value->integer == 0 && value->real == 0 && !std::signbit(value->real);
}

/// C++ widens both truth values to `int` for these operators.
Expr on_truths(const std::string& op, const Expr& left, const Expr& right) {
  const auto truth_in = [](const Expr& e) {
    return e->kind == Node::convert && e->operands[0]->type == bool_type ? e->operands[0] : nullptr;
  };
  if (!truth_in(left) || !truth_in(right) || (op != "==" && op != "!=" && op != "^")) return nullptr;
  const Expr compared = binary(op == "^" ? "!=" : op, truth_in(left), truth_in(right));
  return op == "^" ? convert(compared, left->type) : compared;
}

}  // namespace

Expr Lowering::expression(const clang::Expr* source) {
  if (source->containsErrors()) {
    met_errors_ = true;
    if (program_.refusals.empty()) refuse(source->getExprLoc(), "this uses a declaration that does not compile");
    const clang::QualType type = source->getType();
    return zero(type->isDependentType() || type->isPlaceholderType() ? int_type : type_of(*source));
  }
  if (Expr constant = macro_constant(*source)) return constant;
  Expr result = plain_expression(*source);
  const bool names_object =
      llvm::isa<clang::DeclRefExpr, clang::MemberExpr, clang::ArraySubscriptExpr, clang::UnaryOperator>(source);
  if (names_object && source->getType().isVolatileQualified() && is_object(result) && !is_array(result->type) &&
      conduct_in(result).touches_memory) {
    return deref(address(result), true);
  }
  return result;
}

Expr Lowering::plain_expression(const clang::Expr& source) {
  using llvm::dyn_cast;
  if (const auto* each = dyn_cast<clang::ParenExpr>(&source)) return expression(each->getSubExpr());
  if (const auto* each = dyn_cast<clang::CastExpr>(&source)) return cast(*each);
  if (const auto* each = dyn_cast<clang::DeclRefExpr>(&source)) return name(*each);
  if (const auto* each = dyn_cast<clang::BinaryOperator>(&source)) return binary_operation(*each);
  if (const auto* each = dyn_cast<clang::UnaryOperator>(&source)) return unary_operation(*each);
  if (const auto* each = dyn_cast<clang::ArraySubscriptExpr>(&source)) return subscript(*each);
  if (const auto* each = dyn_cast<clang::MemberExpr>(&source)) return member_access(*each);
  if (const auto* each = dyn_cast<clang::CallExpr>(&source)) return function_call(*each);
  if (const auto* each = dyn_cast<clang::CXXConstructExpr>(&source)) return construction(*each);
  if (const auto* each = dyn_cast<clang::InitListExpr>(&source)) return list(*each);
  if (const auto* each = dyn_cast<clang::StmtExpr>(&source)) return block_with_value(*each);
  if (const auto* each = dyn_cast<clang::LambdaExpr>(&source)) return lambda(*each);
  if (const auto* each = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(&source)) return template_constant(*each);
  if (const auto* each = dyn_cast<clang::FullExpr>(&source)) return expression(each->getSubExpr());
  if (const auto* each = dyn_cast<clang::MaterializeTemporaryExpr>(&source)) return expression(each->getSubExpr());
  if (const auto* each = dyn_cast<clang::CXXBindTemporaryExpr>(&source)) return expression(each->getSubExpr());
  if (const auto* each = dyn_cast<clang::CXXDefaultArgExpr>(&source)) return expression(each->getExpr());
  if (const auto* each = dyn_cast<clang::CXXDefaultInitExpr>(&source)) return expression(each->getExpr());
  if (const auto* each = dyn_cast<clang::CompoundLiteralExpr>(&source)) return expression(each->getInitializer());
  if (const auto* each = dyn_cast<clang::PseudoObjectExpr>(&source)) return expression(each->getResultExpr());
  if (const auto* each = dyn_cast<clang::OpaqueValueExpr>(&source)) return expression(each->getSourceExpr());
  if (const auto* each = dyn_cast<clang::ArrayInitLoopExpr>(&source)) return expression(each->getCommonExpr());
  if (const auto* each = dyn_cast<clang::CXXRewrittenBinaryOperator>(&source))
    return expression(each->getSemanticForm());
  if (const auto* each = dyn_cast<clang::PredefinedExpr>(&source)) return expression(each->getFunctionName());
  if (const auto* each = dyn_cast<clang::CXXInheritedCtorInitExpr>(&source)) {
    std::vector<Expr> arguments;
    std::ranges::transform(frame_->callee->function->parameters, std::back_inserter(arguments), use);
    const clang::FunctionDecl& constructor = *each->getConstructor()->getDefinition();
    return invoke(callee_of(constructor, {}), std::move(arguments), constructor, source.getExprLoc());
  }
  if (llvm::isa<clang::CXXThisExpr>(source) && frame_->self) return frame_->self;
  if (const auto* each = dyn_cast<clang::ConditionalOperator>(&source)) {
    const Expr condition = expression(each->getCond());
    const Expr yes = expression(each->getTrueExpr());
    return select(condition, yes, expression(each->getFalseExpr()));
  }
  if (const auto* each = dyn_cast<clang::ExtVectorElementExpr>(&source)) {
    return member(expression(each->getBase()), each->getAccessor().getName() == "x" ? 0 : 1);
  }
  if (llvm::isa<clang::CXXNewExpr, clang::CXXDeleteExpr>(source)) {
    return refuse(source.getExprLoc(),
                  "a shader has no heap. Pass a scratch buffer, and take parts of it with atomicAdd", type_of(source));
  }
  const Type type = type_of(source);
  if (llvm::isa<clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr, clang::CXXNullPtrLiteralExpr,
                clang::GNUNullExpr>(source)) {
    return zero(type);
  }
  if (const auto* text = dyn_cast<clang::StringLiteral>(&source)) {
    std::vector<Expr> characters(type->length, zero(type->element));
    for (unsigned i = 0; i < std::min<uint64_t>(text->getLength(), type->length); ++i)
      characters[i] = integer(type->element, text->getCodeUnit(i));
    return use(named_constant("text", construct(type, std::move(characters))));
  }
  if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&source);
      size != nullptr && !size->isArgumentType()) {
    // The length of an array must then stay what it is.
    const std::function<void(const clang::Stmt*)> pin_arrays = [&](const clang::Stmt* part) {
      const auto* named = dyn_cast<clang::DeclRefExpr>(part);
      if (named != nullptr && named->getType()->isArrayType()) pin(name(*named)->type);
      llvm::for_each(part->children(), pin_arrays);
    };
    pin_arrays(size->getArgumentExpr());
  }
  const Expr value = evaluated(source);
  if (!value)
    return refuse(source.getExprLoc(),
                  std::string("this kind of expression has no translation: ") + source.getStmtClassName(), type);
  Node spelt = *value;
  const char* characters = context_.getSourceManager().getCharacterData(source.getBeginLoc());
  spelt.is_hex = llvm::isa<clang::IntegerLiteral>(source) && characters[0] == '0' && (characters[1] | 32) == 'x';
  return make(std::move(spelt));
}

Expr Lowering::initialiser(const clang::Expr* source, clang::QualType target) {
  const Expr value = expression(source);
  if (!target->isReferenceType()) {
    const Type type = type_of(target, source->getExprLoc());
    return is_pointer(type) != is_pointer(value->type) && !is_none(value->type) ? convert(value, type) : value;
  }
  pin(value->type);
  return address(value);
}

Expr Lowering::name(const clang::DeclRefExpr& source) {
  const clang::ValueDecl* declaration = source.getDecl();
  kept_names_.insert(source.getLocation());
  if (const auto found = frame_->objects.find(declaration); found != frame_->objects.end()) return found->second;
  if (const auto* binding = llvm::dyn_cast<clang::BindingDecl>(declaration)) return expression(binding->getBinding());
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration))
    return global(*variable, source.getLocation());
  if (!llvm::isa<clang::EnumConstantDecl>(declaration)) return nothing();
  Expr value = evaluated(source);
  return text_.is_foreign(declaration->getLocation()) ? value
                                                      : use(named_constant(declaration->getNameAsString(), value));
}

Expr Lowering::cast(const clang::CastExpr& source) {
  Expr value = expression(source.getSubExpr());
  const auto* implicit = llvm::dyn_cast<clang::ImplicitCastExpr>(&source);
  switch (source.getCastKind()) {
    case clang::CK_LValueToRValue:
    case clang::CK_NoOp:
    case clang::CK_ConstructorConversion:
    case clang::CK_UserDefinedConversion:
    case clang::CK_FunctionToPointerDecay:
    case clang::CK_BuiltinFnToFnPtr:
      return value;
    case clang::CK_ToVoid:
      return after_effects_of(value, nothing());
    case clang::CK_NullToPointer:
      return zero(type_of(source));
    case clang::CK_ArrayToPointerDecay:
      return is_array(value->type) ? convert(address(value), pointer_type(value->type->element), true) : value;
    case clang::CK_LValueBitCast:
    case clang::CK_LValueToRValueBitCast:
      return reinterpreted(value, type_of(source));
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase: {
      const bool by_pointer = source.getType()->isPointerType();
      const clang::QualType from = source.getSubExpr()->getType();
      const clang::CXXRecordDecl* derived = by_pointer ? from->getPointeeCXXRecordDecl() : from->getAsCXXRecordDecl();
      Expr object = by_pointer ? deref(value) : value;
      for (const clang::CXXBaseSpecifier* step : source.path()) {
        const clang::CXXRecordDecl* base = step->getType()->getAsCXXRecordDecl();
        object = base_of(object, *std::exchange(derived, base), *base);
      }
      return is_none(object->type) ? after_effects_of(value, object) : by_pointer ? address(object) : object;
    }
    case clang::CK_PointerToBoolean:
      if (is_none(value->type)) return truth(!source.getSubExpr()->getType()->isNullPtrType());
      [[fallthrough]];
    case clang::CK_BitCast:
    case clang::CK_IntegralCast:
    case clang::CK_IntegralToBoolean:
    case clang::CK_IntegralToFloating:
    case clang::CK_FloatingToIntegral:
    case clang::CK_FloatingToBoolean:
    case clang::CK_FloatingCast:
    case clang::CK_PointerToIntegral:
    case clang::CK_IntegralToPointer:
      if (is_none(type_of(source))) return after_effects_of(value, nothing());
      if (!is_none(value->type))
        return convert(value, type_of(source), implicit != nullptr && !implicit->isPartOfExplicitCast());
      break;
    case clang::CK_BaseToDerived:
      if (is_none(type_of(source))) return value;
      break;
    default:
      break;
  }
  return refuse(source.getExprLoc(), std::string("this kind of cast has no translation: ") + source.getCastKindName(),
                type_of(source));
}

Expr Lowering::unary_operation(const clang::UnaryOperator& source) {
  if (source.getOpcode() == clang::UO_AddrOf) referred_to_ = source.getSubExpr()->IgnoreParenImpCasts();
  const Expr operand = expression(source.getSubExpr());
  const std::string op = clang::UnaryOperator::getOpcodeStr(source.getOpcode()).str();
  if (is_none(operand->type)) return source.getOpcode() == clang::UO_LNot ? truth(false) : operand;
  if (source.isIncrementDecrementOp()) return increment(operand, op, source.isPostfix());
  if (op == "*") return is_pointer(operand->type) ? deref(operand) : zero(type_of(source));
  if (op == "&") return address(operand);
  if (op == "!") return negated(operand);
  return op == "-" || op == "~" ? unary(op, operand) : operand;
}

Expr Lowering::binary_operation(const clang::BinaryOperator& source) {
  Expr left = expression(source.getLHS());
  Expr right = expression(source.getRHS());
  std::string op = source.getOpcodeStr().str();
  if (source.isCommaOp()) return after_effects_of(left, right);
  if (source.isPtrMemOp() || op == "<=>" || is_none(left->type) || is_none(right->type)) {
    if (op == "=" && !source.getType()->isFunctionPointerType()) return after_effects_of(right, left);
    return refuse(source.getOperatorLoc(),
                  "GLSL has no pointers to functions or members. Use a template parameter, or a switch",
                  type_of(source));
  }
  if (const auto* compound = llvm::dyn_cast<clang::CompoundAssignOperator>(&source)) {
    op.pop_back();
    return assignment(left, right, op, type_of(compound->getComputationResultType(), source.getExprLoc()));
  }
  if (op == "=") return assignment(left, right, "", left->type);
  if (op == "+" && is_pointer(right->type)) std::swap(left, right);
  if (Expr compared = on_truths(op, left, right)) return compared;
  // C++ works out what is shifted before the distance.
  Block before;
  if (source.isShiftOp() && has_effects(right)) left = copied(program_, left, "shifted", before);
  return sequence(std::move(before), binary(op, left, right));
}

Expr Lowering::assignment(const Expr& target, Expr value, const std::string& op, Type computed) {
  Block before;
  // C++ works out the value first, and GLSL the target.
  const auto changes = [](const Expr& one, const Expr& other) {
    return has_effects(one) &&
           contains(other, [&](const Expr& node) { return node->named != nullptr && writes_to(one, node->named); });
  };
  if ((target->kind != Node::variable || !op.empty()) && (changes(value, target) || changes(target, value))) {
    Variable* first = program_.add("value", value->type);
    before.push_back(declare(first, std::exchange(value, use(first))));
  }
  const Type type = target->type;
  const bool wraps_alike =
      is_integer(type) && is_integer(computed) && type->size >= 4 && op.size() == 1 && op != "/" && op != "%";
  if (is_pointer(type) || op == "<<" || op == ">>" ? is_pointer(type) || type == computed
                                                   : op.empty() || type == computed || wraps_alike) {
    const bool as_it_is = op.size() == 2 || (is_pointer(type) && !op.empty());
    return sequence(std::move(before), assign(target, as_it_is ? value : convert(value, type, true), op));
  }
  const Expr object = stable(program_, target, before);
  return sequence(std::move(before), assign(object, convert(binary(op, convert(object, computed, true), value), type)));
}

Expr Lowering::subscript(const clang::ArraySubscriptExpr& source) {
  const Expr base = expression(source.getBase());
  const Expr position = expression(source.getIdx());
  if (!is_pointer(base->type)) return is_vector(base->type) ? element(base, position) : zero(type_of(source));
  if (base->kind == Node::convert && base->is_implicit && is_array(base->operands[0]->type->element)) {
    return element(deref(base->operands[0]), position);
  }
  return deref(binary("+", base, position));
}

Expr Lowering::member_access(const clang::MemberExpr& source) {
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(source.getMemberDecl()))
    return global(*variable, source.getExprLoc());
  const auto* field = llvm::dyn_cast<clang::FieldDecl>(source.getMemberDecl());
  if (const auto* constant = llvm::dyn_cast<clang::EnumConstantDecl>(source.getMemberDecl())) {
    return integer(type_of(source), constant->getInitVal().getExtValue());
  }
  if (field == nullptr) return nothing();
  const Expr whole = expression(source.getBase());
  const Expr part = field_of(source.isArrow() && is_pointer(whole->type) ? deref(whole) : whole, *field);
  return field->getType()->isReferenceType() ? deref(part) : part;
}

Expr Lowering::list(const clang::InitListExpr& source) {
  const Type type = type_of(source);
  if (source.getNumInits() == 1 && (source.isTransparent() || source.isStringLiteralInit()))
    return expression(source.getInit(0));
  const clang::CXXRecordDecl* record = source.getType()->getAsCXXRecordDecl();
  if (source.getNumInits() == 0 && source.getArrayFiller() == nullptr) return zero(type);
  if (const clang::FieldDecl* field = source.getInitializedFieldInUnion(); field != nullptr && !is_none(type)) {
    Variable* whole = program_.add("value", type);
    return sequence(
        {declare(whole, zero(type)), evaluate(assign(field_of(use(whole), *field), expression(source.getInit(0))))},
        use(whole));
  }
  Block before;
  std::vector<Expr> parts;
  auto field = record != nullptr ? record->field_begin() : clang::RecordDecl::field_iterator();
  for (unsigned i = 0; i < source.getNumInits(); ++i) {
    const bool of_field = record != nullptr && i >= record->getNumBases();
    const Expr part = of_field ? initialiser(source.getInit(i), (field++)->getType()) : expression(source.getInit(i));
    if (is_none(part->type) || part->type->size == 0) {
      keep_effects(part, before);
    } else {
      parts.push_back(part);
    }
  }
  if (!is_aggregate(type)) return sequence(std::move(before), parts.empty() ? zero(type) : parts[0]);
  if (source.hasArrayFiller()) parts.resize(type->length, expression(source.getArrayFiller()));
  if (is_array(type) && std::ranges::all_of(parts, is_zero)) parts.clear();
  return sequence(std::move(before), construct(type, std::move(parts)));
}

}  // namespace twinbench::translator
