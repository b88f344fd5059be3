// The three-routes lesson: one sum as a fragment shader, a compute shader and a CUDA kernel.
#include "harness/base/twins.hpp"
#include "harness/lessons/lesson.hpp"
#include "harness/measure/bound_plan.hpp"
#include "harness/measure/trial.hpp"

namespace twinbench::lessons::three_routes {
namespace {

/// `add` is the control: it takes one pass on every route, so it shows what the hardware alone does.
struct Computation {
  const char* algorithm;
  const char* variant;
};
constexpr std::array<Computation, 2> computations{{{"reduce", "sequential"}, {"add", "per-element"}}};

std::string key(const Computation& computation, Route route) {
  return computation.algorithm + std::string(route == Route::fragment ? " fragment" : " kernel");
}

void measure_route(Bench& bench, const std::string& name, const Trial& trial, const Plan& plan) {
  Workspace workspace(bench.device(), trial.operands(), round_up(plan.scratch_bytes, scratch_alignment));
  workspace.upload(trial.inputs());
  const BoundPlan bound(workspace, plan);
  const double pack_us = bound.pack ? bench.time_us(*bound.pack, Cache::cold) : 0;
  bench.record(name + " us", bench.time_us(*bound.work, Cache::cold));
  if (bound.unpack) bench.record(name + " packing", pack_us + bench.time_us(*bound.unpack, Cache::cold));
  bench.record(name + " passes", double(plan.only(Stage::work).steps.size()));
  const auto verdict = trial.inspect(workspace).verdict;
  bench.expect(verdict.passed(), name + ": " + verdict.summary());
}

void measure(Lab& lab) {
  const uint32_t count = lab.benches.front().size(1U << 22, 1U << 14);
  for (const Computation& computation : computations) {
    const Algorithm& algorithm = find_algorithm(computation.algorithm);
    const Trial trial(find_problem(algorithm.name), {Type::u32, {count}}, {.seed = lab.seed});
    for (const Contender& contender : lab.machine.contenders(algorithm, {&algorithm.variant(computation.variant)})) {
      if (contender.route == Route::vendor) continue;
      Bench& bench = *lab.find(api_of(contender.route));
      bench.record("elements", count);
      measure_route(bench, key(computation, contender.route), trial,
                    make_plan(algorithm, *contender.variant, trial.task(), bench.capabilities()));
    }
  }
}

Listing listing(const char* title, const SourceFile& file) {
  return {title, std::string(file.path), std::string(file.text)};
}

DataTable host_steps() {
  DataTable table{"What the host does", {"step", "fragment shader", "compute shader", "CUDA kernel"}};
  const auto add = [&](const char* step, const char* fragment, const char* compute, const char* cuda) {
    table.rows.push_back({words(step), words(fragment), words(compute), words(cuda)});
  };
  add("hold the data", "images, and views of them", "buffers", "cudaMalloc");
  add("lay it out", "pack it into texels", "as it is", "as it is");
  add("build", "a graphics pipeline, two shaders", "a compute pipeline", "nvcc did");
  add("name the input", "a sampled image in a set", "a buffer in a set", "a pointer");
  add("name the output", "the colour attachment", "a buffer in a set", "a pointer");
  add("say how much", "a viewport", "a count of workgroups", "<<<grid, block>>>");
  add("start a pass", "vkCmdDraw of one triangle", "vkCmdDispatch", "a launch");
  add("order the passes", "a barrier; swap the images", "a barrier", "the stream does");
  return table;
}

DataTable times(Sheets sheets, const Computation& computation, const std::string& what) {
  DataTable table{what + " of " + number(sheets.front()["elements"]).text + " integers",
                  {"route", "passes", "µs", "packing, µs"},
                  {},
                  Chart{.series = {2}, .y_label = "µs"}};
  const auto add = [&](const Sheet& sheet, Route route, const std::string& name) {
    const std::string row = key(computation, route);
    if (!sheet.numbers.contains(row + " us")) return;
    table.rows.push_back({words(name + (sheet.device.software ? " (software)" : "")), number(sheet[row + " passes"]),
                          number(sheet[row + " us"]), number(sheet[row + " packing"])});
  };
  for (auto sheet = sheets.rbegin(); sheet != sheets.rend(); ++sheet) {
    add(*sheet, Route::fragment, "fragment shader");
    add(*sheet, Route::vulkan, sheet->device.api == Api::cuda ? "CUDA kernel" : "compute shader");
  }
  return table;
}

void explain(Writeup& page) {
  const Twins twins = find_twins("reduce/sequential");
  page.listings = {listing("A sum as a fragment shader", find_source("shaders/fragment/reduce.frag")),
                   listing("As a compute shader", twins.glsl), listing("As a CUDA kernel", twins.cuda)};
  page.tables.push_back(host_steps());
  page.tables.push_back(times(page.sheets, computations[0], "The sum"));
  page.tables.push_back(times(page.sheets, computations[1], "For comparison, one pass everywhere: adding two arrays"));
  page.say(
      "Before compute shaders, the only way to compute on a GPU was to draw: data became a texture, and a fragment "
      "shader gave each pixel its value. It writes no pixel but its own and shares nothing with its neighbours, so "
      "each level of a sum is a pass. A workgroup has shared memory and barriers, and does eight levels in one.");
  const Sheets vulkan = page.sheets.last(1);
  page.conclude(
      gpu_ratio(vulkan, "reduce fragment us", "reduce kernel us"), 1.25, "×",
      "The fragment shader's sum took {} as long as the compute shader's, even without its packing.",
      "The fragment shader's sum kept up with the compute shader's, taking {} as long: this teaching kernel is far "
      "from the fastest, as `twinbench compare reduce --variant all` shows.");
  page.conclude(
      gpu_ratio(vulkan, "add fragment us", "add kernel us"), 1.25, "×",
      "Adding two arrays takes one pass everywhere, and there the fragment shader still took {} as long: drawing has "
      "a price of its own. That depends on the GPU, as one for data centres has very little graphics hardware.",
      "Adding two arrays takes one pass everywhere, and there the fragment shader took only {} as long. So on this "
      "GPU a draw is hardly slower than a dispatch.");
  const Readings ratio = page.vulkan_over_cuda("reduce kernel us");
  if (!ratio.empty()) {
    const bool alike = ratio[0].value < 1.25 && ratio[0].value > 1 / 1.25;
    page.say("The compute shader took " + number(ratio[0].value).text + "× the CUDA kernel's time. " +
             (alike
                  ? "They are the same program on the same cores, and differ mostly in what the host must spell out."
                  : "They are the same program on the same cores, so the gap lies in the compilers and in how each API "
                    "orders its passes."));
  }
}

}  // namespace

Lesson lesson() {
  return {"three-routes",
          "One sum as a fragment shader, a compute shader and a CUDA kernel",
          "If a thread can write only its own pixel, how does the number of passes in a sum grow with the array?",
          {"reduce/sequential"},
          measure,
          explain};
}

}  // namespace twinbench::lessons::three_routes
