#include "translator/print/names.hpp"

#include <algorithm>
#include <regex>
#include <sstream>

#include "translator/print/spelling.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

std::set<std::string> words_in(const char* text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

bool is_keyword(const std::string& name) {
  static const std::set<std::string> words = words_in(
      "active asm atomic_uint attribute bool buffer cast centroid coherent common demote devicecoherent discard "
      "external "
      "filter fixed flat half highp in inout input interface invariant layout lowp main mediump noinline nonprivate "
      "noperspective nonuniformEXT out output packed partition patch precise precision queuefamilycoherent readonly "
      "resource restrict sample sampler shared smooth subgroupcoherent subroutine superp uint uniform varying "
      "workgroupcoherent writeonly shadercallcoherent");
  static const std::regex types(
      "[bdfhiu]?(8|16|32|64)?vec[234]|(d|f16|f32|f64)?mat[234](x[234])?|(u?int|float)(8|16|32|64)_t|"
      "(i|u|f16)?(sampler|image|texture|subpassInput)(1D|2D|3D|Cube|Buffer|Shadow|MS).*|[iu]?subpassInput");
  return words.contains(name) || std::regex_match(name, types);
}

/// A variable in a function may hide one of these, but nothing at file scope may.
bool is_built_in_function(const std::string& name) {
  static const std::set<std::string> words = words_in(
      "abs acos acosh all any asin asinh atan atanh barrier bitCount ceil clamp cos cosh cross degrees determinant "
      "distance "
      "dot equal exp exp2 faceforward findLSB findMSB floor fma fract frexp greaterThan inverse inversesqrt isinf "
      "isnan "
      "ldexp length lessThan log log2 max min mix mod modf normalize not notEqual outerProduct pow radians reflect "
      "refract "
      "round roundEven sign sin sinh smoothstep sqrt step tan tanh texture transpose trunc fwidth noise1 dFdx dFdy");
  static const std::regex families(
      "atomic(Add|Min|Max|And|Or|Xor|Exchange|CompSwap|Load|Store)|"
      "(subgroup|image|texture|texel|bitfield|memoryBarrier|pack|unpack)([A-Z].*|8|16|32|64)");
  return words.contains(name) || std::regex_match(name, families);
}

/// GLSL keeps names with two underscores in a row, and those that start with gl_.
std::string spellable(const std::string& name) {
  std::string result;
  for (const char c : name) {
    const char kept = c == '-' ? 'm' : std::isalnum(uint8_t(c)) != 0 ? c : '_';
    if (kept != '_' || !result.ends_with('_')) result += kept;
  }
  if (name.starts_with("__")) result.erase(0, 1);
  if (result.empty() || result == "_" || std::isdigit(uint8_t(result[0])) != 0) result.insert(0, "v");
  return result.starts_with("gl_") || result.starts_with("GL_") ? "my_" + result : result;
}

/// The name for the `attempt`th try: "x", then "x_at" if there is a suffix, then "x_2".
std::string alternative(const std::string& name, const std::string& suffix, int attempt) {
  if (attempt == 0) return name;
  return spellable(name + "_" +
                   (attempt == 1 && !suffix.empty() ? suffix : std::to_string(attempt + (suffix.empty() ? 1 : 0))));
}

/// Finds a local variable whose name hides something that is used in its scope, or that repeats one in that scope.
class ClashFinder {
 public:
  ClashFinder(const std::map<const void*, std::string>& names, const Function& function) : names_(names) {
    scopes_.emplace_back();
    for (const Variable* parameter : function.parameters) declare(parameter);
    statements(function.body);
  }
  std::set<const Variable*> culprits;

 private:
  void require_visible(const std::string& name, const void* meant) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      const auto found = scope->find(name);
      if (found == scope->end()) continue;
      if (found->second != meant) culprits.insert(found->second);
      return;
    }
  }

  void uses(Type type) {
    for (; is_array(type); type = type->element) uses(type->stated_length);
    if (is_struct(type)) require_visible(names_.at(type), type);
  }

  void uses(const Expr& expression) {
    visit(expression, [&](const Expr& node) {
      const void* meant = node->named != nullptr ? static_cast<const void*>(node->named) : node->callee;
      if (names_.contains(meant)) require_visible(names_.at(meant), meant);
      if (node->kind == Node::builtin) require_visible(node->text, nullptr);
      if (node->kind == Node::construct) uses(node->type);
    });
  }

  void declare(const Variable* variable) {
    uses(variable->type);
    if (!scopes_.back().insert_or_assign(names_.at(variable), variable).second) culprits.insert(variable);
  }

  void statements(const Block& block) {
    for (const Stmt& each : block) {
      if (each.variable != nullptr) {
        // `int n = n;` is legal in GLSL, but would puzzle anyone.
        declare(each.variable);
        uses(each.variable->initial);
      }
      scopes_.emplace_back();
      if (each.kind == Stmt::loop) statements(each.other);
      uses(each.value);
      uses(each.step);
      statements(each.body);
      scopes_.back().clear();
      if (each.kind != Stmt::loop) statements(each.other);
      scopes_.pop_back();
    }
  }

  const std::map<const void*, std::string>& names_;
  std::vector<std::map<std::string, const Variable*>> scopes_;
};

}  // namespace

Declarations::Declarations(const Program& program) : functions(reached_functions(program)) {
  // A caller's constant may give the length of an array that it passes.
  for (const Function* function : functions) {
    for (const Variable* parameter : function->parameters) publish(parameter->type);
  }
  for (const Function* function : functions) {
    add(function->result);
    for (const Variable* parameter : function->parameters) add(parameter->type);
    visit_statements(function->body, [&](const Stmt& each) {
      if (each.variable != nullptr) add(each.variable);
    });
    visit(function->body, [&](const Expr& node) { add_uses(node); });
  }
}

void Declarations::add_uses(const Expr& node) {
  if (node->named != nullptr) return add(node->named);
  add(node->type);
  if (node->kind == Node::builtin) built_ins.push_back(node);
  const std::pair reached(node->type, node->is_volatile);
  if (node->kind == Node::deref && std::ranges::count(referenced, reached) == 0) referenced.push_back(reached);
}

void Declarations::add(Type type) {
  if (!seen_.insert(type).second || is_pointer(type)) return;
  if (!is_aggregate(type)) numbers.insert(type);
  if (type->element != nullptr) add(type->element);
  visit(type->stated_length, [&](const Expr& node) { add_uses(node); });
  for (const Field& field : type->fields) add(field.stored);
  if (is_struct(type)) structs.push_back(type);
}

void Declarations::add(Variable* variable) {
  if (!seen_.insert(variable).second) return;
  add(variable->type);
  visit(variable->initial, [&](const Expr& node) { add_uses(node); });
  const bool is_local = variable->storage == Variable::local || variable->storage == Variable::constant;
  if (!is_local || variable->file_scope) variables.push_back(variable);
}

ShaderNames::ShaderNames(const Declarations& declarations, std::set<std::string> taken) : taken_(std::move(taken)) {
  const auto name_once = [&](const void* thing, const std::string& name, const std::string& suffix) {
    const std::string wanted = legal(name, true);
    int attempt = 0;
    while (!taken_.insert(alternative(wanted, suffix, attempt)).second) ++attempt;
    names_[thing] = alternative(wanted, suffix, attempt);
  };
  // What the host sets by name comes first.
  std::vector<Variable*> variables = declarations.variables;
  std::stable_partition(variables.begin(), variables.end(), [](const Variable* each) {
    return each->template_position >= 0 || (each->storage != Variable::local && each->storage != Variable::constant);
  });
  for (const Variable* variable : variables) name_once(variable, variable->name, variable->suffix);
  for (const Type type : declarations.structs) name_once(type, type->name, "");
  name_functions(declarations.functions);
  for (const Function* function : declarations.functions) name_locals(*function);
}

std::string ShaderNames::legal(const std::string& name, bool at_file_scope) {
  std::string result = spellable(name);
  if (!is_keyword(result) && !(at_file_scope && is_built_in_function(result))) return result;
  escaped_.insert(result);
  return result + "_";
}

std::string ShaderNames::of_field(const Field& field) {
  const std::string name = spellable(field.name);
  return is_keyword(name) || name == "length" ? name + "_" : name;
}

std::string ShaderNames::claim(const std::string& wanted) {
  const std::string name = legal(wanted, true);
  const auto is_free = [&](const std::string& each) {
    return !taken_.contains(each) &&
           std::ranges::none_of(names_, [&](const auto& entry) { return entry.second == each; });
  };
  int attempt = 0;
  while (!is_free(alternative(name, "", attempt))) ++attempt;
  return *taken_.insert(alternative(name, "", attempt)).first;
}

bool ShaderNames::is_overloaded(const Function* function) const { return overloads_.at(of(function)) > 1; }

void ShaderNames::name_functions(const std::vector<Function*>& functions) {
  const auto signature = [&](const Function* function) {
    std::string text;
    for (const Variable* parameter : function->parameters) text += type_name(parameter->type, *this) + ",";
    return text;
  };
  std::map<std::pair<std::string, std::string>, std::set<std::string>> suffixes;
  for (const Function* function : functions) suffixes[{function->name, signature(function)}].insert(function->suffix);
  std::set<std::pair<std::string, std::string>> declared;
  for (const Function* function : functions) {
    const std::string wanted = function == functions.back() ? "main" : legal(function->name, true);
    const std::string suffix = suffixes[{function->name, signature(function)}].size() > 1 ? function->suffix : "";
    int attempt = suffix.empty() ? 0 : 1;
    const auto name = [&] { return alternative(wanted, suffix, attempt); };
    while (taken_.contains(name()) || !declared.emplace(name(), signature(function)).second) ++attempt;
    ++overloads_[names_[function] = name()];
  }
  for (const auto& entry : overloads_) taken_.insert(entry.first);
}

void ShaderNames::name_locals(const Function& function) {
  std::map<const Variable*, int> attempts;
  // A round settles one variable of each name in a scope. Where there are many, the rest take numbers of their own.
  constexpr int shared_attempts = 9;
  int last_own = shared_attempts - 1;
  const auto rename = [&](const Variable* variable) {
    const int attempt = attempts[variable]++;
    names_[variable] =
        alternative(legal(variable->name, false), variable->suffix, attempt < shared_attempts ? attempt : ++last_own);
  };
  std::vector<const Variable*> locals(function.parameters.begin(), function.parameters.end());
  visit_statements(function.body, [&](const Stmt& each) {
    if (each.variable != nullptr && attempts.emplace(each.variable, 0).second) locals.push_back(each.variable);
  });
  std::ranges::for_each(locals, rename);
  // One statement that is repeated, as a loop's step is before a `continue`, can never be told from itself.
  for (int round = 0; round < 100; ++round) {
    const ClashFinder finder(names_, function);
    if (finder.culprits.empty()) break;
    for (const Variable* each : locals) {
      if (finder.culprits.contains(each)) rename(each);
    }
  }
}

}  // namespace twinbench::translator
