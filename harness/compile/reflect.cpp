// Finding a shader's signature in its SPIR-V.
#include <fmt/core.h>

#include <algorithm>
#include <spirv_cross/spirv_cross.hpp>

#include "harness/compile/shader.hpp"
#include "harness/compile/spirv.hpp"

namespace twinbench::compile {
namespace {

using spirv_cross::SPIRType;

std::optional<TexelFormat> texel_format(spv::ImageFormat format) {
  using enum Type;
  static const std::map<spv::ImageFormat, TexelFormat> formats{
      {spv::ImageFormatR32f, {f32, 1}},
      {spv::ImageFormatRg32f, {f32, 2}},
      {spv::ImageFormatRgba32f, {f32, 4}},
      {spv::ImageFormatR16f, {f16, 1}},
      {spv::ImageFormatRg16f, {f16, 2}},
      {spv::ImageFormatRgba16f, {f16, 4}},
      {spv::ImageFormatR32i, {i32, 1}},
      {spv::ImageFormatRg32i, {i32, 2}},
      {spv::ImageFormatRgba32i, {i32, 4}},
      {spv::ImageFormatR16i, {i16, 1}},
      {spv::ImageFormatRg16i, {i16, 2}},
      {spv::ImageFormatRgba16i, {i16, 4}},
      {spv::ImageFormatR8i, {i8, 1}},
      {spv::ImageFormatRg8i, {i8, 2}},
      {spv::ImageFormatRgba8i, {i8, 4}},
      {spv::ImageFormatR32ui, {u32, 1}},
      {spv::ImageFormatRg32ui, {u32, 2}},
      {spv::ImageFormatRgba32ui, {u32, 4}},
      {spv::ImageFormatR16ui, {u16, 1}},
      {spv::ImageFormatRg16ui, {u16, 2}},
      {spv::ImageFormatRgba16ui, {u16, 4}},
      {spv::ImageFormatR8ui, {u8, 1}},
      {spv::ImageFormatRg8ui, {u8, 2}},
      {spv::ImageFormatRgba8ui, {u8, 4}},
      {spv::ImageFormatR16, {u16, 1, true}},
      {spv::ImageFormatRg16, {u16, 2, true}},
      {spv::ImageFormatRgba16, {u16, 4, true}},
      {spv::ImageFormatR8, {u8, 1, true}},
      {spv::ImageFormatRg8, {u8, 2, true}},
      {spv::ImageFormatRgba8, {u8, 4, true}},
      {spv::ImageFormatR16Snorm, {i16, 1, true}},
      {spv::ImageFormatRg16Snorm, {i16, 2, true}},
      {spv::ImageFormatRgba16Snorm, {i16, 4, true}},
      {spv::ImageFormatR8Snorm, {i8, 1, true}},
      {spv::ImageFormatRg8Snorm, {i8, 2, true}},
      {spv::ImageFormatRgba8Snorm, {i8, 4, true}},
  };
  const auto found = formats.find(format);
  return found == formats.end() ? std::nullopt : std::optional(found->second);
}

/// A module that SPIRV-Cross can parse, though extensions are newer than it, and the ids of its bf16 types.
struct Legible {
  Spirv spirv;
  std::set<uint32_t> bf16_types;
};

/// Cooperative matrices and their like are no part of an interface, so an empty struct can take their place.
Legible made_legible(const Spirv& spirv) {
  constexpr uint32_t first_of_extensions = 4096;
  constexpr std::array opaque_types{4456U, 5288U, 5358U, 5370U, 5371U};  // matrices, vectors, tensor layouts and views
  constexpr std::array replicated_constants{4461U, 4462U};
  Legible result{{spirv.begin(), spirv.begin() + header_words}};
  bool in_functions = false;
  for_each_instruction(spirv, [&](spv::Op op, std::span<const uint32_t> words) {
    in_functions = in_functions || op == spv::OpFunction;
    if (op == spv::OpTypeFloat && words.size() > 3) {
      if (words[2] == 16) result.bf16_types.insert(words[1]);
      append_instruction(result.spirv, spv::OpTypeInt, {words[1], words[2], 0});
    } else if (std::ranges::count(opaque_types, uint32_t(op)) != 0) {
      append_instruction(result.spirv, spv::OpTypeStruct, {words[1]});
    } else if (std::ranges::count(replicated_constants, uint32_t(op)) != 0) {
      append_instruction(result.spirv, spv::OpConstantNull, {words[1], words[2]});
    } else if (in_functions || op < first_of_extensions) {
      result.spirv.insert(result.spirv.end(), words.begin(), words.end());
    }
  });
  return result;
}

class Reflector : spirv_cross::Compiler {
 public:
  explicit Reflector(const Legible& legible) : Compiler(legible.spirv), bf16_types_(legible.bf16_types) {}

  std::string choose_entry(const std::string& wanted, const std::string& path) {
    Names entries;
    for (const auto& entry : get_entry_points_and_stages()) {
      if (entry.execution_model == spv::ExecutionModelGLCompute) entries.push_back(entry.name);
    }
    if (entries.empty()) refuse(path, "this is not a compute shader");
    std::string chosen = !wanted.empty() ? wanted : entries.size() == 1 ? entries[0] : "main";
    if (std::ranges::count(entries, chosen) == 0) refuse(path, unknown("entry point", chosen, entries));
    set_entry_point(chosen, spv::ExecutionModelGLCompute);
    return chosen;
  }

  void read_constants(Shader& shader) const {
    std::array<spirv_cross::SpecializationConstant, 3> axes{};
    get_work_group_size_specialization_constants(axes[0], axes[1], axes[2]);
    for (const auto& constant : get_specialization_constants()) {
      const auto* const axis = std::ranges::find_if(axes, [&](const auto& each) { return each.id == constant.id; });
      shader.constants.push_back({get_name(constant.id), constant.constant_id,
                                  scalar_of(get_type(get_constant(constant.id).constant_type)),
                                  axis == axes.end() ? -1 : int(axis - axes.begin())});
    }
    const bool by_id = get_execution_mode_bitset().get(spv::ExecutionModeLocalSizeId);
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const uint32_t id =
          by_id ? get_execution_mode_argument(spv::ExecutionModeLocalSizeId, axis) : uint32_t(axes.at(axis).id);
      shader.block.at(axis) =
          id != 0 ? get_constant(id).scalar() : get_execution_mode_argument(spv::ExecutionModeLocalSize, axis);
    }
  }

  /// Array lengths must have been folded to plain constants, as far as they can be.
  void read_resources(Shader& shader) const {
    const auto active = get_active_interface_variables();
    const spirv_cross::ShaderResources all = get_shader_resources();
    for (const auto* list : {&all.storage_buffers, &all.uniform_buffers}) {
      for (const auto& resource : *list) {
        shader.blocks.push_back(read_block(resource, list == &all.uniform_buffers));
        shader.blocks.back().used = active.contains(resource.id);
        if (!get_type(resource.type_id).array.empty())
          shader.unsupported.push_back("the array of blocks " + resource.name);
      }
    }
    std::ranges::stable_sort(shader.blocks, {}, &InterfaceBlock::binding);
    for (const auto& resource : all.push_constant_buffers) read_push_constants(resource, shader);
    for (const auto* list : {&all.storage_images, &all.sampled_images, &all.separate_images, &all.separate_samplers}) {
      for (const auto& resource : *list) read_image(resource, active.contains(resource.id), shader);
    }
    std::ranges::stable_sort(shader.images, {}, &InterfaceImage::binding);
    ir.for_each_typed_id<spirv_cross::SPIRVariable>([&](uint32_t, const spirv_cross::SPIRVariable& variable) {
      if (variable.storage != spv::StorageClassWorkgroup) return;
      shader.shared_bytes += packed_bytes(get_type(get_type(variable.basetype).parent_type));
    });
  }

 private:
  struct Strides {
    uint32_t matrix = 0;
    bool row_major = false;
  };

  [[nodiscard]] uint32_t binding_of(const spirv_cross::Resource& resource) const {
    return folded_binding(get_decoration(resource.id, spv::DecorationDescriptorSet),
                          get_decoration(resource.id, spv::DecorationBinding));
  }

  void read_push_constants(const spirv_cross::Resource& resource, Shader& shader) const {
    flatten(get_type(resource.base_type_id), "", 0, {}, shader.push_constants);
    bool read_whole = false;
    for_each_instruction(shader.spirv, [&](spv::Op op, std::span<const uint32_t> words) {
      const bool copies = op == spv::OpLoad || op == spv::OpCopyObject || op == spv::OpCopyMemory;
      if (copies && words[op == spv::OpCopyMemory ? 2 : 3] == uint32_t(resource.id)) read_whole = true;
    });
    const auto ranges = get_active_buffer_ranges(resource.id);
    for (Member& member : shader.push_constants) {
      member.read = read_whole || std::any_of(ranges.begin(), ranges.end(), [&](const auto& range) {
                      return member.offset >= range.offset && member.offset - range.offset < range.range;
                    });
    }
  }

  void read_image(const spirv_cross::Resource& resource, bool used, Shader& shader) const {
    const SPIRType& type = get_type(resource.type_id);
    InterfaceImage image{.name = resource.name, .binding = binding_of(resource), .used = used, .read_only = true};
    bool supported = type.array.empty();
    if (type.basetype == SPIRType::Sampler) {
      image.kind = InterfaceImage::sampler;
    } else {
      const SPIRType::ImageType& traits = type.image;
      image.result = scalar_of(get_type(traits.type));
      image.separate = type.basetype == SPIRType::Image && traits.sampled != 2;
      if (traits.dim == spv::DimBuffer) image.kind = InterfaceImage::texel_buffer;
      if (traits.sampled == 2) {
        image.kind = InterfaceImage::storage;
        image.format = texel_format(traits.format);
        image.read_only = has_decoration(resource.id, spv::DecorationNonWritable);
        image.write_only = has_decoration(resource.id, spv::DecorationNonReadable);
      }
      supported = supported && (traits.dim == spv::Dim2D || image.kind == InterfaceImage::texel_buffer) &&
                  !traits.arrayed && !traits.ms && !traits.depth &&
                  (image.format || traits.format == spv::ImageFormatUnknown);
    }
    if (supported) {
      shader.images.push_back(image);
    } else if (used) {
      shader.unsupported.push_back("the image or sampler " + resource.name);
    }
  }

  [[nodiscard]] Type scalar_of(const SPIRType& type) const {
    for (const SPIRType* part = &type; type.basetype == SPIRType::UShort; part = &get_type(part->parent_type)) {
      if (bf16_types_.contains(part->self)) return Type::bf16;
      if (part->parent_type == 0) break;
    }
    switch (type.basetype) {
      case SPIRType::Boolean:
        return Type::boolean;
      case SPIRType::Half:
      case SPIRType::Float:
      case SPIRType::Double:
        return number_type('f', type.width / 8);
      case SPIRType::SByte:
      case SPIRType::Short:
      case SPIRType::Int:
      case SPIRType::Int64:
        return number_type('i', type.width / 8);
      default:
        return number_type('u', type.width / 8);
    }
  }

  static bool is_address(const SPIRType& type) { return type.pointer && type.array.empty(); }

  /// 0 for a run-time array.
  [[nodiscard]] uint32_t length_of(const SPIRType& type) const {
    if (type.array_size_literal.back()) return type.array.back();
    const auto* constant = maybe_get<spirv_cross::SPIRConstant>(type.array.back());
    return constant != nullptr ? constant->scalar() : 0;
  }

  [[nodiscard]] uint64_t packed_bytes(const SPIRType& type) const {
    if (!type.array.empty()) return length_of(type) * packed_bytes(get_type(type.parent_type));
    if (is_address(type)) return 8;
    uint64_t bytes =
        type.member_types.empty() ? uint64_t{std::max(type.width / 8, 1U)} * type.vecsize * type.columns : 0;
    for (const auto member : type.member_types) bytes += packed_bytes(get_type(member));
    return bytes;
  }

  void flatten_member(uint32_t id, const std::string& name, uint32_t offset, Strides strides,
                      std::vector<Member>& members) const {
    const SPIRType& type = get_type(id);
    if (type.array.empty()) return flatten(type, name, offset, strides, members);
    const uint32_t stride = get_decoration(id, spv::DecorationArrayStride);
    for (uint32_t i = 0; i < length_of(type) && members.size() < 4096; ++i) {
      flatten_member(type.parent_type, fmt::format("{}[{}]", name, i), offset + i * stride, strides, members);
    }
  }

  void flatten(const SPIRType& type, const std::string& name, uint32_t offset, Strides strides,
               std::vector<Member>& members) const {
    if (is_address(type)) return members.push_back({name, Type::u64, offset, true});
    for (uint32_t i = 0; i < type.member_types.size(); ++i) {
      const std::string& own = get_member_name(type.self, i);
      flatten_member(
          type.member_types[i], (name.empty() ? "" : name + ".") + (own.empty() ? std::to_string(i) : own),
          offset + type_struct_member_offset(type, i),
          {has_member_decoration(type.self, i, spv::DecorationMatrixStride) ? type_struct_member_matrix_stride(type, i)
                                                                            : 0,
           has_member_decoration(type.self, i, spv::DecorationRowMajor)},
          members);
    }
    if (type.basetype == SPIRType::Struct) return;
    const Type scalar = scalar_of(type);
    for (uint32_t i = 0; i < type.columns * type.vecsize; ++i) {
      const uint32_t run = strides.row_major && type.columns > 1 ? type.columns : type.vecsize;
      const std::string part = type.columns > 1   ? fmt::format("[{}][{}]", i / run, i % run)
                               : type.vecsize > 1 ? std::string(".") + "xyzw"[i]
                                                  : "";
      members.push_back({name + part, scalar, offset + i / run * strides.matrix + i % run * size_of(scalar)});
    }
  }

  [[nodiscard]] InterfaceBlock read_block(const spirv_cross::Resource& resource, bool uniform) const {
    const SPIRType& type = get_type(resource.base_type_id);
    const auto flags = get_buffer_block_flags(resource.id);
    InterfaceBlock block{.name = resource.name,
                         .binding = binding_of(resource),
                         .uniform = uniform,
                         .read_only = uniform || flags.get(spv::DecorationNonWritable),
                         .write_only = flags.get(spv::DecorationNonReadable)};
    if (type.member_types.empty()) return block;
    const auto last = uint32_t(type.member_types.size() - 1);
    const SPIRType& tail = get_type(type.member_types[last]);
    if (uniform || tail.array.empty()) flatten(type, "", 0, {}, block.members);
    if (tail.array.empty()) {
      block.leading_bytes = get_declared_struct_size(type);
      return block;
    }
    block.leading_bytes = type_struct_member_offset(type, last);
    if (const std::string& own = get_member_name(type.self, last); !own.empty()) block.name = own;
    std::vector<Member> parts;
    flatten_member(tail.parent_type, "", 0, {}, parts);
    const bool alike =
        !parts.empty() && size_t(std::ranges::count(parts, parts[0].type, &Member::type)) == parts.size();
    block.array = {alike ? std::optional(parts[0].type) : std::nullopt,
                   uint32_t(packed_bytes(get_type(tail.parent_type))), type_struct_member_array_stride(type, last)};
    block.element_members = std::move(parts);
    return block;
  }

  std::set<uint32_t> bf16_types_;
};

}  // namespace

Shader reflect(Spirv spirv, const std::string& entry, const std::string& path) {
  Shader shader{std::move(spirv)};
  const Spirv frozen = is_newer_than_tools(shader.spirv) ? shader.spirv : freeze_constants(shader.spirv, path);
  scan_instructions(shader, frozen);
  try {
    Reflector whole(made_legible(shader.spirv));
    shader.entry = whole.choose_entry(entry, path);
    whole.read_constants(shader);
    Reflector folded(made_legible(frozen));
    folded.choose_entry(entry, path);
    folded.read_resources(shader);
  } catch (const spirv_cross::CompilerError& error) {
    refuse(path, std::string("SPIRV-Cross cannot read it: ") + error.what());
  }
  return shader;
}

}  // namespace twinbench::compile
