#include "harness/compile/spirv.hpp"

#include <algorithm>
#include <cstring>
#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>
#include <utility>

#include "harness/base/convert.hpp"
#include "harness/base/whole_file.hpp"

namespace twinbench::compile {
namespace {

constexpr spv_target_env environment = SPV_ENV_VULKAN_1_3;

spvtools::MessageConsumer collect_into(std::string& messages) {
  return [&messages](spv_message_level_t, const char*, const spv_position_t&, const char* text) { messages += text; };
}

Spirv transformed(const Spirv& spirv, const std::string& path, const std::function<void(spvtools::Optimizer&)>& add) {
  std::string messages;
  spvtools::Optimizer optimizer(environment);
  optimizer.SetMessageConsumer(collect_into(messages));
  add(optimizer);
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  options.set_preserve_bindings(true);
  Spirv result;
  if (!optimizer.Run(spirv.data(), spirv.size(), &result, options)) refuse(path, "SPIRV-Tools failed: " + messages);
  return result;
}

/// Gives every descriptor its folded binding in set 0.
void fold_sets(Spirv& spirv) {
  std::map<uint32_t, uint32_t> sets;
  for (const spv::Decoration wanted : {spv::DecorationDescriptorSet, spv::DecorationBinding}) {
    for_each_instruction(spirv, [&](spv::Op op, std::span<const uint32_t> words) {
      if (op != spv::OpDecorate || words[2] != wanted) return;
      uint32_t& operand = spirv[&words[3] - spirv.data()];
      if (wanted == spv::DecorationDescriptorSet) sets[words[1]] = operand;
      operand = wanted == spv::DecorationBinding ? folded_binding(sets[words[1]], operand) : 0;
    });
  }
}

/// Makes `constants` (bits, by id) the defaults of the module's specialisation constants.
void set_defaults(Spirv& spirv, const Shader& shader, const std::map<uint32_t, uint64_t>& constants) {
  std::map<uint32_t, uint64_t> by_result;
  for_each_instruction(spirv, [&](spv::Op op, std::span<const uint32_t> words) {
    if (op == spv::OpDecorate && words[2] == spv::DecorationSpecId && constants.contains(words[3])) {
      const auto constant = std::ranges::find(shader.constants, words[3], &SpecialisationConstant::id);
      const bool is_signed = constant != shader.constants.end() && is_signed_integer(constant->type);
      by_result[words[1]] = is_signed ? widen_bits(constant->type, constants.at(words[3])) : constants.at(words[3]);
    }
    if (op < spv::OpSpecConstantTrue || op > spv::OpSpecConstant || !by_result.contains(words[2])) return;
    const uint64_t bits = by_result.at(words[2]);
    uint32_t* own = &spirv[words.data() - spirv.data()];
    if (op != spv::OpSpecConstant) own[0] = 3 << 16 | (bits != 0 ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse);
    if (words.size() > 3) own[3] = uint32_t(bits);
    if (words.size() > 4) own[4] = uint32_t(bits >> 32);
  });
}

/// Whether each instruction has a length, and lies inside the module.
bool has_whole_instructions(const Spirv& spirv) {
  size_t at = header_words;
  while (at < spirv.size() && spirv[at] >> 16 != 0) at += spirv[at] >> 16;
  return at == spirv.size();
}

bool tools_know(const std::string& extension) {
  Spirv trial{spv::MagicNumber, 0x10000, 0, 1, 0};
  append_instruction(trial, spv::OpCapability, {spv::CapabilityShader});
  append_instruction(trial, spv::OpCapability, {spv::CapabilityLinkage});
  append_instruction(trial, spv::OpExtension, literal_words(extension));
  append_instruction(trial, spv::OpMemoryModel, {spv::AddressingModelLogical, spv::MemoryModelGLSL450});
  std::string messages;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer(collect_into(messages));
  tools.Validate(trial);
  return messages.find("unrecognized extension") == std::string::npos;
}

/// As if every result were `precise`, and with signed zeros, infinities and NaNs preserved.
Spirv made_strict(const Spirv& spirv) {
  const auto instruction = [](spv::Op op, Spirv operands) {
    operands.insert(operands.begin(), uint32_t(operands.size() + 1) << 16 | op);
    return operands;
  };
  std::set<Spirv> additions;
  std::set<uint32_t> widths;
  for_each_instruction(spirv, [&](spv::Op op, std::span<const uint32_t> words) {
    if (op == spv::OpTypeFloat && words[2] >= 32) widths.insert(words[2]);
    if (op == spv::OpFAdd || op == spv::OpFSub || op == spv::OpFMul || op == spv::OpFDiv ||
        (op >= spv::OpFRem && op <= spv::OpDot)) {
      additions.insert(instruction(spv::OpDecorate, {words[2], spv::DecorationNoContraction}));
    }
  });
  Spirv result(spirv.begin(), spirv.begin() + header_words);
  const auto append = [&](std::span<const uint32_t> words) { result.insert(result.end(), words.begin(), words.end()); };
  std::set<Spirv> modes;
  append(instruction(spv::OpCapability, {spv::CapabilitySignedZeroInfNanPreserve}));
  bool extended = false;
  for_each_instruction(spirv, [&](spv::Op op, std::span<const uint32_t> words) {
    if (op != spv::OpCapability && !std::exchange(extended, true)) {
      append_instruction(result, spv::OpExtension, literal_words("SPV_KHR_float_controls"));
    }
    if (op == spv::OpEntryPoint) {
      for (const uint32_t width : widths) {
        modes.insert(instruction(spv::OpExecutionMode, {words[2], spv::ExecutionModeSignedZeroInfNanPreserve, width}));
      }
    }
    // Modes and decorations each have their place in a module. The module's own copies give way to ours.
    const Spirv own(words.begin(), words.end());
    if (op != spv::OpEntryPoint && op != spv::OpExecutionMode) {
      for (const Spirv& mode : std::exchange(modes, {})) append(mode);
    }
    if (op >= spv::OpTypeVoid && op <= spv::OpTypeForwardPointer) {
      for (const Spirv& decoration : std::exchange(additions, {})) append(decoration);
    }
    if (!modes.contains(own) && !additions.contains(own)) append(words);
  });
  return result;
}

}  // namespace

void for_each_instruction(const Spirv& spirv, const std::function<void(spv::Op, std::span<const uint32_t>)>& visit) {
  for (size_t at = header_words; at < spirv.size(); at += spirv[at] >> 16) {
    visit(spv::Op(spirv[at] & 0xffff), std::span(spirv).subspan(at, spirv[at] >> 16));
  }
}

void append_instruction(Spirv& spirv, spv::Op op, const Spirv& operands) {
  spirv.push_back(uint32_t(operands.size() + 1) << 16 | op);
  spirv.insert(spirv.end(), operands.begin(), operands.end());
}

std::string literal_string(std::span<const uint32_t> words) {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  return std::string(bytes.substr(0, bytes.find('\0')));
}

Spirv literal_words(std::string_view text) {
  Spirv words(text.size() / 4 + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return words;
}

bool is_newer_than_tools(const Spirv& spirv) {
  bool newer = false;
  for_each_instruction(spirv, [&](spv::Op op, std::span<const uint32_t> words) {
    if (op == spv::OpExtension && !tools_know(literal_string(words.subspan(1)))) newer = true;
  });
  return newer;
}

Spirv freeze_constants(const Spirv& spirv, const std::string& path) {
  return transformed(spirv, path, [](spvtools::Optimizer& optimizer) {
    optimizer.RegisterPass(spvtools::CreateFreezeSpecConstantValuePass());
    optimizer.RegisterPass(spvtools::CreateFoldSpecConstantOpAndCompositePass());
  });
}

Spirv load_spirv(const KernelSource& source) {
  const std::string bytes = read_whole_file(source.file);
  Spirv spirv(bytes.size() / 4);
  std::ranges::copy(bytes.substr(0, 4 * spirv.size()), reinterpret_cast<char*>(spirv.data()));
  if (spirv.empty() || spirv[0] != spv::MagicNumber) {
    if (source.file.ends_with(".spv")) refuse(source.file, "this is not little-endian SPIR-V");
    spirv = compile_glsl({read_source(source.file), source.file, source.defines, source.include_folders});
  } else if (bytes.size() % 4 != 0) {
    refuse(source.file, "this SPIR-V ends in the middle of a word");
  }
  if (has_whole_instructions(spirv) && is_newer_than_tools(spirv)) return spirv;
  std::string messages;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer(collect_into(messages));
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetAllowLocalSizeId(true);
  if (!tools.Validate(spirv.data(), spirv.size(), options)) refuse(source.file, "the SPIR-V is not valid: " + messages);
  return spirv;
}

Shader specialise(const Shader& shader, const std::map<uint32_t, uint64_t>& constants, Math math,
                  const std::string& path) {
  Spirv spirv = shader.spirv;
  set_defaults(spirv, shader, constants);
  fold_sets(spirv);
  // The interface is the one that the user wrote, whatever an optimiser then finds unused.
  Shader result = reflect(std::move(spirv), shader.entry, path);
  if (math == Math::strict) result.spirv = made_strict(result.spirv);
  if (math == Math::fast) {
    if (is_newer_than_tools(result.spirv)) {
      refuse(path, "fast math needs SPIRV-Tools' optimiser, and this build's is older than the shader's extensions");
    }
    result.hazards.insert(Hazard::optimiser);
    result.spirv = transformed(result.spirv, path, [](auto& optimizer) { optimizer.RegisterPerformancePasses(); });
  }
  return result;
}

}  // namespace twinbench::compile
