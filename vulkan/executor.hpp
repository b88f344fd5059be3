// Turns a plan into commands. It knows no algorithm.
#pragma once

#include "vulkan/bound_dispatch.hpp"
#include "vulkan/commands.hpp"

namespace twinbench::vulkan {

/// The native work that this back end runs. The executor puts a `device_barrier` on either side of it.
class NativeCommands : public NativeWork {
 public:
  /// `regions` are the step's views, in order.
  [[nodiscard]] virtual std::unique_ptr<BoundStep> bind(const Context& context,
                                                        std::span<const Region> regions) const = 0;
};

/// What a plan's kept memory starts as.
std::vector<std::byte> first_kept(const Plan& plan);

class PreparedPlan final : public Prepared {
 public:
  /// `placeholder` is bound in place of an empty view, since a descriptor cannot be empty.
  PreparedPlan(const Context& context, Pipelines& pipelines, const Plan& plan, const Memory& memory,
               Region placeholder);

  /// Records the steps with barriers between them, and none before the first or after the last.
  void record(VkCommandBuffer commands) const;
  /// The three parts of `record`. The first fills the images, and the last reads them back.
  void record_set_up(VkCommandBuffer commands) const { images_.record(copies_.first, commands); }
  void record_steps(VkCommandBuffer commands) const;
  void record_read_back(VkCommandBuffer commands) const { images_.record(copies_.last, commands); }
  [[nodiscard]] bool has_set_up() const { return !copies_.first.empty(); }

  void run() override;
  [[nodiscard]] std::vector<KernelResources> resources() const override { return resources_; }

 private:
  struct Entry {
    std::unique_ptr<BoundStep> step;
    size_t position = 0;  ///< In the plan. A choice is one entry, at that of its first step.
    bool native = false;
    bool awaits_gate = false;
    bool overlaps = false;
  };

  const Context& context_;
  std::string title_;
  PlanImages images_;
  CopySchedule copies_;
  std::vector<Entry> steps_;
  std::vector<KernelResources> resources_;
  std::optional<Commands> commands_;
};

}  // namespace twinbench::vulkan
