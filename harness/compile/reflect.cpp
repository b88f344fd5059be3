// Finding a shader's signature in its SPIR-V.
#include <fmt/core.h>

#include <spirv_cross/GLSL.std.450.h>
#include <algorithm>
#include <spirv_cross/spirv_cross.hpp>

#include "harness/compile/shader.hpp"
#include "harness/compile/spirv.hpp"

namespace twinbench::compile {
namespace {

using spirv_cross::SPIRType;

/// The optional device feature that a capability needs, or null.
const char* feature_for(uint32_t capability) {
  static const std::map<uint32_t, const char*> features{
      {spv::CapabilityFloat16, "shaderFloat16"},
      {spv::CapabilityFloat64, "shaderFloat64"},
      {spv::CapabilityInt8, "shaderInt8"},
      {spv::CapabilityInt16, "shaderInt16"},
      {spv::CapabilityStorageBuffer16BitAccess, "storageBuffer16BitAccess"},
      {spv::CapabilityUniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"},
      {spv::CapabilityStoragePushConstant16, "storagePushConstant16"},
      {spv::CapabilityStorageBuffer8BitAccess, "storageBuffer8BitAccess"},
      {spv::CapabilityUniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"},
      {spv::CapabilityStoragePushConstant8, "storagePushConstant8"},
      {spv::CapabilityGroupNonUniformClustered, "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"},
      {spv::CapabilityGroupNonUniformQuad, "VK_SUBGROUP_FEATURE_QUAD_BIT"},
      {spv::CapabilityAtomicFloat32AddEXT, "shaderBufferFloat32AtomicAdd"},
      {spv::CapabilityAtomicFloat64AddEXT, "shaderBufferFloat64AtomicAdd"},
      {spv::CapabilityAtomicFloat16AddEXT, "shaderBufferFloat16AtomicAdd"},
      {spv::CapabilityAtomicFloat32MinMaxEXT, "shaderBufferFloat32AtomicMinMax"},
      {spv::CapabilityAtomicFloat64MinMaxEXT, "shaderBufferFloat64AtomicMinMax"},
  };
  const auto found = features.find(capability);
  return found == features.end() ? nullptr : found->second;
}

/// Whether Vulkan 1.3 has it in its core, or `feature_for` speaks for it.
bool is_accounted_for(std::string_view extension) {
  for (const std::string_view part :
       {"bit_storage", "storage_buffer", "float_controls", "memory_model", "variable_pointers", "non_semantic_info",
        "integer_dot_product", "no_integer_wrap", "descriptor_indexing", "shader_atomic_float", "SPV_GOOGLE_"}) {
    if (extension.find(part) != std::string_view::npos && !extension.ends_with("controls2")) return true;
  }
  return false;
}

void scan_instructions(Shader& shader) {
  for_each_instruction(shader.spirv, [&](spv::Op op, std::span<const uint32_t> words) {
    if (op == spv::OpCapability && feature_for(words[1]) != nullptr)
      shader.features.emplace_back(feature_for(words[1]));
    if (op == spv::OpExtension) {
      const std::string extension(reinterpret_cast<const char*>(&words[1]));
      if (!is_accounted_for(extension)) shader.features.push_back(extension);
    }
    if (op == spv::OpArrayLength) shader.asks_length = true;
    if (op == spv::OpSMod || op == spv::OpSRem) shader.hazards.insert(Hazard::signed_modulo);
    if (op == spv::OpFDiv) shader.hazards.insert(Hazard::division);
    if (op >= spv::OpGroupNonUniformElect && op <= spv::OpGroupNonUniformQuadSwap) {
      shader.hazards.insert(Hazard::subgroups);
    }
    if (op != spv::OpExtInst) return;
    const uint32_t function = words[4];
    if (function == GLSLstd450Pow) shader.hazards.insert(Hazard::pow);
    if (function >= GLSLstd450Sin && function <= GLSLstd450Atan2) shader.hazards.insert(Hazard::trigonometry);
    if (function == GLSLstd450Sqrt || function == GLSLstd450InverseSqrt) shader.hazards.insert(Hazard::division);
    if (function == GLSLstd450FMin || function == GLSLstd450FMax || function == GLSLstd450FClamp) {
      shader.hazards.insert(Hazard::min_max);
    }
  });
}

class Reflector : spirv_cross::Compiler {
 public:
  explicit Reflector(const Spirv& spirv) : Compiler(spirv.data(), spirv.size()) {}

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
    for (const auto& resource : all.push_constant_buffers) {
      flatten(get_type(resource.base_type_id), "", 0, {}, shader.push_constants);
    }
    for (const auto* list : {&all.storage_images, &all.sampled_images, &all.separate_images, &all.separate_samplers}) {
      for (const auto& resource : *list) {
        if (active.contains(resource.id)) shader.unsupported.push_back("the image or sampler " + resource.name);
      }
    }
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

  static Type scalar_of(const SPIRType& type) {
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
                         .binding = folded_binding(get_decoration(resource.id, spv::DecorationDescriptorSet),
                                                   get_decoration(resource.id, spv::DecorationBinding)),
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
    return block;
  }
};

}  // namespace

Shader reflect(Spirv spirv, const std::string& entry, const std::string& path) {
  Shader shader{std::move(spirv)};
  scan_instructions(shader);
  const Spirv frozen = freeze_constants(shader.spirv, path);
  try {
    Reflector whole(shader.spirv);
    shader.entry = whole.choose_entry(entry, path);
    whole.read_constants(shader);
    Reflector folded(frozen);
    folded.choose_entry(entry, path);
    folded.read_resources(shader);
  } catch (const spirv_cross::CompilerError& error) {
    refuse(path, std::string("SPIRV-Cross cannot read it: ") + error.what());
  }
  return shader;
}

}  // namespace twinbench::compile
