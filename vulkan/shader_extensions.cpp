#include "vulkan/shader_extensions.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace twinbench::vulkan {
namespace {

struct ShaderExtension {
  const char* name;
  const char* spirv;          ///< The SPIR-V extensions that it admits.
  uint32_t struct_type = 0;   ///< The VkStructureType of its features, from the Vulkan registry; 0 if it has none.
  const char* features = "";  ///< In their struct's order. A dash marks one that must stay off.
};

/// Those of Vulkan 1.3.239.
constexpr auto established_extensions = std::to_array<ShaderExtension>({
    {"VK_AMD_gcn_shader", "SPV_AMD_gcn_shader"},
    {"VK_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float"},
    {"VK_AMD_gpu_shader_int16", "SPV_AMD_gpu_shader_int16"},
    {"VK_AMD_shader_ballot", "SPV_AMD_shader_ballot"},
    {"VK_AMD_shader_image_load_store_lod", "SPV_AMD_shader_image_load_store_lod"},
    {"VK_AMD_shader_trinary_minmax", "SPV_AMD_shader_trinary_minmax"},
    {"VK_AMD_texture_gather_bias_lod", "SPV_AMD_texture_gather_bias_lod"},
    {"VK_ARM_shader_core_builtins", "SPV_ARM_core_builtins", 1000497000, "shaderCoreBuiltins"},
    {"VK_EXT_shader_atomic_float", "SPV_EXT_shader_atomic_float_add", 1000260000,
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics "
     "shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd "
     "shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics "
     "shaderImageFloat32AtomicAdd"},
    {"VK_EXT_shader_atomic_float2", "SPV_EXT_shader_atomic_float_min_max SPV_EXT_shader_atomic_float16_add", 1000273000,
     "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
     "shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
     "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax "
     "shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax"},
    {"VK_EXT_shader_subgroup_ballot", "SPV_KHR_shader_ballot"},
    {"VK_EXT_shader_subgroup_vote", "SPV_KHR_subgroup_vote"},
    {"VK_INTEL_shader_integer_functions2", "SPV_INTEL_shader_integer_functions2", 1000209000,
     "shaderIntegerFunctions2"},
    {"VK_KHR_shader_clock", "SPV_KHR_shader_clock", 1000181000, "shaderSubgroupClock shaderDeviceClock"},
    {"VK_KHR_shader_subgroup_uniform_control_flow", "SPV_KHR_subgroup_uniform_control_flow", 1000323000,
     "shaderSubgroupUniformControlFlow"},
    {"VK_KHR_workgroup_memory_explicit_layout", "SPV_KHR_workgroup_memory_explicit_layout", 1000336000,
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"},
    {"VK_NV_compute_shader_derivatives", "SPV_NV_compute_shader_derivatives", 1000201000,
     "computeDerivativeGroupQuads computeDerivativeGroupLinear"},
    {"VK_NV_cooperative_matrix", "SPV_NV_cooperative_matrix", 1000249000, "cooperativeMatrix -"},
    {"VK_NV_shader_image_footprint", "SPV_NV_shader_image_footprint", 1000204000, "imageFootprint"},
    {"VK_NV_shader_sm_builtins", "SPV_NV_shader_sm_builtins", 1000154000, "shaderSMBuiltins"},
    {"VK_NV_shader_subgroup_partitioned", "SPV_NV_shader_subgroup_partitioned"},
});

constexpr auto newer_extensions = std::to_array<ShaderExtension>({
    {"VK_EXT_shader_float8", "SPV_EXT_float8", 1000567000, "shaderFloat8 shaderFloat8CooperativeMatrix"},
    {"VK_EXT_shader_long_vector", "SPV_EXT_long_vector", 1000635000, "longVector"},
    {"VK_EXT_shader_replicated_composites", "SPV_EXT_replicated_composites", 1000564000, "shaderReplicatedComposites"},
    {"VK_EXT_shader_subgroup_partitioned", "SPV_EXT_shader_subgroup_partitioned SPV_NV_shader_subgroup_partitioned",
     1000662000, "shaderSubgroupPartitioned"},
    {"VK_KHR_compute_shader_derivatives", "SPV_KHR_compute_shader_derivatives", 1000201000,
     "computeDerivativeGroupQuads computeDerivativeGroupLinear"},
    {"VK_KHR_cooperative_matrix", "SPV_KHR_cooperative_matrix", 1000506000, "cooperativeMatrix -"},
    {"VK_KHR_shader_bfloat16", "SPV_KHR_bfloat16", 1000141000,
     "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"},
    {"VK_KHR_shader_expect_assume", "SPV_KHR_expect_assume", 1000544000, "shaderExpectAssume"},
    {"VK_KHR_shader_float_controls2", "SPV_KHR_float_controls2", 1000528000, "shaderFloatControls2"},
    {"VK_KHR_shader_fma", "SPV_KHR_fma", 1000579000, "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"},
    {"VK_KHR_shader_maximal_reconvergence", "SPV_KHR_maximal_reconvergence", 1000434000, "shaderMaximalReconvergence"},
    {"VK_KHR_shader_quad_control", "SPV_KHR_quad_control", 1000235000, "shaderQuadControl"},
    {"VK_KHR_shader_relaxed_extended_instruction", "SPV_KHR_relaxed_extended_instruction", 1000558000,
     "shaderRelaxedExtendedInstruction"},
    {"VK_KHR_shader_subgroup_rotate", "SPV_KHR_subgroup_rotate", 1000416000,
     "shaderSubgroupRotate shaderSubgroupRotateClustered"},
    {"VK_NV_cooperative_matrix2", "SPV_NV_cooperative_matrix2 SPV_NV_tensor_addressing", 1000593000,
     "cooperativeMatrixWorkgroupScope cooperativeMatrixFlexibleDimensions cooperativeMatrixReductions "
     "cooperativeMatrixConversions cooperativeMatrixPerElementOperations "
     "cooperativeMatrixTensorAddressing cooperativeMatrixBlockLoads"},
    {"VK_NV_cooperative_vector", "SPV_NV_cooperative_vector", 1000491000,
     "cooperativeVector cooperativeVectorTraining"},
    {"VK_NV_raw_access_chains", "SPV_NV_raw_access_chains", 1000555000, "shaderRawAccessChains"},
    {"VK_NV_shader_atomic_float16_vector", "SPV_NV_shader_atomic_fp16_vector", 1000563000,
     "shaderFloat16VectorAtomics"},
});

std::vector<std::string> words_in(const char* text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

}  // namespace

ShaderExtensions::ShaderExtensions(const PhysicalDevice& physical, bool validating) {
  std::vector<ShaderExtension> known(established_extensions.begin(), established_extensions.end());
  if (!validating) known.insert(known.end(), newer_extensions.begin(), newer_extensions.end());
  for (const ShaderExtension& extension : known) {
    if (!physical.has_extension(extension.name)) continue;
    names_.push_back(extension.name);
    for (const std::string& word : words_in(extension.spirv)) offered_.push_back(word);
    // A vendor's extension may share its struct with the one that it was promoted to.
    if (extension.struct_type == 0 || std::ranges::count(structs_, extension.struct_type, &FeatureStruct::type) != 0) {
      continue;
    }
    FeatureStruct& added = structs_.emplace_back(FeatureStruct{extension.struct_type});
    VkPhysicalDeviceFeatures2 query{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &added};
    vkGetPhysicalDeviceFeatures2(physical.handle, &query);
    const std::vector<std::string> features = words_in(extension.features);
    for (size_t i = 0; i < added.features.size(); ++i) {
      if (i >= features.size() || features[i] == "-") added.features[i] = VK_FALSE;
      if (added.features[i] != VK_FALSE) offered_.push_back(features[i]);
    }
  }
}

void* ShaderExtensions::chain(void* rest) {
  for (FeatureStruct& link : structs_) link.next = std::exchange(rest, &link);
  return rest;
}

}  // namespace twinbench::vulkan
