#include "harness/compile/spirv.hpp"

#include <algorithm>
#include <cstring>
#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>
#include <utility>

#include "harness/base/convert.hpp"
#include "harness/base/whole_file.hpp"
#include "harness/compile/shader.hpp"

namespace twinbench::compile {
namespace {

constexpr spv_target_env environment = SPV_ENV_VULKAN_1_3;
constexpr size_t header_words = 5;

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
      Spirv text(6);
      std::memcpy(text.data(), "SPV_KHR_float_controls", sizeof("SPV_KHR_float_controls"));
      append(instruction(spv::OpExtension, text));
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
  std::string messages;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer(collect_into(messages));
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  if (!tools.Validate(spirv.data(), spirv.size(), options)) refuse(source.file, "the SPIR-V is not valid: " + messages);
  return spirv;
}

Shader specialise(const Shader& shader, const std::map<uint32_t, uint64_t>& constants, Math math,
                  const std::string& path) {
  std::unordered_map<uint32_t, Spirv> defaults;
  for (const SpecialisationConstant& constant : shader.constants) {
    if (!constants.contains(constant.id)) continue;
    const uint64_t bits = constants.at(constant.id);
    Spirv& words =
        defaults[constant.id] = {uint32_t(is_signed_integer(constant.type) ? widen_bits(constant.type, bits) : bits)};
    if (size_of(constant.type) == 8) words.push_back(uint32_t(bits >> 32));
  }
  Spirv spirv = transformed(shader.spirv, path, [&](spvtools::Optimizer& optimizer) {
    optimizer.RegisterPass(spvtools::CreateSetSpecConstantDefaultValuePass(defaults));
  });
  fold_sets(spirv);
  // The interface is the one that the user wrote, whatever an optimiser then finds unused.
  Shader result = reflect(std::move(spirv), shader.entry, path);
  if (math == Math::strict) result.spirv = made_strict(result.spirv);
  if (math == Math::fast) {
    result.hazards.insert(Hazard::optimiser);
    result.spirv = transformed(result.spirv, path, [](auto& optimizer) { optimizer.RegisterPerformancePasses(); });
  }
  return result;
}

}  // namespace twinbench::compile
