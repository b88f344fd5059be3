// Inline PTX: single loads and stores, and the instructions that the library's namespace `ptx` has.
#include <llvm/Support/Regex.h>

#include "translator/front/lowering.hpp"

namespace twinbench::translator {
namespace {

struct Instruction {
  llvm::SmallVector<llvm::StringRef> parts;  ///< Of the opcode: "ld", "global", "f32".
  std::vector<Expr> operands;                ///< Destinations first.
  size_t address = 0;                        ///< The position of the operand in brackets.
  std::string name;                          ///< "mov_u32_laneid"

  [[nodiscard]] bool has(const char* part) const { return llvm::is_contained(parts, part); }
};

/// Nothing if the text is more than one instruction of plain operands.
std::optional<Instruction> read_instruction(llvm::StringRef text, const std::vector<Expr>& values) {
  static const llvm::Regex pattern("^[{[:space:]]*([a-zA-Z0-9_.:]*)([^;]*);?[}[:space:]]*$");
  llvm::SmallVector<llvm::StringRef> pieces;
  if (!pattern.match(text, &pieces)) return {};
  Instruction instruction;
  pieces[1].split(instruction.parts, '.');
  instruction.name = llvm::join(instruction.parts, "_");
  llvm::SmallVector<llvm::StringRef> operands;
  pieces[2].trim().split(operands, ',', -1, false);
  for (llvm::StringRef operand : operands) {
    if (operand.contains('[')) instruction.address = instruction.operands.size();
    operand = operand.trim(" \t\n{}[]");
    const bool is_register = operand.consume_front("%");
    int64_t number = 0;
    if (operand.getAsInteger(0, number)) {
      if (!is_register) return {};
      instruction.name += "_" + operand.ltrim('%').str();
    } else if (!is_register) {
      instruction.operands.push_back(integer(uint_type, number));
    } else if (size_t(number) < values.size()) {
      instruction.operands.push_back(values[size_t(number)]);
    }
  }
  return instruction;
}

/// Returns false unless it moves whole operands through a pointer.
bool add_access(Program& program, Instruction instruction, Block& block) {
  std::vector<Expr>& values = instruction.operands;
  if (values.size() < 2 || !is_pointer(values[instruction.address]->type)) return false;
  const Expr pointer = values[instruction.address];
  values.erase(values.begin() + ptrdiff_t(instruction.address));
  const Type type = values[0]->type;
  const size_t count = instruction.has("v4") ? 4 : instruction.has("v2") ? 2 : 1;
  const bool whole = instruction.parts.back().drop_front() == std::to_string(8 * type->size) && values.size() == count;
  if (!whole || is_pointer(type) || is_aggregate(type)) return false;
  const bool ordered = instruction.has("acquire") || instruction.has("release");
  const Expr object = deref(convert(pointer, pointer_type(count == 1 ? type : vector_type(type, count))),
                            ordered || instruction.has("volatile") || instruction.has("relaxed"));
  const Stmt fence = evaluate(builtin("memoryBarrier", no_type));
  if (instruction.parts[0] == "st") {
    for (Expr& value : values) value = bits_as(value, type);
    if (ordered) block.push_back(fence);
    block.push_back(evaluate(assign(object, count == 1 ? values[0] : construct(object->type, values))));
    return true;
  }
  const Expr loaded = count == 1 ? object : saved(program, object, "loaded", block);
  for (size_t i = 0; i < count; ++i) {
    block.push_back(evaluate(assign(values[i], bits_as(count == 1 ? loaded : member(loaded, i), values[i]->type))));
  }
  if (ordered) block.push_back(fence);
  return true;
}

}  // namespace

void Lowering::assembly(const clang::GCCAsmStmt& source, Block& block) {
  std::vector<Expr> values;
  for (unsigned i = 0; i < source.getNumOutputs(); ++i) values.push_back(expression(source.getOutputExpr(i)));
  for (unsigned i = 0; i < source.getNumInputs(); ++i) values.push_back(expression(source.getInputExpr(i)));
  const llvm::StringRef text = source.getAsmString()->getString();
  if (const std::optional<Instruction> instruction = read_instruction(text, values)) {
    const llvm::StringRef opcode = instruction->parts[0];
    if (opcode.empty() || opcode == "prefetch" || opcode == "griddepcontrol" || opcode == "nanosleep") return;
    if ((opcode == "ld" || opcode == "st") && add_access(program_, *instruction, block)) return;
    const auto* scope = library_->lookup(&context_.Idents.get("ptx")).find_first<clang::NamespaceDecl>();
    if (const clang::FunctionDecl* function = library_function(scope, instruction->name, {})) {
      const Callee& callee = callee_of(*function, {});
      const size_t outputs = is_none(callee.function->result) ? 0 : 1;
      std::vector<Expr> inputs(
          instruction->operands.begin() + ptrdiff_t(std::min(outputs, instruction->operands.size())),
          instruction->operands.end());
      const auto fits = [](const Expr& value, const Variable* taker) {
        return value->type->size == taker->type->size && !is_pointer(value->type);
      };
      if (source.getNumOutputs() == outputs && std::ranges::equal(inputs, callee.function->parameters, fits) &&
          (outputs == 0 || values[0]->type->size == callee.function->result->size)) {
        for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = bits_as(inputs[i], callee.function->parameters[i]->type);
        const Expr result = invoke(callee, inputs, *function, source.getAsmLoc());
        return keep_effects(outputs == 0 ? result : assign(values[0], bits_as(result, values[0]->type)), block);
      }
    }
  }
  const std::string first =
      text.trim(" \t\n{").take_until([](char c) { return c == ';' || c == '\n'; }).take_front(60).str();
  refuse(source.getAsmLoc(), text_.is_foreign(source.getAsmLoc())
                                 ? ""
                                 : "the PTX '" + first + "' has no translation. Write it in C++, or with an intrinsic");
}

}  // namespace twinbench::translator
