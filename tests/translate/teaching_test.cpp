// Every teaching variant is right with translations of its CUDA kernels in place of its own shaders.
#include "harness/check/conformance.hpp"
#include "harness/compile/shader.hpp"
#include "harness/machine/simulator.hpp"
#include "tests/translate/fixture.hpp"

namespace twinbench::port::fixture {
namespace {

struct TranslatedKernel {
  compile::Shader shader;
  std::string error;
};

TranslatedKernel translated_built_in(const Dispatch& dispatch) {
  const std::string root = TWINBENCH_SOURCE_DIR;
  const std::string& name = dispatch.kernel.name;
  const std::string label = dispatch.kernel.label();
  TranslatedKernel result;
  const auto error = error_of([&] {
    const translate::Translation translation =
        translate::translate_kernel({{.file = root + "/cuda/kernels/" + name + ".cuh",
                                      .kernel = "kernels::" + replaced(label, "/", "::"),
                                      .include_folders = {root + "/cuda/kernels", root + "/shared"}},
                                     dispatch.block});
    result.shader = compile::reflect(compile::compile_glsl({translation.shader, name}), "", name);
  });
  result.error = error ? error->what() : "";
  return result;
}

/// Every buffer takes the next binding, a `__constant__` array after the parameters, and each value its own members.
void use_translation(Dispatch& dispatch, const compile::Shader& shader) {
  std::vector<uint32_t> offsets;
  std::string last;
  for (const compile::Member& member : shader.push_constants) {
    // The struct `p` has a member for each field where it ends in padding.
    const std::string whole = member.name.starts_with("p_") ? "p" : member.name.substr(0, member.name.find('.'));
    if (std::exchange(last, whole) != whole) offsets.push_back(member.offset);
  }
  std::vector<Argument> arguments;
  std::vector<Argument> constants;
  ValueArgument values;
  size_t next = 0;
  for (const Argument& argument : dispatch.arguments) {
    if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
      (buffer->access == Access::uniform ? constants : arguments)
          .emplace_back(BufferArgument{
              buffer->view, buffer->access == Access::address ? Access::storage : buffer->access, {}, buffer->image});
      continue;
    }
    const auto& bytes = std::get<ValueArgument>(argument).bytes;
    values.bytes.resize(offsets.at(next++));
    values.bytes.insert(values.bytes.end(), bytes.begin(), bytes.end());
  }
  arguments.insert(arguments.end(), constants.begin(), constants.end());
  arguments.emplace_back(values);
  dispatch.arguments = arguments;
  dispatch.kernel = {.name = dispatch.kernel.label(),
                     .code = std::make_shared<KernelCode>(compile::code_of(shader.spirv))};
}

/// The tuned kernels, on which some teaching variants rest, are those that take addresses, but for one.
Dispatch* teaching_launch(Step& step) {
  auto& dispatch = std::get<Dispatch>(step.work);
  const auto is_address = [](const Argument& each) {
    return each.index() == 0 && std::get<0>(each).access == Access::address;
  };
  return std::ranges::any_of(dispatch.arguments, is_address) && dispatch.kernel.name != "neighbors/cells" ? nullptr
                                                                                                          : &dispatch;
}

struct TeachingRun {
  std::string name;
  std::shared_ptr<Trial> trial;
  Plan plan;
};

std::vector<TeachingRun> teaching_runs(const Capabilities& device) {
  std::vector<TeachingRun> runs;
  for (const Algorithm& algorithm : algorithms()) {
    const Problem& problem = find_problem(algorithm.name);
    const std::vector<Case> cases = table_cases(problem, problem.default_type, Depth::brief, 1);
    const auto largest =
        std::ranges::max_element(cases, {}, [](const Case& each) { return element_count(each.task.shape); });
    const auto trial = std::make_shared<Trial>(problem, largest->task, largest->input);
    for (const Variant& variant : algorithm.variants) {
      // `double-buffered` runs a tuned kernel. The rungs for f16 alone use tensor cores, which the translator refuses.
      if (variant.name == "tuned" || variant.name == "double-buffered") continue;
      if (std::ranges::count(variant.types, trial->task().type) == 0) continue;
      runs.push_back(
          {algorithm.name + " " + variant.name, trial, make_plan(algorithm, variant, trial->task(), device)});
    }
  }
  return runs;
}

TEST_CASE("translate: every teaching variant is right with translated shaders" * doctest::test_suite("translate") *
          unless_translator_is_built()) {
  Device& device = test::vulkan_device();
  const auto simulator = open_simulator(Api::vulkan, 32);
  std::vector<TeachingRun> runs = teaching_runs(device.capabilities());
  std::map<std::string, size_t> numbers;
  std::vector<Dispatch> distinct;
  for (TeachingRun& run : runs) {
    for (Step& step : run.plan.steps) {
      const Dispatch* launch = teaching_launch(step);
      if (launch != nullptr && numbers.try_emplace(launch->kernel.label(), distinct.size()).second)
        distinct.push_back(*launch);
    }
  }
  REQUIRE(distinct.size() >= 25);
  std::vector<TranslatedKernel> translated(distinct.size());
  parallel_tasks(distinct.size(), [&](uint64_t i) { translated[i] = translated_built_in(distinct[i]); });
  for (const TranslatedKernel& each : translated) REQUIRE(each.error == "");
  for (TeachingRun& run : runs) {
    size_t replaced = 0;
    for (Step& step : run.plan.steps) {
      Dispatch* launch = teaching_launch(step);
      if (launch != nullptr) use_translation(*launch, translated[numbers.at(launch->kernel.label())].shader);
      replaced += launch != nullptr ? 1 : 0;
    }
    INFO(run.name);
    CHECK(replaced != 0);
    CHECK(run.trial->run(device, run.plan).verdict.report() == "");
    if (replaced == run.plan.steps.size()) CHECK(run.trial->run(*simulator, run.plan).verdict.report() == "");
  }
}

}  // namespace
}  // namespace twinbench::port::fixture
