#include "harness/explain/experiments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/explain/machine_code.hpp"
#include "harness/explain/peaks.hpp"
#include "harness/explain/residency.hpp"

namespace twinbench::explain {
namespace {

Api api_of_side(const TimedSide& side) { return side.timed.device->capabilities().api; }

Plan as_many_empty_launches(const Device& device, size_t count) {
  Plan plan = empty_kernel(device);
  plan.steps.resize(std::max<size_t>(count, 1), plan.steps.at(0));
  return plan;
}

class Experimenter {
 public:
  Experimenter(const Experiments& setup, Explanation& explanation) : setup_(setup), explanation_(explanation) {
    const Device* cuda = setup.machine->device(Api::cuda);
    architecture_ = cuda != nullptr ? cuda->capabilities().architecture : "";
  }

  void run() {
    const size_t sides = setup_.sides.size();
    for (const TimedSide& side : setup_.sides) plans_.push_back(side.timed);
    for (size_t i = 0; i < sides; ++i) {
      const TimedSide& side = setup_.sides[i];
      describe_kernels(side, explanation_.sides[i]);
      add({side.timed.device}, as_many_empty_launches(*side.timed.device, side.plan->steps.size()), {});
    }
    std::optional<size_t> imported;
    std::optional<size_t> crowded;
    if (sides == 2) {
      const auto error =
          error_of([&] { imported = add(setup_.sides[1].timed, imported_plan(), *setup_.sides[1].memory); });
      if (error) note(std::string("CUDA's binary was not run under Vulkan: ") + error->what() + ".");
      const auto plan = crowded_plan();
      const auto refusal = error_of([&] {
        if (plan) crowded = add(setup_.sides[0].timed, *plan, *setup_.sides[0].memory);
      });
      if (refusal) note(std::string("CUDA was not held to Vulkan's occupancy: ") + refusal->what() + ".");
    }
    const std::vector<Timing> timings = setup_.timer->time(plans_);
    for (size_t i = 0; i < sides; ++i) {
      explanation_.sides[i].time_us = timings[i].median_us;
      explanation_.sides[i].launch_us = timings[sides + i].median_us;
    }
    if (sides == 2) explanation_.ratio = ratio_of(timings[1], timings[0]);
    if (imported) explanation_.imported_us = timings[*imported].median_us;
    if (crowded) explanation_.crowded_us = timings[*crowded].median_us;
    explanation_.peaks = measure_peaks(*setup_.timer, *setup_.sides.back().timed.device);
    explanation_.gpu = setup_.sides[0].timed.device->capabilities().name;
  }

 private:
  void note(const std::string& text) {
    if (std::ranges::count(explanation_.notes, text) == 0) explanation_.notes.push_back(text);
  }

  size_t add(Timed like, const Plan& plan, const Memory& memory) {
    like.plan = prepared_.emplace_back(like.device->prepare(plan, memory)).get();
    plans_.push_back(like);
    return plans_.size() - 1;
  }

  const KernelCode& cubin(const Kernel& kernel) {
    const std::pair key(kernel.label(), kernel.code.get());
    if (!cubins_.contains(key)) cubins_[key] = setup_.cubin_of(kernel);
    return cubins_.at(key);
  }

  std::unique_ptr<Probes> vulkan_probes() const {
    return setup_.machine->backend(Api::vulkan).probes(*setup_.machine->device(Api::vulkan));
  }

  void describe_kernels(const TimedSide& side, SideProfile& profile) {
    const Api api = api_of_side(side);
    std::map<std::tuple<std::string, const KernelCode*, Dim3, uint32_t>, size_t> known;
    for (const Step& step : side.plan->steps) {
      const auto& dispatch = std::get<Dispatch>(step.work);
      const auto [found, is_new] = known.try_emplace(
          {dispatch.kernel.label(), dispatch.kernel.code.get(), dispatch.block, dispatch.dynamic_shared_bytes},
          profile.kernels.size());
      kernel_of_step_.at(size_t(api)).push_back(found->second);
      if (!is_new) continue;
      const KernelResources used =
          side.timed.device->prepare({{step}, side.plan->scratch_bytes}, *side.memory)->resources().at(0);
      CompiledKernel& kernel = profile.kernels.emplace_back(
          CompiledKernel{dispatch.kernel.label(), dispatch.block[0] * dispatch.block[1] * dispatch.block[2],
                         used.registers.value_or(0), used.shared_bytes.value_or(0) + dispatch.dynamic_shared_bytes,
                         used.local_bytes.value_or(0)});
      set_residency(kernel, api, architecture_);
      const auto error = error_of([&] {
        kernel.listing = api == Api::cuda
                             ? disassemble_cubin(cubin(dispatch.kernel))
                             : disassemble_pipeline_cache(vulkan_probes()->pipeline_cache(dispatch), architecture_);
        kernel.mix = instruction_mix(kernel.listing);
      });
      if (error) note(fmt::format("The {} machine code is not available: {}.", title(api), error->what()));
    }
  }

  Plan imported_plan() {
    const auto& kernels = explanation_.sides[0].kernels;
    const bool has_stack = std::ranges::any_of(kernels, &CompiledKernel::local_bytes);
    if (has_stack || !setup_.why_not_imported.empty()) {
      throw Error(Failure::unsupported, has_stack ? "it uses local memory" : setup_.why_not_imported);
    }
    Plan plan = *setup_.sides[0].plan;
    for (Step& step : plan.steps) {
      const Dispatch dispatch = std::get<Dispatch>(step.work);
      step.work = vulkan_probes()->import_cuda(dispatch, cubin(dispatch.kernel));
    }
    return plan;
  }

  /// CUDA's plan with shared memory that it never uses, so that it keeps as few workgroups resident as Vulkan does.
  [[nodiscard]] std::optional<Plan> crowded_plan() {
    Plan plan = *setup_.sides[0].plan;
    if (plan.steps.size() != setup_.sides[1].plan->steps.size()) return {};
    for (size_t i = 0; i < plan.steps.size(); ++i) {
      const CompiledKernel& own = explanation_.sides[0].kernels[kernel_of_step_[0][i]];
      const CompiledKernel& twin = explanation_.sides[1].kernels[kernel_of_step_[1][i]];
      const uint32_t wanted = twin.resident * twin.threads / own.threads;
      if (wanted == 0 || wanted >= own.resident || shared_bytes_for(wanted, architecture_) <= own.shared_bytes)
        continue;
      std::get<Dispatch>(plan.steps[i].work).dynamic_shared_bytes +=
          shared_bytes_for(wanted, architecture_) - own.shared_bytes;
      explanation_.held_back.emplace(kernel_of_step_[0][i], kernel_of_step_[1][i]);
    }
    return explanation_.held_back.empty() ? std::nullopt : std::optional(plan);
  }

  const Experiments& setup_;
  Explanation& explanation_;
  std::string architecture_;
  std::vector<Timed> plans_;
  std::vector<std::unique_ptr<Prepared>> prepared_;
  std::map<std::pair<std::string, const KernelCode*>, KernelCode> cubins_;
  std::array<std::vector<size_t>, 2> kernel_of_step_;  ///< By API, the position among its profile's kernels.
};

}  // namespace

void Experiments::run(Explanation& explanation) const { Experimenter(*this, explanation).run(); }

}  // namespace twinbench::explain
