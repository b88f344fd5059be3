#include "harness/port/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "twinbench/plan_builder.hpp"

namespace twinbench::port {
namespace {

using compile::CudaKernel, compile::CudaParameter, compile::Element, compile::folded_binding, compile::InterfaceBlock,
    compile::Member, compile::Shader;

/// One number of the arguments, or a buffer's address, where a C struct would have it.
struct PackedValue {
  const ArgumentSpec* argument = nullptr;
  Type type = Type::u32;
  uint64_t bits = 0;
  uint32_t offset = 0;
};

/// Lays values out as CUDA C++ lays out a struct. For GLSL, a bool has four bytes and `offset` applies.
struct Packer {
  const Scope& scope;
  Api api;
  std::vector<PackedValue> values;
  uint32_t size = 0;

  [[nodiscard]] Type stored(Type type) const { return api == Api::vulkan && type == Type::boolean ? Type::u32 : type; }

  [[nodiscard]] uint32_t alignment(const Field& field) const {
    const auto count = uint32_t(field.components.size());
    return std::min(16U, size_of(stored(field.type)) * (count == 2 || count == 4 ? count : 1));
  }

  void add(const ArgumentSpec& argument) {
    uint32_t widest = argument.by_address ? 8 : 1;
    for (const Field& field : argument.fields) widest = std::max(widest, alignment(field));
    size = uint32_t(round_up(size, widest));
    if (argument.by_address) values.push_back({&argument, Type::u64, 0, std::exchange(size, size + 8)});
    for (const Field& field : argument.fields) {
      size = api == Api::vulkan && field.offset ? *field.offset : uint32_t(round_up(size, alignment(field)));
      for (const Expression& component : field.components) {
        values.push_back({&argument, stored(field.type), component.encode(field.type, scope), size});
        size += size_of(stored(field.type));
      }
    }
    if (argument.is_struct && api == Api::cuda) size = uint32_t(round_up(size, widest));
  }
};

void store(std::vector<std::byte>& bytes, uint32_t offset, const PackedValue& value) {
  bytes.resize(std::max<size_t>(bytes.size(), offset + size_of(value.type)));
  std::memcpy(&bytes[offset], &value.bits, size_of(value.type));
}

std::string describe(const ArgumentSpec& argument) {
  if (!argument.buffer.empty()) return "the buffer " + argument.buffer;
  if (argument.is_struct) return "a struct";
  const Field& field = argument.fields[0];
  if (field.components.size() == 1) return type_name(field.type) + " " + field.components[0].text();
  return fmt::format("{} of {}", field.components.size(), type_name(field.type));
}

std::string describe(const Element& element) {
  if (!element.type) return "a type of " + counted(element.stride, "byte");
  const uint32_t count = element.bytes / size_of(*element.type);
  return (count == 1 ? "" : std::to_string(count) + " of ") + type_name(*element.type);
}

std::string describe_binding(uint32_t folded) {
  constexpr uint32_t per_set = folded_binding(1, 0);
  return (folded < per_set ? "" : fmt::format("set {}, ", folded / per_set)) +
         fmt::format("binding {}", folded % per_set);
}

struct PassedBuffer {
  size_t index;
  const BufferSpec& spec;
  View view;
};

PassedBuffer look_up(const CallSite& call, const ArgumentSpec& argument) {
  const size_t index = call.sized.pair->find_buffer(argument.buffer, argument.place);
  return {index, call.sized.pair->buffers[index], {call.launch.slots[index], 0, call.sized.bytes(index)}};
}

/// Arguments of one type can change places unnoticed, but for their names. `all` are those that the kernel declares.
template <class Declared>
void check_order(const CallSite& call, const ArgumentSpec& argument, const Declared& taker,
                 const std::vector<Declared>& all) {
  const std::string& given = argument.fields.empty() ? argument.buffer : argument.fields[0].components[0].text();
  if (argument.is_struct || given == taker.name || std::ranges::count(all, given, &Declared::name) == 0) return;
  call.suspect(fmt::format("args gives {0} to '{1}', though {2} has its own '{0}'. Is the order right?", given,
                           taker.name, call.spec.file));
}

/// Integers may stand for other data: bytes, packed words, or floats for an atomic. Anything else is a mistake.
void check_element(const CallSite& call, const ArgumentSpec& argument, const Element& element,
                   const std::string& reader) {
  const Type held = look_up(call, argument).spec.type;
  const Type seen = element.type.value_or(held);
  if (seen == held || (seen == Type::boolean && size_of(held) == 1)) return;
  const std::string text =
      fmt::format("{} is {}, but {} has {}", argument.buffer, type_name(held), reader, type_name(seen));
  const bool packing =
      size_of(seen) == 1 || (size_of(held) < 4 && size_of(seen) > size_of(held)) || element.bytes > size_of(seen);
  if (is_float(seen) || (size_of(seen) != size_of(held) && !packing)) {
    call.disagree(argument.place, text);
  } else {
    call.note(text);
  }
}

void check_stride(const CallSite& call, const ArgumentSpec& argument, const InterfaceBlock& block, const Element& array,
                  const CudaElements& cuda_elements) {
  const PassedBuffer buffer = look_up(call, argument);
  const Shape& shape = call.sized.shapes[buffer.index];
  uint64_t stride = shape.size() > 1 ? shape.back() * size_of(buffer.spec.type) : 0;
  std::string whose = "the rows of " + argument.buffer + " have";
  const auto seen = cuda_elements.find(argument.buffer);
  if (seen != cuda_elements.end() && seen->second.stride > (seen->second.type ? size_of(*seen->second.type) : 0)) {
    stride = seen->second.stride;
    whose = "CUDA's elements of " + argument.buffer + " have";
  }
  if (stride == array.stride) return;
  if (array.stride == array.bytes) {
    // Unpadded elements may be a wider or a narrower view of the same data, but hardly one that straddles the others.
    if (stride != 0 && stride % array.stride != 0 && array.stride % stride != 0) {
      call.suspect(fmt::format("{} a stride of {} bytes, but {}[] in {} has a stride of {}", whose, stride, block.name,
                               call.spec.file, array.stride));
    }
    return;
  }
  if (stride == 0 || stride > array.stride) {
    stride = array.bytes;
    whose = argument.buffer + " is packed, at";
  }
  call.disagree(argument.place,
                fmt::format("{} a stride of {} bytes, but {}[] in {} has a stride of {}. Declare the block with "
                            "layout(scalar) from GL_EXT_scalar_block_layout, or pad the elements",
                            whose, stride, block.name, call.spec.file, array.stride));
}

/// Compares values with the members that they fill, in order. Returns false if there is any disagreement.
bool check_members(const CallSite& call, const std::vector<PackedValue>& values, const std::vector<Member>& members,
                   const std::string& block, bool check_offsets) {
  const std::string& place = values.empty() ? call.spec.place : values[0].argument->place;
  if (values.size() != members.size()) {
    Names list;
    for (const Member& member : members) {
      if (list.size() < 16) list.push_back((member.address ? "address" : type_name(member.type)) + " " + member.name);
    }
    call.disagree(place, fmt::format("args has {} for {} of {}, which has {}{}", counted(values.size(), "value"), block,
                                     call.spec.file, members.size(), list.empty() ? "" : ": " + listed(list)));
    return false;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const PackedValue& value = values[i];
    const Member& member = members[i];
    const std::string about = fmt::format("'{}' in {} of {}", member.name, block, call.spec.file);
    check_order(call, *value.argument, member, members);
    std::string text;
    if (member.address && !value.argument->by_address) {
      text = about + R"( is a buffer reference; give it { buffer = "...", address = true })";
    } else if (!same_bits(value.type, member.type)) {
      text = fmt::format("{} is {} ({}), but args gives it {} ({})", about, type_name(member.type),
                         counted(size_of(member.type), "byte"), type_name(value.type),
                         counted(size_of(value.type), "byte"));
    } else if (check_offsets && value.offset != member.offset) {
      text = fmt::format(
          "{} is at offset {}, but args puts {} at offset {}, as a C struct would. Reorder the block, "
          "or give that value offset = {}",
          about, member.offset, describe(*value.argument), value.offset, member.offset);
    }
    if (text.empty()) continue;
    call.disagree(value.argument->place, text);
    return false;
  }
  return true;
}

/// Addresses are known only to the executor, so the bytes around them travel as separate values.
void append_push_constants(const CallSite& call, std::vector<PackedValue> values, std::vector<Argument>& arguments) {
  std::ranges::sort(values, {}, &PackedValue::offset);
  std::vector<std::byte> bytes;
  uint32_t start = 0;
  for (const PackedValue& value : values) {
    if (!value.argument->by_address) {
      store(bytes, value.offset - start, value);
      continue;
    }
    bytes.resize(value.offset - start);
    if (!bytes.empty()) arguments.emplace_back(ValueArgument{std::exchange(bytes, {}), 1});
    arguments.push_back(address(look_up(call, *value.argument).view));
    start = value.offset + 8;
  }
  if (!bytes.empty()) arguments.emplace_back(ValueArgument{bytes, 1});
}

/// Values fill a uniform block at the offsets that the shader chose.
Argument uniform_values(const CallSite& call, const std::vector<PackedValue>& values, const InterfaceBlock& block) {
  std::vector<std::byte> bytes;
  if (check_members(call, values, block.members, "the uniform block " + block.name, false)) {
    for (size_t i = 0; i < values.size(); ++i) store(bytes, block.members[i].offset, values[i]);
  }
  bytes.resize(round_up(bytes.size(), scratch_alignment));
  std::vector<std::byte>& all = call.program.uniforms;
  const bool repeated = all.size() >= bytes.size() && std::equal(bytes.rbegin(), bytes.rend(), all.rbegin());
  if (!repeated) all.insert(all.end(), bytes.begin(), bytes.end());
  const View view{uint32_t(call.sized.buffer_count()), all.size() - bytes.size(), bytes.size()};
  return BufferArgument{view, Access::uniform, block.binding};
}

/// The binding of the uniform block that takes the plain values of a shader without push constants, if it is evident.
std::optional<uint32_t> evident_uniform_block(const CallSite& call, const Shader& shader) {
  const auto& given = call.spec.arguments;
  const auto is_loose = [](const ArgumentSpec& argument) { return argument.buffer.empty() && !argument.binding; };
  if (!shader.push_constants.empty() || std::ranges::none_of(given, is_loose)) return {};
  std::vector<uint32_t> free;
  for (const InterfaceBlock& block : shader.blocks) {
    const auto claims = [&](const ArgumentSpec& argument) {
      return argument.binding && folded_binding(argument.set, *argument.binding) == block.binding;
    };
    if (block.uniform && std::ranges::none_of(given, claims)) free.push_back(block.binding);
  }
  return free.size() == 1 ? std::optional(free[0]) : std::nullopt;
}

Argument bind_buffer(const CallSite& call, const ArgumentSpec& argument, uint32_t binding, const Shader& shader,
                     const CudaElements& cuda_elements, uint64_t binding_limit) {
  const PassedBuffer buffer = look_up(call, argument);
  const std::string where = describe_binding(binding) + " of " + call.spec.file;
  BufferArgument result{buffer.view, Access::storage, binding};
  Names others;
  size_t matches = 0;
  for (const InterfaceBlock& block : shader.blocks) {
    others.push_back(describe_binding(block.binding) + " (" + block.name + ")");
    if (block.binding != binding) continue;
    if (block.uniform) result.access = Access::uniform;
    if (!block.write_only) call.program.read.insert(buffer.index);
    if (block.leading_bytes > buffer.view.bytes) {
      call.disagree(argument.place,
                    fmt::format("{} has {}, but {} at {} needs {}", argument.buffer, counted(buffer.view.bytes, "byte"),
                                block.name, where, block.leading_bytes));
    }
    // Blocks that share a binding view it as several types on purpose.
    if (std::ranges::count(shader.blocks, binding, &InterfaceBlock::binding) == 1 && block.array) {
      check_order(call, argument, block, shader.blocks);
      if (block.leading_bytes == 0) check_element(call, argument, *block.array, block.name + "[] at " + where);
      check_stride(call, argument, block, *block.array, cuda_elements);
    }
    ++matches;
  }
  if (matches == 0) {
    call.disagree(argument.place,
                  fmt::format("{} takes {}, which {} does not declare. It has {}", argument.buffer,
                              describe_binding(binding), call.spec.file, others.empty() ? "none" : listed(others)));
  }
  if (result.access == Access::uniform) {
    result.view.bytes = round_up(result.view.bytes, 16);
  } else if (!shader.asks_length && result.view.bytes <= binding_limit) {
    result.view.bytes = std::min(result.view.bytes + guard_bytes(result.view.bytes), binding_limit);
  }
  return result;
}

}  // namespace

void CallSite::disagree(const std::string& place, const std::string& text) const {
  const std::string line = place + ": " + launch.step->label + ": " + text;
  if (disagreements.size() < 50 && std::ranges::count(disagreements, line) == 0) disagreements.push_back(line);
}

void CallSite::note(const std::string& text) const { notes.insert(text); }

void CallSite::suspect(const std::string& text) const { program.suspicions.insert(launch.step->label + ": " + text); }

std::vector<Argument> cuda_arguments(const CallSite& call, const CudaKernel& kernel, CudaElements& elements) {
  const auto& given = call.spec.arguments;
  if (given.size() != kernel.parameters.size()) {
    Names list;
    for (const CudaParameter& parameter : kernel.parameters) {
      list.push_back(describe(parameter.element) + (parameter.pointer ? "* " : " ") + parameter.name);
    }
    call.disagree(given.empty() ? call.spec.place : given[0].place,
                  fmt::format("args has {}, but the CUDA kernel {} takes {}: {}", counted(given.size(), "argument"),
                              kernel.name, list.size(), listed(list)));
    return {};
  }
  std::vector<Argument> arguments;
  for (size_t i = 0; i < given.size(); ++i) {
    const ArgumentSpec& argument = given[i];
    const CudaParameter& parameter = kernel.parameters[i];
    const std::string about = fmt::format("parameter {}{} of the CUDA kernel {}", i + 1,
                                          parameter.name.empty() ? "" : " (" + parameter.name + ")", kernel.name);
    check_order(call, argument, parameter, kernel.parameters);
    if (parameter.pointer == argument.buffer.empty()) {
      call.disagree(argument.place,
                    fmt::format("{} is {}, but args gives it {}", about,
                                parameter.pointer ? "a pointer" : describe(parameter.element), describe(argument)));
    } else if (parameter.pointer) {
      check_element(call, argument, parameter.element, about);
      elements[argument.buffer] = parameter.element;
      call.program.read.insert(look_up(call, argument).index);
      arguments.push_back(address(look_up(call, argument).view));
    } else {
      Packer packer{call.scope, Api::cuda};
      packer.add(argument);
      std::vector<std::byte> bytes(packer.size);
      const std::optional<Type> wanted = parameter.element.type;
      bool fits = packer.size == parameter.element.stride;
      for (const PackedValue& value : packer.values) {
        store(bytes, value.offset, value);
        fits = fits && (!wanted || same_bits(value.type, *wanted));
      }
      if (!fits) {
        call.disagree(
            argument.place,
            fmt::format("{} is {} ({}), but args gives it {} ({})", about, describe(parameter.element),
                        counted(parameter.element.stride, "byte"), describe(argument), counted(packer.size, "byte")));
      }
      arguments.emplace_back(ValueArgument{bytes});
    }
  }
  return arguments;
}

std::vector<Argument> glsl_arguments(const CallSite& call, const Shader& shader, const CudaElements& cuda_elements,
                                     uint64_t binding_limit) {
  std::vector<Argument> arguments;
  Packer pushed{call.scope, Api::vulkan};
  std::map<uint32_t, Packer> uniforms;
  std::set<uint32_t> taken;
  const std::optional<uint32_t> evident = evident_uniform_block(call, shader);
  uint32_t next = 0;
  for (const ArgumentSpec& argument : call.spec.arguments) {
    std::optional<uint32_t> binding;
    if (argument.binding) binding = folded_binding(argument.set, *argument.binding);
    if (argument.by_address) call.program.read.insert(look_up(call, argument).index);
    if (argument.buffer.empty() || argument.by_address) {
      if (!binding) binding = evident;
      const bool in_block = binding && !argument.by_address;
      (in_block ? uniforms.try_emplace(*binding, Packer{call.scope, Api::vulkan}).first->second : pushed).add(argument);
      continue;
    }
    next = binding.value_or(next == evident ? next + 1 : next);
    if (!taken.insert(next).second) call.disagree(argument.place, describe_binding(next) + " is given twice");
    arguments.push_back(bind_buffer(call, argument, next++, shader, cuda_elements, binding_limit));
  }
  for (const auto& [binding, packer] : uniforms) {
    const auto block = std::ranges::find(shader.blocks, binding, &InterfaceBlock::binding);
    if (block == shader.blocks.end() || !block->uniform || !taken.insert(binding).second) {
      call.disagree(packer.values[0].argument->place, "values go to " + describe_binding(binding) +
                                                          ", which is not a free uniform block of " + call.spec.file);
    } else {
      arguments.push_back(uniform_values(call, packer.values, *block));
    }
  }
  for (const InterfaceBlock& block : shader.blocks) {
    if (!block.used || taken.contains(block.binding)) continue;
    call.disagree(call.spec.place, fmt::format("{} uses {} at {}, but args gives it nothing", call.spec.file,
                                               block.name, describe_binding(block.binding)));
  }
  // A shader may ask its buffers for the lengths that the CUDA kernel is told.
  if (shader.push_constants.empty() && !pushed.values.empty() && shader.asks_length) {
    call.note(call.spec.file + " has no push constants, so it does not get the values in args");
  } else if (check_members(call, pushed.values, shader.push_constants, "the push-constant block", true)) {
    append_push_constants(call, pushed.values, arguments);
  }
  return arguments;
}

}  // namespace twinbench::port
