// A splat renderer's frame with no read-back: cull, sort the survivors from far to near, and draw them. The survivors'
// count goes straight into the indirect draw's struct. One command buffer serves two cameras, and the CPU checks both.
// Usage: example_splats [FILE.png]
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

#include <cstdio>
#include <numeric>
#include <twinbench/calls.hpp>
#include <twinbench/vulkan_adopt.hpp>

#include "renderer.hpp"

namespace tb = twinbench;

namespace {

constexpr uint32_t splat_count = 1000000;

struct Arrays {
  Arrays(tb::Device& device, const std::vector<Splat>& all)
      : splats(tb::upload(device, all)),
        camera(device, 1),
        numbers(device, splat_count),
        flags(device, splat_count),
        depths(device, splat_count),
        keys(device, splat_count),
        order(device, splat_count),
        refused(device, 1),
        draw(tb::upload(device, std::array{4U, 0U, 0U, 0U})),
        picture(device, uint64_t{4} * side * side) {
    std::vector<uint32_t> ascending(splat_count);
    std::iota(ascending.begin(), ascending.end(), 0);
    tb::upload(device, ascending, numbers);
  }

  /// The draw's `instanceCount`.
  [[nodiscard]] tb::Span<uint32_t> survivors() const { return draw.subspan(1, 1); }

  tb::DeviceArray<Splat> splats;
  tb::DeviceArray<Camera> camera;
  tb::DeviceArray<uint32_t> numbers, flags;
  tb::DeviceArray<float> depths, keys;
  tb::DeviceArray<uint32_t> order, refused;
  tb::DeviceArray<uint32_t> draw;  ///< A VkDrawIndirectCommand.
  tb::DeviceArray<uint16_t> picture;
};

/// All that the library does in a frame.
std::vector<tb::Call> ordering_calls(const Arrays& a) {
  return {tb::select(a.numbers, a.flags, a.order, a.survivors()),
          tb::gather(a.depths, a.order, a.keys, a.refused).counted(a.survivors()),
          tb::sort_pairs(a.keys, a.order, a.keys, a.order, {.descending = true}).counted(a.survivors())};
}

/// The CPU's order, from the GPU's own flags and depths. Empty unless those are the CPU's too, up to rounding.
std::vector<uint32_t> expected_order(tb::Device& device, const Arrays& a, const std::vector<Splat>& splats,
                                     const Camera& camera) {
  const std::vector<uint32_t> flags = tb::download(device, a.flags);
  const std::vector<float> depths = tb::download(device, a.depths);
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < splat_count; ++i) {
    const Disc disc = project(splats[i], camera);
    if (!(std::abs(disc.depth - depths[i]) < 1e-5F) || (flags[i] != 0 ? -disc.margin() : disc.margin()) > 0.01F)
      return {};
    if (flags[i] != 0) order.push_back(i);
  }
  std::stable_sort(order.begin(), order.end(), [&](uint32_t i, uint32_t j) { return depths[i] > depths[j]; });
  return order;
}

bool check_frame(tb::Device& device, const Arrays& a, const std::vector<Splat>& splats, const Camera& camera) {
  const std::vector<uint32_t> order = expected_order(device, a, splats, camera);
  const uint32_t survivors = tb::download(device, a.survivors())[0];
  const bool ordered =
      !order.empty() && survivors == order.size() && tb::download(device, a.order.first(survivors)) == order;
  const std::vector<float> expected = paint(splats, order, camera);
  const std::vector<uint16_t> drawn = tb::download(device, a.picture);
  size_t wrong = 0;
  for (size_t i = 0; i < drawn.size(); ++i) {
    // Each blend rounds to a half, which has 11 bits.
    if (!(std::abs(tb::decode_float16(tb::Type::f16, drawn[i]) - expected[i]) < 0.02F)) ++wrong;
  }
  std::printf("%u of %u splats are in view. Their order is %s, and %zu channels differ from the CPU's picture.\n",
              survivors, splat_count, ordered ? "right" : "WRONG", wrong);
  return ordered && wrong == 0;
}

bool write_picture(const char* path, const std::vector<uint16_t>& halves) {
  std::vector<uint8_t> bytes(halves.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = i % 4 == 3
                   ? 255
                   : uint8_t(std::lround(255 * std::clamp(tb::decode_float16(tb::Type::f16, halves[i]), 0.0F, 1.0F)));
  }
  const bool written = stbi_write_png(path, side, side, 4, bytes.data(), 4 * side) != 0;
  std::printf("%s %s.\n", written ? "Wrote" : "Could not write", path);
  return written;
}

bool draw_frames(tb::Device& device, const char* path) {
  const std::vector<Splat> splats = make_splats(splat_count);
  const Arrays a(device, splats);
  const Renderer renderer(tb::vulkan::handles(device).device);
  const Scene scene{a.splats.region().address, a.camera.region().address, a.flags.region().address,
                    a.depths.region().address, a.order.region().address,  splat_count};

  // 1. Prepare the calls once. They run one after another, and so share their scratch.
  uint64_t scratch_bytes = 0;
  for (const tb::Call& call : ordering_calls(a)) scratch_bytes = std::max(scratch_bytes, call.scratch_bytes(device));
  const tb::DeviceArray<std::byte> scratch(device, scratch_bytes);
  std::vector<std::unique_ptr<tb::Prepared>> calls;
  for (const tb::Call& call : ordering_calls(a)) calls.push_back(call.prepare(device, scratch));

  // 2. Record the frame once.
  const auto frame = tb::vulkan::prepare(device, [&](VkCommandBuffer commands) {
    renderer.cull(commands, scene);
    for (const auto& call : calls) {
      Renderer::barrier(commands);
      tb::vulkan::record(*call, commands);
    }
    Renderer::barrier(commands);
    renderer.draw(commands, scene, tb::vulkan::buffer(a.draw), a.draw.region().offset);
    renderer.copy_picture(commands, tb::vulkan::buffer(a.picture), a.picture.region().offset);
  });

  // 3. Only the camera changes from frame to frame.
  bool right = true;
  for (const Camera& camera : {Camera{1, 0, 1.6F}, Camera{0.8F, 0.6F, 3.2F}}) {
    tb::upload(device, std::array{camera}, a.camera);
    frame->run();
    right = check_frame(device, a, splats, camera) && right;
  }
  return write_picture(path, tb::download(device, a.picture)) && right;
}

}  // namespace

int main(int argc, char** argv) try {
  size_t messages = 0;
  tb::DeviceOptions options;
  const bool validates = std::ranges::count(tb::vulkan::survey().layers, "VK_LAYER_KHRONOS_validation") != 0;
  if (validates)
    options.on_validation = [&](const std::string& text) {
      std::fprintf(stderr, "%zu: %s\n", ++messages, text.c_str());
    };
  const bool right = draw_frames(*tb::vulkan::open(options), argc > 1 ? argv[1] : "splats.png");
  std::puts(!validates      ? "The validation layer is not installed."
            : messages == 0 ? "The validation layer found nothing."
                            : "The validation layer found faults.");
  return right && messages == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
