#include "harness/port/call_site.hpp"

#include <fmt/core.h>

#include <cstring>

#include "twinbench/plan_builder.hpp"

namespace twinbench::port {
namespace {

using compile::Element, compile::Member;

Type packed_type(Type type, Api api) { return api == Api::vulkan && type == Type::boolean ? Type::u32 : type; }

/// A kernel that declares a struct must have each field where the pair file has it. An integer may hold narrower ones.
void check_fields(const CallSite& call, const ArgumentSpec& argument, const Element& element,
                  const std::vector<Member>& members, const std::string& reader) {
  const PassedBuffer buffer = look_up(call, argument);
  const uint32_t stride = buffer.spec.field->stride;
  if (members.empty() || (element.type && element.stride != stride)) return;  // a view of it as plain numbers
  if (element.stride != stride) {
    return call.disagree(argument.place, fmt::format("{} has a stride of {} bytes, but {} has a stride of {}",
                                                     argument.buffer, stride, reader, element.stride));
  }
  for (const size_t index : call.sized.pair->fields_of(buffer.index)) {
    const BufferSpec& spec = call.sized.pair->buffers[index];
    for (uint32_t i = 0; i < spec.field->count; ++i) {
      const uint32_t offset = spec.field->offset + i * size_of(spec.type);
      const auto member = std::ranges::find_if(members, [&](const Member& each) {
        return offset >= each.offset && offset < each.offset + size_of(each.type);
      });
      const bool found = member != members.end();
      if (found && member->offset == offset && same_bits(member->type, spec.type)) continue;
      if (found && !is_float(member->type) && size_of(spec.type) < 4 && size_of(member->type) >= size_of(spec.type)) {
        continue;
      }
      return call.disagree(
          argument.place,
          fmt::format("{} has {} at offset {}, but {} has {}", spec.name, type_name(spec.type), offset, reader,
                      found ? fmt::format("{} {} at offset {}", type_name(member->type), member->name, member->offset)
                            : "padding there"));
    }
  }
}

}  // namespace

void CallSite::disagree(const std::string& place, const std::string& text) const {
  const std::string line = place + ": " + launch.step->label + ": " + text;
  if (disagreements.size() < 50 && std::ranges::count(disagreements, line) == 0) disagreements.push_back(line);
}

void CallSite::note(const std::string& text) const { notes.insert(text); }

void CallSite::suspect(const std::string& text) const { program.suspicions.insert(launch.step->label + ": " + text); }

View CallSite::keep(const std::vector<std::byte>& bytes) const {
  std::vector<std::byte>& all = program.uniforms;
  const View view{uint32_t(sized.buffer_count()), all.size(), bytes.size()};
  all.insert(all.end(), bytes.begin(), bytes.end());
  all.resize(round_up(all.size(), scratch_alignment));
  return view;
}

PassedBuffer look_up(const CallSite& call, const ArgumentSpec& argument) {
  const size_t index = call.sized.pair->find_buffer(argument.buffer, argument.place);
  const BufferSpec& spec = call.sized.pair->buffers[index];
  const uint64_t bytes = call.sized.bytes(index);
  const uint64_t stride = spec.field ? spec.field->stride : size_of(spec.type);
  const uint64_t last = std::max<uint64_t>(bytes / stride, 1) - 1;
  const uint64_t skipped = argument.start ? argument.start->count(call.scope, 0, last) * stride : 0;
  return {index, spec, {call.launch.slots[index], skipped, bytes - skipped}};
}

void mark_read(const CallSite& call, const PassedBuffer& buffer) {
  for (const size_t index : call.sized.pair->fields_of(buffer.index)) call.program.read.insert(index);
}

BufferArgument image_argument(const CallSite& call, const ArgumentSpec& argument, Api api, bool normalised) {
  const PassedBuffer buffer = look_up(call, argument);
  const Shape& shape = call.sized.shapes[buffer.index];
  const TextureSpec& texture = argument.sampling;
  const Type type = buffer.spec.type;
  const bool is_texture = argument.kind == ArgumentSpec::texture;
  const size_t dimensions = texture.dimensions.value_or(is_texture && shape.size() == 1 ? 1 : 2);
  const uint64_t channels = shape.size() == dimensions + 1 ? shape.back() : 1;
  const auto require = [&](bool holds, const std::string& text) {
    if (!holds) call.disagree(argument.place, text);
    return holds;
  };
  BufferArgument result{buffer.view, !is_texture       ? Access::storage_image
                                     : dimensions == 1 ? Access::texture
                                                       : Access::sampled_image};
  const bool sound =
      require(!buffer.spec.field && size_of(type) <= 4 && type != Type::bf16,
              argument.buffer + " cannot be an image: texels are integers of up to 32 bits, f16 or f32") &&
      require(shape.size() >= dimensions && shape.size() <= dimensions + 1 && buffer.view.bytes != 0 &&
                  (channels == 1 || channels == 2 || channels == 4),
              fmt::format("{} has shape [{}], but needs [{}], with a last extent of 1, 2 or 4 for any channels",
                          argument.buffer, to_string(shape), dimensions == 1 ? "width" : "height, width")) &&
      require(!normalised || (!is_float(type) && size_of(type) < 4),
              argument.buffer + " is " + type_name(type) + ", and only 8- and 16-bit integers are read normalised");
  if (!sound) return {};
  result.image.format = {type, uint32_t(channels), normalised};
  if (dimensions == 1) {
    require(texture.filter == Filter::nearest && texture.edges == TextureSpec().edges,
            "a texture of one dimension is fetched by index, so it has no filter and no edge mode");
    return result;
  }
  require(
      texture.filter == Filter::nearest || is_float(type) || normalised,
      argument.buffer + R"( holds integers, which are filtered only if they are read as floats: read = "normalised")");
  require_at_most(std::max(shape[0], shape[1]), ~0U, "texels along a side of an image");
  if (texture.filter == Filter::linear) call.program.blends_texels = true;
  result.image.height = uint32_t(shape[0]);
  result.image.width = uint32_t(shape[1]);
  result.image.sampling = {texture.filter, texture.edges, texture.normalised_coordinates.value_or(api == Api::vulkan)};
  return result;
}

void PackedValue::store(std::vector<std::byte>& bytes, uint32_t at) const {
  bytes.resize(std::max<size_t>(bytes.size(), at + size_of(type)));
  std::memcpy(&bytes[at], &bits, size_of(type));
}

uint32_t Packer::alignment(const ArgumentSpec& argument) const {
  if (argument.kind == ArgumentSpec::value)
    return c_alignment(packed_type(argument.type, api), argument.components.size());
  if (argument.kind != ArgumentSpec::structure) return api == Api::cuda || argument.by_address ? 8 : 0;
  uint32_t widest = 0;
  for (const ArgumentSpec& member : argument.members) widest = std::max(widest, alignment(member));
  return widest;
}

void Packer::add(const ArgumentSpec& argument) {
  const uint32_t multiple = alignment(argument);
  if (multiple == 0) return;
  size = api == Api::vulkan && argument.push_offset ? *argument.push_offset : uint32_t(round_up(size, multiple));
  const auto append = [&](Type type, uint64_t bits) {
    values.push_back({&argument, type, bits, size});
    size += size_of(type);
  };
  if (argument.kind == ArgumentSpec::structure) {
    for (const ArgumentSpec& member : argument.members) add(member);
    if (api == Api::cuda) size = uint32_t(round_up(size, multiple));
  } else if (argument.kind != ArgumentSpec::value) {
    append(Type::u64, 0);
  }
  for (const Expression& component : argument.components) {
    append(packed_type(argument.type, api), component.encode(argument.type, scope));
  }
}

std::string describe(const ArgumentSpec& argument) {
  if (argument.kind != ArgumentSpec::value) {
    return std::array{"", "a struct", "the buffer ", "a null pointer", "the texture ", "the surface "}.at(
               argument.kind) +
           argument.buffer;
  }
  if (argument.components.size() == 1) return type_name(argument.type) + " " + argument.components[0].text();
  return fmt::format("{} of {}", argument.components.size(), type_name(argument.type));
}

std::string describe(const Element& element) {
  if (!element.type) return "a type of " + counted(element.stride, "byte");
  const uint32_t count = element.bytes / size_of(*element.type);
  return (count == 1 ? "" : std::to_string(count) + " of ") + type_name(*element.type);
}

/// Integers may stand for other data: bytes, packed words, or floats for an atomic. Anything else is a mistake.
void check_element(const CallSite& call, const ArgumentSpec& argument, const Element& element,
                   const std::vector<Member>& members, const std::string& reader) {
  const BufferSpec& spec = look_up(call, argument).spec;
  if (spec.field) return check_fields(call, argument, element, members, reader);
  const Type held = spec.type;
  const bool all_bf16 =
      !members.empty() && size_t(std::ranges::count(members, Type::bf16, &Member::type)) == members.size();
  const Type seen = element.type.value_or(all_bf16 && is_float(held) ? Type::bf16 : held);
  if (seen == held || (seen == Type::boolean && size_of(held) == 1) || (seen == Type::u16 && held == Type::bf16))
    return;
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

}  // namespace twinbench::port
