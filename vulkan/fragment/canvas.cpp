#include "vulkan/fragment/canvas.hpp"

#include "vulkan/commands.hpp"
#include "vulkan/memory.hpp"
#include "vulkan/shader_table.hpp"

namespace twinbench::vulkan {
namespace {

constexpr VkImageUsageFlags image_usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                          VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;

constexpr VkDescriptorType sampled = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
constexpr uint32_t push_bytes = 128;  // what every device has

/// Integer formats carry any bits unchanged, where a float format may flush subnormals or rewrite NaNs.
VkFormat format_of(const Texture& texture) {
  return texture.texel_bytes == 4 ? VK_FORMAT_R32_UINT : VK_FORMAT_R32G32_UINT;
}

VkPipelineShaderStageCreateInfo make_stage(const Context& context, Cleanup& owner, VkShaderStageFlagBits stage,
                                           std::span<const std::byte> spirv, const VkSpecializationInfo* constants) {
  const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = spirv.size(),
                                      .pCode = reinterpret_cast<const uint32_t*>(spirv.data())};
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
          .stage = stage,
          .module = context.create(owner, context.vk.vkCreateShaderModule, context.vk.vkDestroyShaderModule, info,
                                   "vkCreateShaderModule"),
          .pName = "main",
          .pSpecializationInfo = constants};
}

}  // namespace

Canvas::Canvas(const Context& context, uint32_t width, const std::vector<Texture>& textures)
    : context_(context), width_(width) {
  for (const Texture& texture : textures) images_.push_back(make_image(texture));
  poison_images();
  make_layouts();
}

Canvas::Image Canvas::make_image(const Texture& texture) {
  const VolkDeviceTable& vk = context_.vk;
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format_of(texture),
                               .extent = {width_, uint32_t(ceil_div(texture.count, width_)), 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .tiling = VK_IMAGE_TILING_OPTIMAL,
                               .usage = image_usage};
  // Planning has checked the extent. This limit, of 2 GiB or more, is told only for a given format.
  VkImageFormatProperties format{};
  check(vkGetPhysicalDeviceImageFormatProperties(context_.physical.handle, info.format, info.imageType, info.tiling,
                                                 info.usage, 0, &format),
        "vkGetPhysicalDeviceImageFormatProperties");
  require_at_most(uint64_t{width_} * info.extent.height * texture.texel_bytes, format.maxResourceSize,
                  "bytes in a texture");
  VkImage image = context_.create(cleanup_, vk.vkCreateImage, vk.vkDestroyImage, info, "vkCreateImage");
  VkMemoryRequirements needs;
  vk.vkGetImageMemoryRequirements(context_.device, image, &needs);
  check(vk.vkBindImageMemory(context_.device, image, allocate_memory(context_, cleanup_, needs, device_memory), 0),
        "vkBindImageMemory");
  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                   .format = info.format,
                                   .subresourceRange = whole_image};
  return {image, context_.create(cleanup_, vk.vkCreateImageView, vk.vkDestroyImageView, view, "vkCreateImageView")};
}

/// Fresh memory may hold an earlier plan's right answer, which would hide a pixel that was never drawn.
void Canvas::poison_images() const {
  const VolkDeviceTable& vk = context_.vk;
  const VkClearColorValue poison{.uint32 = {0xffdeadbe, 0xfff8dead, 0, 0}};  // a NaN in both widths
  constexpr VkImageLayout cleared = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  Commands(context_, [&](VkCommandBuffer commands) {
    for (const Image& image : images_) {
      change_layout(context_, commands, image.handle, VK_IMAGE_LAYOUT_UNDEFINED, cleared);
      vk.vkCmdClearColorImage(commands, image.handle, cleared, &poison, 1, &whole_image);
      change_layout(context_, commands, image.handle, cleared, VK_IMAGE_LAYOUT_GENERAL);
    }
  }).run();
}

void Canvas::make_layouts() {
  const VolkDeviceTable& vk = context_.vk;
  const VkSamplerCreateInfo nearest{VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
  sampler_ = context_.create(cleanup_, vk.vkCreateSampler, vk.vkDestroySampler, nearest, "vkCreateSampler");

  const std::array<VkDescriptorSetLayoutBinding, 2> bindings{
      {{0, sampled, 1, VK_SHADER_STAGE_FRAGMENT_BIT}, {1, sampled, 1, VK_SHADER_STAGE_FRAGMENT_BIT}}};
  const VkDescriptorSetLayoutCreateInfo set_info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = bindings.size(),
                                                 .pBindings = bindings.data()};
  set_layout_ = context_.create(cleanup_, vk.vkCreateDescriptorSetLayout, vk.vkDestroyDescriptorSetLayout, set_info,
                                "vkCreateDescriptorSetLayout");

  const VkPushConstantRange range{VK_SHADER_STAGE_FRAGMENT_BIT, 0, push_bytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = 1,
                                        .pSetLayouts = &set_layout_,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &range};
  layout_ =
      context_.create(cleanup_, vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout, info, "vkCreatePipelineLayout");
}

VkPipeline Canvas::pipeline(const Kernel& shader, const Texture& target) {
  VkPipeline& known = pipelines_[{shader.label(), format_of(target)}];
  if (known == VK_NULL_HANDLE) known = make_pipeline(shader, format_of(target));
  return known;
}

VkPipeline Canvas::make_pipeline(const Kernel& shader, VkFormat format) {
  std::vector<uint32_t> constants{width_};
  constants.insert(constants.end(), shader.constants.begin(), shader.constants.end());
  std::vector<VkSpecializationMapEntry> entries(constants.size());
  for (uint32_t i = 0; i < entries.size(); ++i) entries[i] = {i, 4 * i, 4};
  const VkSpecializationInfo specialisation{uint32_t(entries.size()), entries.data(), 4 * constants.size(),
                                            constants.data()};
  Cleanup modules;
  const std::array stages{make_stage(context_, modules, VK_SHADER_STAGE_VERTEX_BIT,
                                     built_in_spirv("fragment/triangle.vert", Type::u32), nullptr),
                          make_stage(context_, modules, VK_SHADER_STAGE_FRAGMENT_BIT,
                                     built_in_spirv(shader.name + ".frag", shader.type), &specialisation)};

  // All that a graphics pipeline can do besides is switched off: vertex buffers, culling, depth and blending.
  const VkPipelineVertexInputStateCreateInfo vertices{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                     .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendAttachmentState overwrite{.colorWriteMask =
                                                          VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT |
                                                          VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT};
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = 1,
                                                  .pAttachments = &overwrite};
  const std::array set_by_each_draw{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
  const VkPipelineDynamicStateCreateInfo dynamic{.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                 .dynamicStateCount = set_by_each_draw.size(),
                                                 .pDynamicStates = set_by_each_draw.data()};
  const VkPipelineRenderingCreateInfo target{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                             .colorAttachmentCount = 1,
                                             .pColorAttachmentFormats = &format};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .pNext = &target,
                                          .stageCount = stages.size(),
                                          .pStages = stages.data(),
                                          .pVertexInputState = &vertices,
                                          .pInputAssemblyState = &assembly,
                                          .pViewportState = &viewport,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pColorBlendState = &blend,
                                          .pDynamicState = &dynamic,
                                          .layout = layout_};
  VkPipeline made = VK_NULL_HANDLE;
  check(context_.vk.vkCreateGraphicsPipelines(context_.device, VK_NULL_HANDLE, 1, &info, nullptr, &made),
        ("vkCreateGraphicsPipelines for " + shader.label()).c_str());
  cleanup_.add([&context = context_, made] { context.vk.vkDestroyPipeline(context.device, made, nullptr); });
  return made;
}

VkDescriptorSet Canvas::descriptors(const Texture& first, const Texture& second) {
  VkDescriptorSet& known = sets_[{first.index, second.index}];
  if (known == VK_NULL_HANDLE) known = make_descriptors(first, second);
  return known;
}

VkDescriptorSet Canvas::make_descriptors(const Texture& first, const Texture& second) {
  const VolkDeviceTable& vk = context_.vk;
  const VkDescriptorPoolSize size{sampled, 2};
  const VkDescriptorPoolCreateInfo pool_info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size};
  VkDescriptorPool pool = context_.create(cleanup_, vk.vkCreateDescriptorPool, vk.vkDestroyDescriptorPool, pool_info,
                                          "vkCreateDescriptorPool");
  const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &set_layout_};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vk.vkAllocateDescriptorSets(context_.device, &one, &set), "vkAllocateDescriptorSets");
  for (uint32_t binding = 0; binding < 2; ++binding) {
    const VkDescriptorImageInfo source{sampler_, image(binding == 0 ? first : second).view, VK_IMAGE_LAYOUT_GENERAL};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .dstBinding = binding,
                                     .descriptorCount = 1,
                                     .descriptorType = sampled,
                                     .pImageInfo = &source};
    vk.vkUpdateDescriptorSets(context_.device, 1, &write, 0, nullptr);
  }
  return set;
}

}  // namespace twinbench::vulkan
