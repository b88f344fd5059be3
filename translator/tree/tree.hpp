// A kernel as a typed tree. The front end builds it with CUDA's meaning, and each pass brings it closer to GLSL.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <utility>

#include "translator/tree/types.hpp"

namespace twinbench::translator {

struct SourceLine {
  std::string file;  ///< Empty inside the translator's own library.
  unsigned line = 0;
  auto operator<=>(const SourceLine&) const = default;
};

struct Variable {
  enum Storage {
    local,     ///< Or a parameter of a device function.
    constant,  ///< Its value is `initial`.
    argument,  ///< A parameter of the kernel: a push constant.
    shared,    ///< One with an array type of no length is `extern`.
    device,    ///< `__device__` or `__constant__`, until the pointers are traced.
    view,      ///< A binding, seen as an array of one type.
    image,     ///< A binding with a texture or a surface.
  };
  std::string name;
  Type type = nullptr;
  Storage storage = local;
  Expr initial;
  std::string comment;  ///< Above its declaration at file scope.
  std::string remark;   ///< Beside its declaration.
  std::string suffix;   ///< Tells it from a namesake.
  bool is_const = false;
  bool file_scope = false;
  bool is_precise = false;
  bool is_inout = false;

  bool is_reference = false;     ///< A pointer that was a reference.
  bool points_to_const = false;  ///< Of a pointer.
  bool is_restrict = false;
  bool captured = false;  ///< A lambda uses it.

  bool specialisable = false;      ///< A constant that the pipeline may set.
  int template_position = -1;      ///< Among the kernel's template parameters.
  bool from_define = false;        ///< A macro that the request defined.
  bool in_constant_space = false;  ///< `__constant__`.
};

struct Stmt;
struct Function;
using Block = std::vector<Stmt>;

/// Nodes are never changed, so trees share them. A node that names an object also stands for its value.
struct Node {
  enum Kind {
    literal,
    variable,
    member,  ///< Field or component number `integer`.
    index,
    unary,
    binary,
    assign,     ///< `text` is the operator of a compound assignment, without its `=`.
    increment,  ///< `text` is ++ or --.
    select,
    convert,
    bits,       ///< The same bits as another scalar type.
    construct,  ///< With no operands, zero.
    call,
    builtin,  ///< A function or variable of GLSL's, or one of helpers.glsl.
    address,
    deref,     ///< Once pointers are traced, of a 64-bit address. `integer` is its alignment, if less than usual.
    sequence,  ///< Runs `statements`, then gives its operand.
  };
  Kind kind = literal;
  Type type = nullptr;
  std::vector<Expr> operands;
  std::string text;
  int64_t integer = 0;
  double real = 0;
  Variable* named = nullptr;
  Function* callee = nullptr;
  Block statements;
  bool is_implicit = false;  ///< A conversion, or a converted literal, that the source does not spell.
  bool is_postfix = false;
  bool is_volatile = false;
  bool is_hex = false;
};

struct Stmt {
  enum Kind {
    expression,
    declaration,
    block,
    branch,
    loop,
    do_loop,
    selection,  ///< A `switch`, whose body has labels.
    label,      ///< With no value, `default`.
    leave,      ///< `break`
    next,       ///< `continue`
    finish,     ///< `return`
    comment,
  };
  Kind kind = expression;
  Expr value;  ///< The expression, the initialiser or the condition.
  Variable* variable = nullptr;
  Block body;
  Block other;  ///< The `else` of a branch, or what starts a loop.
  Expr step;
  std::string text;    ///< A comment; a loop's attribute.
  std::string remark;  ///< A comment at the end of its line.
  SourceLine line;
  bool spaced = false;  ///< After an empty line.
  bool joined = false;  ///< Declared in one statement with the variable before it.
};

struct Function {
  std::string name;
  std::string suffix;  ///< Tells it from a namesake.
  std::string comment;
  Type result = nullptr;
  std::vector<Variable*> parameters;
  Block body;
  bool from_library = false;  ///< Its operators never meet the cases that GLSL leaves undefined.
};

/// One buffer or image that the shader is given.
struct Resource {
  std::string name;
  std::vector<Variable*> views;  ///< An image has one.
  Type element = nullptr;        ///< What the kernel declares that it holds.
  std::string image_type;        ///< "usampler2D", or with a format, "image2D rgba32f".
  bool by_address = false;
  bool is_image = false;
  bool is_uniform = false;
  bool is_restrict = false;
  bool is_volatile = false;
  bool is_coherent = false;
  bool written = false;
  uint64_t stated_bytes = 0;  ///< Of a `__constant__` variable.
};

/// A parameter of the kernel, or a variable that the host sets.
struct Input {
  Variable* value = nullptr;         ///< Null for a variable that is a buffer.
  Type type = nullptr;               ///< In CUDA.
  std::string variable;              ///< Its full name, if it is no parameter.
  std::vector<Resource*> resources;  ///< One for each pointer in it, in order.
  Expr initial;
};

struct Refusal {
  SourceLine line;
  std::string text;
  auto operator<=>(const Refusal&) const = default;
};

struct Program {
  std::string title;    ///< "scale<float>"
  std::string preface;  ///< The comment that opens the file.
  SourceLine line;
  Function* kernel = nullptr;
  std::vector<Input> inputs;
  std::set<Refusal> refusals;
  Variable* shared_bytes = nullptr;  ///< The constant that sizes `extern __shared__` memory.
  bool narrows_indices = false;      ///< It has a 64-bit index into a binding.
  bool coherent_addresses = false;   ///< Threads talk through memory that they reach by address.

  std::deque<Variable> variables;  ///< In the order of their making, which declarations at file scope keep.
  std::deque<Function> functions;
  std::deque<Resource> resources;

  Variable* add(Variable variable) { return &variables.emplace_back(std::move(variable)); }
  Variable* add(std::string name, Type type) { return add(Variable{std::move(name), type}); }
};

}  // namespace twinbench::translator
