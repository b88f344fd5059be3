#include "vulkan/fragment/passes.hpp"

#include <bit>
#include <mutex>

#include "twinbench/error.hpp"
#include "vulkan/executor.hpp"
#include "vulkan/fragment/canvas.hpp"

namespace twinbench::vulkan {

/// The textures that a plan names. All that is prepared from the plan on one device shares one canvas, so that its
/// stages can be prepared, and timed, apart.
class Scene {
 public:
  explicit Scene(uint32_t width) : width_(width) {}

  [[nodiscard]] uint32_t width() const { return width_; }

  Texture add(uint32_t texel_bytes, uint32_t count) {
    textures_.push_back({uint32_t(textures_.size()), texel_bytes, count});
    return textures_.back();
  }

  std::shared_ptr<Canvas> canvas(const Context& context) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Canvas> shared = canvases_[&context].lock();
    if (!shared) canvases_[&context] = shared = std::make_shared<Canvas>(context, width_, textures_);
    return shared;
  }

 private:
  uint32_t width_;
  std::vector<Texture> textures_;
  std::mutex mutex_;
  std::map<const Context*, std::weak_ptr<Canvas>> canvases_;
};

namespace {

struct Transfer {
  Texture texture;
  uint32_t first = 0;
  Stage direction = Stage::pack;
};

class BoundTransfer final : public BoundStep {
 public:
  BoundTransfer(std::shared_ptr<Canvas> canvas, const Transfer& transfer, std::span<const Region> regions)
      : canvas_(std::move(canvas)), transfer_(transfer), buffer_(buffer_of(regions[0])) {
    // A run of elements is at most three rectangles: the end of a row, whole rows, and the start of a row.
    const uint32_t width = canvas_->width();
    const uint64_t texel_bytes = transfer.texture.texel_bytes;
    const auto count = uint32_t(regions[0].bytes / texel_bytes);
    for (uint32_t done = 0; done < count;) {
      const uint32_t x = (transfer.first + done) % width;
      const uint32_t y = (transfer.first + done) / width;
      const uint32_t columns = std::min(width - x, count - done);
      const uint32_t rows = columns == width ? (count - done) / width : 1;
      rectangles_.push_back({.bufferOffset = regions[0].offset + done * texel_bytes,
                             .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                             .imageOffset = {int32_t(x), int32_t(y), 0},
                             .imageExtent = {columns, rows, 1}});
      done += columns * rows;
    }
  }

  void record(VkCommandBuffer commands) const override {
    const VolkDeviceTable& vk = canvas_->context().vk;
    const Canvas::Image& image = canvas_->image(transfer_.texture);
    const auto count = uint32_t(rectangles_.size());
    const bool packs = transfer_.direction == Stage::pack;
    const VkImageLayout layout = packs ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
    change_layout(canvas_->context(), commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, layout);
    if (packs) {
      vk.vkCmdCopyBufferToImage(commands, buffer_, image.handle, layout, count, rectangles_.data());
    } else {
      vk.vkCmdCopyImageToBuffer(commands, image.handle, layout, buffer_, count, rectangles_.data());
    }
    change_layout(canvas_->context(), commands, image.handle, layout, VK_IMAGE_LAYOUT_GENERAL);
  }

 private:
  std::shared_ptr<Canvas> canvas_;
  Transfer transfer_;
  VkBuffer buffer_;
  std::vector<VkBufferImageCopy> rectangles_;
};

class BoundDraw final : public BoundStep {
 public:
  BoundDraw(std::shared_ptr<Canvas> canvas, const Draw& draw, std::span<const Region> /*none*/)
      : canvas_(std::move(canvas)),
        pipeline_(canvas_->pipeline(draw.shader, draw.target)),
        sources_(canvas_->descriptors(draw.sources.front(), draw.sources.back())),
        target_(canvas_->image(draw.target).view),
        area_{{0, 0}, {std::min(draw.pixels, canvas_->width()), uint32_t(ceil_div(draw.pixels, canvas_->width()))}} {
    for (const Argument& argument : draw.values) {
      const auto& pushed = std::get<ValueArgument>(argument);
      push_.resize(round_up(push_.size(), pushed.alignment));
      push_.insert(push_.end(), pushed.bytes.begin(), pushed.bytes.end());
    }
  }

  void record(VkCommandBuffer commands) const override {
    const VolkDeviceTable& vk = canvas_->context().vk;
    const VkRenderingAttachmentInfo target{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                           .imageView = target_,
                                           .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                           .storeOp = VK_ATTACHMENT_STORE_OP_STORE};
    const VkRenderingInfo pass{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                               .renderArea = area_,
                               .layerCount = 1,
                               .colorAttachmentCount = 1,
                               .pColorAttachments = &target};
    const VkViewport viewport{0, 0, float(area_.extent.width), float(area_.extent.height), 0, 1};
    VkPipelineLayout layout = canvas_->layout();
    vk.vkCmdBeginRendering(commands, &pass);
    vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
    vk.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &sources_, 0, nullptr);
    vk.vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0, uint32_t(push_.size()), push_.data());
    vk.vkCmdSetViewport(commands, 0, 1, &viewport);
    vk.vkCmdSetScissor(commands, 0, 1, &area_);
    vk.vkCmdDraw(commands, 3, 1, 0, 0);
    vk.vkCmdEndRendering(commands);
  }

 private:
  std::shared_ptr<Canvas> canvas_;
  VkPipeline pipeline_;
  VkDescriptorSet sources_;
  VkImageView target_;
  VkRect2D area_;
  std::vector<std::byte> push_;
};

/// A step that becomes a `Bound` on its scene's canvas.
template <class Bound, class Description>
class OnCanvas final : public NativeCommands {
 public:
  OnCanvas(std::shared_ptr<Scene> scene, Description description)
      : scene_(std::move(scene)), description_(std::move(description)) {}

  [[nodiscard]] std::unique_ptr<BoundStep> bind(const Context& context,
                                                std::span<const Region> regions) const override {
    return std::make_unique<Bound>(scene_->canvas(context), description_, regions);
  }

 private:
  std::shared_ptr<Scene> scene_;
  Description description_;
};

/// A power of two, so that an index splits into row and column by a shift; and no less than the height.
uint32_t width_for(const Capabilities& device, uint32_t count) {
  const uint32_t side = std::bit_floor(device.limits.image_side);
  if (side == 0) {
    throw Error(Failure::unsupported, device.software
                                          ? "needs LP_NATIVE_VECTOR_WIDTH to be 256 or unset, or lavapipe may crash"
                                          : "needs a graphics queue, which this device lacks");
  }
  require_at_most(count, uint64_t{side} * side, "texels in a texture");
  uint32_t width = std::min(64U, side);
  while (uint64_t{width} * width < count) width *= 2;
  return width;
}

}  // namespace

Passes::Passes(PlanBuilder& plan, uint32_t count)
    : plan_(plan), scene_(std::make_shared<Scene>(width_for(plan.device(), count))) {}

Texture Passes::texture(Type type, uint32_t count) {
  plan_.native_allocation(round_up(count, scene_->width()) * size_of(type));
  return scene_->add(size_of(type), count);
}

Texture Passes::pack(View source, Type type) {
  const Texture packed = texture(type, index32(source.bytes / size_of(type)));
  const Transfer transfer{packed, 0, Stage::pack};
  plan_.native({"pack", {source}, std::make_shared<OnCanvas<BoundTransfer, Transfer>>(scene_, transfer)}, Stage::pack);
  return packed;
}

void Passes::draw(Draw step) {
  if (step.shader.type == Type::f64 && !plan_.device().has_f64) {
    throw Error(Failure::unsupported, "needs 64-bit floats, which this device lacks");
  }
  std::string label = step.shader.label();
  plan_.native({std::move(label), {}, std::make_shared<OnCanvas<BoundDraw, Draw>>(scene_, std::move(step))});
}

void Passes::unpack(const Texture& source, View target, uint32_t first) {
  const Transfer transfer{source, first, Stage::unpack};
  plan_.native({"unpack", {target}, std::make_shared<OnCanvas<BoundTransfer, Transfer>>(scene_, transfer)},
               Stage::unpack);
}

}  // namespace twinbench::vulkan
