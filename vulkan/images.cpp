#include "vulkan/images.hpp"

#include <algorithm>
#include <map>

#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"
#include "vulkan/commands.hpp"
#include "vulkan/memory.hpp"

namespace twinbench::vulkan {
namespace {

VkFormat vulkan_format(const TexelFormat& format) {
  // By type and whether it is normalised: for one, two and four channels.
  static const std::map<std::pair<Type, bool>, std::array<VkFormat, 3>> formats{
      {{Type::u8, false}, {VK_FORMAT_R8_UINT, VK_FORMAT_R8G8_UINT, VK_FORMAT_R8G8B8A8_UINT}},
      {{Type::i8, false}, {VK_FORMAT_R8_SINT, VK_FORMAT_R8G8_SINT, VK_FORMAT_R8G8B8A8_SINT}},
      {{Type::u8, true}, {VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8B8A8_UNORM}},
      {{Type::i8, true}, {VK_FORMAT_R8_SNORM, VK_FORMAT_R8G8_SNORM, VK_FORMAT_R8G8B8A8_SNORM}},
      {{Type::u16, false}, {VK_FORMAT_R16_UINT, VK_FORMAT_R16G16_UINT, VK_FORMAT_R16G16B16A16_UINT}},
      {{Type::i16, false}, {VK_FORMAT_R16_SINT, VK_FORMAT_R16G16_SINT, VK_FORMAT_R16G16B16A16_SINT}},
      {{Type::u16, true}, {VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM, VK_FORMAT_R16G16B16A16_UNORM}},
      {{Type::i16, true}, {VK_FORMAT_R16_SNORM, VK_FORMAT_R16G16_SNORM, VK_FORMAT_R16G16B16A16_SNORM}},
      {{Type::f16, false}, {VK_FORMAT_R16_SFLOAT, VK_FORMAT_R16G16_SFLOAT, VK_FORMAT_R16G16B16A16_SFLOAT}},
      {{Type::u32, false}, {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32B32A32_UINT}},
      {{Type::i32, false}, {VK_FORMAT_R32_SINT, VK_FORMAT_R32G32_SINT, VK_FORMAT_R32G32B32A32_SINT}},
      {{Type::f32, false}, {VK_FORMAT_R32_SFLOAT, VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT}},
  };
  const auto found = formats.find({format.type, format.normalised});
  if (found == formats.end() || !std::has_single_bit(format.channels) || format.channels > 4) {
    throw Error(Failure::usage, "a texel has 1, 2 or 4 channels: integers of up to 32 bits, f16 or f32");
  }
  return found->second.at(format.channels / 2);
}

VkFormatProperties properties_of(const Context& context, VkFormat format) {
  VkFormatProperties properties{};
  vkGetPhysicalDeviceFormatProperties(context.physical.handle, format, &properties);
  return properties;
}

}  // namespace

VkFormat supported_format(const Context& context, const BufferArgument& buffer) {
  const TexelFormat& texel = buffer.image.format;
  const VkFormat format = vulkan_format(texel);
  const VkFormatProperties properties = properties_of(context, format);
  const auto require = [&](VkFormatFeatureFlags offered, VkFormatFeatureFlags feature, const char* use) {
    if ((offered & feature) != 0) return;
    throw Error(Failure::unsupported, context.physical.capabilities.name + " has no " + use + " of " +
                                          std::to_string(texel.channels) + " x " +
                                          (texel.normalised ? "normalised " : "") + std::string(name(texel.type)));
  };
  if (buffer.access == Access::texture) {
    require(properties.bufferFeatures, VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT, "texel buffers");
  } else if (buffer.access == Access::storage_image) {
    require(properties.optimalTilingFeatures, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, "storage images");
  } else if (buffer.image.sampling.filter == Filter::linear) {
    require(properties.optimalTilingFeatures, VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT, "linear filtering");
  } else {
    require(properties.optimalTilingFeatures, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT, "textures");
  }
  return format;
}

PlanImages::StandIn PlanImages::make_image(const BufferArgument& buffer, VkFormat format) {
  const VolkDeviceTable& vk = context_.vk;
  const VkFormatFeatureFlags features = properties_of(context_, format).optimalTilingFeatures;
  VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                         .imageType = VK_IMAGE_TYPE_2D,
                         .format = format,
                         .extent = {buffer.image.width, buffer.image.height, 1},
                         .mipLevels = 1,
                         .arrayLayers = 1,
                         .samples = VK_SAMPLE_COUNT_1_BIT,
                         .tiling = VK_IMAGE_TILING_OPTIMAL,
                         .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  // One step may write the image that the next one samples.
  if ((features & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) != 0) info.usage |= VK_IMAGE_USAGE_SAMPLED_BIT;
  if ((features & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0) info.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
  VkImageFormatProperties limits{};
  check(vkGetPhysicalDeviceImageFormatProperties(context_.physical.handle, format, info.imageType, info.tiling,
                                                 info.usage, 0, &limits),
        "vkGetPhysicalDeviceImageFormatProperties");
  require_at_most(info.extent.width, limits.maxExtent.width, "texels in a row of an image");
  require_at_most(info.extent.height, limits.maxExtent.height, "rows in an image");
  require_at_most(buffer.view.bytes, limits.maxResourceSize, "bytes in an image");

  VkImage image = context_.create(cleanup_, vk.vkCreateImage, vk.vkDestroyImage, info, "vkCreateImage");
  VkMemoryRequirements needs;
  vk.vkGetImageMemoryRequirements(context_.device, image, &needs);
  check(vk.vkBindImageMemory(context_.device, image, allocate_memory(context_, cleanup_, needs, device_memory), 0),
        "vkBindImageMemory");
  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                   .format = format,
                                   .subresourceRange = whole_image};
  return {buffer, image,
          context_.create(cleanup_, vk.vkCreateImageView, vk.vkDestroyImageView, view, "vkCreateImageView")};
}

/// A device may have as few as 4000 samplers, so the steps share them.
VkSampler PlanImages::sampler_for(const ImageUse& image) {
  constexpr std::array modes{VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                             VK_SAMPLER_ADDRESS_MODE_REPEAT, VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT};
  const Sampling& sampling = image.sampling;
  const VkFilter filter = sampling.filter == Filter::linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
  const bool floats = is_float(image.format.type) || image.format.normalised;
  const VkSamplerCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
      .magFilter = filter,
      .minFilter = filter,
      .addressModeU = modes.at(size_t(sampling.edges[0])),
      .addressModeV = modes.at(size_t(sampling.edges[1])),
      .addressModeW = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
      .borderColor = floats ? VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK : VK_BORDER_COLOR_INT_TRANSPARENT_BLACK,
      .unnormalizedCoordinates = VkBool32{!sampling.normalised_coordinates}};
  const auto settings = [](const VkSamplerCreateInfo& of) {
    return std::tie(of.magFilter, of.addressModeU, of.addressModeV, of.borderColor, of.unnormalizedCoordinates);
  };
  for (const auto& [known, sampler] : samplers_) {
    if (settings(known) == settings(info)) return sampler;
  }
  const VolkDeviceTable& vk = context_.vk;
  return samplers_
      .emplace_back(info, context_.create(cleanup_, vk.vkCreateSampler, vk.vkDestroySampler, info, "vkCreateSampler"))
      .second;
}

VkDescriptorImageInfo PlanImages::descriptor_for(const BufferArgument& buffer) {
  const VkFormat format = supported_format(context_, buffer);
  auto found = std::ranges::find_if(images_, [&](const StandIn& known) {
    const ImageUse& other = known.argument.image;
    return known.argument.view == buffer.view && other.format == buffer.image.format &&
           other.width == buffer.image.width;
  });
  if (found == images_.end()) found = images_.insert(found, make_image(buffer, format));
  const bool storage = buffer.access == Access::storage_image;
  uses_.back().push_back({size_t(found - images_.begin()), buffer.view, storage});
  return {storage ? VK_NULL_HANDLE : sampler_for(buffer.image), found->view, VK_IMAGE_LAYOUT_GENERAL};
}

void PlanImages::record(const std::vector<StandInCopy>& copies, VkCommandBuffer commands) const {
  const VolkDeviceTable& vk = context_.vk;
  for (const StandInCopy& copy : copies) {
    device_barrier(context_, commands);
    const StandIn& stand_in = images_.at(copy.stand_in);
    const Region region = memory_.resolve(copy.view);
    const VkBufferImageCopy rows{.bufferOffset = region.offset,
                                 .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                 .imageExtent = {stand_in.argument.image.width, stand_in.argument.image.height, 1}};
    const VkImageLayout layout =
        copy.back ? VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    change_layout(context_, commands, stand_in.image, copy.back ? VK_IMAGE_LAYOUT_GENERAL : VK_IMAGE_LAYOUT_UNDEFINED,
                  layout);
    if (copy.back) {
      vk.vkCmdCopyImageToBuffer(commands, stand_in.image, layout, buffer_of(region), 1, &rows);
    } else {
      vk.vkCmdCopyBufferToImage(commands, buffer_of(region), stand_in.image, layout, 1, &rows);
    }
    change_layout(context_, commands, stand_in.image, layout, VK_IMAGE_LAYOUT_GENERAL);
  }
  if (!copies.empty()) device_barrier(context_, commands);
}

}  // namespace twinbench::vulkan
