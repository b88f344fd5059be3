// The program's own Vulkan objects: a pipeline that culls, one that draws, and the image that it draws into.
// None of this is particular to twinbench.
#pragma once

#include <vulkan/vulkan.h>

#include <bit>
#include <stdexcept>
#include <string>
#include <vector>

#include "scene.hpp"

/// The push constants.
struct Scene {
  VkDeviceAddress splats, camera, flags, depths, order;
  uint32_t count;
};

class Renderer {
 public:
  explicit Renderer(VkDevice device) : device_(device) {
    const VkPushConstantRange range{stages, 0, sizeof(Scene)};
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &range};
    check(vkCreatePipelineLayout(device, &info, nullptr, &layout_));
    make_culling();
    make_drawing();
    make_image();
  }
  Renderer(Renderer&&) = delete;

  ~Renderer() {
    for (VkShaderModule module : modules_) vkDestroyShaderModule(device_, module, nullptr);
    vkDestroyPipeline(device_, culling_, nullptr);
    vkDestroyPipeline(device_, drawing_, nullptr);
    vkDestroyPipelineLayout(device_, layout_, nullptr);
    vkDestroyImageView(device_, view_, nullptr);
    vkDestroyImage(device_, image_, nullptr);
    vkFreeMemory(device_, memory_, nullptr);
  }

  /// Later commands see all that earlier ones wrote.
  static void barrier(VkCommandBuffer commands) {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                 VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                         &memory, 0, nullptr, 0, nullptr);
  }

  void cull(VkCommandBuffer commands, const Scene& scene) const {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, culling_);
    vkCmdPushConstants(commands, layout_, stages, 0, sizeof scene, &scene);
    vkCmdDispatch(commands, (scene.count + 127) / 128, 1, 1);
  }

  /// `arguments` holds a VkDrawIndirectCommand at `offset`.
  void draw(VkCommandBuffer commands, const Scene& scene, VkBuffer arguments, VkDeviceSize offset) const {
    change_layout(commands, VK_IMAGE_LAYOUT_UNDEFINED, drawn_layout);
    const VkRenderingAttachmentInfo target{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                           .imageView = view_,
                                           .imageLayout = drawn_layout,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    const VkRenderingInfo pass{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                               .renderArea = area,
                               .layerCount = 1,
                               .colorAttachmentCount = 1,
                               .pColorAttachments = &target};
    vkCmdBeginRendering(commands, &pass);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, drawing_);
    vkCmdPushConstants(commands, layout_, stages, 0, sizeof scene, &scene);
    vkCmdDrawIndirect(commands, arguments, offset, 1, 0);
    vkCmdEndRendering(commands);
  }

  /// Four halves for each pixel.
  void copy_picture(VkCommandBuffer commands, VkBuffer target, VkDeviceSize offset) const {
    const VkBufferImageCopy all{.bufferOffset = offset,
                                .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                .imageExtent = {side, side, 1}};
    change_layout(commands, drawn_layout, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    vkCmdCopyImageToBuffer(commands, image_, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, target, 1, &all);
  }

 private:
  static constexpr VkShaderStageFlags stages = VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_VERTEX_BIT;
  static constexpr VkFormat format = VK_FORMAT_R16G16B16A16_SFLOAT;
  static constexpr VkImageLayout drawn_layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
  static constexpr VkRect2D area{{0, 0}, {side, side}};
  static constexpr VkImageSubresourceRange whole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

  static void check(VkResult result) {
    if (result != VK_SUCCESS) throw std::runtime_error("VkResult " + std::to_string(result));
  }

  void change_layout(VkCommandBuffer commands, VkImageLayout from, VkImageLayout to) const {
    const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                      .oldLayout = from,
                                      .newLayout = to,
                                      .image = image_,
                                      .subresourceRange = whole};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                         nullptr, 0, nullptr, 1, &change);
  }

  VkPipelineShaderStageCreateInfo shader(VkShaderStageFlagBits stage, const std::vector<uint32_t>& spirv) {
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * spirv.size(),
                                        spirv.data()};
    check(vkCreateShaderModule(device_, &info, nullptr, &modules_.emplace_back()));
    return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage, modules_.back(), "main"};
  }

  void make_culling() {
    const std::vector<uint32_t> spirv{
#include "cull.comp.inc"
    };
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0,
                                           shader(VK_SHADER_STAGE_COMPUTE_BIT, spirv), layout_};
    check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &culling_));
  }

  void make_drawing() {
    const std::vector<uint32_t> vertex{
#include "splat.vert.inc"
    };
    const std::vector<uint32_t> fragment{
#include "splat.frag.inc"
    };
    const std::array shaders{shader(VK_SHADER_STAGE_VERTEX_BIT, vertex),
                             shader(VK_SHADER_STAGE_FRAGMENT_BIT, fragment)};
    const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo strips{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                        nullptr, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP};
    const VkViewport viewport{0, 0, side, side, 0, 1};
    const VkPipelineViewportStateCreateInfo view{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &area};
    const VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                       nullptr, 0, VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineColorBlendAttachmentState over{VK_TRUE,
                                                   VK_BLEND_FACTOR_ONE,
                                                   VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                   VK_BLEND_OP_ADD,
                                                   VK_BLEND_FACTOR_ONE,
                                                   VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                   VK_BLEND_OP_ADD,
                                                   0xf};
    const VkPipelineColorBlendStateCreateInfo blend{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1, .pAttachments = &over};
    const VkPipelineRenderingCreateInfo target{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0, 1,
                                               &format};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .pNext = &target,
                                            .stageCount = 2,
                                            .pStages = shaders.data(),
                                            .pVertexInputState = &input,
                                            .pInputAssemblyState = &strips,
                                            .pViewportState = &view,
                                            .pRasterizationState = &raster,
                                            .pMultisampleState = &samples,
                                            .pColorBlendState = &blend,
                                            .layout = layout_};
    check(vkCreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &drawing_));
  }

  void make_image() {
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = format,
                                 .extent = {side, side, 1},
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    check(vkCreateImage(device_, &info, nullptr, &image_));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device_, image_, &needs);
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                          uint32_t(std::countr_zero(needs.memoryTypeBits))};
    check(vkAllocateMemory(device_, &allocation, nullptr, &memory_));
    check(vkBindImageMemory(device_, image_, memory_, 0));
    const VkImageViewCreateInfo view{
        VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, image_, VK_IMAGE_VIEW_TYPE_2D, format, {}, whole};
    check(vkCreateImageView(device_, &view, nullptr, &view_));
  }

  VkDevice device_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline culling_ = VK_NULL_HANDLE;
  VkPipeline drawing_ = VK_NULL_HANDLE;
  VkImage image_ = VK_NULL_HANDLE;
  VkImageView view_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  std::vector<VkShaderModule> modules_;
};
