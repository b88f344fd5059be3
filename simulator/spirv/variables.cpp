// Where each variable lives: in slots, in the machine's memory, or in a binding.
#include <algorithm>
#include <cstring>

#include "simulator/spirv/lowering.hpp"

namespace twinbench::sim::spirv {
namespace {

/// A larger variable is kept in memory even if its indices are constant.
constexpr uint64_t most_slots_in_variable = 64;

/// The size of an array's innermost element, or of a variable that is no array.
uint32_t element_size(const Module& module, Id type) {
  const DataType& data = module.type(type);
  if (data.kind != spv::OpTypeArray && data.kind != spv::OpTypeRuntimeArray)
    return uint32_t(size_in_memory(module, type));
  const bool nested = module.type(data.element).kind == spv::OpTypeArray;
  return nested ? element_size(module, data.element) : uint32_t(stride_of(module, {type}));
}

std::vector<std::byte> bytes_of_constant(const Module& module, Id constant) {
  const Id type = module.type_of(constant);
  std::vector<std::byte> bytes(size_in_memory(module, type));
  const uint64_t* next = module.constants.at(constant).data();
  for_each_run(module, {type}, [&](int64_t offset, Scalar scalar, uint32_t count) {
    const uint32_t size = scalar == Scalar::boolean ? 4 : bytes_of(scalar);
    for (uint32_t i = 0; i < count; ++i) std::memcpy(&bytes.at(size_t(offset) + size_t{i} * size), next++, size);
  });
  return bytes;
}

}  // namespace

PointerUses::PointerUses(const Module& module) {
  std::vector<std::pair<Id, Id>> passed;  // an argument's root, and its parameter
  for (const auto& function : module.functions) {
    for (const Block& block : function.second.blocks) {
      for (const Statement& s : block.statements) {
        const bool chain = s.op == spv::OpAccessChain || s.op == spv::OpInBoundsAccessChain;
        if (chain || s.op == spv::OpCopyObject) roots_[s.result] = root(s[0]);
        if (chain || s.op == spv::OpLoad || s.op == spv::OpStore) first_use.try_emplace(root(s[0]), s.line);
        const auto varies = [&](Id index) { return !module.constants.contains(index); };
        if (chain && std::ranges::any_of(s.operands.subspan(1), varies)) indexed.insert(root(s[0]));
        for (size_t i = 1; s.op == spv::OpFunctionCall && i < s.operands.size(); ++i) {
          passed.emplace_back(root(s[i]), module.functions.at(s[0]).parameters.at(i - 1));
        }
      }
    }
  }
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& [argument, parameter] : passed) {
      if (indexed.contains(parameter) && indexed.insert(argument).second) grew = true;
    }
  }
}

Id PointerUses::root(Id pointer) const {
  const auto found = roots_.find(pointer);
  return found != roots_.end() ? found->second : pointer;
}

void Lowering::declare(const Statement& s) {
  const Id type = module_.type(s.type).element;
  const auto storage = spv::StorageClass(s[0]);
  const std::string name = module_.name(s.result);
  Place& declared = places_[s.result];
  if (storage == spv::StorageClassPushConstant) {
    declared = {.layout = {type}, .address = e_.u64(parameter_address), .name = name};
    return;
  }
  if (storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform ||
      storage == spv::StorageClassUniformConstant) {
    declared = bound_resource(s, type);
    return;
  }
  const bool has_initialiser = s.operands.size() > 1;
  if (storage == spv::StorageClassWorkgroup) {
    declared = in_memory(s, type, Space::shared);
    return;
  }
  if (storage != spv::StorageClassFunction && storage != spv::StorageClassPrivate &&
      storage != spv::StorageClassInput) {
    not_implemented("variables of storage class " + std::to_string(storage));
  }
  const bool fits_slots = !uses_.indexed.contains(s.result) && module_.type(type).scalars <= most_slots_in_variable;
  if (!fits_slots && has_initialiser && module_.decoration(s.result, spv::DecorationNonWritable)) {
    declared = in_memory(s, type, Space::constant);
    return;
  }
  declared = fits_slots ? in_slots(type, name) : in_memory(s, type, Space::local);
  if (const auto which = module_.decoration(s.result, spv::DecorationBuiltIn)) {
    store(declared, built_in(spv::BuiltIn(*which)));
  } else if (has_initialiser) {
    store(declared, value(s[1]));
  } else if (fits_slots) {
    // The compiler moves declarations to the top of their function, and gives them no line.
    if (const auto use = uses_.first_use.find(s.result); use != uses_.first_use.end()) e_.line = use->second;
    for (const Number slot : std::span(slots_).subspan(*declared.slot)) {
      e_.emit({.op = Op::uninitialise, .type = slot.type, .out = {slot.operand}, .index = program_.add_text(name)});
    }
  }
}

Place Lowering::in_slots(Id type, const std::string& name) {
  Place made{.layout = {type}, .slot = slots_.size(), .name = name};
  for (const Scalar scalar : scalar_types(module_, type)) slots_.push_back(e_.fresh(scalar));
  known_.resize(slots_.size());
  return made;
}

Place Lowering::in_memory(const Statement& s, Id type, Space space) {
  // Shared variables that are declared as blocks all start at one address.
  const auto is_block = [&](const Statement& other) {
    return other.op == spv::OpVariable && other[0] == spv::StorageClassWorkgroup &&
           module_.decoration(module_.type(other.type).element, spv::DecorationBlock);
  };
  const Id owner = is_block(s) ? std::ranges::find_if(module_.globals, is_block)->result : s.result;
  if (!addresses_.contains(owner)) {
    Variable variable{module_.name(s.result), space, size_in_memory(module_, type), element_size(module_, type)};
    if (is_block(s)) variable = {variable.name.empty() ? module_.name(type) : variable.name, space};
    for (const Statement& other : module_.globals) {
      if (!is_block(s) || !is_block(other)) continue;
      variable.bytes = std::max(variable.bytes, size_in_memory(module_, module_.type(other.type).element));
    }
    for (Id inner = type; module_.type(inner).kind == spv::OpTypeArray; inner = module_.type(inner).element) {
      variable.extents.push_back(uint32_t(module_.type(inner).length));
    }
    if (space != Space::local && s.operands.size() > 1) variable.initial = bytes_of_constant(module_, s[1]);
    addresses_[owner] = program_.add_variable(std::move(variable));
  }
  return {.layout = {type},
          .address = e_.u64(addresses_.at(owner)),
          .name = module_.name(s.result),
          .whole_variable = true};
}

Place Lowering::bound_resource(const Statement& s, Id type) {
  const DataType& data = module_.type(type);
  if (data.kind == spv::OpTypeArray || data.kind == spv::OpTypeRuntimeArray) not_implemented("arrays of bindings");
  Place made{.layout = {type}, .address = e_.u64(0), .name = module_.name(s.result)};
  made.coherent =
      module_.decoration(s.result, spv::DecorationCoherent) || module_.decoration(s.result, spv::DecorationVolatile);
  const auto index = options_.bindings.find(module_.decoration(s.result, spv::DecorationBinding).value_or(0));
  const bool bound =
      index != options_.bindings.end() && module_.decoration(s.result, spv::DecorationDescriptorSet) == 0U;
  if (bound) made.address = e_.u64(binding_address(index->second));
  if (bound && data.fields.size() == 1) {
    const Field& only = data.fields[0];
    shader_.views.try_emplace(index->second, LoweredShader::View{only.name, element_size(module_, only.type)});
  }
  if (data.kind == spv::OpTypeStruct) return made;
  // The value of an image is the address of its texels.
  Place image = in_slots(type, made.name);
  store(image, {made.address});
  return image;
}

Value Lowering::built_in(spv::BuiltIn which) {
  const auto axes = [&](Special first) {
    return Value{e_.special(first, 0), e_.special(first, 1), e_.special(first, 2)};
  };
  const auto lane_mask = [&](bool below, bool own, bool above) {
    shader_.uses_subgroups = true;
    const Number lower = lower_lanes(e_);
    const Number self = e_.add(lower, e_.u64(1));
    const Number higher = e_.apply(Op::bit_xor, e_.either(lower, self), e_.u64(low_bits(options_.subgroup_width)));
    const Number none = e_.u64(0);
    return as_ballot(e_, e_.either(e_.either(below ? lower : none, own ? self : none), above ? higher : none));
  };
  const auto of_subgroup = [&](Number number) {
    shader_.uses_subgroups = true;
    return Value{number};
  };
  switch (which) {
    case spv::BuiltInGlobalInvocationId: {
      Value ids = axes(Special::thread_x);
      for (uint32_t axis = 0; axis < 3; ++axis) {
        ids[axis] = e_.apply(Op::multiply_add, e_.special(Special::group_x, axis),
                             e_.special(Special::group_size_x, axis), ids[axis]);
      }
      return ids;
    }
    // clang-format off
    case spv::BuiltInLocalInvocationId: return axes(Special::thread_x);
    case spv::BuiltInWorkgroupId: return axes(Special::group_x);
    case spv::BuiltInWorkgroupSize: return axes(Special::group_size_x);
    case spv::BuiltInNumWorkgroups: return axes(Special::group_count_x);
    case spv::BuiltInLocalInvocationIndex: return {e_.special(Special::thread_index)};
    case spv::BuiltInSubgroupSize: return of_subgroup(e_.u32(options_.subgroup_width));
    case spv::BuiltInSubgroupId: return of_subgroup(e_.special(Special::subgroup));
    case spv::BuiltInNumSubgroups: return of_subgroup(e_.special(Special::subgroup_count));
    case spv::BuiltInSubgroupLocalInvocationId: return of_subgroup(e_.special(Special::lane));
    case spv::BuiltInSubgroupEqMask: return lane_mask(false, true, false);
    case spv::BuiltInSubgroupGeMask: return lane_mask(false, true, true);
    case spv::BuiltInSubgroupGtMask: return lane_mask(false, false, true);
    case spv::BuiltInSubgroupLeMask: return lane_mask(true, true, false);
    case spv::BuiltInSubgroupLtMask: return lane_mask(true, false, false);
    // clang-format on
    default:
      not_implemented("the built-in variable number " + std::to_string(which));
  }
}

Value Lowering::uninitialised(Id type, const std::string& name) {
  Value made;
  for (const Scalar scalar : scalar_types(module_, type)) {
    made.push_back(e_.result(scalar, {.op = Op::uninitialise, .type = scalar, .index = program_.add_text(name)}));
  }
  return made;
}

}  // namespace twinbench::sim::spirv
