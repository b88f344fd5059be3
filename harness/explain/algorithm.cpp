// Explaining a built-in algorithm.
#include <fmt/core.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/twins.hpp"
#include "harness/explain/causes.hpp"
#include "harness/explain/counting.hpp"
#include "harness/explain/experiments.hpp"
#include "harness/explain/explain.hpp"
#include "harness/machine/simulator.hpp"
#include "harness/measure/trial.hpp"

namespace twinbench::explain {
namespace {

constexpr uint64_t default_on_gpu = 1 << 24;
constexpr uint64_t default_without = 1 << 18;
/// A plan's passes feed each other, so none can be sampled. Past this many elements, counting would take minutes.
constexpr uint64_t most_counted = 1 << 24;

class AlgorithmExplainer {
 public:
  AlgorithmExplainer(const CaseRequest& request, const Machine* gpu, const Progress& progress)
      : request_(request),
        algorithm_(*request.algorithms.at(0)),
        variant_(*select_variants(algorithm_, request.variants, "tuned").at(0)),
        problem_(find_problem(algorithm_.name)),
        progress_(progress),
        trial_(
            problem_,
            with_size(problem_, request.unsized_tasks(algorithm_).at(0),
                      !request.sizes.empty() ? request.sizes[0]
                                             : problem_.shape_for((gpu != nullptr ? default_on_gpu : default_without) /
                                                                  problem_.size_divisor)),
            {distribution(), request.seed}) {
    explanation_.title = subject_of(algorithm_, trial_.task(), name(distribution())).label() + ", " + variant_.name;
    explanation_.useful_bytes = trial_.useful_bytes();
    for (const Api api : {Api::cuda, Api::vulkan}) {
      const auto& routes = request.machine.routes;
      if (!routes.empty() && std::ranges::count(routes, route_of(api)) == 0) continue;
      if (gpu == nullptr || gpu->device(api) != nullptr) add_side(api, gpu != nullptr ? gpu->device(api) : nullptr);
    }
  }

  Explanation finish(const Machine* gpu, const TimingOptions& timing) {
    if (gpu != nullptr) time(*gpu, timing);
    explanation_.verdict = !explanation_.faults.empty() ? "wrong" : is_judged_ ? "correct" : "none";
    for (const LineCount& count : explanation_.counts) {
      const auto is_it = [&](const Source& source) { return source.route == count.route && source.path == count.file; };
      const auto file = std::ranges::find(kernel_sources(), count.file, &SourceFile::path);
      if (file != kernel_sources().end() && std::ranges::none_of(explanation_.sources, is_it)) {
        explanation_.sources.push_back({count.route, count.file, std::string(file->text)});
      }
    }
    find_causes(explanation_);
    return explanation_;
  }

 private:
  [[nodiscard]] Distribution distribution() const {
    return request_.distributions.empty() ? Distribution::uniform : request_.distributions[0];
  }

  void judge(const Workspace& workspace) {
    is_judged_ = true;
    const OutputCheck verdict = trial_.inspect(workspace).verdict;
    if (!verdict.passed())
      explanation_.faults.push_back(std::string(title(workspace.device().capabilities().api)) + ": " +
                                    verdict.summary());
  }

  void add_side(Api api, Device* device) {
    const auto simulator = open_simulator(api, 32);
    const Capabilities& planned_for = (device != nullptr ? *device : *simulator).capabilities();
    const Plan& plan = plans_.emplace_back(
        trial_.running(make_plan(algorithm_, variant_, trial_.task(), planned_for, request_.settings)));
    devices_.push_back(device);
    SideProfile& side = explanation_.sides.emplace_back(SideProfile{std::string(name(api))});
    progress_.status(fmt::format("{}: counting the {} side", explanation_.title, title(api)));
    const auto error = error_of([&] {
      require_at_most(element_count(trial_.task().shape), most_counted, "elements on the simulator");
      report_progress(*simulator, progress_);
      Workspace workspace(*simulator);
      workspace.arrange(trial_.operands(), plan.scratch_bytes);
      workspace.upload(trial_.inputs());
      std::vector<CountedLaunch> launches;
      for (const Step& step : plan.steps) {
        launches.push_back({groups_of(std::get<Dispatch>(step.work)), [&] {
                              simulator->prepare({{step}, plan.scratch_bytes}, workspace.memory())->run();
                            }});
      }
      count_launches(*simulator, launches, false, side, explanation_);
      if (device == nullptr) judge(workspace);
    });
    if (error && error->failure() == Failure::device) throw Error(*error);
    if (error) side.groups_counted = 0;
    if (error) explanation_.notes.push_back(fmt::format("The {} side was not counted: {}", title(api), error->what()));
  }

  void time(const Machine& gpu, const TimingOptions& timing) {
    progress_.status(explanation_.title + ": timing");
    std::vector<std::unique_ptr<Workspace>> workspaces;
    std::vector<std::unique_ptr<Prepared>> prepared;
    Timer timer(timing, gpu.l2_bytes());
    Experiments experiments{&gpu, &timer, {}, [&](const Kernel& kernel) {
                              return compile_built_in(kernel, gpu.device(Api::cuda)->capabilities().architecture);
                            }};
    for (size_t i = 0; i < plans_.size(); ++i) {
      // CUDA's plan also runs in Vulkan's memory.
      Workspace& workspace = *workspaces.emplace_back(std::make_unique<Workspace>(*devices_[i]));
      workspace.arrange(trial_.operands(), std::ranges::max(plans_, {}, &Plan::scratch_bytes).scratch_bytes);
      workspace.upload(trial_.inputs());
      prepared.emplace_back(devices_[i]->prepare(plans_[i], workspace.memory()))->run();
      judge(workspace);
      experiments.sides.push_back({{devices_[i], prepared.back().get()}, &plans_[i], &workspace.memory()});
    }
    if (explanation_.faults.empty()) experiments.run(explanation_);
  }

  const CaseRequest& request_;
  const Algorithm& algorithm_;
  const Variant& variant_;
  const Problem& problem_;
  const Progress& progress_;
  Trial trial_;
  std::vector<Plan> plans_;
  std::vector<Device*> devices_;
  Explanation explanation_;
  bool is_judged_ = false;
};

}  // namespace

Explanation explain_algorithm(const CaseRequest& request, const TimingOptions& timing, const Progress& progress,
                              const Backends& backends) {
  request.validate(request.algorithms);
  const Algorithm& algorithm = *request.algorithms.at(0);
  if (request.sizes.size() > 1 || request.distributions.size() > 1 || request.unsized_tasks(algorithm).size() != 1 ||
      select_variants(algorithm, request.variants, "tuned").size() != 1) {
    throw Error(Failure::usage,
                "explain takes one case: one variant, type, size and input, and one value of each option");
  }
  MachineRequest wanted = request.machine;
  if (!std::ranges::all_of(wanted.routes, runs_twins))
    throw Error(Failure::usage, "--route: explain takes cuda and vulkan");
  wanted.imports_binaries = true;
  std::unique_ptr<Machine> machine;
  if (wanted.device != simulator_name) {
    const auto absence = error_of([&] { machine = std::make_unique<Machine>(wanted, backends); }, Failure::unavailable);
    if (absence && (!wanted.routes.empty() || !wanted.device.empty())) throw Error(*absence);
  }
  const Machine* gpu = machine && machine->devices().at(0)->capabilities().nvidia ? machine.get() : nullptr;
  return AlgorithmExplainer(request, gpu, progress).finish(gpu, timing);
}

}  // namespace twinbench::explain
