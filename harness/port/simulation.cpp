#include "harness/port/simulation.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/measure/fit.hpp"

namespace twinbench::port {
namespace {

/// Launches one side step by step, within one budget.
class Inspector {
 public:
  Inspector(Side& side, const SizedPair& sized, sim::Budget budget)
      : side_(side), simulator_(*sim::as_simulator(side.device())), sized_(sized), budget_(budget) {}

  Inspection run() {
    side_.reset(Poison::first);
    for (size_t i = 0; i < sized_.launches.size(); ++i) {
      if (side_.program().dispatches[i] && !launch(i)) return seen_;
    }
    if (!seen_.whole) return seen_;
    side_.check_outputs();
    keep(simulator_.take_record());
    return seen_;
  }

 private:
  /// Returns whether the side can go on.
  bool launch(size_t index) {
    const Dim3& grid = side_.program().dispatches[index]->grid;
    seen_.groups += uint64_t{grid[0]} * grid[1] * grid[2];
    // However much the earlier steps took, each step has its first turn.
    const bool is_first_turn = steps_seen_.insert(sized_.launches[index].step).second;
    const uint64_t left = std::max(budget_.instructions - std::min(budget_.instructions, seen_.instructions),
                                   is_first_turn ? budget_.instructions / 8 : 0);
    if (left == 0) {
      leave_gaps();
      return true;
    }
    const bool after_gaps = !seen_.whole;
    simulator_.controls.budget = {left, budget_.strict || after_gaps};
    const std::optional<Error> error = error_of([&] { side_.launch(index); }, Failure::device);
    const sim::Record record = simulator_.take_record();
    seen_.instructions += record.instructions;
    seen_.groups_run += record.groups_run;
    seen_.has_atomics |= std::ranges::count(record.counts, sim::CountKind::atomic, &sim::Count::kind) != 0;
    const bool met_a_gap =
        after_gaps && std::ranges::count(record.findings, sim::FindingKind::uninitialised, &sim::Finding::kind) != 0;
    if (!met_a_gap) keep(record);
    // A finding that came before a trap or an endless loop is the likely cause of it.
    if (error && !after_gaps && seen_.findings.empty()) {
      if (record.ending != sim::Ending::trapped) throw Error(*error);
      seen_.trap = error->what();
    }
    if (record.partial || after_gaps) leave_gaps();
    return !error && record.ending == sim::Ending::finished;
  }

  /// What the workgroups that were left out would have written is unknown. A later launch whose course depends on it
  /// shows that as an `uninitialised` finding, and is then disregarded.
  void leave_gaps() {
    seen_.whole = false;
    side_.forget_results();
  }

  /// A compiler gives a kernel's file by its full path, and the user knows it by the pair's.
  [[nodiscard]] std::string as_named(const std::string& file) const {
    for (const std::string& named : sized_.pair->named_files()) {
      if (std::error_code absent; std::filesystem::equivalent(named, file, absent)) return named;
    }
    return file;
  }

  void keep(const sim::Record& record) {
    for (Finding& finding : findings_of(record, side_.api())) {
      finding.file = as_named(finding.file);
      finding.add_to(seen_.findings);
    }
    // A read that races with the first write of its element is one fault, not two.
    const auto raced = [all = seen_.findings](const Finding& read) {
      return read.kind == "uninitialised" && std::ranges::any_of(all, [&](const Finding& race) {
               return race.kind == "race" && race.file == read.file &&
                      (race.line == read.line || race.other_line == read.line);
             });
    };
    std::erase_if(seen_.findings, raced);
    for (const sim::Finding& finding : record.findings) {
      if (finding.is_note) seen_.notes.push_back(as_named(finding.where.file) + ": " + finding.message);
    }
    seen_.printed += record.printed;
  }

  Side& side_;
  sim::SimulatedDevice& simulator_;
  const SizedPair& sized_;
  sim::Budget budget_;
  std::set<const StepSpec*> steps_seen_;
  Inspection seen_;
};

void compile_all(Device& simulator, const Program& program) {
  for (const auto& dispatch : program.dispatches) {
    if (dispatch) simulator.compile({{{*dispatch}}});
  }
}

bool has_open_width(const Launch& launch) {
  const auto& spec = launch.step->sides[size_t(Api::vulkan)];
  return spec && !spec->subgroup_width;
}

}  // namespace

double total_bytes(const SizedPair& sized) {
  double total = 1;
  for (size_t i = 0; i < sized.buffer_count(); ++i) total += double(sized.bytes(i));
  return total;
}

Simulation::Simulation(const KernelCache& kernels, double timeout, const Progress& progress) {
  for (const Api api : both_apis) {
    auto& opened = devices_.at(size_t(api)) = open_simulator(api, 32);
    report_progress(*opened, progress);
    opened->controls.optimised = true;
    opened->controls.group_seconds = timeout;
  }
  device(Api::cuda).code_source = [&kernels](const Kernel& kernel, bool optimised) {
    const compile::CudaKernel& compiled = kernels.cuda_with(*kernel.code);
    const auto ptx = std::as_bytes(std::span(optimised ? compiled.ptx : compiled.debug_ptx));
    return std::make_shared<KernelCode>(KernelCode{{ptx.begin(), ptx.end()}, kernel.code->entry});
  };
}

void Simulation::require_ability(Api api, const SizedPair& sized, const Program& program) const {
  sim::SimulatedDevice& simulator = device(api);
  // Half, since the two sides share the host's memory.
  require_fit({simulator.free_bytes() / 2, available_host_bytes()}, simulator.capabilities(),
              Side::operands(sized, program), {}, 0);
  compile_all(simulator, program);
}

Inspection Simulation::inspect(Api api, const SizedPair& sized, const Program& program, const Contents& contents,
                               sim::Budget budget, Watchdog& watchdog) const {
  sim::SimulatedDevice& simulator = device(api);
  const sim::ControlsGuard guard(simulator);
  simulator.controls.optimised = false;
  simulator.controls.optimised = refusal_of([&] { compile_all(simulator, program); }).has_value();
  simulator.controls.count = true;
  simulator.take_record();
  Side side(api, simulator, sized, program, contents, watchdog);
  return Inspector(side, sized, budget).run();
}

bool depends_on_width(const SizedPair& sized, const Program& shader) {
  return shader.hazards.contains(compile::Hazard::subgroups) && std::ranges::any_of(sized.launches, has_open_width);
}

void set_width(const SizedPair& sized, Program& shader, uint32_t width) {
  for (size_t i = 0; i < sized.launches.size(); ++i) {
    auto& dispatch = shader.dispatches[i];
    if (dispatch && has_open_width(sized.launches[i])) dispatch->subgroup_width = width;
  }
}

}  // namespace twinbench::port
