#include "vulkan/pipelines.hpp"

#include "params/common.h"
#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"
#include "vulkan/shader_table.hpp"

namespace twinbench::vulkan {
namespace {

VkDescriptorType descriptor_type(Access access) {
  if (access == Access::uniform) return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  if (access == Access::sampled_image) return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  if (access == Access::storage_image) return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
  return access == Access::texture ? VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

void make_layouts(const Context& context, const Signature& signature, Pipeline& pipeline) {
  const VolkDeviceTable& vk = context.vk;
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (const auto& [binding, type] : signature.bindings)
    bindings.push_back({binding, type, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  const VkDescriptorSetLayoutCreateInfo set_info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = uint32_t(bindings.size()),
                                                 .pBindings = bindings.data()};
  pipeline.set_layout = context.create(pipeline.cleanup, vk.vkCreateDescriptorSetLayout,
                                       vk.vkDestroyDescriptorSetLayout, set_info, "vkCreateDescriptorSetLayout");

  require_at_most(signature.push_bytes, context.physical.limits.maxPushConstantsSize, "bytes of push constants");
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, signature.push_bytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = 1,
                                        .pSetLayouts = &pipeline.set_layout,
                                        .pushConstantRangeCount = range.size != 0 ? 1U : 0U,
                                        .pPushConstantRanges = &range};
  pipeline.layout = context.create(pipeline.cleanup, vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout, info,
                                   "vkCreatePipelineLayout");
}

void make_pipeline(const Context& context, const Dispatch& dispatch, VkPipelineCache cache, Pipeline& pipeline) {
  const VolkDeviceTable& vk = context.vk;
  const Kernel& kernel = dispatch.kernel;
  const auto spirv = kernel.code ? std::span(kernel.code->binary) : built_in_spirv(kernel.name, kernel.type);
  // Built-in shaders are specialised for one width. Their shuffles, and their threads' numbers, need every lane to
  // exist.
  const bool fixed = !kernel.code || dispatch.subgroup_width != 0;
  const uint32_t width =
      dispatch.subgroup_width != 0 ? dispatch.subgroup_width : context.physical.capabilities.subgroup_width;
  const bool whole_subgroups = fixed && dispatch.block[0] % width == 0;
  if (!kernel.code && !whole_subgroups && uses_subgroups(spirv)) {
    throw Error(Failure::unsupported, kernel.label() + " needs whole subgroups of " + std::to_string(width) +
                                          " lanes, and has " + std::to_string(dispatch.block[0]) + " threads");
  }
  const VkShaderModuleCreateInfo module_info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = spirv.size(),
                                             .pCode = reinterpret_cast<const uint32_t*>(spirv.data())};
  Cleanup temporaries;
  VkShaderModule shader = context.create(temporaries, vk.vkCreateShaderModule, vk.vkDestroyShaderModule, module_info,
                                         "vkCreateShaderModule");

  std::vector<uint32_t> constants = kernel.constants;
  std::vector<VkSpecializationMapEntry> entries;
  const bool own_ids = kernel.code && !kernel.code->constant_ids.empty();
  for (uint32_t i = 0; i < constants.size(); ++i)
    entries.push_back({own_ids ? kernel.code->constant_ids.at(i) : i, 4 * i, 4});
  if (!kernel.code) {
    entries.push_back({SUBGROUP_WIDTH_ID, uint32_t(4 * constants.size()), 4});
    constants.push_back(width);
    entries.push_back({LANES_IN_ORDER_ID, uint32_t(4 * constants.size()), 4});
    constants.push_back(VkBool32{context.physical.lanes_in_order});
    entries.push_back({COUNTED_ID, uint32_t(4 * constants.size()), 4});
    constants.push_back(VkBool32{dispatch.is_counted()});
  }
  const VkSpecializationInfo specialisation{uint32_t(entries.size()), entries.data(), 4 * constants.size(),
                                            constants.data()};

  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo fixed_width{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, width};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .flags = context.has_statistics ? VkPipelineCreateFlags{VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR} : 0,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext =
                    (kernel.code ? fixed : whole_subgroups) && context.physical.width_can_vary ? &fixed_width : nullptr,
                .flags = whole_subgroups ? VkFlags{VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT} : 0,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = shader,
                .pName = kernel.code ? kernel.code->entry.c_str() : "main",
                .pSpecializationInfo = constants.empty() ? nullptr : &specialisation},
      .layout = pipeline.layout};
  check(vk.vkCreateComputePipelines(context.device, cache, 1, &info, context.hooks.host_allocator, &pipeline.handle),
        ("vkCreateComputePipelines for " + kernel.label()).c_str());
  pipeline.cleanup.add([&context, handle = pipeline.handle] {
    context.vk.vkDestroyPipeline(context.device, handle, context.hooks.host_allocator);
  });
}

/// Drivers choose the names of their statistics: these are NVIDIA's, and Mesa's for AMD.
void read_statistics(const Context& context, Pipeline& pipeline) {
  const VkPipelineExecutableInfoKHR executable{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, pipeline.handle,
                                               0};
  const VkPipelineExecutableStatisticKHR blank{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
  for (const auto& statistic :
       enumerate(blank, context.vk.vkGetPipelineExecutableStatisticsKHR, context.device, &executable)) {
    const std::string_view name = statistic.name;
    const auto amount = uint32_t(statistic.value.u64);
    if (name == "Register Count" || name == "VGPRs") pipeline.resources.registers = amount;
    if (name == "Shared Memory Size" || name == "LDS size") pipeline.resources.shared_bytes = amount;
    if (name == "Local Memory Size" || name == "Scratch size") pipeline.resources.local_bytes = amount;
  }
}

}  // namespace

Signature::Signature(const Dispatch& dispatch) {
  for (const Argument& argument : dispatch.arguments) {
    const auto* buffer = std::get_if<BufferArgument>(&argument);
    const auto* value = std::get_if<ValueArgument>(&argument);
    if (buffer != nullptr && buffer->access != Access::address) {
      const uint32_t next = bindings.empty() ? 0 : bindings.back().first + 1;
      bindings.emplace_back(buffer->binding.value_or(next), descriptor_type(buffer->access));
      push_offsets.push_back(0);
      continue;
    }
    push_offsets.push_back(uint32_t(round_up(push_bytes, value != nullptr ? value->alignment : 8)));
    push_bytes = push_offsets.back() + uint32_t(value != nullptr ? value->bytes.size() : 8);
  }
  push_bytes = uint32_t(round_up(push_bytes, 4));
}

std::vector<std::byte> pipeline_cache_of(const Context& context, const Dispatch& dispatch) {
  const VolkDeviceTable& vk = context.vk;
  Pipeline pipeline;
  const VkPipelineCacheCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
  VkPipelineCache cache = context.create(pipeline.cleanup, vk.vkCreatePipelineCache, vk.vkDestroyPipelineCache, info,
                                         "vkCreatePipelineCache");
  make_layouts(context, Signature(dispatch), pipeline);
  make_pipeline(context, dispatch, cache, pipeline);
  size_t bytes = 0;
  check(vk.vkGetPipelineCacheData(context.device, cache, &bytes, nullptr), "vkGetPipelineCacheData");
  std::vector<std::byte> data(bytes);
  check(vk.vkGetPipelineCacheData(context.device, cache, &bytes, data.data()), "vkGetPipelineCacheData");
  return data;
}

const Pipeline& Pipelines::get(const Dispatch& dispatch) {
  const Kernel& kernel = dispatch.kernel;
  const Signature signature(dispatch);
  const Key key{kernel.label(),       kernel.code,          kernel.constants,
                signature.bindings,   signature.push_bytes, dispatch.subgroup_width,
                dispatch.is_counted()};
  return cache_.get(key, [&] {
    Pipeline pipeline;
    pipeline.resources.kernel = kernel.label();
    make_layouts(context_, signature, pipeline);
    make_pipeline(context_, dispatch, context_.hooks.pipeline_cache, pipeline);
    if (context_.has_statistics) read_statistics(context_, pipeline);
    return pipeline;
  });
}

}  // namespace twinbench::vulkan
