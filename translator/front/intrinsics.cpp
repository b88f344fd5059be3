// The toolkit's and the standard library's functions that the translator's own library cannot express.
#include <llvm/Support/Regex.h>

#include "translator/front/lowering.hpp"

namespace twinbench::translator {
namespace {

/// Between `__half` and its like, other numbers, and `__half_raw` and its like, which hold the bits.
Expr as_number(const Expr& value, Type type) {
  if (is_struct(value->type)) return bits_as(member(value, 0), type);
  if (is_struct(type)) return construct(type, {bits_as(value, part_type(type, 0))});
  if (!is_vector(type) || value->type == type) return convert(value, type);
  return deref(convert(address(value), pointer_type(type)));
}

bool is_toolkit_number(Type type) { return is_vector(type) || type == half_type || type == bfloat_type; }

Expr built_in_variable(llvm::StringRef owner, llvm::StringRef method) {
  const char* vector = owner.contains("threadIdx")  ? "gl_LocalInvocationID"
                       : owner.contains("blockIdx") ? "gl_WorkGroupID"
                       : owner.contains("blockDim") ? "gl_WorkGroupSize"
                                                    : "gl_NumWorkGroups";
  const Expr whole = builtin(vector, vector_type(uint_type, 3));
  return method.starts_with("__fetch") ? member(whole, size_t(method.back() - 'x')) : whole;
}

Expr without_pointer_casts(Expr pointer) {
  while (pointer->kind == Node::convert && is_pointer(pointer->operands[0]->type) && is_none(pointer->type->element)) {
    pointer = pointer->operands[0];
  }
  return pointer;
}

/// The object of that type at a pointer, which is aligned only as its own type is.
Expr unaligned(const Expr& pointer, Type type) {
  Expr object = deref(convert(pointer, pointer_type(type)));
  if (object->kind != Node::deref || pointer->type->element->alignment >= type->alignment) return object;
  Node node = *object;
  node.integer = int64_t(pointer->type->element->alignment);
  return make(std::move(node));
}

Expr texel_as(const Expr& texel, Type type) {
  if (!is_vector(type)) return convert(member(texel, 0), type);
  return convert(texel, type);
}

}  // namespace

const clang::FunctionDecl* Lowering::library_function(const clang::DeclContext* scope, const std::string& word,
                                                      const std::optional<std::vector<Type>>& types) {
  for (const clang::NamedDecl* found : scope->lookup(&context_.Idents.get(word))) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(found);
    const auto takes = [&](const clang::ParmVarDecl* each, Type type) {
      return same(type_of(each->getType(), {}), type);
    };
    if (function != nullptr && (!types || std::ranges::equal(function->parameters(), *types, takes))) return function;
  }
  return nullptr;
}

Expr Lowering::intrinsic(const clang::FunctionDecl& callee, const Expr& self, const Arguments& arguments,
                         const clang::Expr& site) {
  const auto* owner = llvm::dyn_cast<clang::NamedDecl>(callee.getDeclContext());
  const llvm::StringRef scope = owner != nullptr && owner->getIdentifier() != nullptr ? owner->getName() : "";
  const std::string word = callee.getNameAsString();
  if (text_.is_in_library(callee.getLocation()) && !scope.empty())
    return scope == "glsl" ? glsl_function(callee, arguments, site) : nullptr;
  if (scope.starts_with("__cuda_builtin_")) return built_in_variable(scope, word);
  if (scope == "wmma")
    return refuse(site.getExprLoc(), "wmma has no translation. GLSL's matrices are those of GL_KHR_cooperative_matrix");
  if (self || callee.isOverloadedOperator()) return number_method(callee, self, arguments, type_of(site));
  if (word.starts_with("make_") && is_vector(type_of(site)) && arguments.size() == type_of(site)->length) {
    std::vector<Expr> parts;
    for (const clang::Expr* argument : arguments)
      parts.push_back(convert(expression(argument), type_of(site)->element, true));
    return construct(type_of(site), std::move(parts));
  }
  if (Expr known = standard_function(word, arguments, site)) return known;
  if (Expr known = memory_function(word, arguments)) return known;
  return image_function(word, arguments, site);
}

Expr Lowering::number_method(const clang::FunctionDecl& callee, const Expr& self, const Arguments& arguments,
                             Type result) {
  const bool constructs = llvm::isa<clang::CXXConstructorDecl>(callee);
  const Type own = constructs ? result : self ? self->type : type_of(*arguments.at(0));
  if (!is_toolkit_number(own)) return nullptr;
  std::vector<Expr> values;
  if (self) values.push_back(self);
  for (const clang::Expr* argument : arguments) values.push_back(expression(argument));
  if (constructs && values.size() > 1) return construct(result, std::move(values));
  if (!callee.isOverloadedOperator()) return values.empty() ? zero(result) : as_number(values[0], result);
  std::string op = clang::getOperatorSpelling(callee.getOverloadedOperator());
  if (op == "++" || op == "--") return increment(values[0], op, values.size() == 2);
  if (values.size() == 1) return op == "-" ? unary(op, values[0]) : values[0];
  if (op == "=") return assignment(values[0], as_number(values[1], own), "", own);
  if (is_comparison(op) && is_vector(own)) {
    Block before;
    const Expr a = saved(program_, values[0], "left", before);
    const Expr b = saved(program_, values[1], "right", before);
    return sequence(std::move(before),
                    binary("&&", binary(op, member(a, 0), member(b, 0)), binary(op, member(a, 1), member(b, 1))));
  }
  if (is_comparison(op) || !op.ends_with('=')) return binary(op, values[0], values[1]);
  op.pop_back();
  return assignment(values[0], values[1], op, own);
}

Expr Lowering::glsl_function(const clang::FunctionDecl& callee, const Arguments& arguments, const clang::Expr& site) {
  const std::string word = callee.getNameAsString();
  const Type type = type_of(site);
  if (word == "refuse" || word == "omit") {
    const std::string text = llvm::cast<clang::StringLiteral>(arguments[0]->IgnoreParenImpCasts())->getString().str();
    return word == "omit" ? sequence({note(text)}, nothing()) : refuse(site.getExprLoc(), text);
  }
  std::vector<Expr> values;
  for (const clang::Expr* argument : arguments) values.push_back(expression(argument));
  if (word == "bits") return bits_as(values[0], type);
  if (word == "cast") return convert(values[0], type);
  return word == "vector" ? construct(type, std::move(values)) : builtin(word, type, std::move(values));
}

Expr Lowering::standard_function(const std::string& word, const Arguments& arguments, const clang::Expr& site) {
  const auto among = [&](std::initializer_list<const char*> words) { return llvm::is_contained(words, word); };
  if (among({"move", "forward", "as_const", "__builtin_expect", "__builtin_assume_aligned"}) && !arguments.empty()) {
    return expression(arguments[0]);
  }
  if (among({"nan", "nanf"})) return real(type_of(site), std::nan(""));
  if (among({"addressof", "__addressof"})) return address(expression(arguments[0]));
  if (among({"__builtin_assume", "__builtin_unreachable"})) return nothing();
  if (among({"malloc", "free"})) {
    return refuse(site.getExprLoc(), "a shader has no heap. Pass a scratch buffer, and take parts of it with atomicAdd",
                  type_of(site));
  }
  if (among({"printf", "__assert_fail", "__assertfail"})) {
    Block effects{note(word == "printf" ? "no printf" : "no assert")};
    for (const clang::Expr* argument : arguments) {
      if (argument->HasSideEffects(context_, false)) keep_effects(expression(argument), effects);
    }
    return sequence(std::move(effects), zero(type_of(site)));
  }
  const bool of_references = site.isLValue() && arguments.size() == 2 && site.getType()->isArithmeticType();
  const Expr exponent = among({"pow", "powf"}) ? evaluated(*arguments.back()) : nullptr;
  const bool squares = exponent && (exponent->real == 2 || exponent->integer == 2);
  if (!squares && !(among({"min", "max"}) && of_references)) return nullptr;
  Block before;
  const Expr a = convert(expression(arguments[0]), type_of(site));
  if (squares) {
    const Expr base = saved(program_, a, "base", before);
    return sequence(std::move(before), binary("*", base, base));
  }
  const Expr b = expression(arguments[1]);
  if (is_integer(a->type)) return builtin(word, a->type, {a, b});
  const Expr first = saved(program_, a, "first", before);
  const Expr second = saved(program_, b, "second", before);
  return sequence(std::move(before),
                  select(word == "min" ? binary("<", second, first) : binary("<", first, second), second, first));
}

Expr Lowering::memory_function(const std::string& word, const Arguments& arguments) {
  static const llvm::Regex load("^__ld(g|ca|cg|cs|lu|cv)$");
  static const llvm::Regex store("^__st(wb|cg|cs|wt)$");
  if (load.match(word)) return deref(expression(arguments[0]), word == "__ldcv");
  if (store.match(word)) {
    const Expr target = deref(expression(arguments[0]));
    return sequence({evaluate(assignment(target, expression(arguments[1]), "", target->type))}, nothing());
  }
  const bool copies = word.ends_with("memcpy");
  if ((!copies && !word.ends_with("memset")) || arguments.size() != 3) return nullptr;
  Expr to = without_pointer_casts(expression(arguments[0]));
  Expr from = without_pointer_casts(expression(arguments[1]));
  const Expr known = evaluated(*arguments[2]);
  const auto bytes = uint64_t(known ? known->integer : 0);
  const auto object_at = [&](const Expr& pointer) {
    const bool decayed =
        pointer->kind == Node::convert && pointer->is_implicit && is_pointer(pointer->operands[0]->type);
    const Type whole = (decayed ? pointer->operands[0] : pointer)->type->element;
    return bytes != 0 && whole->size == bytes && !is_array(whole) ? whole : nullptr;
  };
  const Type whole = object_at(to) != nullptr ? object_at(to) : copies ? object_at(from) : nullptr;
  const bool zeroes = !copies && known_integer(from) == 0;
  if (whole != nullptr && (copies || zeroes)) {
    return sequence({evaluate(assign(unaligned(to, whole), copies ? unaligned(from, whole) : zero(whole)))}, nothing());
  }
  // Otherwise it moves an element at a time, or a byte.
  Type unit = innermost(to->type->element);
  if (bytes == 0 || is_none(unit) || bytes % unit->size != 0 || (!copies && !zeroes)) unit = byte_type;
  Block before;
  const Expr count = known ? integer(int_type, int64_t(bytes / unit->size))
                           : saved(program_, convert(expression(arguments[2]), int_type), "bytes", before);
  Variable* counter = program_.add("part", int_type);
  const auto part_at = [&](const Expr& pointer, const char* called) {
    const Expr start = has_effects(pointer) ? saved(program_, pointer, called, before) : pointer;
    Node object = *deref(binary("+", convert(start, pointer_type(unit)), use(counter)));
    object.integer = int64_t(std::min(pointer->type->element->alignment, unit->alignment));
    return make(std::move(object));
  };
  const Expr target = part_at(to, "target");
  const Expr value = copies   ? part_at(from, "source")
                     : zeroes ? zero(unit)
                              : saved(program_, convert(from, unit), "filler", before);
  before.push_back(counted_loop(counter, count, {evaluate(assign(target, value))}));
  if (known && count->integer <= 32) before.back().text = "unroll";
  return sequence(std::move(before), nothing());
}

Expr Lowering::image_function(const std::string& word, const Arguments& arguments, const clang::Expr& site) {
  static const llvm::Regex pattern("^(tex|surf)(1D|2D|3D|Cubemap)(Layered)?(fetch|Lod|read|write)?$");
  llvm::SmallVector<llvm::StringRef> parts;
  if (!pattern.match(word, &parts)) return nullptr;
  std::vector<Expr> values;
  for (const clang::Expr* argument : arguments) values.push_back(expression(argument));
  const auto is_image = [](const Expr& value) { return is_pointer(value->type) && value->type->element == image_type; };
  const size_t at = std::ranges::find_if(values, is_image) - values.begin();
  const size_t axes = (parts[2] == "Cubemap" ? 3 : size_t(parts[2][0] - '0')) + (parts[3].empty() ? 0 : 1);
  if (at + axes >= values.size()) {
    return refuse(site.getExprLoc(), "the image must be a cudaTextureObject_t or cudaSurfaceObject_t, under that name",
                  type_of(site));
  }
  const bool writes = parts[4] == "write";
  const bool is_surface = parts[1] == "surf";
  const Type held = at == 0 ? type_of(site) : writes ? values[0]->type : values[0]->type->element;
  const Type channel = component_of(held);
  if (is_struct(held) || channel->size > 4)
    return refuse(site.getExprLoc(), "texels of this type have no translation", type_of(site));
  const Type wide = is_integer(channel) ? integer_type(4, channel->is_signed) : float_type;
  const Type axis = is_surface || parts[4] == "fetch" ? int_type : float_type;
  std::vector<Expr> position;
  for (size_t i = 0; i < axes; ++i) position.push_back(convert(values[at + 1 + i], axis));
  if (is_surface && held->size > 1) position[0] = binary("/", position[0], integer(int_type, int64_t(held->size)));
  if (is_surface && known_integer(values.back()) != 2) {
    return refuse(site.getExprLoc(),
                  "GLSL leaves a texel outside an image undefined. Test the position, and use cudaBoundaryModeTrap",
                  type_of(site));
  }

  const std::string prefix = !is_integer(channel) ? "" : channel->is_signed ? "i" : "u";
  const std::string shape = parts[4] == "fetch" ? "Buffer" : parts[2] == "Cubemap" ? "Cube" : parts[2].str();
  std::string declaration = prefix + (is_surface ? "image" : "sampler") + shape + (parts[3].empty() ? "" : "Array");
  if (is_surface) {
    const std::string channels = std::string("rgba").substr(0, held->size / channel->size);
    declaration += " " + channels + std::to_string(8 * channel->size) +
                   (prefix.empty()  ? "f"
                    : prefix == "i" ? "i"
                                    : "ui");
  }
  // The operand tells the pass that traces pointers how the image is to be declared.
  std::vector<Expr> operands{builtin(declaration, image_type, {values[at]}),
                             axes == 1 ? position[0] : construct(vector_type(axis, axes), position)};
  const Type texel = vector_type(wide, 4);
  if (writes) {
    Block before;
    std::vector<Expr> channels(4, zero(wide));
    const Expr value = held->length == 4 ? values[0] : saved(program_, values[0], "texel", before);
    for (size_t i = 0; i < std::max<size_t>(held->length, 1); ++i)
      channels[i] = convert(is_vector(held) ? member(value, i) : value, wide);
    operands.push_back(held->length == 4 ? convert(value, texel) : construct(texel, channels));
    return sequence(std::move(before), builtin("imageStore", no_type, operands));
  }
  const bool samples = !is_surface && parts[4] != "fetch";
  if (samples) operands.push_back(parts[4] == "Lod" ? values[at + axes + 1] : zero(float_type));
  const Expr value = texel_as(builtin(samples      ? "textureLod"
                                      : is_surface ? "imageLoad"
                                                   : "texelFetch",
                                      texel, operands),
                              held);
  return at == 0 ? value : sequence({evaluate(assign(deref(values[0]), value))}, nothing());
}

}  // namespace twinbench::translator
