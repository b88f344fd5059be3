// A PTX module as it is written. Names are views into its text.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "simulator/instruction.hpp"
#include "simulator/ptx/tokens.hpp"

namespace twinbench::sim::ptx {

struct Argument {
  enum class Kind : uint8_t {
    name,  ///< With `number` added, as in "table+4".
    number,
    list,     ///< "{a, b}" or "(a, b)"
    address,  ///< "[a+4]", or "[texture, {x}]"
    pair,     ///< "a|b"
  };
  Kind kind = Kind::name;
  std::string_view name;
  Number number;
  bool negated = false;
  std::vector<Argument> parts;
};

/// A value in a variable's initialiser, or in a section.
struct Datum {
  Number number;
  std::string_view symbol;      ///< If not empty, its address is added.
  std::optional<uint8_t> byte;  ///< Takes only this byte of the sum.
  uint8_t bytes = 0;            ///< Only in a section.
};

struct Declaration {
  std::string_view name;
  std::string_view space;  ///< "reg", "param", "shared" and so on.
  Scalar type = Scalar::u8;
  uint64_t bytes = 0;
  uint32_t alignment = 1;
  uint32_t range = 0;  ///< "%r<9>" declares so many registers.
  bool is_array = false;
  bool is_extern = false;
  std::vector<Datum> initial;
};

struct Position {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  auto operator<=>(const Position&) const = default;
};

/// A .loc directive.
struct Location {
  Position position;
  std::optional<Position> inlined_at;
};

/// An instruction.
struct Statement {
  std::string_view opcode;  ///< With its modifiers.
  std::vector<Argument> arguments;
  std::optional<Argument> guard;
  uint32_t scope = 0;
  uint32_t locations = 0;  ///< How many of the function's locations come before it.
};

struct NameScope {
  uint32_t parent = 0;
  std::map<std::string_view, Declaration> declarations;
  std::map<std::string_view, uint32_t> labels;  ///< The statement that each stands before.
  std::map<std::string_view, std::vector<std::string_view>> branch_targets;
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  bool is_defined = false;
  std::vector<std::string_view> results;  ///< Declared in the first scope, as the parameters are.
  std::vector<std::string_view> parameters;
  std::vector<NameScope> scopes{1};
  std::vector<Statement> statements;
  std::vector<Location> locations;
};

struct Module {
  bool is_debug = false;
  std::map<uint32_t, std::string> files;
  std::map<std::string_view, Declaration> variables;
  std::map<std::string_view, Function> functions;
  std::map<std::string_view, std::vector<Datum>> sections;
};

Module parse_module(std::string_view text);

/// The type that a modifier such as "f32" names. "b32" gives u32.
std::optional<Scalar> scalar_named(std::string_view name);

}  // namespace twinbench::sim::ptx
