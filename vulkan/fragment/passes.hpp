// What the fragment route's planners write plans with: textures, and the steps that fill, draw into and empty them.
#pragma once

#include "twinbench/plan_builder.hpp"

namespace twinbench::vulkan {

/// An array that is laid out in rows. It is a name for the texture, which exists only while the plan is prepared.
struct Texture {
  uint32_t index = 0;
  uint32_t texel_bytes = 4;
  uint32_t count = 0;
};

struct Draw {
  /// "fragment/add" is shaders/fragment/add.frag. Its constants follow the textures' width, which is constant 0.
  Kernel shader;
  std::vector<Texture> sources;  ///< Bindings 0 and, if there are two, 1.
  Texture target;
  uint32_t pixels = 0;           ///< The leading elements of the target to draw; the rest of their last row is too.
  std::vector<Argument> values;  ///< The push constants.
};

class Scene;

class Passes {
 public:
  /// No texture will hold more than `count` elements, which is not 0.
  Passes(PlanBuilder& plan, uint32_t count);

  /// Starts undefined.
  Texture texture(Type type, uint32_t count);
  /// A texture with the elements of `source`. Drawing must leave it alone, so that the draws can be repeated.
  Texture pack(View source, Type type);
  void draw(Draw step);
  /// Fills `target` from the elements that start at `first`.
  void unpack(const Texture& source, View target, uint32_t first = 0);

 private:
  PlanBuilder& plan_;
  std::shared_ptr<Scene> scene_;
};

}  // namespace twinbench::vulkan
