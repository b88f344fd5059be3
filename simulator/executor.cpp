// A plan's dispatches as the simulator's launches.
#include <algorithm>
#include <bit>
#include <cstring>

#include "params/common.h"
#include "simulator/device.hpp"
#include "simulator/ptx/ptx.hpp"
#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench::sim {
namespace {

/// For each of a shader's bindings, the position of its argument, which is also its index among the launch's bindings.
std::map<uint32_t, uint32_t> binding_indices(const Dispatch& dispatch) {
  std::map<uint32_t, uint32_t> indices;
  uint32_t next = 0;
  for (uint32_t i = 0; i < dispatch.arguments.size(); ++i) {
    const auto* buffer = std::get_if<BufferArgument>(&dispatch.arguments[i]);
    if (buffer == nullptr || buffer->access == Access::address) continue;
    next = buffer->binding.value_or(next);
    indices[next++] = i;
  }
  return indices;
}

LoweredShader lower_shader(const Dispatch& dispatch, const KernelCode& code, SpirvOptions options) {
  const Kernel& kernel = dispatch.kernel;
  options.entry = code.entry;
  options.name = kernel.name;
  for (uint32_t i = 0; i < kernel.constants.size(); ++i) {
    options.constants[code.constant_ids.empty() ? i : code.constant_ids.at(i)] = kernel.constants[i];
  }
  if (!kernel.code) {
    options.constants[SUBGROUP_WIDTH_ID] = options.subgroup_width;
    options.constants[LANES_IN_ORDER_ID] = options.subgroup_width == 32 ? 1 : 0;  // so that both ways are run
    options.constants[COUNTED_ID] = dispatch.is_counted() ? 1 : 0;
  }
  std::vector<uint32_t> words(code.binary.size() / 4);
  std::memcpy(words.data(), code.binary.data(), 4 * words.size());
  return lower_spirv(words, options);
}

Texture texture_of(const BufferArgument& buffer) {
  const auto& [format, width, height, sampling] = buffer.image;
  const int size_class = std::countr_zero(size_of(format.type));
  Texture made{.type = format.type == Type::f16 ? Scalar::f16
                       : format.type == Type::f32
                           ? Scalar::f32
                           : Scalar(int(is_signed_integer(format.type) ? Scalar::s8 : Scalar::u8) + size_class),
               .channels = format.channels,
               .normalised = format.normalised,
               .size = {uint32_t(buffer.view.bytes / format.bytes()), 1}};
  if (!buffer.is_image()) return made;
  made.size = {width, height};
  made.linear = sampling.filter == Filter::linear;
  made.normalised_coordinates = sampling.normalised_coordinates;
  made.edges = {Texture::Edge(sampling.edges[0]), Texture::Edge(sampling.edges[1])};
  return made;
}

void place_bytes(std::vector<std::byte>& bytes, uint64_t offset, const std::vector<std::byte>& value) {
  bytes.resize(std::max(bytes.size(), offset + value.size()));
  std::ranges::copy(value, bytes.begin() + std::ptrdiff_t(offset));
}

std::vector<std::byte> bytes_of_address(Address address) { return std::get<ValueArgument>(value(address)).bytes; }

}  // namespace

/// Gives a launch its parameters and its bindings.
class SimulatedDevice::BoundLaunch {
 public:
  BoundLaunch(SimulatedDevice& device, const Dispatch& dispatch, const twinbench::Memory& memory)
      : kernel(device.lowered(dispatch)),
        launch{.grid = dispatch.grid,
               .block = dispatch.block,
               .subgroup_width = device.width_for(dispatch),
               .dynamic_shared_bytes = dispatch.dynamic_shared_bytes},
        device_(device),
        dispatch_(dispatch),
        memory_(memory) {
    kernel.program.language == Language::cuda ? bind_cuda() : bind_shader();
  }

  /// Returns the variables that a kernel may have changed to the views that they came from.
  void copy_back() const {
    for (const auto& [storage, region] : written_) {
      device_.memory_of(region).copy_from(*storage, 0, region.offset, region.bytes);
    }
  }

  const LoweredShader& kernel;
  Launch launch;

 private:
  /// Adds a binding, which is unused for an empty view, and returns the address of the view's start.
  Address bind(const BufferArgument& buffer) {
    const Address start = binding_address(uint32_t(launch.bindings.size()));
    Binding& binding = launch.bindings.emplace_back();
    if (buffer.view.bytes == 0) return 0;
    const Region region = memory_.resolve(buffer.view);
    binding = {&device_.memory_of(region), region.offset, region.bytes};
    if (buffer.is_image() || buffer.access == Access::texture) binding.texture = texture_of(buffer);
    const DeclaredArray* array = device_.array_at(region);
    if (array == nullptr) return start;
    const uint64_t before = region.offset - array->region.offset;
    // A user's pointer may be indexed back to the start of its array. A built-in kernel must keep to its view.
    const bool whole = dispatch_.kernel.code && buffer.access == Access::address;
    binding.name =
        array->name + (whole || before == 0 ? "" : "+" + std::to_string(before / std::max(array->element_bytes, 1U)));
    binding.element_bytes = array->element_bytes;
    if (buffer.access != Access::uniform) binding.bytes = std::min(binding.bytes, array->region.bytes - before);
    if (!whole) return start;
    binding.offset = array->region.offset;
    binding.bytes = array->region.bytes;
    return start + before;
  }

  std::vector<std::byte> bytes_with_handles(const ValueArgument& value) {
    std::vector<std::byte> bytes = value.bytes;
    for (const auto& [offset, buffer] : value.handles) place_bytes(bytes, offset, bytes_of_address(bind(buffer)));
    return bytes;
  }

  void bind_shader() {
    for (const Argument& argument : dispatch_.arguments) {
      const uint64_t end = launch.parameters.size();
      if (const auto* value = std::get_if<ValueArgument>(&argument)) {
        place_bytes(launch.parameters, round_up(end, value->alignment), value->bytes);
        launch.bindings.emplace_back();
        continue;
      }
      const auto& buffer = std::get<BufferArgument>(argument);
      const Address start = bind(buffer);
      if (buffer.access == Access::address) place_bytes(launch.parameters, round_up(end, 8), bytes_of_address(start));
    }
    launch.parameters.resize(round_up(launch.parameters.size(), 4));
    for (const auto& [index, view] : kernel.views) {
      // Histories are compared by the arrays' declared names. A finding uses the shader's own.
      if (device_.controls.history == nullptr) launch.bindings[index].name = view.name;
      launch.bindings[index].element_bytes = view.element_bytes;
    }
  }

  void bind_cuda() {
    const std::vector<Parameter>& parameters = kernel.program.parameters;
    size_t next = 0;
    for (const Argument& argument : dispatch_.arguments) {
      const auto* buffer = std::get_if<BufferArgument>(&argument);
      if (buffer != nullptr && buffer->access == Access::uniform && parameters.size() < dispatch_.arguments.size()) {
        uniform_ = {"", buffer->view};
        continue;
      }
      if (next == parameters.size())
        throw Error(Failure::usage, dispatch_.kernel.label() + " is given too many arguments");
      std::vector<std::byte> bytes =
          buffer != nullptr ? bytes_of_address(bind(*buffer)) : bytes_with_handles(std::get<ValueArgument>(argument));
      bytes.resize(parameters[next].bytes);
      place_bytes(launch.parameters, parameters[next++].offset, bytes);
    }
    for (const Variable& variable : kernel.program.variables) {
      if (variable.space == Space::global || variable.space == Space::constant) bind_variable(variable);
    }
  }

  void bind_variable(const Variable& variable) {
    const auto given = std::ranges::find(dispatch_.variables, variable.symbol, &ModuleVariable::symbol);
    const ModuleVariable* setting = given != dispatch_.variables.end() ? &*given : nullptr;
    if (uniform_ && variable.space == Space::constant && variable.initial.empty()) setting = &*uniform_;
    const auto [entry, added] = device_.variables_.try_emplace(&variable, variable.bytes);
    sim::Memory& storage = entry->second;
    if (added) {
      std::vector<std::byte> initial = variable.initial;
      initial.resize(variable.bytes);
      storage.write(0, initial);
    }
    if (const View* view = setting != nullptr ? std::get_if<View>(&setting->contents) : nullptr) {
      Region region = memory_.resolve(*view);
      region.bytes = std::min(region.bytes, variable.bytes);
      storage.copy_from(device_.memory_of(region), region.offset, 0, region.bytes);
      if (setting->written) written_.emplace_back(&storage, region);
    } else if (setting != nullptr) {
      const std::vector<std::byte> bytes = bytes_with_handles(std::get<ValueArgument>(setting->contents));
      storage.write(0, std::span(bytes).first(std::min(bytes.size(), variable.bytes)));
    }
    launch.bindings.push_back(
        {.memory = &storage, .bytes = variable.bytes, .name = variable.name, .variable = variable.address});
  }

  SimulatedDevice& device_;
  const Dispatch& dispatch_;
  const twinbench::Memory& memory_;
  std::optional<ModuleVariable> uniform_;  ///< What a built-in kernel takes in its `__constant__` array.
  std::vector<std::pair<const sim::Memory*, Region>> written_;
};

class SimulatedDevice::PreparedPlan final : public Prepared {
 public:
  PreparedPlan(SimulatedDevice& device, Plan plan, twinbench::Memory memory)
      : device_(device), plan_(std::move(plan)), memory_(std::move(memory)) {}

  void run() override {
    for (const twinbench::Step& step : plan_.steps) {
      if (step.only_for && !step.only_for->holds(word_at(step.only_for->count))) continue;
      if (!device_.launch(std::get<Dispatch>(step.work), memory_)) return;
    }
  }
  [[nodiscard]] std::vector<KernelResources> resources() const override { return {}; }

 private:
  [[nodiscard]] uint32_t word_at(View view) const {
    uint32_t word = 0;
    device_.download(&word, memory_.resolve(view));
    return word;
  }

  SimulatedDevice& device_;
  Plan plan_;
  twinbench::Memory memory_;
};

uint32_t SimulatedDevice::width_for(const Dispatch& dispatch) const {
  if (capabilities_.api == Api::cuda || !dispatch.kernel.code) return capabilities_.subgroup_width;
  return dispatch.subgroup_width != 0 ? dispatch.subgroup_width : controls.subgroup_width;
}

const LoweredShader& SimulatedDevice::lowered(const Dispatch& dispatch) {
  const Kernel& kernel = dispatch.kernel;
  const bool cuda = capabilities_.api == Api::cuda;
  const bool optimised = cuda && controls.optimised;
  SpirvOptions options{.subgroup_width = width_for(dispatch)};
  if (!cuda) options.bindings = binding_indices(dispatch);
  return kernels_.get({kernel.code, kernel.label() + (!cuda && dispatch.is_counted() ? ", counted" : ""),
                       kernel.constants, options.bindings, options.subgroup_width, optimised},
                      [&] {
                        const auto code = code_source(kernel, optimised);
                        if (!cuda) return lower_shader(dispatch, *code, options);
                        const std::string_view text(reinterpret_cast<const char*>(code->binary.data()),
                                                    code->binary.size());
                        return LoweredShader{lower_ptx(text.substr(0, text.find('\0')), {code->entry})};
                      });
}

void SimulatedDevice::compile(const Plan& plan) {
  for (const twinbench::Step& step : plan.steps) {
    const auto* dispatch = std::get_if<Dispatch>(&step.work);
    if (dispatch == nullptr) throw Error(Failure::unsupported, step.label() + " does not run on the simulator");
    const uint32_t width = width_for(*dispatch);
    if (lowered(*dispatch).uses_subgroups && !dispatch->kernel.code && dispatch->block[0] % width != 0) {
      throw Error(Failure::unsupported, step.label() + " needs whole subgroups of " + std::to_string(width) +
                                            " lanes, and has " + std::to_string(dispatch->block[0]) + " threads");
    }
  }
}

std::unique_ptr<Prepared> SimulatedDevice::prepare(const Plan& plan, const twinbench::Memory& memory) {
  compile(plan);
  const auto zeros = [this](uint64_t bytes) {
    Buffer buffer = allocate(bytes);
    upload(buffer.region(), std::vector<std::byte>(bytes).data());
    return buffer;
  };
  return std::make_unique<PreparedPlan>(*this, plan, memory.keeping(plan, zeros));
}

bool SimulatedDevice::launch(const Dispatch& dispatch, const twinbench::Memory& memory) {
  BoundLaunch bound(*this, dispatch, memory);
  Launch& settings = bound.launch;
  settings.check_races = controls.check_races;
  settings.count = controls.count;
  settings.count_work = controls.count_work;
  settings.budget = controls.budget;
  settings.progress = controls.progress;
  settings.watch_shared = controls.watch_shared;
  settings.group_seconds = controls.group_seconds;
  settings.deadline = controls.deadline;
  settings.history = controls.history;
  Outcome outcome = run(bound.kernel.program, settings);
  bound.copy_back();

  for (Finding& finding : outcome.findings) add_finding(record_.findings, std::move(finding));
  record_.counts.insert(record_.counts.end(), outcome.counts.begin(), outcome.counts.end());
  record_.printed += outcome.printed;
  record_.groups_run += outcome.groups_run;
  record_.instructions += outcome.instructions;
  record_.lane_instructions += outcome.lane_instructions;
  record_.partial = record_.partial || outcome.partial;
  if (outcome.ending == Ending::finished) return true;
  record_.ending = outcome.ending;
  if (outcome.ending == Ending::stopped) return false;
  const SourceLine& place = outcome.ended_at;
  throw Error(Failure::device,
              (place.line != 0 ? place.file + ":" + std::to_string(place.line) + ": " : "") + outcome.reason);
}

}  // namespace twinbench::sim
