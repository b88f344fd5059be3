// The kernel, the functions that it reaches, and lambdas.
#include "translator/front/lowering.hpp"

namespace twinbench::translator {
namespace {

std::string operator_name(const clang::FunctionDecl& function) {
  static const std::map<std::string, std::string> names{
      {"+", "plus"},       {"-", "minus"},      {"*", "times"},          {"/", "divided"},
      {"%", "modulo"},     {"+=", "add_to"},    {"-=", "subtract_from"}, {"*=", "multiply_by"},
      {"/=", "divide_by"}, {"=", "assign"},     {"==", "is_equal"},      {"!=", "is_unequal"},
      {"<", "is_less"},    {">", "is_greater"}, {"<=", "is_at_most"},    {">=", "is_at_least"},
      {"[]", "at"},        {"++", "advance"}};
  const auto found = names.find(clang::getOperatorSpelling(function.getOverloadedOperator()));
  return found != names.end() ? found->second : "operation";
}

std::string function_name(const clang::FunctionDecl& function) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  const std::string owner = method != nullptr ? method->getParent()->getNameAsString() : "";
  if (llvm::isa<clang::CXXConstructorDecl>(function)) return "make_" + owner;
  if (function.getOverloadedOperator() == clang::OO_Call) return owner.empty() ? "lambda" : owner + "_of";
  const std::string own = llvm::isa<clang::CXXConversionDecl>(function) ? "value"
                          : function.isOverloadedOperator()             ? operator_name(function)
                                                                        : function.getNameAsString();
  return owner.empty() ? own : owner + "_" + own;
}

std::string template_suffix(const clang::FunctionDecl& function) {
  std::vector<std::string> words;
  if (const clang::TemplateArgumentList* arguments = function.getTemplateSpecializationArgs()) {
    for (const clang::TemplateArgument& argument : arguments->asArray()) {
      if (argument.getKind() == clang::TemplateArgument::Integral)
        words.push_back(llvm::toString(argument.getAsIntegral(), 10));
      if (argument.getKind() == clang::TemplateArgument::Declaration)
        words.push_back(argument.getAsDecl()->getNameAsString());
      const auto* record =
          argument.getKind() == clang::TemplateArgument::Type ? argument.getAsType()->getAsCXXRecordDecl() : nullptr;
      if (record != nullptr && record->getIdentifier() != nullptr) words.push_back(record->getNameAsString());
    }
  }
  return llvm::join(words, "_");
}

/// What each `return` names, with `this` as null; nothing if that is not always one reference parameter.
void add_returned(const clang::Stmt* code, std::set<std::optional<const clang::Decl*>>& returned) {
  if (code == nullptr || llvm::isa<clang::Expr>(code)) return;
  const auto* ending = llvm::dyn_cast<clang::ReturnStmt>(code);
  for (const clang::Stmt* child : code->children()) add_returned(child, returned);
  if (ending == nullptr || ending->getRetValue() == nullptr) return;
  const clang::Expr* value = ending->getRetValue()->IgnoreParens();
  const auto* object = llvm::dyn_cast<clang::UnaryOperator>(value);
  if (object != nullptr && llvm::isa<clang::CXXThisExpr>(object->getSubExpr())) {
    returned.insert(nullptr);
  } else if (const auto* named = llvm::dyn_cast<clang::DeclRefExpr>(value)) {
    returned.insert(named->getDecl());
  } else {
    returned.insert(std::nullopt);
  }
}

}  // namespace

Lowering::Lowering(const ParsedFile& file, SourceText& text, const Request& request, const Globals& surveyed,
                   Program& program)
    : file_(file), context_(*file.context), text_(text), request_(request), surveyed_(surveyed), program_(program) {
  library_ = context_.getTranslationUnitDecl()
                 ->lookup(&context_.Idents.get("twinbench_library"))
                 .find_first<clang::NamespaceDecl>();
}

Expr Lowering::refuse(clang::SourceLocation where, const std::string& text, Type type) {
  if (text_.is_foreign(where) && frame_->source != kernel_) {
    frame_->callee->refusals.insert(text);
  } else {
    program_.refusals.insert({text_.is_foreign(where) ? program_.line : text_.line_of(where), text});
  }
  return zero(type);
}

void Lowering::report_errors(clang::SourceRange range) {
  for (const CompilerError& error : file_.errors) {
    if (!text_.encloses(range, error.where)) continue;
    met_errors_ = true;
    // A launch from the device has a refusal of its own.
    if (error.text.find("reference to __global__ function") != std::string::npos) {
      refuse(error.where,
             "a shader cannot launch another. Have the host launch it, with an indirect dispatch if need be");
    } else {
      refuse(error.where, text_.is_foreign(error.where) ? "" : error.text);
    }
  }
}

Variable* Lowering::parameter(const clang::ParmVarDecl& source) {
  const clang::QualType held = source.getType();
  Variable* variable =
      program_.add(source.getName().empty() ? "unused" : source.getNameAsString(), type_of(held, source.getLocation()));
  variable->is_reference = held->isReferenceType();
  variable->points_to_const = !held->getPointeeType().isNull() && held->getPointeeType().isConstQualified();
  variable->is_restrict = held.isRestrictQualified();
  frame_->objects[&source] = is_none(variable->type)  ? nothing()
                             : variable->is_reference ? deref(use(variable))
                                                      : use(variable);
  return variable;
}

void Lowering::lower_kernel(const clang::FunctionDecl& kernel) {
  kernel_ = &kernel;
  Callee callee{&program_.functions.emplace_back(Function{.name = "main", .result = no_type})};
  Frame frame{&kernel, &callee};
  frame_ = &frame;
  program_.kernel = callee.function;
  const clang::FunctionDecl& written =
      kernel.isTemplateInstantiation() ? *kernel.getTemplateInstantiationPattern() : kernel;
  program_.line = text_.line_of(written.getLocation());
  program_.preface = text_.preface(written.getLocation());
  callee.function->comment = text_.comment_above(written.getDescribedFunctionTemplate() != nullptr
                                                     ? written.getDescribedFunctionTemplate()->getBeginLoc()
                                                     : written.getOuterLocStart());
  if (callee.function->comment == program_.preface) program_.preface.clear();

  if (const clang::FunctionTemplateDecl* pattern = written.getDescribedFunctionTemplate()) {
    const clang::TemplateParameterList& parameters = *pattern->getTemplateParameters();
    // A default may have been worked out from the other arguments.
    const bool independent = llvm::none_of(parameters, [](const clang::NamedDecl* each) {
      const auto* value = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(each);
      return value != nullptr && value->hasDefaultArgument() && value->getDefaultArgument().getArgument().isDependent();
    });
    for (unsigned i = 0; i < parameters.size(); ++i) {
      const clang::TemplateArgument& argument = kernel.getTemplateSpecializationArgs()->get(i);
      if (argument.getKind() != clang::TemplateArgument::Integral) continue;
      const Type type = type_of(argument.getIntegralType(), kernel.getLocation());
      Variable* constant = named_constant(parameters.getParam(i)->getNameAsString(),
                                          integer(type, argument.getAsIntegral().getExtValue()));
      constant->template_position = int(i);
      constant->specialisable = independent && (type == bool_type || type->size == 4);
      kernel_constants_.push_back(template_constants_[int(i)] = constant);
    }
  }
  for (const clang::ParmVarDecl* each : kernel.parameters()) {
    Variable* variable = parameter(*each);
    variable->storage = Variable::argument;
    if (text_.line_of(each->getEndLoc()) != text_.line_of(kernel.getBody()->getBeginLoc())) {
      variable->remark = text_.comment_beside(each->getEndLoc());
    }
    program_.inputs.push_back({variable, variable->type});
  }
  report_errors(written.getSourceRange());
  frame.cursor = text_.start_of(kernel.getBody()->getSourceRange());
  callee.function->body = block_of(kernel.getBody());
  pin_what_was_evaluated(kernel);
  frame_ = nullptr;
}

Lowering::Callee& Lowering::callee_of(const clang::FunctionDecl& source, const FunctionBindings& functions,
                                      bool keeps_reference) {
  const auto [found, is_new] = callees_.try_emplace({&source, functions, keeps_reference});
  Callee& callee = found->second;
  if (!is_new) return callee;
  callee.keeps_reference = keeps_reference;
  const clang::FunctionDecl* pattern = source.getTemplateInstantiationPattern();
  const clang::FunctionDecl& written = pattern != nullptr ? *pattern : source;
  const clang::Decl& whole = written.getDescribedFunctionTemplate() != nullptr
                                 ? static_cast<const clang::Decl&>(*written.getDescribedFunctionTemplate())
                                 : written;
  callee.function =
      &program_.functions.emplace_back(Function{.name = function_name(source),
                                                .suffix = template_suffix(source),
                                                .result = no_type,
                                                .from_library = text_.is_in_library(source.getLocation())});
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&source);
  Frame frame;
  if (method != nullptr && method->getParent()->isLambda()) {
    frame = closures_[method->getParent()];
    if (!frame.name.empty()) callee.function->name = frame.name;
  } else {
    callee.function->comment =
        text_.comment_above(llvm::isa<clang::FunctionDecl>(whole) ? written.getOuterLocStart() : whole.getBeginLoc());
  }
  frame.source = &source;
  frame.callee = &callee;
  frame.functions.insert(functions.begin(), functions.end());
  Frame* const outer = std::exchange(frame_, &frame);
  callee.is_open = true;
  report_errors(written.getSourceRange());
  lower_function(frame);
  callee.is_open = false;
  frame_ = outer;
  return callee;
}

void Lowering::lower_function(Frame& frame) {
  const clang::FunctionDecl& source = *frame.source;
  Callee& callee = *frame.callee;
  Function& function = *callee.function;
  const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&source);
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&source);
  std::map<std::optional<const clang::Decl*>, size_t> references;
  if (method != nullptr && method->isInstance() && constructor == nullptr && !method->getParent()->isLambda()) {
    Variable* self = program_.add("self", type_of(method->getThisType(), source.getLocation()));
    self->is_reference = true;
    self->points_to_const = method->isConst();
    frame.self = is_none(self->type) ? nothing() : use(self);
    if (!is_none(self->type)) references[nullptr] = 0;
    if (!is_none(self->type)) function.parameters.push_back(self);
  }
  for (const clang::ParmVarDecl* each : source.parameters()) {
    Variable* variable = parameter(*each);
    if (is_none(variable->type)) continue;
    if (variable->is_reference) references[each] = function.parameters.size();
    function.parameters.push_back(variable);
  }
  frame.cursor = text_.start_of(source.getBody()->getSourceRange());
  if (constructor != nullptr) {
    function.body = constructor_body(*constructor);
    callee.is_inlined = function.body.empty() || function.body[0].kind == Stmt::finish;
    return;
  }

  const clang::QualType result = source.getReturnType();
  function.result = type_of(result, source.getLocation());
  const auto* compound = llvm::dyn_cast<clang::CompoundStmt>(source.getBody());
  const bool one_statement = compound != nullptr && compound->size() == 1;
  if (result->isReferenceType() && !one_statement && !is_none(function.result)) {
    std::set<std::optional<const clang::Decl*>> returned;
    add_returned(source.getBody(), returned);
    if (returned.size() == 1 && references.contains(*returned.begin())) {
      callee.returned = references.at(*returned.begin());
      function.result = no_type;
    } else if (!callee.keeps_reference && result->getPointeeType().isConstQualified() &&
               !is_aggregate(function.result->element)) {
      function.result = function.result->element;
    }
  }
  const clang::CXXRecordDecl* closure = result->getAsCXXRecordDecl();
  if (closure != nullptr && closure->isLambda() && closure->capture_size() != 0) {
    refuse(source.getLocation(), "a lambda with captures cannot be returned. Return a struct with an operator()");
  }
  function.body = block_of(source.getBody());
  if (!function.body.empty() && function.body.back().kind == Stmt::finish && !function.body.back().value)
    function.body.pop_back();
  const auto is_code = [](const Stmt& each) { return each.kind != Stmt::comment; };
  const bool is_expression =
      function.body.size() == 1 && (function.body[0].kind == Stmt::finish || function.body[0].kind == Stmt::expression);
  const bool is_wrapper = text_.is_foreign(source.getLocation()) && function.comment.empty();
  const bool has_captured = std::ranges::any_of(function.parameters, &Variable::captured);
  callee.is_inlined = (std::ranges::none_of(function.body, is_code) && is_none(function.result)) ||
                      (is_expression && !has_captured && (is_wrapper || is_pointer(function.result)));
}

Block Lowering::constructor_body(const clang::CXXConstructorDecl& constructor) {
  const clang::CXXRecordDecl& record = *constructor.getParent();
  const Type type = frame_->callee->function->result =
      type_of(context_.getRecordType(&record), constructor.getLocation());
  Variable* self = frame_->made = program_.add("self", type);
  frame_->self = is_none(type) ? nothing() : address(use(self));
  Block body;
  for (const clang::CXXCtorInitializer* each : constructor.inits()) {
    const auto* by_default = llvm::dyn_cast<clang::CXXConstructExpr>(each->getInit());
    if (by_default != nullptr && by_default->getNumArgs() == 0 && by_default->getConstructor()->isTrivial() &&
        !by_default->requiresZeroInitialization()) {
      continue;
    }
    Expr target = deref(frame_->self);
    if (each->isBaseInitializer()) target = base_of(target, record, *each->getBaseClass()->getAsCXXRecordDecl());
    if (each->isMemberInitializer()) target = field_of(target, *each->getMember());
    if (each->isIndirectMemberInitializer()) {
      for (const clang::NamedDecl* link : each->getIndirectMember()->chain())
        target = field_of(target, *llvm::cast<clang::FieldDecl>(link));
    }
    const Expr value = initialiser(each->getInit(), (each->isAnyMemberInitializer() ? each->getAnyMember()->getType()
                                                                                    : each->getInit()->getType()));
    keep_effects(is_none(target->type) ? value : assign(target, value), body);
  }
  append(body, block_of(constructor.getBody()));
  if (is_none(type)) return body;
  // Where it only sets each field in turn, GLSL's own constructor does the same.
  std::vector<Expr> parts;
  for (const Stmt& each : body) {
    const bool sets_next = each.kind == Stmt::expression && each.value->kind == Node::assign &&
                           each.value->text.empty() && parts.size() < part_count(type) &&
                           alike(each.value->operands[0], member(use(self), parts.size())) &&
                           !mentions(each.value->operands[1], self);
    if (sets_next) parts.push_back(each.value->operands[1]);
  }
  if (parts.size() == body.size() && (parts.empty() || parts.size() == part_count(type))) {
    return {jump(Stmt::finish, construct(type, std::move(parts)))};
  }
  body.insert(body.begin(), declare(self));
  body.push_back(jump(Stmt::finish, use(self)));
  return body;
}

// A lambda becomes a function that names the captured variables themselves, or copies that are made here.
Expr Lowering::lambda(const clang::LambdaExpr& source) {
  const auto [found, is_new] = closures_.try_emplace(source.getLambdaClass());
  Frame& closure = found->second;
  closure.functions = frame_->functions;
  Block copies;
  const auto share = [](const Expr& object) {
    visit(object, [](const Expr& node) {
      if (node->named != nullptr) node->named->captured = true;
    });
    return object;
  };
  const clang::Expr* const* initial = source.capture_init_begin();
  for (const clang::LambdaCapture& capture : source.captures()) {
    const clang::Expr* given = *initial++;
    if (!is_new || source.isMutable() || capture.getCaptureKind() == clang::LCK_StarThis) {
      return refuse(source.getBeginLoc(), "this lambda keeps a state of its own. Use a struct with an operator()");
    }
    if (capture.capturesThis()) closure.self = share(frame_->self);
    if (!capture.capturesVariable()) continue;
    const clang::ValueDecl* variable = capture.getCapturedVar();
    const auto known = frame_->objects.find(variable);
    if (known == frame_->objects.end() && !source.isInitCapture(&capture)) continue;  // a constant
    Expr object = source.isInitCapture(&capture) ? expression(given) : known->second;
    const bool fixed = variable->getType().isConstant(context_) && !source.isInitCapture(&capture);
    if (capture.getCaptureKind() == clang::LCK_ByCopy && !fixed && !is_none(object->type)) {
      Variable* copy = program_.add(variable->getNameAsString(), object->type);
      pin(object->type);
      copy->suffix = "captured";
      copies.push_back(declare(copy, object));
      object = use(copy);
    }
    closure.objects[variable] = share(object);
  }
  return sequence(std::move(copies), nothing());
}

}  // namespace twinbench::translator
