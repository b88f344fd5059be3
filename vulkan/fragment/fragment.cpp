// The planners of the fragment route.
#include "vulkan/fragment/fragment.hpp"

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "algorithms/extents.hpp"
#include "algorithms/ladders.hpp"
#include "algorithms/matmul/factors.hpp"
#include "vulkan/fragment/passes.hpp"

namespace twinbench::vulkan {
namespace {

/// A pass cannot read the texture that it draws into, so a chain of passes goes back and forth between two.
class PingPong {
 public:
  PingPong(Passes& passes, Type type, const Texture& start) : passes_(passes), type_(type), latest_(start) {}

  [[nodiscard]] const Texture& latest() const { return latest_; }

  /// Draws `pixels` elements, never more than before, from the latest ones and, if given, from `second`.
  void draw(Kernel shader, uint32_t pixels, std::vector<Argument> values, std::optional<Texture> second = {}) {
    std::optional<Texture>& target = pair_.at(turn_++ % 2);
    if (!target) target = passes_.texture(type_, pixels);
    passes_.draw({std::move(shader), {latest_, second.value_or(latest_)}, *target, pixels, std::move(values)});
    latest_ = *target;
  }

 private:
  Passes& passes_;
  Type type_;
  Texture latest_;
  std::array<std::optional<Texture>, 2> pair_;
  uint32_t turn_ = 0;
};

void draw_scan(PingPong& chain, const Task& task, uint32_t count) {
  uint32_t stride = 1;
  do {
    const uint32_t shift = task[option::exclusive] && stride == 1 ? 1 : 0;
    chain.draw(operator_kernel("fragment/scan", task), count, {value(count), value(stride), value(shift)});
    stride *= 2;
  } while (stride < count);
}

/// Merges sorted runs into runs twice as long: each key meets its mirror image, then keys ever nearer.
void draw_bitonic_sort(PingPong& chain, Type type, uint32_t count) {
  for (uint32_t run = 1; run < count; run *= 2) {
    for (uint32_t distance = run; distance > 0; distance /= 2) {
      const uint32_t mask = distance == run ? 2 * run - 1 : distance;
      chain.draw({"fragment/bitonic", type}, count, {value(count), value(mask)});
    }
  }
}

/// All of an algorithm that follows the packing of its first input, with which `chain` starts.
using Drawing = void (*)(Passes& passes, PingPong& chain, const Task& task, Views views, uint32_t count);

void add(Passes& passes, PingPong& chain, const Task& task, Views views, uint32_t count) {
  chain.draw({"fragment/add", sum_type(task.type)}, count, {value(count)}, passes.pack(views[1], task.type));
  passes.unpack(chain.latest(), views[2]);
}

void reduce(Passes& passes, PingPong& chain, const Task& task, Views views, uint32_t count) {
  do {
    const auto left = uint32_t(ceil_div(count, 2));
    chain.draw(operator_kernel("fragment/reduce", task), left, {value(count)});
    count = left;
  } while (count > 1);
  passes.unpack(chain.latest(), views[1]);
}

void scan(Passes& passes, PingPong& chain, const Task& task, Views views, uint32_t count) {
  draw_scan(chain, task, count);
  passes.unpack(chain.latest(), views[1]);
}

void transpose(Passes& passes, PingPong& chain, const Task& task, Views views, uint32_t count) {
  chain.draw({"fragment/transpose", Type::u32}, count, {value(extents_of(task.shape))});
  passes.unpack(chain.latest(), views[1]);
}

void stencil(Passes& passes, PingPong& chain, const Task& task, Views views, uint32_t count) {
  for (uint32_t step = 0; step < task[option::steps]; ++step) {
    chain.draw({"fragment/stencil", task.type, {uint32_t(task.shape.size())}}, count, stencil_values(task));
  }
  passes.unpack(chain.latest(), views[1]);
}

void unique(Passes& passes, PingPong& keys, const Task& task, Views views, uint32_t count) {
  draw_bitonic_sort(keys, task.type, count);
  PingPong flags(passes, Type::u32, keys.latest());
  flags.draw({"fragment/flag_firsts", task.type}, count, {value(count)});
  draw_scan(flags, {.type = Type::u32}, count);
  keys.draw({"fragment/gather_flagged", Type::u32}, count, {value(count)}, flags.latest());
  passes.unpack(keys.latest(), views[1]);
  passes.unpack(flags.latest(), views[2], count - 1);
}

void plan_matmul(PlanBuilder& plan, const Task& task, Views views) {
  if (plan_empty_product(plan, task, views)) return;
  const MatmulParams p = given_factors(task, views).p;
  require_short_loop(plan.device(), p.depth, 1);
  const uint64_t largest = std::max({views[0].bytes, views[1].bytes, views[2].bytes}) / size_of(task.type);
  Passes passes(plan, index32(largest));
  const Texture left = passes.pack(views[0], task.type);
  const Texture right = passes.pack(views[1], task.type);
  const Texture product = passes.texture(task.type, p.rows * p.columns);
  passes.draw({{"fragment/matmul", task.type}, {left, right}, product, product.count, {value(p)}});
  passes.unpack(product, views[2]);
}

Variant legacy(std::string idea, std::vector<Type> types, Drawing drawing) {
  return {"legacy", std::move(idea), std::move(types), [drawing](PlanBuilder& plan, const Task& task, Views views) {
            const uint32_t count = index32(element_count(task.shape));
            // No texture is empty. The only results of nothing that take room are a sum and a count, both 0.
            if (count == 0) return plan.fill(views.back(), 0);
            Passes passes(plan, count);
            PingPong chain(passes, task.type, passes.pack(views[0], task.type));
            drawing(passes, chain, task, views, count);
          }};
}

}  // namespace

const Variant* fragment_variant(std::string_view algorithm) {
  static const std::map<std::string_view, Variant> variants{
      {"add", legacy("A pixel an element", every_type(), add)},
      {"reduce", legacy("Halve the texture in every pass", every_type(), reduce)},
      {"scan", legacy("Double the stride in every pass", every_type(), scan)},
      {"transpose", legacy("Each pixel gathers its element", every_type(), transpose)},
      {"stencil", legacy("A pixel a cell, a pass a step", float_types(), stencil)},
      {"unique", legacy("Bitonic sort, scan, gather by binary search", every_type(), unique)},
      {"matmul", {"legacy", "Each pixel walks a row and a column", float_types(), plan_matmul}},
  };
  const auto found = variants.find(algorithm);
  return found != variants.end() ? &found->second : nullptr;
}

}  // namespace twinbench::vulkan
