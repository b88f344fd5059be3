// Lowers one PTX function, a statement at a time. Each family of instructions has a file of its own.
#pragma once

#include <initializer_list>

#include "simulator/ptx/linker.hpp"

namespace twinbench::sim::ptx {

constexpr const char* indirect_calls = "calls through a pointer, such as virtual calls";

/// One or two values of a type in a register, as in "f16x2".
struct PackedType {
  Scalar type = Scalar::u32;
  uint32_t count = 1;
};

class Builder {
 public:
  Builder(Linker& owner, const Function& lowered_function);
  std::vector<CodeItem> lower() &&;

  // The statement's opcode. A modifier that no function has taken makes the statement a refusal.
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] bool has(std::string_view modifier) const;
  [[nodiscard]] size_t modifiers_left() const { return modifiers_.size(); }
  bool take(std::string_view modifier);
  /// The position of the first of these that the opcode has.
  std::optional<size_t> take_one_of(std::initializer_list<std::string_view> modifiers);
  /// Takes all that start like one of these. For hints that change no result.
  void ignore(std::initializer_list<std::string_view> prefixes);
  /// The first type that is left.
  PackedType take_packed_type();
  Scalar take_type();
  /// For ".rn", or with `suffix` "i", ".rni".
  std::optional<Rounding> take_rounding(std::string_view suffix = "");
  [[noreturn]] void refuse() const;

  // The statement's arguments.
  [[nodiscard]] size_t argument_count() const { return statement_->arguments.size(); }
  [[nodiscard]] const Argument& argument(size_t index) const;
  /// The elements of a list, of which there must be `count`; or the argument alone.
  [[nodiscard]] std::vector<Argument> elements(const Argument& argument, size_t count) const;
  [[nodiscard]] bool is_predicate(const Argument& argument) const;
  Operand read(const Argument& argument, Scalar type);
  Operand read(size_t index, Scalar type) { return read(argument(index), type); }
  /// The register to write. For "_", one that nothing reads.
  Operand target(const Argument& argument);
  /// Extends a signed value if the register is wider.
  void write(const Argument& argument, Operand value, Scalar type);
  /// To the first argument, or the first half of "a|b".
  void write_result(Operand value, Scalar type);
  /// To the second half of "a|b", if there is one.
  void write_predicate(Operand value);
  /// A load, a store or an atomic with the address, the offset and possibly the alignment of "[a+4]".
  Instruction access_to(const Argument& address);
  /// Null unless the address names a `.param` variable.
  const ParameterHome* parameter_at(const Argument& address);

  // Emitting.
  void emit(Instruction instruction);
  void emit_if(Operand condition, std::initializer_list<Instruction> instructions);
  /// Gives the instruction a new register for its result, and returns that.
  Operand compute(Instruction instruction);
  Operand compute(Op op, Scalar type, Operand a, Operand b = {}, Operand c = {}, Operand d = {});
  Operand compare(uint8_t relations, Scalar type, Operand a, Operand b);
  Operand convert(Scalar to, Scalar from, Operand a);
  Operand constant(uint64_t bits) { return linker.program.constant(bits); }
  Operand special(Special which);
  /// Element `index` of those of the type that a register holds.
  Operand unpack(Operand packed, Scalar type, uint32_t index);
  Operand pack(const std::vector<Operand>& values, Scalar type);

  Linker& linker;
  /// The carry flag of "add.cc".
  Operand carry;

 private:
  struct Symbol {
    const Declaration* declaration = nullptr;
    uint32_t scope = 0;
    bool in_function = false;
  };
  [[nodiscard]] Symbol look_up(std::string_view symbol, uint32_t scope) const;
  Operand register_of(const Symbol& symbol, std::string_view symbol_name);
  Address address_of(const Symbol& symbol, uint64_t offset);
  std::optional<Address> frame_address(const Argument& base, uint64_t offset);
  void survey();

  void follow_locations();
  void lower_statement();
  bool lower_control();
  void lower_call();
  void lower_indexed_branch();
  uint32_t block_labelled(std::string_view label);
  uint32_t add_block();
  /// Ends the block. What follows goes into a new one, which is where the lanes go that do not branch.
  void branch_to(uint32_t block, Operand condition, uint16_t flags);
  /// Ends the block, and goes on in `resume`.
  void continue_at(std::optional<uint32_t> next, uint32_t resume);

  const Function& function_;
  const Statement* statement_ = nullptr;
  std::string_view name_;
  std::vector<std::string_view> modifiers_;

  std::map<std::pair<const Declaration*, std::string_view>, Operand> registers_;
  std::map<const Declaration*, const ParameterHome*> arguments_;
  const Declaration* frame_ = nullptr;  ///< The array that %SP points to, if it is to be cut up.
  std::set<uint64_t> frame_cuts_;

  std::vector<BasicBlock> blocks_{2};
  std::map<uint32_t, uint32_t> block_by_statement_;
  uint32_t block_ = entry_block;

  uint32_t locations_followed_ = 0;
  std::map<Position, Position> users_positions_;
  bool in_library_ = !function_.is_kernel;
  uint16_t file_ = 0;
  uint32_t line_ = 0;
};

/// Each returns whether the statement is of its family.
bool lower_arithmetic(Builder& builder);
bool lower_bits(Builder& builder);
bool lower_comparison_or_conversion(Builder& builder);
bool lower_memory(Builder& builder);
bool lower_synchronisation(Builder& builder);
bool lower_matrix(Builder& builder);
bool lower_texture(Builder& builder);

/// An address tells its own space, so the one that an opcode names is dropped.
void take_address_space(Builder& builder);
/// Absent if the name is not that of a special register.
Operand read_special_register(Builder& builder, std::string_view name);

}  // namespace twinbench::sim::ptx
