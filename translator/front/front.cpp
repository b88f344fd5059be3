// Finds the kernel that a request means.
#include "translator/front/front.hpp"

#include <clang/Format/Format.h>

#include "translator/front/lowering.hpp"
#include "translator/front/symbols.hpp"

namespace twinbench::translator {
namespace {

struct KernelName {
  const clang::FunctionDecl* function = nullptr;  ///< Null for a template itself.
  std::string symbol;
  std::string signature;  ///< "scale<float>(float*, int)"
  std::string instance;   ///< "scale<float>"
  std::string stem;       ///< "scale"
};

KernelName name_of_kernel(const clang::FunctionDecl& function) {
  KernelName name{&function, symbol_of(&function), demangled_name(&function)};
  if (name.signature.starts_with("void ")) name.signature.erase(0, 5);
  size_t end = name.signature.size();
  for (int depth = 0; name.signature.ends_with(')') && (depth != 0 || end == name.signature.size());) {
    const char c = name.signature[--end];
    depth += c == ')' ? 1 : c == '(' ? -1 : 0;
  }
  name.instance = name.signature.substr(0, end);
  name.stem = name.instance.substr(0, name.instance.find('<'));
  return name;
}

/// What the user's own files hold.
struct Survey {
  Survey(const clang::ASTContext& context, const SourceText& source) : text(source) {
    add(*context.getTranslationUnitDecl());
  }

  void add(const clang::DeclContext& scope) {
    for (const clang::Decl* declaration : scope.decls()) {
      if (text.is_foreign(declaration->getLocation())) continue;
      if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
        add(*function);
      } else if (const auto* pattern = llvm::dyn_cast<clang::FunctionTemplateDecl>(declaration)) {
        if (!pattern->isThisDeclarationADefinition()) continue;
        if (pattern->getTemplatedDecl()->hasAttr<clang::CUDAGlobalAttr>()) {
          kernels.push_back({.stem = without_anonymous(pattern->getQualifiedNameAsString())});
        }
        add_uses(pattern->getTemplatedDecl()->getBody(), *pattern->getTemplatedDecl());
        for (const clang::FunctionDecl* each : pattern->specializations()) {
          if (each->isTemplateInstantiation()) add(*each);
        }
      } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration)) {
        if (variable->getIdentifier() != nullptr && variable->getName() == instance_variable) instance = variable;
        const bool on_device =
            variable->hasAttr<clang::CUDADeviceAttr>() || variable->hasAttr<clang::CUDAConstantAttr>();
        if (on_device && !variable->isTemplated() && !variable->isInvalidDecl())
          globals.names.insert(comparable(demangled_name(variable)));
      } else if (const auto* inner = llvm::dyn_cast<clang::DeclContext>(declaration)) {
        add(*inner);
      }
    }
  }

  void add(const clang::FunctionDecl& function) {
    if (!function.doesThisDeclarationHaveABody()) return;
    add_uses(function.getBody(), function);
    if (function.hasAttr<clang::CUDAGlobalAttr>()) kernels.push_back(name_of_kernel(function));
  }

  void add_uses(const clang::Stmt* code, const clang::FunctionDecl& function) {
    if (code == nullptr || function.hasAttr<clang::CUDADeviceAttr>() || function.hasAttr<clang::CUDAGlobalAttr>())
      return;
    if (const auto* launch = llvm::dyn_cast<clang::CUDAKernelCallExpr>(code)) launches.push_back(launch);
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(code))
      globals.named_by_host.insert(name->getDecl()->getCanonicalDecl());
    for (const clang::Stmt* child : code->children()) add_uses(child, function);
  }

  [[nodiscard]] std::vector<const KernelName*> matches(const std::string& wanted) const {
    std::vector<const KernelName*> found;
    for (const auto part : {&KernelName::symbol, &KernelName::signature, &KernelName::instance, &KernelName::stem}) {
      for (const KernelName& kernel : kernels) {
        if (kernel.function != nullptr && comparable(kernel.*part) == comparable(wanted)) found.push_back(&kernel);
      }
      if (!found.empty()) return found;
    }
    for (const KernelName& kernel : kernels) {
      if (kernel.function != nullptr && kernel.stem.ends_with("::" + wanted)) found.push_back(&kernel);
    }
    return found;
  }

  const SourceText& text;
  std::vector<KernelName> kernels;
  const clang::VarDecl* instance = nullptr;
  std::vector<const clang::CUDAKernelCallExpr*> launches;
  Globals globals;
};

/// Sets `problem` if there is none.
const clang::FunctionDecl* choose_kernel(const Survey& survey, const Request& request, std::string& problem) {
  if (survey.instance != nullptr && survey.instance->hasInit() && !survey.instance->getInit()->containsErrors()) {
    const clang::Decl* named = survey.instance->getInit()->getReferencedDeclOfCallee();
    if (named != nullptr && named->hasAttr<clang::CUDAGlobalAttr>()) return named->getAsFunction();
  }
  std::set<std::string> stems;
  for (const KernelName& kernel : survey.kernels) stems.insert(kernel.stem);
  const std::string all = llvm::join(stems, ", ");
  const std::string wanted = request.kernel.empty() && stems.size() == 1 ? *stems.begin() : request.kernel;
  const std::vector<const KernelName*> found = survey.matches(wanted);
  if (found.size() == 1) return found[0]->function;
  std::vector<std::string> choices;
  for (size_t i = 0; i < std::min<size_t>(found.size(), 20); ++i) {
    choices.push_back(found[i]->instance == found[i]->stem ? found[i]->signature : found[i]->instance);
  }
  const std::string stem = wanted.substr(0, wanted.find('<'));
  const bool is_template =
      std::ranges::any_of(stems, [&](const std::string& each) { return each == stem || each.ends_with("::" + stem); });
  problem = stems.empty()    ? "it has no __global__ function"
            : wanted.empty() ? "it has the kernels " + all + "; name the one that you mean with --kernel"
            : !found.empty() ? "name one of " + llvm::join(choices, "; ")
            : !is_template   ? "it has no kernel " + wanted + ". It has " + all
            : stem == wanted ? wanted + " is a template; name an instance, as in --kernel '" + wanted + "<...>'"
                             : "the kernel " + stem + " does not take the template arguments of " + wanted;
  return nullptr;
}

/// The extents of a `dim3`, if its first value is made of constants. Otherwise zeros.
std::array<uint32_t, 3> first_extents(const clang::Expr* shape, const clang::ASTContext& context) {
  const auto initial = [](const clang::Expr* value) {
    const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(value->IgnoreParenImpCasts());
    const auto* variable = name != nullptr ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
    return variable != nullptr && variable->hasInit() ? variable->getInit() : value;
  };
  const auto* made = llvm::dyn_cast<clang::CXXConstructExpr>(initial(shape)->IgnoreImplicit()->IgnoreCasts());
  if (made == nullptr || made->getNumArgs() == 0 || llvm::isa<clang::CXXDefaultArgExpr>(made->getArg(0))) return {};
  if (made->getNumArgs() != 3) return first_extents(made->getArg(0), context);
  std::array<uint32_t, 3> extents{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const clang::Expr* extent = initial(made->getArg(axis));
    clang::Expr::EvalResult result;
    if (extent->isValueDependent() || !extent->EvaluateAsInt(result, context)) return {};
    extents.at(axis) = uint32_t(result.Val.getInt().getLimitedValue(1024));
  }
  return extents;
}

std::array<uint32_t, 3> evident_block(const Survey& survey, const clang::FunctionDecl& kernel) {
  const clang::ASTContext& context = kernel.getASTContext();
  for (const clang::CUDAKernelCallExpr* launch : survey.launches) {
    if (launch->getDirectCallee() == nullptr || launch->getDirectCallee()->getDefinition() != &kernel) continue;
    const auto extents = first_extents(launch->getConfig()->getArg(1), context);
    if (extents[0] * extents[1] * extents[2] != 0) return extents;
  }
  const auto* bounds = kernel.getAttr<clang::CUDALaunchBoundsAttr>();
  if (bounds == nullptr) return {};
  return {uint32_t(bounds->getMaxThreads()->EvaluateKnownConstInt(context).getLimitedValue(1024)), 1, 1};
}

/// Returns whether any of the program's refusals is an error of the compiler's.
bool read_parsed(const ParsedFile& file, Request& request, Program& program) {
  SourceText text(file);
  const Survey survey(*file.context, text);
  const auto report = [&](const CompilerError& error) {
    const SourceLine line = text.line_of(error.where);
    program.refusals.insert({line.file == "twinbench_main.cu" ? SourceLine{} : line, error.text});
  };
  if (const auto fatal = std::ranges::find(file.errors, true, &CompilerError::fatal); fatal != file.errors.end()) {
    report(*fatal);
    return false;
  }
  std::string problem = "the kernel has no definition";
  const clang::FunctionDecl* kernel = choose_kernel(survey, request, problem);
  if (kernel != nullptr) kernel = kernel->getDefinition();
  if (kernel == nullptr) {
    program.refusals.insert({{}, problem});
    for (size_t i = 0; survey.kernels.empty() && i < std::min<size_t>(file.errors.size(), 5); ++i)
      report(file.errors[i]);
    if (survey.instance != nullptr && !file.errors.empty() &&
        file.errors.back().text.find(instance_variable) == std::string::npos)
      report(file.errors.back());
    return !file.errors.empty();
  }
  program.title = name_of_kernel(*kernel).instance;
  if (request.block[0] == 0) request.block = evident_block(survey, *kernel);
  Lowering lowering(file, text, request, survey.globals, program);
  lowering.lower_kernel(*kernel);
  return lowering.met_errors();
}

}  // namespace

std::unique_ptr<Program> read_kernel(Request& request) {
  // Neither dialect holds the other: C++20 has taken names such as lerp and concept.
  std::vector<std::string> standards{"c++17", "c++20"};
  if (!request.standard.empty()) standards = {request.standard};
  std::unique_ptr<Program> best;
  for (const std::string& standard : standards) {
    static std::vector<std::unique_ptr<Program>> discarded;  // What is known of their functions is kept by address.
    auto program = std::make_unique<Program>();
    bool had_errors = false;
    if (!parse(request, standard, [&](const ParsedFile& file) { had_errors = read_parsed(file, request, *program); })) {
      program->refusals.insert({{}, "Clang could not read it as " + standard});
    }
    if (!best || !had_errors || program->refusals.size() < best->refusals.size()) std::swap(best, program);
    discarded.push_back(std::move(program));
    if (!had_errors) break;
  }
  return best;
}

std::string formatted(const std::string& code) {
  clang::format::FormatStyle style = clang::format::getGoogleStyle(clang::format::FormatStyle::LK_Cpp);
  style.ColumnLimit = 120;
  style.ReflowComments = false;
  style.AlignTrailingComments.Kind = clang::format::FormatStyle::TCAS_Never;
  const auto changes = clang::format::reformat(style, code, {clang::tooling::Range(0, unsigned(code.size()))});
  return llvm::cantFail(clang::tooling::applyAllReplacements(code, changes));
}

}  // namespace twinbench::translator
