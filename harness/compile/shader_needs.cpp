// What a shader's instructions show: what it needs of a device, and where it may differ from CUDA.
#include <spirv_cross/GLSL.std.450.h>

#include <algorithm>
#include <bit>

#include "harness/compile/spirv.hpp"

namespace twinbench::compile {
namespace {

/// The optional device feature that a capability needs, or null.
const char* feature_for(uint32_t capability) {
  static const std::map<uint32_t, const char*> features{
      {spv::CapabilityFloat16, "shaderFloat16"},
      {spv::CapabilityFloat64, "shaderFloat64"},
      {spv::CapabilityInt8, "shaderInt8"},
      {spv::CapabilityInt16, "shaderInt16"},
      {spv::CapabilityStorageBuffer16BitAccess, "storageBuffer16BitAccess"},
      {spv::CapabilityUniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"},
      {spv::CapabilityStoragePushConstant16, "storagePushConstant16"},
      {spv::CapabilityStorageBuffer8BitAccess, "storageBuffer8BitAccess"},
      {spv::CapabilityUniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"},
      {spv::CapabilityStoragePushConstant8, "storagePushConstant8"},
      {spv::CapabilityGroupNonUniformArithmetic, "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"},
      {spv::CapabilityGroupNonUniformClustered, "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"},
      {spv::CapabilityGroupNonUniformQuad, "VK_SUBGROUP_FEATURE_QUAD_BIT"},
      {spv::CapabilityAtomicFloat32AddEXT, "shaderBufferFloat32AtomicAdd"},
      {spv::CapabilityAtomicFloat64AddEXT, "shaderBufferFloat64AtomicAdd"},
      {spv::CapabilityAtomicFloat16AddEXT, "shaderBufferFloat16AtomicAdd"},
      {spv::CapabilityAtomicFloat32MinMaxEXT, "shaderBufferFloat32AtomicMinMax"},
      {spv::CapabilityAtomicFloat64MinMaxEXT, "shaderBufferFloat64AtomicMinMax"},
  };
  const auto found = features.find(capability);
  return found == features.end() ? nullptr : found->second;
}

/// Whether Vulkan 1.3 has it in its core.
bool is_in_core(std::string_view extension) {
  for (const std::string_view part :
       {"bit_storage", "storage_buffer", "float_controls", "memory_model", "variable_pointers", "non_semantic_info",
        "integer_dot_product", "no_integer_wrap", "descriptor_indexing", "SPV_GOOGLE_", "device_group"}) {
    if (extension.find(part) != std::string_view::npos && !extension.ends_with("controls2")) return true;
  }
  return false;
}

/// From the largest constant that reaches a subgroup operation as a lane, a distance or a cluster's size, directly or
/// as a loop's first value. A shader that asks for the width is taken to follow it.
uint32_t least_subgroup_width(const Spirv& spirv) {
  std::map<uint32_t, uint32_t> largest;  // by the id of a value or a variable
  const auto flow = [&](uint32_t from, uint32_t to) {
    if (largest.contains(from)) largest[to] = std::max(largest[to], largest[from]);
  };
  uint32_t lanes = 0;
  bool asks = false;
  for_each_instruction(spirv, [&](spv::Op op, std::span<const uint32_t> words) {
    if (op == spv::OpDecorate && words[2] == spv::DecorationBuiltIn && words[3] == spv::BuiltInSubgroupSize)
      asks = true;
    if ((op == spv::OpConstant || op == spv::OpSpecConstant) && words[3] <= 128) largest[words[2]] = words[3];
    if (op == spv::OpStore) flow(words[2], words[1]);
    if (op == spv::OpLoad || op == spv::OpBitcast) flow(words[3], words[2]);
    for (size_t i = 3; op == spv::OpPhi && i < words.size(); i += 2) flow(words[i], words[2]);
    if (!largest.contains(words.back())) return;
    if (op == spv::OpGroupNonUniformBroadcast ||
        (op >= spv::OpGroupNonUniformShuffle && op <= spv::OpGroupNonUniformShuffleDown)) {
      lanes = std::max(lanes, largest[words.back()] + 1);
    }
    if (op >= spv::OpGroupNonUniformIAdd && op <= spv::OpGroupNonUniformLogicalXor &&
        words[4] == spv::GroupOperationClusteredReduce) {
      lanes = std::max(lanes, largest[words.back()]);
    }
  });
  return asks || lanes == 0 ? 0 : std::bit_ceil(lanes);
}

}  // namespace

void scan_instructions(Shader& shader, const Spirv& frozen) {
  shader.least_subgroup_width = least_subgroup_width(frozen);
  for_each_instruction(shader.spirv, [&](spv::Op op, std::span<const uint32_t> words) {
    if (op == spv::OpCapability && feature_for(words[1]) != nullptr)
      shader.features.emplace_back(feature_for(words[1]));
    if (op == spv::OpExtension) {
      const std::string extension = literal_string(words.subspan(1));
      if (!is_in_core(extension)) shader.features.push_back(extension);
      if (extension.find("_cooperative_matrix") != std::string::npos) shader.cooperative = true;
    }
    if (op == spv::OpArrayLength) shader.asks_length = true;
    if (op == spv::OpSMod || op == spv::OpSRem) shader.hazards.insert(Hazard::signed_modulo);
    if (op == spv::OpFDiv) shader.hazards.insert(Hazard::division);
    if (op == spv::OpCapability && words[1] >= spv::CapabilityGroupNonUniform &&
        words[1] <= spv::CapabilityGroupNonUniformQuad) {
      shader.hazards.insert(Hazard::subgroups);
    }
    if (op != spv::OpExtInst) return;
    const uint32_t function = words[4];
    if (function == GLSLstd450Pow) shader.hazards.insert(Hazard::pow);
    if (function >= GLSLstd450Sin && function <= GLSLstd450Atan2) shader.hazards.insert(Hazard::trigonometry);
    if (function == GLSLstd450Sqrt || function == GLSLstd450InverseSqrt) shader.hazards.insert(Hazard::division);
    if (function == GLSLstd450FMin || function == GLSLstd450FMax || function == GLSLstd450FClamp) {
      shader.hazards.insert(Hazard::min_max);
    }
  });
}

}  // namespace twinbench::compile
