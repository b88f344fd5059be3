#include "harness/cli/flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <filesystem>

#include "harness/base/lists.hpp"
#include "harness/base/numbers.hpp"
#include "harness/base/text.hpp"
#include "names.hpp"

namespace twinbench {
namespace {

/// The "name=value" items of a flag.
Tuning read_assignments(const Arguments& arguments, const std::string& flag) {
  Tuning values;
  for (const std::string& item : arguments.list(flag)) {
    const std::vector<std::string> sides = split(item, '=');
    if (sides.size() != 2) throw Error(Failure::usage, fmt::format("{} takes NAME=VALUE, not '{}'", flag, item));
    const uint64_t number = parse_count(sides[1]);
    if (number > UINT32_MAX) throw Error(Failure::usage, fmt::format("{} {}: the most is {}", flag, item, UINT32_MAX));
    values[sides[0]] = uint32_t(number);
  }
  return values;
}

Limits read_limits(const Arguments& arguments) {
  struct Limit {
    std::string_view name;
    void (*set)(Limits&, uint32_t);
  };
  static constexpr std::array<Limit, 8> table{{
      {"groups", [](Limits& limits, uint32_t n) { limits.groups.fill(n); }},
      {"threads", [](Limits& limits, uint32_t n) { limits.threads = n; }},
      {"shared", [](Limits& limits, uint32_t n) { limits.shared_bytes = n; }},
      {"binding", [](Limits& limits, uint32_t n) { limits.binding_bytes = n; }},
      {"uniform", [](Limits& limits, uint32_t n) { limits.uniform_bytes = n; }},
      {"texels", [](Limits& limits, uint32_t n) { limits.texels = n; }},
      {"allocation", [](Limits& limits, uint32_t n) { limits.allocation_bytes = n; }},
      {"image", [](Limits& limits, uint32_t n) { limits.image_side = n; }},
  }};
  Limits limits = Limits::none();
  for (const auto& [wanted, number] : read_assignments(arguments, "--limit")) {
    if (number == 0) throw Error(Failure::usage, "--limit " + wanted + " must be at least 1");
    find_named(table, wanted, "limit", [](const Limit& limit) { return limit.name; }).set(limits, number);
  }
  return limits;
}

Invocation read_invocation(const Arguments& arguments) {
  return {arguments.line, join(arguments.list("--limit"), ","), join(arguments.list("--set"), ","),
          spell_flags(arguments, {"--device", "--subgroup", "--limit"})};
}

}  // namespace

Flags machine_flags(const std::string& routes) {
  std::string bare = routes;
  std::erase(bare, ' ');
  const std::vector<std::string> names = split(bare, ',');
  return {{"--route", "LIST", "Of " + routes + " (default: every available one)", names},
          {"--device", "GPU", "A number from `doctor`, a UUID, or part of a name; sim for the simulator", {"sim"}},
          {"--subgroup", "N", "The shaders' subgroup width on the simulator: 4, 8, 16, 32 (the default) or 64"},
          {"--limit", "NAME=N,...",
           "Lower a device limit: groups, threads, shared, binding, uniform, texels, allocation, image"},
          {"--validate", "", "Run Vulkan's validation layer; any message fails the run"}};
}

MachineRequest read_machine(const Arguments& arguments) {
  MachineRequest request{.device = arguments.text("--device").value_or(""),
                         .imposed = read_limits(arguments),
                         .validate = arguments.has("--validate")};
  for (const std::string& route : arguments.list("--route")) add_once(request.routes, parse_route(route));
  request.subgroup_width = uint32_t(arguments.integer("--subgroup", 4, 64).value_or(0));
  if (arguments.has("--subgroup") && !std::has_single_bit(request.subgroup_width)) {
    throw Error(Failure::usage, "--subgroup takes 4, 8, 16, 32 or 64");
  }
  return request;
}

WorkerOptions read_worker(const Arguments& arguments) {
  WorkerOptions worker{std::filesystem::read_symlink("/proc/self/exe")};
  worker.timeout = arguments.real("--timeout").value_or(worker.timeout);
  if (worker.timeout <= 0) throw Error(Failure::usage, "--timeout: it must be more than 0");
  return worker;
}

std::vector<std::string> algorithm_names() { return map_each(algorithms(), &Algorithm::name); }

std::vector<const Algorithm*> read_algorithms(const Arguments& arguments) {
  std::vector<const Algorithm*> chosen;
  for (const std::string& word : arguments.positionals) {
    for (const std::string& wanted : split(word, ',')) add_once(chosen, &find_algorithm(wanted));
  }
  return chosen;
}

Flags variant_flags() {
  std::vector<std::string> names{"all"};
  for (const Algorithm& algorithm : algorithms()) {
    for (const Variant& variant : algorithm.variants) add_once(names, variant.name);
  }
  return {{"--variant", "LIST|all", "Which kernels; `twinbench list` names them", names}};
}

std::vector<const Variant*> read_variants(const Arguments& arguments, const Algorithm& algorithm,
                                          const std::vector<const Algorithm*>& among, const std::string& fallback) {
  CaseRequest{.variants = arguments.list("--variant")}.validate(among);
  return select_variants(algorithm, arguments.list("--variant"), fallback);
}

Flags data_flags() {
  return {{"--type", "LIST", "Of i32, u32, i64, u64, f32, f64; for matmul, also f16",
           split("i32,u32,i64,u64,f32,f64,f16", ',')},
          {"--size", "LIST", "Such as 1000003, 2^24, 2^31+1, 4096x4096, 2^10..2^28 or 2^10..2^28:4"},
          {"--input", "LIST", "Of uniform (the default), narrow, sorted, reversed, equal, skewed, special",
           split("uniform,narrow,sorted,reversed,equal,skewed,special", ',')},
          {"--seed", "N", "For the generated data (default 1)"}};
}

uint64_t read_seed(const Arguments& arguments) { return arguments.integer("--seed").value_or(1); }

Flags option_flags(bool own_data) {
  Flags flags;
  for (const OptionInfo* option : all_options()) {
    if (own_data && option->with_own_data == WithOwnData::implied) continue;
    flags.push_back({fmt::format("--{}", option->name), std::string(option->placeholder),
                     fmt::format("{}: {}", join(algorithms_with(*option), ", "), option->help)});
  }
  return flags;
}

OptionTexts read_options(const Arguments& arguments, const std::vector<const Algorithm*>& among) {
  OptionTexts texts;
  for (const OptionInfo* option : all_options()) {
    const std::string flag = fmt::format("--{}", option->name);
    if (!arguments.has(flag)) continue;
    const OptionValue& kind = option->fallback;
    const bool is_list = std::holds_alternative<Op>(kind) || std::holds_alternative<std::array<double, 2>>(kind);
    texts[flag.substr(2)] = std::holds_alternative<bool>(kind) ? "true"
                            : is_list                          ? join(arguments.list(flag), ",")
                                                               : arguments.text(flag).value_or("");
  }
  if (!among.empty()) require_options_apply(texts, among);
  return texts;
}

Flags setting_flags() { return {{"--set", "NAME=N,...", "Launch settings; `twinbench list ALGORITHM` names them"}}; }

Tuning read_settings(const Arguments& arguments) { return read_assignments(arguments, "--set"); }

Flags tuning_flags() {
  return {{"--tuning", "FILE|none", "The settings that `tune` saved (default: ~/.config/twinbench/tuning.json)"}};
}

Flags timing_flags() {
  const TimingOptions defaults;
  return {{"--hot", "", "Leave L2 warm between samples"},
          {"--max-time", "SECONDS", fmt::format("The cap on sampling each figure (default {})", defaults.max_seconds)},
          {"--precision", "PERCENT",
           fmt::format("Stop once the median is known this closely (default {:g})", 100 * defaults.precision)}};
}

TimingOptions read_timing(const Arguments& arguments) {
  TimingOptions options{.hot = arguments.has("--hot")};
  options.max_seconds = arguments.real("--max-time").value_or(options.max_seconds);
  if (const auto percent = arguments.real("--precision")) options.precision = *percent / 100;
  if (options.max_seconds < 0) throw Error(Failure::usage, "--max-time cannot be negative");
  if (options.precision < 0) throw Error(Failure::usage, "--precision cannot be negative");
  return options;
}

CaseRequest read_cases(const Arguments& arguments) {
  CaseRequest request{.algorithms = read_algorithms(arguments),
                      .variants = arguments.list("--variant"),
                      .seed = read_seed(arguments),
                      .options = read_options(arguments),
                      .machine = read_machine(arguments),
                      .tuning_file = arguments.text("--tuning"),
                      .settings = read_settings(arguments),
                      .invocation = read_invocation(arguments)};
  for (const std::string& type : arguments.list("--type")) add_once(request.types, parse_task_type(type));
  for (const std::string& input : arguments.list("--input")) request.distributions.push_back(parse_distribution(input));
  for (const std::string& sizes : arguments.list("--size")) {
    for (const Shape& shape : parse_sizes(sizes)) add_once(request.sizes, shape);
  }
  return request;
}

void record_command(MachineInfo& machine, const Arguments& arguments) { read_invocation(arguments).record(machine); }

std::string spell_flags(const Arguments& arguments, const std::vector<std::string>& flags) {
  std::string text;
  for (const std::string& flag : flags) {
    if (arguments.has(flag)) text += fmt::format(" {} {}", flag, quoted_for_shell(join(arguments.flags.at(flag), ",")));
  }
  return text;
}

}  // namespace twinbench
