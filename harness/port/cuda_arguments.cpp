#include "harness/port/cuda_arguments.hpp"

#include <fmt/core.h>

#include <cstring>

namespace twinbench::port {
namespace {

using compile::CudaField, compile::CudaKernel, compile::CudaParameter, compile::CudaVariable;

/// One for each number. A very long array is cut short.
std::vector<compile::Member> numbers_of(const std::vector<CudaField>& fields) {
  std::vector<compile::Member> members;
  for (const CudaField& field : fields) {
    for (uint32_t i = 0; i < std::min(field.count, 4096U); ++i) {
      members.push_back({field.name, field.type, field.offset + i * size_of(field.type)});
    }
  }
  return members;
}

BufferArgument cuda_handle(const CallSite& call, const ArgumentSpec& argument) {
  if (argument.buffer.empty()) return {View{}, Access::address};
  const PassedBuffer buffer = look_up(call, argument);
  mark_read(call, buffer);
  if (argument.kind == ArgumentSpec::pointer) return {buffer.view, Access::address};
  return image_argument(call, argument, Api::cuda, argument.sampling.read_normalised);
}

CudaField::Kind field_kind(const ArgumentSpec& argument) {
  if (argument.kind == ArgumentSpec::texture) return CudaField::texture;
  if (argument.kind == ArgumentSpec::surface) return CudaField::surface;
  return argument.kind == ArgumentSpec::pointer || argument.kind == ArgumentSpec::null ? CudaField::pointer
                                                                                       : CudaField::number;
}

/// Any handle may be null, and any 64-bit integer may hold a handle.
bool suits(const PackedValue& value, CudaField::Kind wanted, std::optional<Type> type) {
  if (wanted == CudaField::number) return !type || same_bits(value.type, *type);
  const bool is_null = value.argument->buffer.empty() && same_bits(value.type, Type::u64) && value.bits == 0;
  return is_null || field_kind(*value.argument) == wanted;
}

const char* kind_advice(CudaField::Kind kind) {
  return std::array{"", "a pointer", R"(a texture ({ texture = "..." }))", R"(a surface ({ surface = "..." }))"}.at(
      kind);
}

/// A parameter's or a variable's bytes. `most_bytes` exceeds one element for an array, which may be given in part.
ValueArgument cuda_value(const CallSite& call, const ArgumentSpec& argument, const compile::Element& element,
                         const std::vector<CudaField>& fields, uint64_t most_bytes, const std::string& about) {
  Packer packer{call.scope, Api::cuda};
  packer.add(argument);
  ValueArgument result{std::vector<std::byte>(packer.size)};
  const uint32_t stride = element.stride != 0 ? element.stride : uint32_t(most_bytes);
  bool fits = stride != 0 && packer.size <= most_bytes && packer.size % stride == 0;
  for (const PackedValue& value : packer.values) {
    value.store(result.bytes, value.offset);
    if (!value.argument->buffer.empty()) result.handles.emplace_back(value.offset, cuda_handle(call, *value.argument));
    fits = fits && suits(value, CudaField::number, element.type);
    if (!fits) continue;
    const auto field = std::ranges::find(fields, value.offset % stride, &CudaField::offset);
    if (field == fields.end()) continue;
    if (field->type == Type::bf16 && is_float(value.type) && value.type != Type::bf16) fits = false;
    if (suits(value, field->kind, {})) continue;
    call.disagree(value.argument->place,
                  fmt::format("{}{} is {}, but args gives it {}", field->name.empty() ? "" : field->name + " in ",
                              about, kind_advice(field->kind), describe(*value.argument)));
  }
  if (!fits) {
    call.disagree(argument.place,
                  fmt::format("{} is {} ({}), but args gives it {} ({})", about, describe(element),
                              counted(most_bytes, "byte"), describe(argument), counted(packer.size, "byte")));
  }
  return result;
}

Argument cuda_argument(const CallSite& call, const ArgumentSpec& argument, const CudaParameter& parameter,
                       const std::string& about, CudaElements& elements) {
  const CudaField::Kind wanted = parameter.pointer   ? CudaField::pointer
                                 : parameter.texture ? CudaField::texture
                                 : parameter.surface ? CudaField::surface
                                                     : CudaField::number;
  if (wanted == CudaField::number && argument.kind != ArgumentSpec::pointer) {
    return cuda_value(call, argument, parameter.element, parameter.fields, parameter.element.stride, about);
  }
  Packer packer{call.scope, Api::cuda};
  packer.add(argument);
  if (wanted == CudaField::number || packer.values.size() != 1 || !argument.members.empty() ||
      !suits(packer.values[0], wanted, {})) {
    call.disagree(argument.place,
                  fmt::format("{} is {}, but args gives it {}", about,
                              wanted == CudaField::number ? describe(parameter.element) : kind_advice(wanted),
                              describe(argument)));
  } else if (argument.kind == ArgumentSpec::pointer) {
    check_element(call, argument, parameter.element, numbers_of(parameter.fields), about);
    elements[argument.buffer] = parameter.element;
  }
  return cuda_handle(call, argument);
}

/// The bytes that a variable starts with, from its declaration in the PTX. Nothing if they include an address.
std::optional<std::vector<std::byte>> initial_bytes(const CudaKernel& kernel, const CudaVariable& variable) {
  std::vector<std::byte> bytes(variable.bytes);
  for (std::string line : split(kernel.ptx, '\n')) {
    const size_t equals = line.find(" = ");
    if (equals == std::string::npos || !line.starts_with('.')) continue;
    // .global .align 4 .b8 name[8] = {1, 0, 0, 0, 2};
    const Names head = split(line.substr(0, std::min(equals, line.find('['))), ' ');
    if (head.size() < 3 || head.back() != variable.symbol) continue;
    const size_t width = std::strtoul(head[head.size() - 2].c_str() + 2, nullptr, 10) / 8;
    line.erase(0, equals + 3);
    std::erase_if(line, [](char c) { return std::string_view("{}; ").find(c) != std::string_view::npos; });
    size_t at = 0;
    for (const std::string& item : split(line, ',')) {
      const bool float_bits = item.starts_with("0f") || item.starts_with("0d");
      char* end = nullptr;
      const uint64_t bits = std::strtoull(item.c_str() + (float_bits ? 2 : 0), &end, float_bits ? 16 : 0);
      if (*end != 0 || width > sizeof bits || at + width > bytes.size()) return {};
      std::memcpy(&bytes[at], &bits, width);
      at += width;
    }
  }
  return bytes;
}

}  // namespace

std::vector<Argument> cuda_arguments(const CallSite& call, const CudaKernel& kernel, CudaElements& elements) {
  std::vector<const ArgumentSpec*> given;
  for (const ArgumentSpec& argument : call.spec.arguments) {
    if (argument.variable.empty()) given.push_back(&argument);
  }
  if (given.size() != kernel.parameters.size()) {
    Names list;
    for (const CudaParameter& parameter : kernel.parameters) {
      list.push_back(describe(parameter.element) + (parameter.pointer ? "* " : " ") + parameter.name);
    }
    call.disagree(given.empty() ? call.spec.place : given[0]->place,
                  fmt::format("args has {}, but the CUDA kernel {} takes {}: {}", counted(given.size(), "argument"),
                              kernel.name, list.size(), listed(list)));
    return {};
  }
  std::vector<Argument> arguments;
  for (size_t i = 0; i < given.size(); ++i) {
    const CudaParameter& parameter = kernel.parameters[i];
    const std::string about = fmt::format("parameter {}{} of the CUDA kernel {}", i + 1,
                                          parameter.name.empty() ? "" : " (" + parameter.name + ")", kernel.name);
    check_order(call, *given[i], parameter, kernel.parameters);
    arguments.push_back(cuda_argument(call, *given[i], parameter, about, elements));
  }
  return arguments;
}

void CudaVariables::set(const CallSite& call, const ArgumentSpec& argument, const CudaKernel& kernel) {
  Names known;
  std::vector<const CudaVariable*> meant;
  for (const CudaVariable& variable : kernel.variables) {
    known.push_back(variable.name);
    if (variable.name.ends_with("::" + argument.variable)) meant.push_back(&variable);
  }
  const auto exact = std::ranges::find(kernel.variables, argument.variable, &CudaVariable::name);
  if (exact != kernel.variables.end()) meant = {&*exact};
  if (meant.size() != 1) return call.disagree(argument.place, unknown("variable", argument.variable, known));

  const CudaVariable& variable = *meant[0];
  const std::string about = "the variable " + variable.name;
  auto& setting = settings_[{call.spec.file, variable.name}];
  const bool is_pointer = variable.fields.size() == 1 && variable.fields[0].kind == CudaField::pointer;
  if (argument.kind == ArgumentSpec::pointer && !is_pointer) {
    const PassedBuffer buffer = look_up(call, argument);
    if (buffer.view.bytes > variable.bytes) {
      call.disagree(argument.place, fmt::format("{} has {}, but {} holds {}", argument.buffer,
                                                counted(buffer.view.bytes, "byte"), about, variable.bytes));
    }
    check_element(call, argument, variable.element, numbers_of(variable.fields), about);
    mark_read(call, buffer);
    setting = buffer.view;
    return;
  }
  // A pointer variable's element says nothing of the value that it takes.
  const compile::Element element = is_pointer ? compile::Element{{}, 8, 8} : variable.element;
  ValueArgument given = cuda_value(call, argument, element, variable.fields, variable.bytes, about);
  if (variable.constant || !given.handles.empty()) {
    setting = std::move(given);
    return;
  }
  given.bytes.resize(std::max<uint64_t>(given.bytes.size(), variable.bytes));
  setting = call.keep(given.bytes);
}

std::vector<ModuleVariable> CudaVariables::for_launch(const CallSite& call, const CudaKernel& kernel) {
  for (const ArgumentSpec& argument : call.spec.arguments) {
    if (!argument.variable.empty()) set(call, argument, kernel);
  }
  std::vector<ModuleVariable> used;
  for (const CudaVariable& variable : kernel.variables) {
    if (!variable.read && !variable.written) continue;
    const Key key{call.spec.file, variable.name};
    const bool written = variable.written && !variable.constant;
    if (written) written_.insert(key);
    if (const auto setting = settings_.find(key); setting != settings_.end()) {
      used.push_back({variable.symbol, setting->second, written});
    } else {
      early_uses_[key].push_back({call.program.dispatches.size() - 1, &call.spec, &kernel, &variable});
    }
  }
  return used;
}

void CudaVariables::finish(const SizedPair& sized, Program& program, Names& disagreements) {
  for (const auto& [key, uses] : early_uses_) {
    const EarlyUse& first = uses[0];
    const CudaVariable& variable = *first.variable;
    std::set<std::string> notes;
    const CallSite call{sized, sized.launches[first.launch], sized.sizes, *first.spec, program, disagreements, notes};
    if (!variable.initialised && !written_.contains(key)) {
      call.disagree(
          first.spec->place,
          fmt::format(R"({0} reads {1} {2}, which nothing has set. Add it to args, as {{ f32 = 1, variable = )"
                      R"("{2}" }} or {{ buffer = "...", variable = "{2}" }})",
                      first.kernel->name, variable.constant ? "__constant__" : "__device__", variable.name));
      continue;
    }
    // One that never changes can stay in its module.
    if (!written_.contains(key) && !settings_.contains(key)) continue;
    const auto bytes = initial_bytes(*first.kernel, variable);
    if (!bytes) {
      call.disagree(first.spec->place, "the variable " + variable.name +
                                           " starts as an address and then changes, so args must give its first value");
      continue;
    }
    const View view = call.keep(*bytes);
    for (const EarlyUse& use : uses) {
      if (auto& dispatch = program.dispatches[use.launch]) {
        dispatch->variables.push_back({use.variable->symbol, view, use.variable->written && !variable.constant});
      }
    }
  }
  program.changes_uniforms = !written_.empty() && !program.uniforms.empty();
}

}  // namespace twinbench::port
