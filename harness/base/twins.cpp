#include "harness/base/twins.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/lists.hpp"

namespace twinbench {
namespace {

/// The title that `line` gives a phase, or nothing.
std::string_view phase_title(std::string_view line) {
  const size_t comment = line.find_first_not_of(" \t");
  if (comment == std::string_view::npos || !line.substr(comment).starts_with("// ")) return {};
  const std::string_view title = line.substr(comment + 3);
  const size_t digits = title.find_first_not_of("0123456789");
  const bool numbered = digits != 0 && digits != std::string_view::npos && title.substr(digits).starts_with(". ");
  return numbered ? title : std::string_view{};
}

/// The helpers that a kernel includes and that have phases of their own: it cannot be followed without them.
void add_helpers(std::vector<std::string>& names, const std::string& kernel) {
  const std::string_view text = sources_of(kernel).back().text;
  constexpr std::string_view root = "shaders/";
  constexpr std::string_view ending = ".glsl";
  for (const SourceFile& file : kernel_sources()) {
    if (!file.path.starts_with(root) || !file.path.ends_with(ending)) continue;
    const std::string_view included = file.path.substr(root.size());
    if (text.find(included) == std::string_view::npos || split_phases(file.text).size() == 1) continue;
    add_once(names, std::string(included.substr(0, included.size() - ending.size())));
  }
}

void add_kernels(std::vector<std::string>& names, const Plan& plan) {
  for (const Step& step : plan.steps) {
    const auto* dispatch = std::get_if<Dispatch>(&step.work);
    if (dispatch == nullptr || dispatch->kernel.code || dispatch->kernel.name.starts_with("core/")) continue;
    add_once(names, dispatch->kernel.name);
  }
}

/// Over tasks of every rank and of both extremes, since planners choose kernels by shape.
std::vector<Plan> sample_plans(const Algorithm& algorithm, Variant variant) {
  variant.obstacle = nullptr;
  const std::vector<Shape> shapes{{1 << 26},    {4096, 4096}, {256, 256, 256}, {1 << 22, 3}, {3, 1 << 22},
                                  {1001, 1001}, {9, 9, 9},    {100, 3},        {100},        {20000}};
  std::vector<Plan> plans;
  for (const Shape& shape : shapes) {
    for (const Type type : variant.types) {
      const Task usual{.type = type,
                       .shape = shape,
                       .options = {option::length(shape[0]), option::capacity(shape[0]), option::radius(1)}};
      const Task heavy{type, shape, {option::value_type(type), option::bins(1 << 20), option::filter({15, 15})}};
      for (const Task& task : {usual, heavy}) {  // no algorithm takes them all
        error_of([&] { plans.push_back(make_plan(algorithm, variant, task, typical_gpu())); });
      }
    }
  }
  return plans;
}

}  // namespace

Capabilities typical_gpu() {
  Capabilities gpu{.nvidia = true, .multiprocessors = 132, .l2_bytes = 50 << 20, .limits = Limits::none()};
  gpu.no_fragments.clear();
  gpu.limits.threads = 1024;
  gpu.limits.shared_bytes = 48 << 10;
  return gpu;
}

const SourceFile& find_source(std::string_view path) {
  for (const SourceFile& file : kernel_sources()) {
    if (file.path == path) return file;
  }
  throw Error(Failure::usage, "there is no built-in source " + std::string(path));
}

Twins find_twins(std::string_view kernel) {
  const std::string name(kernel);
  const SourceFile& cuda = find_source("cuda/kernels/" + name + ".cuh");
  const bool is_helper = cuda.text.find("__global__") == std::string_view::npos;
  return {cuda, find_source("shaders/" + name + (is_helper ? ".glsl" : ".comp"))};
}

std::vector<SourceFile> sources_of(std::string_view kernel) {
  const std::string name(kernel);
  for (const SourceFile& file : kernel_sources()) {
    const bool named = file.path == "cuda/kernels/" + name + ".cuh" || file.path == "shaders/" + name + ".comp";
    if (named && has_no_twin(file)) return {file};
  }
  const Twins twins = find_twins(kernel);
  return {twins.cuda, twins.glsl};
}

std::vector<std::string> kernels_of(const Algorithm& algorithm, const Variant& variant) {
  std::vector<std::string> kernels;
  for (const Plan& plan : sample_plans(algorithm, variant)) add_kernels(kernels, plan);
  std::vector<std::string> names;
  for (const std::string& kernel : kernels) {
    names.push_back(kernel);
    add_helpers(names, kernel);
  }
  return names;
}

std::vector<std::string> fragment_shaders_of(const Algorithm& algorithm, const Variant& legacy) {
  std::vector<std::string> paths;
  for (const Plan& plan : sample_plans(algorithm, legacy)) {
    for (const Step& draw : plan.only(Stage::work).steps) {
      const std::string label = draw.label();
      add_once(paths, "shaders/" + label.substr(0, label.find('<')) + ".frag");
    }
  }
  return paths;
}

std::vector<Phase> split_phases(std::string_view text) {
  std::vector<Phase> phases(1);
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (const std::string_view title = phase_title(line); !title.empty()) phases.push_back({title, {}});
    phases.back().lines.push_back(line);
  }
  for (Phase& phase : phases) {
    while (!phase.lines.empty() && phase.lines.back().empty()) phase.lines.pop_back();
  }
  return phases;
}

std::vector<std::vector<Phase>> align_phases(const std::vector<std::string_view>& texts) {
  std::vector<std::vector<Phase>> rows;
  for (size_t side = 0; side < texts.size(); ++side) {
    std::vector<Phase> phases = split_phases(texts[side]);
    if (rows.size() < phases.size()) rows.resize(phases.size(), std::vector<Phase>(texts.size()));
    for (size_t i = 0; i < phases.size(); ++i) rows[i][side] = std::move(phases[i]);
  }
  for (std::vector<Phase>& row : rows) {
    size_t height = 0;
    for (const Phase& phase : row) height = std::max(height, phase.lines.size());
    for (Phase& phase : row) phase.lines.resize(height);
  }
  return rows;
}

}  // namespace twinbench
