// Branches as indirect dispatches. Vulkan cannot leave a barrier out, and each costs more than ten empty dispatches, so
// the branches run abreast and share theirs.
#pragma once

#include "choice.hpp"
#include "vulkan/bound_dispatch.hpp"

namespace twinbench::vulkan {

class BoundChoice final : public BoundStep {
 public:
  BoundChoice(const Context& context, Pipelines& pipelines, const Choice& choice, const Memory& memory,
              PlanImages& images);

  void record(VkCommandBuffer commands) const override;

 private:
  const Context& context_;
  Buffer gates_;
  std::unique_ptr<BoundDispatch> choose_;
  std::vector<std::vector<std::unique_ptr<BoundDispatch>>> ranks_;  ///< The first steps, then the second, and so on.
};

}  // namespace twinbench::vulkan
