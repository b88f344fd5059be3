#include "simulator/spirv/module.hpp"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <memory>
#include <set>

#include "twinbench/error.hpp"

namespace twinbench::sim::spirv {
namespace {

constexpr uint64_t most_scalars = uint64_t{1} << 40;

std::string literal_text(std::span<const uint32_t> words) {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  return std::string(bytes.substr(0, bytes.find('\0')));
}

std::vector<Statement> parse_statements(std::span<const uint32_t> words) {
  struct Parsed {
    std::span<const uint32_t> rest;
    std::vector<Statement> statements;
  } parsed{words.subspan(std::min<size_t>(5, words.size()))};
  const auto on_instruction = [](void* data, const spv_parsed_instruction_t* instruction) {
    auto& [rest, statements] = *static_cast<Parsed*>(data);
    const size_t leading = 1 + (instruction->type_id != 0 ? 1 : 0) + (instruction->result_id != 0 ? 1 : 0);
    statements.push_back({spv::Op(instruction->opcode), instruction->type_id, instruction->result_id,
                          rest.subspan(leading, instruction->num_words - leading)});
    rest = rest.subspan(instruction->num_words);
    return SPV_SUCCESS;
  };
  const std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)> context(spvContextCreate(SPV_ENV_VULKAN_1_3),
                                                                             spvContextDestroy);
  spv_diagnostic diagnostic = nullptr;
  if (spvBinaryParse(context.get(), &parsed, words.data(), words.size(), nullptr, on_instruction, &diagnostic) !=
      SPV_SUCCESS) {
    const std::string reason = diagnostic != nullptr ? diagnostic->error : "no reason was given";
    spvDiagnosticDestroy(diagnostic);
    throw Error(Failure::unsupported, "SPIRV-Tools cannot read this SPIR-V: " + reason);
  }
  return std::move(parsed.statements);
}

/// Those that should come latest are first.
std::vector<Id> structured_successors(const Module& module, const Block& block) {
  std::vector<Id> targets{block.merge, block.continuing};
  const Statement& last = block.statements.back();
  if (last.op == spv::OpBranch) targets.push_back(last[0]);
  if (last.op == spv::OpBranchConditional) targets.insert(targets.end(), {last[2], last[1]});
  if (last.op == spv::OpSwitch) {
    const size_t step = module.type(module.type_of(last[0])).bits > 32 ? 3 : 2;
    for (size_t at = last.operands.size() - 1; at > 1; at -= step) targets.push_back(last[at]);
    targets.push_back(last[1]);
  }
  std::erase(targets, 0);
  return targets;
}

/// Reverse post-order. Blocks that nothing names are dropped.
void put_in_structured_order(const Module& module, Function& function) {
  std::unordered_map<Id, Block*> unseen;
  for (Block& block : function.blocks) unseen[block.label] = &block;
  std::vector<Block> finished;
  std::vector<std::pair<Block*, std::vector<Id>>> path;
  const auto enter = [&](Id label) {
    const auto found = unseen.find(label);
    if (found == unseen.end()) return;
    path.emplace_back(found->second, structured_successors(module, *found->second));
    std::ranges::reverse(path.back().second);
    unseen.erase(found);
  };
  enter(function.blocks.front().label);
  while (!path.empty()) {
    if (std::vector<Id>& pending = path.back().second; !pending.empty()) {
      const Id next = pending.back();
      pending.pop_back();
      enter(next);
    } else {
      finished.push_back(std::move(*path.back().first));
      path.pop_back();
    }
  }
  std::ranges::reverse(finished);
  function.blocks = std::move(finished);
}

}  // namespace

void not_implemented(const std::string& what) {
  throw Error(Failure::unsupported, "the simulator does not implement " + what);
}

std::string op_name(spv::Op op) { return std::string("Op") + spvOpcodeString(op); }

std::pair<uint64_t, Id> part_of(const Module& module, Id composite, uint64_t index) {
  const DataType& whole = module.type(composite);
  if (whole.kind != spv::OpTypeStruct) return {index * module.type(whole.element).scalars, whole.element};
  uint64_t before = 0;
  for (uint64_t i = 0; i < index; ++i) before += module.type(whole.fields[i].type).scalars;
  return {before, whole.fields.at(index).type};
}

Module::Module(std::span<const uint32_t> words, const std::string& entry, const Specialisation& specialisation) {
  Id file = 0;
  uint32_t line = 0;
  for (Statement& statement : parse_statements(words)) {
    // A line lasts beyond its block, since glslang does not always repeat it.
    if (statement.op == spv::OpLine) {
      file = statement[0];
      line = statement[1];
    } else if (statement.op != spv::OpNoLine) {
      statement.file = file;
      statement.line = line;
      add(statement, entry, specialisation);
    }
  }
  if (entry_point == 0) throw Error(Failure::usage, "the shader has no compute entry point called " + entry);
  for (auto& function : functions) put_in_structured_order(*this, function.second);
}

std::optional<uint32_t> Module::decoration(Id target, spv::Decoration which) const {
  const auto found = decorations_.find({target, which});
  return found != decorations_.end() ? std::optional(found->second) : std::nullopt;
}

std::string Module::name(Id id) const {
  const auto found = names_.find(id);
  return found != names_.end() ? found->second : "";
}

void Module::add(const Statement& statement, const std::string& entry, const Specialisation& specialisation) {
  const Statement& s = statement;
  if (s.type != 0) result_types_[s.result] = s.type;
  switch (s.op) {
    case spv::OpCapability:
    case spv::OpExtension:
    case spv::OpMemoryModel:
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId:
    case spv::OpSource:
    case spv::OpSourceContinued:
    case spv::OpSourceExtension:
    case spv::OpModuleProcessed:
    case spv::OpDecorateId:
    case spv::OpDecorateString:
    case spv::OpMemberDecorateString:
      return;
    case spv::OpEntryPoint:
      if (s[0] == spv::ExecutionModelGLCompute && literal_text(s.operands.subspan(2)) == entry) entry_point = s[1];
      return;
    case spv::OpString:
    case spv::OpExtInstImport:
      names_[s.result] = literal_text(s.operands);
      return;
    case spv::OpName:
      names_[s[0]] = literal_text(s.operands.subspan(1));
      return;
    case spv::OpMemberName:
      fields_[{s[0], s[1]}].name = literal_text(s.operands.subspan(2));
      return;
    case spv::OpDecorate:
      decorations_[{s[0], spv::Decoration(s[1])}] = s.operands.size() > 2 ? s[2] : 0;
      return;
    case spv::OpMemberDecorate: {
      Field& field = fields_[{s[0], s[1]}];
      if (s[2] == spv::DecorationOffset) field.offset = s[3];
      if (s[2] == spv::DecorationMatrixStride) field.matrix_stride = s[3];
      if (s[2] == spv::DecorationRowMajor) field.row_major = true;
      if (s[2] == spv::DecorationCoherent || s[2] == spv::DecorationVolatile) field.coherent = true;
      return;
    }
    case spv::OpFunction:
      open_function_ = &functions[s.result];
      return;
    case spv::OpFunctionParameter:
      return open_function_->parameters.push_back(s.result);
    case spv::OpFunctionEnd:
      open_function_ = nullptr;
      return;
    case spv::OpLabel:
      return open_function_->blocks.push_back({s.result});
    case spv::OpLoopMerge:
      open_function_->blocks.back().continuing = s[1];
      [[fallthrough]];
    case spv::OpSelectionMerge:
      open_function_->blocks.back().merge = s[0];
      return;
    default:
      break;
  }
  if (s.op == spv::OpExtInst && name(s[0]).starts_with("NonSemantic.") && name(s[0]) != "NonSemantic.DebugPrintf")
    return;
  if (open_function_ != nullptr) return open_function_->blocks.back().statements.push_back(s);
  if (s.op == spv::OpVariable || s.op == spv::OpUndef) return globals.push_back(s);
  s.type == 0 ? add_type(s) : add_constant(s, specialisation);
}

void Module::add_type(const Statement& statement) {
  const Statement& s = statement;
  DataType made{s.op};
  switch (s.op) {
    case spv::OpTypeVoid:
    case spv::OpTypeFunction:
      made.scalars = 0;
      break;
    case spv::OpTypeBool:
      made.bits = 1;
      break;
    case spv::OpTypeInt:
      made.bits = s[0];
      made.is_signed = s[1] != 0;
      break;
    case spv::OpTypeFloat:
      if (s.operands.size() > 1) not_implemented("floats that are not IEEE's in shaders");
      made.bits = s[0];
      break;
    case spv::OpTypeVector:
    case spv::OpTypeMatrix:
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray:
      made.element = s[0];
      made.length = s.op == spv::OpTypeRuntimeArray ? 0 : s.op == spv::OpTypeArray ? constants.at(s[1]).at(0) : s[1];
      if (made.length > most_scalars / std::max<uint64_t>(type(s[0]).scalars, 1)) {
        not_implemented("arrays of more than 2^40 numbers");
      }
      made.scalars = made.length * type(s[0]).scalars;
      break;
    case spv::OpTypeStruct:
      made.scalars = 0;
      for (const Id member : s.operands) {
        made.fields.push_back(fields_[{s.result, made.fields.size()}]);
        made.fields.back().type = member;
        made.scalars += type(member).scalars;
      }
      break;
    case spv::OpTypeForwardPointer:
      types_[s[0]] = {.kind = spv::OpTypePointer, .bits = 64, .storage = spv::StorageClass(s[1])};
      return;
    case spv::OpTypePointer:
      made = {.kind = s.op, .bits = 64, .element = s[1], .storage = spv::StorageClass(s[0])};
      break;
    case spv::OpTypeImage:
      if ((s[1] != spv::DimBuffer && s[1] != spv::Dim2D) || s[2] == 1 || s[3] != 0 || s[4] != 0) {
        not_implemented("images other than plain 2D ones and texel buffers");
      }
      made.element = s[0];
      made.format = spv::ImageFormat(s[6]);
      break;
    case spv::OpTypeSampledImage:
    case spv::OpTypeSampler:
      break;
    default:
      not_implemented(op_name(s.op));
  }
  types_[s.result] = std::move(made);
}

}  // namespace twinbench::sim::spirv
