// The launch lesson: what a clock sees, and what it costs to start work, a device or a compiler.
#include <fmt/core.h>

#include <random>

#include "harness/compile/glsl.hpp"
#include "harness/lessons/lesson.hpp"

namespace twinbench::lessons::launch {
namespace {

constexpr uint32_t chain_length = 100;
constexpr uint32_t batch_runs = 6;

/// Runs the batch `batch_runs` times, the first to warm up. Records when the call returned, and when the work was done.
void time_batch(Bench& bench, const std::string& returned_key, const std::string& done_key, Batch& batch) {
  batch.run();
  std::vector<double> returned;
  std::vector<double> done;
  for (uint32_t run = 1; run < batch_runs; ++run) {
    returned.push_back(wall_us([&] { batch.submit(); }));
    done.push_back(returned.back() + wall_us([&] { batch.wait(); }));
  }
  bench.record(returned_key, median(returned));
  bench.record(done_key, median(done));
}

void measure_clocks(Bench& bench, Probes& probes) {
  const View results = bench.allocate(uint64_t{bench.full_grid()} * LESSON_THREADS);
  for (const bool is_long : {true, false}) {
    const std::string key = is_long ? "long" : "short";
    const Branching kernel(is_long ? results : results.slice(0, uint64_t{4} * LESSON_THREADS), LESSON_THREADS,
                           is_long ? bench.size(8192, 1024) : 1);
    const auto prepared = bench.prepare(kernel.steps);
    bench.record("device " + key, bench.checked_time_us(key + " kernel", *prepared, kernel.answer));
    time_batch(bench, "unsynchronised " + key, "synchronised " + key,
               *probes.batch({prepared.get()}, Submission::one_by_one));
  }
}

/// Each kernel adds 1 to the same word without an atomic, so the count is right only if they all ran, in turn.
void measure_chain(Bench& bench, Probes& probes) {
  const View counter = bench.allocate(1);
  const auto increment =
      bench.prepare({"lessons/increment", Type::u32, {0}}, 1, {storage(counter), value(CounterParams{1, 1})});
  for (const Submission how : {Submission::one_by_one, Submission::recorded}) {
    const std::string key = how == Submission::recorded ? "recorded" : "one by one";
    bench.fill(counter, 0);
    time_batch(bench, key + " returned", key + " done",
               *probes.batch(std::vector<Job>(chain_length, increment.get()), how));
    bench.check("kernels submitted " + key, {counter, [](uint32_t) { return chain_length * batch_runs; }});
  }
}

/// A kernel that writes `salt` times each thread's index. A new salt makes one that no cache has seen.
struct SaltedKernel {
  uint32_t salt = 0;
  KernelCode portable;               ///< PTX or SPIR-V.
  std::optional<KernelCode> native;  ///< The cubin.
};

SaltedKernel compile_salted(const Capabilities& device, uint32_t salt) {
  if (device.api == Api::vulkan) {
    const std::string source = fmt::format(
        "#version 460\nlayout(local_size_x = 32) in;\nlayout(binding = 0) buffer Words {{ uint words[]; }};\n"
        "void main() {{ words[gl_LocalInvocationID.x] = gl_LocalInvocationID.x * {}u; }}\n",
        salt);
    return {salt, compile::code_of(compile::compile_glsl({source, "salted.comp"}))};
  }
  const std::string source =
      fmt::format("__global__ void salted(unsigned* words) {{ words[threadIdx.x] = threadIdx.x * {}u; }}\n", salt);
  const cuda::NvrtcOutput output = compile_cuda({source, "salted.cu", "salted", device.architecture});
  const auto ptx = std::as_bytes(std::span(output.ptx.c_str(), output.ptx.size() + 1));
  return {salt, {{ptx.begin(), ptx.end()}, output.code.entry}, output.code};
}

void measure_compilers(Bench& bench) {
  const View output = bench.allocate(WARP);
  const auto load = [&](const std::string& key, const KernelCode& code, uint32_t salt) {
    const Kernel kernel{"salted", Type::u32, {}, std::make_shared<KernelCode>(code)};
    const Steps steps = [&](PlanBuilder& plan) { plan.launch(kernel, 1, WARP, {storage(output)}); };
    bench.poison(output);
    bench.record(key + " ms", wall_us([&] { bench.device().compile(bench.plan(steps)); }) / 1000);
    bench.run(steps);
    bench.check(key, {output, [&](uint32_t i) { return i * salt; }});
  };

  SaltedKernel compiled;
  for (const std::string turn : {"first", "next"}) {
    const uint32_t salt = std::random_device()() | 1;
    bench.record("source " + turn + " ms",
                 wall_us([&] { compiled = compile_salted(bench.capabilities(), salt); }) / 1000);
    load("driver " + turn, compiled.portable, salt);
  }
  load("driver again", compiled.portable, compiled.salt);
  if (compiled.native) load("cubin", *compiled.native, compiled.salt);
}

void measure(Bench& bench) {
  const auto probes = bench.probes();
  measure_clocks(bench, *probes);
  measure_chain(bench, *probes);
  bench.record("open ms", bench.lab().machine.startup_us(bench.capabilities().api) / 1000);
  measure_compilers(bench);
}

void explain(Writeup& page) {
  page.table("A long kernel and a short one, by three clocks, in µs", {"clock"},
             {{"the host's, without waiting", "unsynchronised"},
              {"the host's, after waiting", "synchronised"},
              {"the device's", "device"}},
             {{"long", "long"}, {"short", "short"}});
  page.table("100 tiny kernels, each needing the last: µs until all are done, and until the host is free",
             {"submitted as"},
             {{"100 launches, or 100 submissions", "one by one"}, {"a graph, or a command buffer", "recorded"}},
             {{"done", "done"}, {"returned", "host free"}});
  page.table("Before anything can run", {"step"},
             {{"find and open the device", "open"},
              {"compile a first kernel (NVRTC, shaderc)", "source first"},
              {"compile another", "source next"},
              {"the driver translates a first PTX or SPIR-V", "driver first"},
              {"it translates another", "driver next"},
              {"it is given that one again", "driver again"},
              {"it is given a cubin", "cubin"}},
             {{"ms", "ms"}}, Chart{.log_y = true});
  page.say(
      "A launch, or a submission, only puts work in a queue. Device timers (CUDA's events, Vulkan's timestamps) "
      "travel in that queue with the work, which is why `compare` uses them.");
  page.conclude(
      page.ratio("device long", "unsynchronised long"), 2, "×",
      "A host clock that did not wait made the long kernel look faster than it is by {}: it timed the call.",
      "A host clock that did not wait was out by only {}: here the call itself waits, as under a debugger or with "
      "CUDA_LAUNCH_BLOCKING.");
  page.conclude(
      page.ratio("synchronised short", "device short"), 1.5, "×",
      "A host clock that waits also counts the trip there and back, which inflated the short kernel's time by {}.",
      "After waiting, the host's clock was close to the device's even for the short kernel: {}.");
  page.conclude(
      page.ratio("one by one done", "recorded done"), 1.25, "×",
      "Recording the 100 kernels once and submitting them together was faster by {}. A command buffer's twin is "
      "therefore a graph: to set it against a stream compares two ways of submitting, not two APIs.",
      "Recording the 100 kernels gained only {}, so submitting them one by one was not what held them up.");
  page.remark(page.vulkan_over_cuda("recorded done"), "×",
              "Like for like, the command buffer took {} as long as the graph.");
  page.say(
      "PTX and SPIR-V are for no particular GPU, so the driver compiles them once more. CUDA can ship the finished "
      "machine code, a cubin; Vulkan has no portable counterpart, only caches.");
  page.conclude(
      page.ratio("driver next ms", "driver again ms"), 2, "×",
      "Code that the driver had seen loaded faster by {}, from its cache: never time a first run.",
      "Code that the driver had seen loaded faster by only {}: its cache is off, or saves little on so small a "
      "kernel.");
}

}  // namespace

Lesson lesson() {
  return {"launch",
          "Host clocks against device timers; streams, graphs and command buffers; start-up and compilation",
          "What does a host clock around a launch measure? Which API starts 100 kernels faster?",
          {"lessons/branch", "lessons/increment"},
          on_each_bench<measure>,
          explain};
}

}  // namespace twinbench::lessons::launch
