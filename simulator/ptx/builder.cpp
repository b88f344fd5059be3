// The builder's modifiers, arguments and emitting.
#include "simulator/ptx/builder.hpp"

#include <algorithm>
#include <charconv>

namespace twinbench::sim::ptx {

Builder::Builder(Linker& owner, const Function& lowered_function)
    : linker(owner), carry(owner.program.add_register()), function_(lowered_function) {}

bool Builder::is_one_of(std::initializer_list<std::string_view> names) const {
  return std::find(names.begin(), names.end(), name_) != names.end();
}

bool Builder::has(std::string_view modifier) const {
  return std::find(modifiers_.begin(), modifiers_.end(), modifier) != modifiers_.end();
}

bool Builder::take(std::string_view modifier) {
  const auto found = std::find(modifiers_.begin(), modifiers_.end(), modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<size_t> Builder::take_one_of(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers_) {
    const auto* const found = std::find(modifiers.begin(), modifiers.end(), modifier);
    if (found != modifiers.end() && take(modifier)) return found - modifiers.begin();
  }
  return std::nullopt;
}

void Builder::ignore(std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    std::erase_if(modifiers_, [&](std::string_view modifier) { return modifier.starts_with(prefix); });
  }
}

PackedType Builder::take_packed_type() {
  for (const std::string_view modifier : modifiers_) {
    const bool twice = modifier.ends_with("16x2");
    const std::optional<Scalar> type = scalar_named(modifier.substr(0, modifier.size() - (twice ? 2 : 0)));
    if (type && take(modifier)) return {*type, twice ? 2U : 1U};
  }
  refuse();
}

Scalar Builder::take_type() {
  const PackedType packed = take_packed_type();
  if (packed.count != 1) refuse();
  return packed.type;
}

std::optional<Rounding> Builder::take_rounding(std::string_view suffix) {
  const auto found = suffix.empty() ? take_one_of({"rn", "rz", "rm", "rp"}) : take_one_of({"rni", "rzi", "rmi", "rpi"});
  return found ? std::optional(static_cast<Rounding>(*found)) : std::nullopt;
}

void Builder::refuse() const { not_implemented("the PTX instruction '" + std::string(statement_->opcode) + "'"); }

const Argument& Builder::argument(size_t index) const {
  if (index >= argument_count()) malformed("'" + std::string(statement_->opcode) + "' has too few operands");
  return statement_->arguments[index];
}

std::vector<Argument> Builder::elements(const Argument& argument, size_t count) const {
  std::vector<Argument> found = argument.kind == Argument::Kind::list ? argument.parts : std::vector{argument};
  if (found.size() != count)
    malformed("'" + std::string(statement_->opcode) + "' needs a vector of " + std::to_string(count));
  return found;
}

Builder::Symbol Builder::look_up(std::string_view symbol, uint32_t scope) const {
  const size_t stem = symbol.find_last_not_of("0123456789") + 1;
  uint64_t number = ~uint64_t{0};
  std::from_chars(symbol.data() + stem, symbol.data() + symbol.size(), number);
  while (true) {
    const auto& declarations = function_.scopes[scope].declarations;
    auto found = declarations.find(symbol);
    if (found != declarations.end() && found->second.range == 0) return {&found->second, scope, true};
    found = declarations.find(symbol.substr(0, stem));
    if (found != declarations.end() && number < found->second.range) return {&found->second, scope, true};
    if (scope == 0) break;
    scope = function_.scopes[scope].parent;
  }
  const auto found = linker.module.variables.find(symbol);
  return {found != linker.module.variables.end() ? &found->second : nullptr};
}

Operand Builder::register_of(const Symbol& symbol, std::string_view symbol_name) {
  Operand& operand = registers_[{symbol.declaration, symbol_name}];
  if (!operand.present()) operand = linker.program.add_register();
  return operand;
}

Address Builder::address_of(const Symbol& symbol, uint64_t offset) {
  const Declaration& declaration = *symbol.declaration;
  if (declaration.space != "param")
    return linker.address_of(declaration, offset, &declaration == frame_ ? frame_cuts_ : std::set<uint64_t>{});
  const ParameterHome* home = parameter_at({.kind = Argument::Kind::address, .parts = {{.name = declaration.name}}});
  if (home == nullptr || home->in_register.present()) refuse();
  return home->address + offset;
}

std::optional<Address> Builder::frame_address(const Argument& base, uint64_t offset) {
  if (frame_ == nullptr || (base.name != "%SP" && base.name != "%SPL")) return std::nullopt;
  return address_of({frame_}, offset);
}

bool Builder::is_predicate(const Argument& argument) const {
  const Declaration* declaration = look_up(argument.name, statement_->scope).declaration;
  return declaration != nullptr && declaration->type == Scalar::boolean;
}

Operand Builder::read(const Argument& argument, Scalar type) {
  if (argument.kind == Argument::Kind::number) return constant(bits_as(argument.number, type));
  if (argument.kind == Argument::Kind::list && argument.parts.size() == 1) return read(argument.parts[0], type);
  if (argument.kind != Argument::Kind::name) refuse();
  const Symbol symbol = look_up(argument.name, statement_->scope);
  if (symbol.declaration == nullptr) {
    if (const Operand value = read_special_register(*this, argument.name); value.present()) return value;
    // Libraries pass such addresses around, as cuda::atomic does, and seldom call through them.
    if (const uint64_t address = linker.function_address(argument.name)) return constant(address);
    not_implemented("the PTX operand '" + std::string(argument.name) + "'");
  }
  if (symbol.declaration->space != "reg") return constant(address_of(symbol, argument.number.bits));
  const Operand value = register_of(symbol, argument.name);
  if (argument.number.bits != 0) return compute(Op::add, type, value, constant(argument.number.bits));
  return argument.negated ? compute(Op::bit_not, Scalar::boolean, value) : value;
}

Operand Builder::target(const Argument& argument) {
  if (argument.kind == Argument::Kind::list && argument.parts.size() == 1) return target(argument.parts[0]);
  if (argument.name == "_") return linker.program.add_register();
  const Symbol symbol = look_up(argument.name, statement_->scope);
  if (argument.kind != Argument::Kind::name || symbol.declaration == nullptr || symbol.declaration->space != "reg")
    refuse();
  return register_of(symbol, argument.name);
}

void Builder::write(const Argument& argument, Operand value, Scalar type) {
  const Operand out = target(argument);
  const Declaration* declaration = look_up(argument.name, statement_->scope).declaration;
  if (is_signed(type) && declaration != nullptr && !is_float(declaration->type) &&
      bits_of(declaration->type) > bits_of(type)) {
    emit({.op = Op::convert, .type = declaration->type, .out = {out}, .in = {value}, .from = type});
  } else {
    emit({.op = Op::move, .type = type, .out = {out}, .in = {value}});
  }
}

void Builder::write_result(Operand value, Scalar type) {
  write(argument(0).kind == Argument::Kind::pair ? argument(0).parts[0] : argument(0), value, type);
}

void Builder::write_predicate(Operand value) {
  if (argument(0).kind == Argument::Kind::pair) write(argument(0).parts[1], value, Scalar::boolean);
}

const ParameterHome* Builder::parameter_at(const Argument& address) {
  if (address.kind != Argument::Kind::address) refuse();
  const Symbol symbol = look_up(address.parts[0].name, statement_->scope);
  if (!symbol.in_function || symbol.declaration->space != "param") return nullptr;
  if (const auto passed = arguments_.find(symbol.declaration); passed != arguments_.end()) return passed->second;
  // The survey has bound the arguments of every call that names its function.
  if (symbol.scope != 0) not_implemented(indirect_calls);
  return &linker.parameter(function_, symbol.declaration->name);
}

Instruction Builder::access_to(const Argument& address) {
  if (address.kind != Argument::Kind::address || address.parts.size() != 1) refuse();
  Argument base = address.parts[0];
  if (base.kind != Argument::Kind::name) return {.in = {read(base, Scalar::u64)}};
  // A piece of the frame need not start where the compiler aligned it.
  if (const std::optional<Address> in_frame = frame_address(base, base.number.bits))
    return {.in = {constant(*in_frame)}, .alignment = 1};
  const auto offset = static_cast<int64_t>(base.number.bits);
  base.number = {};
  return {.in = {read(base, Scalar::u64)}, .offset = offset};
}

void Builder::emit(Instruction instruction) {
  instruction.file = file_;
  instruction.line = line_;
  blocks_[block_].items.push_back({instruction});
}

void Builder::emit_if(Operand condition, std::initializer_list<Instruction> instructions) {
  const uint32_t after = add_block();
  branch_to(after, condition, Flag::negated | Flag::synthetic);
  for (const Instruction& instruction : instructions) emit(instruction);
  continue_at(after, after);
}

Operand Builder::compute(Instruction instruction) {
  instruction.out[0] = linker.program.add_register();
  emit(instruction);
  return instruction.out[0];
}

Operand Builder::compute(Op op, Scalar type, Operand a, Operand b, Operand c, Operand d) {
  return compute({.op = op, .type = type, .in = {a, b, c, d}});
}

Operand Builder::compare(uint8_t relations, Scalar type, Operand a, Operand b) {
  return compute({.op = Op::compare, .type = type, .in = {a, b}, .relations = relations});
}

Operand Builder::convert(Scalar to, Scalar from, Operand a) {
  return compute({.op = Op::convert, .type = to, .in = {a}, .from = from});
}

Operand Builder::special(Special which) { return compute({.op = Op::special, .index = static_cast<uint32_t>(which)}); }

Operand Builder::unpack(Operand packed, Scalar type, uint32_t index) {
  return index == 0 ? packed : compute(Op::shift_right, Scalar::u64, packed, constant(uint64_t{index} * bits_of(type)));
}

Operand Builder::pack(const std::vector<Operand>& values, Scalar type) {
  if (values.size() == 1) return values[0];
  const uint32_t bits = bits_of(type);
  Operand packed = constant(0);
  for (size_t i = 0; i < values.size(); ++i) {
    const Operand field = compute(Op::bit_and, Scalar::u64, values[i], constant(low_bits(bits)));
    packed = compute(Op::bit_or, Scalar::u64, packed, compute(Op::shift_left, Scalar::u64, field, constant(i * bits)));
  }
  return packed;
}

}  // namespace twinbench::sim::ptx
