#include "harness/port/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "twinbench/plan_builder.hpp"

namespace twinbench::port {
namespace {

/// One number of the arguments, or a buffer's address, where a C struct would have it.
struct Piece {
  const ArgumentSpec* argument = nullptr;
  Scalar type;
  uint64_t bits = 0;
  uint32_t offset = 0;
};

/// Lays values out as CUDA C++ lays out a struct. For GLSL, a bool has four bytes and `offset` applies.
struct Packer {
  const Numbers& numbers;
  Api api;
  std::vector<Piece> pieces;
  uint32_t size = 0;

  [[nodiscard]] Scalar stored(Scalar type) const {
    return api == Api::vulkan && type.kind == 'b' ? Scalar{'u', 4} : type;
  }

  [[nodiscard]] uint32_t alignment(const Field& field) const {
    const auto count = uint32_t(field.components.size());
    return std::min(16U, stored(field.type).bytes * (count == 2 || count == 4 ? count : 1));
  }

  void add(const ArgumentSpec& argument) {
    uint32_t widest = argument.by_address ? 8 : 1;
    for (const Field& field : argument.fields) widest = std::max(widest, alignment(field));
    size = uint32_t(round_up(size, widest));
    if (argument.by_address) pieces.push_back({&argument, {'u', 8}, 0, std::exchange(size, size + 8)});
    for (const Field& field : argument.fields) {
      size = api == Api::vulkan && field.offset ? *field.offset : uint32_t(round_up(size, alignment(field)));
      for (const Expression& component : field.components) {
        pieces.push_back({&argument, stored(field.type), component.encode(field.type, numbers), size});
        size += stored(field.type).bytes;
      }
    }
    if (argument.is_struct && api == Api::cuda) size = uint32_t(round_up(size, widest));
  }
};

void store(std::vector<std::byte>& bytes, uint32_t offset, const Piece& piece) {
  bytes.resize(std::max<size_t>(bytes.size(), offset + piece.type.bytes));
  std::memcpy(&bytes[offset], &piece.bits, piece.type.bytes);
}

std::string describe(const ArgumentSpec& argument) {
  if (!argument.buffer.empty()) return "the buffer " + argument.buffer;
  if (argument.is_struct) return "a struct";
  const Field& field = argument.fields[0];
  if (field.components.size() == 1) return field.type.name() + " " + field.components[0].text();
  return fmt::format("{} of {}", field.components.size(), field.type.name());
}

std::string describe(const Element& element) {
  if (element.scalar.kind == 0) return "a type of " + counted(element.stride, "byte");
  const uint32_t count = element.bytes / element.scalar.bytes;
  return (count == 1 ? "" : std::to_string(count) + " of ") + element.scalar.name();
}

std::string describe_binding(uint32_t folded) {
  constexpr uint32_t per_set = folded_binding(1, 0);
  return (folded < per_set ? "" : fmt::format("set {}, ", folded / per_set)) +
         fmt::format("binding {}", folded % per_set);
}

struct Passed {
  size_t index;
  const BufferSpec& spec;
  View view;
};

Passed look_up(const Call& call, const ArgumentSpec& argument) {
  const size_t index = call.layout.pair->find_buffer(argument.buffer, argument.place);
  return {index, call.layout.pair->buffers[index], {call.launch.slots[index], 0, call.layout.bytes(index)}};
}

/// Arguments of one type can change places unnoticed, but for their names. `all` are those that the kernel declares.
template <class Declared>
void check_order(const Call& call, const ArgumentSpec& argument, const Declared& taker,
                 const std::vector<Declared>& all) {
  const std::string& given = argument.fields.empty() ? argument.buffer : argument.fields[0].components[0].text();
  if (argument.is_struct || given == taker.name || std::ranges::count(all, given, &Declared::name) == 0) return;
  call.suspect(fmt::format("args gives {0} to '{1}', though {2} has its own '{0}'. Is the order right?", given,
                           taker.name, call.spec.file));
}

/// Integers may stand for other data: bytes, packed words, or floats for an atomic. Anything else is a mistake.
void check_element(const Call& call, const ArgumentSpec& argument, const Element& element, const std::string& reader) {
  const Scalar held = look_up(call, argument).spec.type;
  const Scalar seen = element.scalar;
  if (seen.kind == 0 || seen == held || (seen.kind == 'b' && held.bytes == 1)) return;
  const std::string text = fmt::format("{} is {}, but {} has {}", argument.buffer, held.name(), reader, seen.name());
  const bool packing = seen.bytes == 1 || (held.bytes < 4 && seen.bytes > held.bytes) || element.bytes > seen.bytes;
  if (seen.is_float() || (seen.bytes != held.bytes && !packing)) {
    call.disagree(argument.place, text);
  } else {
    call.note(text);
  }
}

void check_stride(const Call& call, const ArgumentSpec& argument, const Block& block, const Element& array,
                  const CudaElements& cuda_elements) {
  const Passed buffer = look_up(call, argument);
  const Shape& shape = call.layout.shapes[buffer.index];
  uint64_t stride = shape.size() > 1 ? shape.back() * buffer.spec.type.bytes : 0;
  std::string whose = "the rows of " + argument.buffer + " have";
  const auto seen = cuda_elements.find(argument.buffer);
  if (seen != cuda_elements.end() && seen->second.stride > seen->second.scalar.bytes) {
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
bool check_members(const Call& call, const std::vector<Piece>& pieces, const std::vector<Member>& members,
                   const std::string& block, bool check_offsets) {
  const std::string& place = pieces.empty() ? call.spec.place : pieces[0].argument->place;
  if (pieces.size() != members.size()) {
    Names list;
    for (const Member& member : members) {
      if (list.size() < 16) list.push_back((member.address ? "address" : member.type.name()) + " " + member.name);
    }
    call.disagree(place, fmt::format("args has {} for {} of {}, which has {}{}", counted(pieces.size(), "value"), block,
                                     call.spec.file, members.size(), list.empty() ? "" : ": " + listed(list)));
    return false;
  }
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    const Member& member = members[i];
    const std::string about = fmt::format("'{}' in {} of {}", member.name, block, call.spec.file);
    check_order(call, *piece.argument, member, members);
    std::string text;
    if (member.address && !piece.argument->by_address) {
      text = about + R"( is a buffer reference; give it { buffer = "...", address = true })";
    } else if (!piece.type.same_bits_as(member.type)) {
      text = fmt::format("{} is {} ({}), but args gives it {} ({})", about, member.type.name(),
                         counted(member.type.bytes, "byte"), piece.type.name(), counted(piece.type.bytes, "byte"));
    } else if (check_offsets && piece.offset != member.offset) {
      text = fmt::format(
          "{} is at offset {}, but args puts {} at offset {}, as a C struct would. Reorder the block, "
          "or give that value offset = {}",
          about, member.offset, describe(*piece.argument), piece.offset, member.offset);
    }
    if (text.empty()) continue;
    call.disagree(piece.argument->place, text);
    return false;
  }
  return true;
}

/// Addresses are known only to the executor, so the bytes around them travel as separate values.
void append_push_constants(const Call& call, std::vector<Piece> pieces, std::vector<Argument>& arguments) {
  std::ranges::sort(pieces, {}, &Piece::offset);
  std::vector<std::byte> bytes;
  uint32_t start = 0;
  for (const Piece& piece : pieces) {
    if (!piece.argument->by_address) {
      store(bytes, piece.offset - start, piece);
      continue;
    }
    bytes.resize(piece.offset - start);
    if (!bytes.empty()) arguments.emplace_back(ValueArgument{std::exchange(bytes, {}), 1});
    arguments.push_back(address(look_up(call, *piece.argument).view));
    start = piece.offset + 8;
  }
  if (!bytes.empty()) arguments.emplace_back(ValueArgument{bytes, 1});
}

/// Values fill a uniform block at the offsets that the shader chose.
Argument uniform_values(const Call& call, const std::vector<Piece>& pieces, const Block& block) {
  std::vector<std::byte> bytes;
  if (check_members(call, pieces, block.members, "the uniform block " + block.name, false)) {
    for (size_t i = 0; i < pieces.size(); ++i) store(bytes, block.members[i].offset, pieces[i]);
  }
  bytes.resize(round_up(bytes.size(), scratch_alignment));
  std::vector<std::byte>& all = call.program.uniforms;
  const bool repeated = all.size() >= bytes.size() && std::equal(bytes.rbegin(), bytes.rend(), all.rbegin());
  if (!repeated) all.insert(all.end(), bytes.begin(), bytes.end());
  const View view{uint32_t(call.layout.buffer_count()), all.size() - bytes.size(), bytes.size()};
  return BufferArgument{view, Access::uniform, block.binding};
}

/// The binding of the uniform block that takes the plain values of a shader without push constants, if it is evident.
std::optional<uint32_t> evident_uniform_block(const Call& call, const Shader& shader) {
  const auto& given = call.spec.arguments;
  const auto is_loose = [](const ArgumentSpec& argument) { return argument.buffer.empty() && !argument.binding; };
  if (!shader.push_constants.empty() || std::ranges::none_of(given, is_loose)) return {};
  std::vector<uint32_t> free;
  for (const Block& block : shader.blocks) {
    const auto claims = [&](const ArgumentSpec& argument) {
      return argument.binding && folded_binding(argument.set, *argument.binding) == block.binding;
    };
    if (block.uniform && std::ranges::none_of(given, claims)) free.push_back(block.binding);
  }
  return free.size() == 1 ? std::optional(free[0]) : std::nullopt;
}

Argument bind_buffer(const Call& call, const ArgumentSpec& argument, uint32_t binding, const Shader& shader,
                     const CudaElements& cuda_elements, uint64_t binding_limit) {
  const Passed buffer = look_up(call, argument);
  const std::string where = describe_binding(binding) + " of " + call.spec.file;
  BufferArgument result{buffer.view, Access::storage, binding};
  Names others;
  size_t matches = 0;
  for (const Block& block : shader.blocks) {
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
    if (std::ranges::count(shader.blocks, binding, &Block::binding) == 1 && block.array) {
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

void Call::disagree(const std::string& place, const std::string& text) const {
  const std::string line = place + ": " + launch.step->label + ": " + text;
  if (disagreements.size() < 50 && std::ranges::count(disagreements, line) == 0) disagreements.push_back(line);
}

void Call::note(const std::string& text) const { notes.insert(text); }

void Call::suspect(const std::string& text) const { program.suspicions.insert(launch.step->label + ": " + text); }

std::vector<Argument> cuda_arguments(const Call& call, const CudaKernel& kernel, CudaElements& elements) {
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
      Packer packer{call.launch.numbers, Api::cuda};
      packer.add(argument);
      std::vector<std::byte> bytes(packer.size);
      const Scalar wanted = parameter.element.scalar;
      bool fits = packer.size == parameter.element.stride;
      for (const Piece& piece : packer.pieces) {
        store(bytes, piece.offset, piece);
        fits = fits && (wanted.kind == 0 || piece.type.same_bits_as(wanted));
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

std::vector<Argument> glsl_arguments(const Call& call, const Shader& shader, const CudaElements& cuda_elements,
                                     uint64_t binding_limit) {
  std::vector<Argument> arguments;
  Packer pushed{call.launch.numbers, Api::vulkan};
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
      (in_block ? uniforms.try_emplace(*binding, Packer{pushed.numbers, Api::vulkan}).first->second : pushed)
          .add(argument);
      continue;
    }
    next = binding.value_or(next == evident ? next + 1 : next);
    if (!taken.insert(next).second) call.disagree(argument.place, describe_binding(next) + " is given twice");
    arguments.push_back(bind_buffer(call, argument, next++, shader, cuda_elements, binding_limit));
  }
  for (const auto& [binding, packer] : uniforms) {
    const auto block = std::ranges::find(shader.blocks, binding, &Block::binding);
    if (block == shader.blocks.end() || !block->uniform || !taken.insert(binding).second) {
      call.disagree(packer.pieces[0].argument->place, "values go to " + describe_binding(binding) +
                                                          ", which is not a free uniform block of " + call.spec.file);
    } else {
      arguments.push_back(uniform_values(call, packer.pieces, *block));
    }
  }
  for (const Block& block : shader.blocks) {
    if (!block.used || taken.contains(block.binding)) continue;
    call.disagree(call.spec.place, fmt::format("{} uses {} at {}, but args gives it nothing", call.spec.file,
                                               block.name, describe_binding(block.binding)));
  }
  // A shader may ask its buffers for the lengths that the CUDA kernel is told.
  if (shader.push_constants.empty() && !pushed.pieces.empty() && shader.asks_length) {
    call.note(call.spec.file + " has no push constants, so it does not get the values in args");
  } else if (check_members(call, pushed.pieces, shader.push_constants, "the push-constant block", true)) {
    append_push_constants(call, pushed.pieces, arguments);
  }
  return arguments;
}

}  // namespace twinbench::port
