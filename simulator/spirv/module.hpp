// A SPIR-V module as tables: its types, its constants with specialisation applied, its variables and its functions.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <spirv_cross/spirv.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace twinbench::sim::spirv {

using Id = uint32_t;

struct Statement {
  spv::Op op = spv::OpNop;
  Id type = 0;
  Id result = 0;
  std::span<const uint32_t> operands;  ///< The words after the type and the result.
  Id file = 0;                         ///< An OpString, or 0 if the module has no line information.
  uint32_t line = 0;

  [[nodiscard]] uint32_t operator[](size_t index) const { return operands[index]; }
};

struct Block {
  Id label = 0;
  std::vector<Statement> statements;  ///< The last is its terminator.
  Id merge = 0;                       ///< Set in the header of a selection or a loop.
  Id continuing = 0;                  ///< Set in the header of a loop.
};

struct Function {
  std::vector<Id> parameters;
  /// In structured order: every block of a construct comes before its continue target, and that before its merge block.
  std::vector<Block> blocks;
};

struct Field {
  Id type = 0;
  std::string name;
  std::optional<uint32_t> offset;
  uint32_t matrix_stride = 0;
  bool row_major = false;
  bool coherent = false;
};

struct DataType {
  spv::Op kind = spv::OpTypeVoid;
  uint32_t bits = 0;  ///< Of a number.
  bool is_signed = false;
  Id element = 0;       ///< Of a vector, a matrix, an array or an image; or what a pointer points to.
  uint64_t length = 0;  ///< Of a vector, a matrix or an array; 0 for a runtime array.
  spv::StorageClass storage = spv::StorageClassFunction;  ///< Of a pointer.
  spv::ImageFormat format = spv::ImageFormatUnknown;
  std::vector<Field> fields;
  uint64_t scalars = 1;  ///< How many numbers and pointers a value of it holds.
};

/// The values of specialisation constants, by `constant_id`.
using Specialisation = std::map<uint32_t, uint64_t>;

/// It refers to the words that it was made from, which must be valid SPIR-V.
class Module {
 public:
  /// `entry` names the compute entry point. Throws `unsupported` for a declaration that the simulator lacks.
  Module(std::span<const uint32_t> words, const std::string& entry, const Specialisation& specialisation);

  [[nodiscard]] const DataType& type(Id id) const { return types_.at(id); }
  /// The type of any value, constant or variable.
  [[nodiscard]] Id type_of(Id value) const { return result_types_.at(value); }
  /// The first literal of a decoration, or 0 if it has none; nothing if `target` lacks the decoration.
  [[nodiscard]] std::optional<uint32_t> decoration(Id target, spv::Decoration which) const;
  /// What the source calls it, or the text of an OpString or of an extended instruction set. May be empty.
  [[nodiscard]] std::string name(Id id) const;

  Id entry_point = 0;
  std::unordered_map<Id, Function> functions;
  std::vector<Statement> globals;  ///< The OpVariable and OpUndef statements outside functions.
  std::unordered_map<Id, std::vector<uint64_t>> constants;  ///< The bits of each scalar, in order.

 private:
  void add(const Statement& statement, const std::string& entry, const Specialisation& specialisation);
  void add_type(const Statement& statement);
  void add_constant(const Statement& statement, const Specialisation& specialisation);
  [[nodiscard]] std::vector<uint64_t> evaluate(const Statement& statement) const;

  std::unordered_map<Id, DataType> types_;
  std::unordered_map<Id, Id> result_types_;
  std::unordered_map<Id, std::string> names_;
  std::map<std::pair<Id, spv::Decoration>, uint32_t> decorations_;
  std::map<std::pair<Id, uint32_t>, Field> fields_;  ///< Names and decorations come before their types.
  Function* open_function_ = nullptr;
};

/// The scalars that come before part `index` of a composite, and that part's type.
std::pair<uint64_t, Id> part_of(const Module& module, Id composite, uint64_t index);

/// Throws `unsupported`: "the simulator does not implement " and `what`.
[[noreturn]] void not_implemented(const std::string& what);
/// "OpImageRead"
std::string op_name(spv::Op op);

}  // namespace twinbench::sim::spirv
