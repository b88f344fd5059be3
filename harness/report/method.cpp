// The paragraph of method. It says only what the result file records.
#include <fmt/core.h>

#include <set>

#include "harness/report/study.hpp"
#include "harness/report/views.hpp"

namespace twinbench::report {
namespace {

std::string megahertz(uint32_t least, uint32_t most) {
  return least == most ? fmt::format("{} MHz", most) : fmt::format("{} to {} MHz", least, most);
}

std::string hardware(const MachineInfo& machine) {
  std::vector<std::string> apis;
  for (const ApiInfo& api : machine.apis) {
    const std::string version = api.version.empty() ? "" : fmt::format(" {} ({})", api.version, api.driver);
    apis.push_back(proper_name(api.api) + version);
  }
  std::string text =
      fmt::format("The measurements were made with twinbench {}{}{}, on {}{}{}{}.", machine.version,
                  machine.commit.empty() ? "" : " (commit " + machine.commit + ")",
                  machine.date.empty() ? "" : " on " + machine.date.substr(0, 10),
                  machine.gpu.empty() ? "the CPU" : (machine.software_device ? "" : "one ") + machine.gpu,
                  machine.software_device ? " (software, not a GPU)" : "",
                  machine.cpu.empty() ? "" : " with a host of " + machine.cpu,
                  apis.empty() ? "" : ", through " + join(apis, " and "));
  if (!machine.clocks) return text + " The clocks were not recorded.";
  const Clocks& clocks = *machine.clocks;
  return text + fmt::format(" Read at the end of each timing, the multiprocessors ran at {} and the memory at {}.",
                            megahertz(clocks.core_min_mhz, clocks.core_max_mhz),
                            megahertz(clocks.memory_min_mhz, clocks.memory_max_mhz));
}

std::string software(const Results& run) {
  std::vector<std::string> compilers;
  for (const auto& [language, called] :
       {std::pair{"cuda", "CUDA kernels"}, {"glsl", "shaders"}, {"c++", "host code"}}) {
    if (!run.machine.compilers.contains(language) || run.machine.compilers.at(language).empty()) continue;
    const std::string flags = run.machine.flags.contains(language) ? run.machine.flags.at(language) : "";
    compilers.push_back(
        fmt::format("{} for {}{}", run.machine.compilers.at(language), called, flags.empty() ? "" : ", with " + flags));
  }
  std::set<std::string> calls;
  for (const Result& row : run.results) {
    if (!row.baseline.empty()) calls.insert(row.baseline);
  }
  return (compilers.empty() ? "" : " The compilers were " + join(compilers, "; ") + ".") +
         (calls.empty() ? "" : " The baselines were " + join(std::vector(calls.begin(), calls.end()), "; ") + ".");
}

std::string protocol(const Results& run) {
  const MachineInfo& machine = run.machine;
  std::set<size_t> samples;
  uint32_t runs_in_sample = 0;
  for (const Result& row : run.results) {
    if (!row.timing || row.route == "cpu") continue;
    samples.insert(row.timing->samples_us.size());
    runs_in_sample = std::max(runs_in_sample, row.timing->runs_in_sample);
  }
  if (samples.empty()) return " Nothing was timed.";
  std::string text = fmt::format(
      " Each output was checked before it was timed, with seed {} for generated data. Times are medians of {} to {} "
      "samples, taken with the device's own timestamps after a warm-up, "
      "and exclude transfers and compilation. {} The routes took turns in blocks of samples, until each median's 95% "
      "interval was within {:g}% or a route had used {:g} s. "
      "Ratios are formed only within a run, and their 95% intervals treat a block as one observation.",
      machine.seed, *samples.begin(), *samples.rbegin(),
      machine.flush_bytes == 0
          ? "The L2 cache was not flushed."
          : "Before each sample the L2 cache was flushed by reading " + format_bytes(machine.flush_bytes) + ".",
      100 * machine.precision, machine.max_seconds);
  if (runs_in_sample != 0)
    text += fmt::format(" For the shortest times, a sample is the mean of {} such runs.", runs_in_sample);
  if (!machine.tuning.empty()) text += " The kernels' settings came from a tuning file.";
  if (!machine.settings.empty()) text += " These settings were given: " + machine.settings + ".";
  if (!machine.limits.empty()) text += " These limits were imposed: " + machine.limits + ".";
  return text + (run.complete ? "" : " The run was cut short.");
}

}  // namespace

std::string method_paragraph(const Results& run) {
  return printable(hardware(run.machine) + software(run) + protocol(run));
}

}  // namespace twinbench::report
