#include "harness/port/glsl_arguments.hpp"

#include <fmt/core.h>

namespace twinbench::port {
namespace {

using compile::Element, compile::folded_binding, compile::InterfaceBlock, compile::InterfaceImage, compile::Shader;

std::string describe_binding(uint32_t folded) {
  constexpr uint32_t per_set = folded_binding(1, 0);
  return (folded < per_set ? "" : fmt::format("set {}, ", folded / per_set)) +
         fmt::format("binding {}", folded % per_set);
}

void check_stride(const CallSite& call, const ArgumentSpec& argument, const InterfaceBlock& block, const Element& array,
                  const CudaElements& cuda_elements) {
  const PassedBuffer buffer = look_up(call, argument);
  if (buffer.spec.field) return;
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

std::optional<uint32_t> stated_binding(const ArgumentSpec& argument) {
  return argument.binding ? std::optional(folded_binding(argument.set, *argument.binding)) : std::nullopt;
}

/// Collects the arguments, and the members of structs, that take a binding of their own.
void add_bound(const ArgumentSpec& argument, std::vector<const ArgumentSpec*>& bound) {
  for (const ArgumentSpec& member : argument.members) add_bound(member, bound);
  const bool is_value = argument.kind == ArgumentSpec::value || argument.kind == ArgumentSpec::structure;
  if (!is_value && !argument.by_address) bound.push_back(&argument);
}

class BindingFitter {
 public:
  BindingFitter(const CallSite& call, const Shader& shader, const CudaElements& cuda_elements, uint64_t binding_limit)
      : call_(call), shader_(shader), cuda_elements_(cuda_elements), binding_limit_(binding_limit) {
    for (const ArgumentSpec& argument : call.spec.arguments) add_bound(argument, bound_);
  }

  std::vector<Argument> fit() {
    const std::optional<uint32_t> evident = evident_uniform_block();
    Packer pushed{call_.scope, Api::vulkan};
    std::map<uint32_t, Packer> uniforms;
    for (const ArgumentSpec& argument : call_.spec.arguments) {
      if (pushed.alignment(argument) == 0) continue;
      const std::optional<uint32_t> block = argument.binding ? stated_binding(argument) : evident;
      const bool in_block = block && !argument.by_address;
      (in_block ? uniforms.try_emplace(*block, Packer{call_.scope, Api::vulkan}).first->second : pushed).add(argument);
    }
    std::set<uint32_t> reserved;  // Buffers and images that count on pass over these.
    if (evident) reserved.insert(*evident);
    for (const InterfaceImage& image : shader_.images) {
      if (image.kind == InterfaceImage::sampler) reserved.insert(image.binding);
    }
    drop_nulls_without_bindings(uniforms.size());
    uint32_t next = 0;
    for (const ArgumentSpec* argument : bound_) {
      while (reserved.contains(next)) ++next;
      next = stated_binding(*argument).value_or(next);
      bind(*argument, next++);
    }
    for (const auto& [binding, packer] : uniforms) bind_values(binding, packer.values);
    require_all_bound();
    for (Argument& argument : push_constants(call_, shader_, pushed.values)) arguments_.push_back(std::move(argument));
    return std::move(arguments_);
  }

 private:
  /// The binding of the uniform block that takes the plain values of a shader without push constants, if it is evident.
  [[nodiscard]] std::optional<uint32_t> evident_uniform_block() const {
    const auto& given = call_.spec.arguments;
    const auto is_loose = [&](const ArgumentSpec& argument) {
      return !argument.binding && !argument.by_address && Packer{call_.scope, Api::vulkan}.alignment(argument) != 0;
    };
    if (!shader_.push_constants.empty() || call_.spec.push || std::ranges::none_of(given, is_loose)) return {};
    std::vector<uint32_t> free;
    for (const InterfaceBlock& block : shader_.blocks) {
      const auto claims = [&](const ArgumentSpec& argument) { return stated_binding(argument) == block.binding; };
      if (block.uniform && std::ranges::none_of(given, claims)) free.push_back(block.binding);
    }
    return free.size() == 1 ? std::optional(free[0]) : std::nullopt;
  }

  /// A twin may declare a block for an optional buffer, or leave it out.
  void drop_nulls_without_bindings(size_t value_blocks) {
    std::set<uint32_t> declared;
    for (const InterfaceBlock& block : shader_.blocks) declared.insert(block.binding);
    for (const InterfaceImage& image : shader_.images) {
      if (image.kind != InterfaceImage::sampler) declared.insert(image.binding);
    }
    const auto is_loose_null = [](const ArgumentSpec* each) {
      return each->kind == ArgumentSpec::null && !each->binding;
    };
    const size_t others = bound_.size() - size_t(std::ranges::count_if(bound_, is_loose_null)) + value_blocks;
    if (declared.size() <= others) std::erase_if(bound_, is_loose_null);
  }

  [[nodiscard]] std::string where(uint32_t binding) const {
    return describe_binding(binding) + " of " + call_.spec.file;
  }

  void bind(const ArgumentSpec& argument, uint32_t binding) {
    if (!taken_.insert(binding).second) call_.disagree(argument.place, describe_binding(binding) + " is given twice");
    const auto block = std::ranges::find(shader_.blocks, binding, &InterfaceBlock::binding);
    const auto image = std::ranges::find(shader_.images, binding, &InterfaceImage::binding);
    if (image != shader_.images.end()) return bind_image(argument, *image);
    if (block == shader_.blocks.end()) {
      Names others;
      for (const auto& each : shader_.blocks) others.push_back(describe_binding(each.binding) + " (" + each.name + ")");
      for (const auto& each : shader_.images) others.push_back(describe_binding(each.binding) + " (" + each.name + ")");
      call_.disagree(argument.place,
                     fmt::format("{} takes {}, which {} does not declare. It has {}",
                                 argument.buffer.empty() ? "a null pointer" : argument.buffer,
                                 describe_binding(binding), call_.spec.file, others.empty() ? "none" : listed(others)));
    } else if (argument.kind == ArgumentSpec::null) {
      arguments_.emplace_back(BufferArgument{{}, block->uniform ? Access::uniform : Access::storage, binding});
    } else {
      bind_buffer(argument, binding);  // A twin may read as a plain buffer what CUDA reads as a texture.
    }
  }

  void bind_buffer(const ArgumentSpec& argument, uint32_t binding) {
    const PassedBuffer buffer = look_up(call_, argument);
    BufferArgument result{buffer.view, Access::storage, binding};
    for (const InterfaceBlock& block : shader_.blocks) {
      if (block.binding != binding) continue;
      if (block.uniform) result.access = Access::uniform;
      if (!block.write_only) mark_read(call_, buffer);
      if (block.leading_bytes > buffer.view.bytes) {
        call_.disagree(argument.place, fmt::format("{} has {}, but {} at {} needs {}", argument.buffer,
                                                   counted(buffer.view.bytes, "byte"), block.name, where(binding),
                                                   block.leading_bytes));
      }
      // Blocks that share a binding view it as several types on purpose.
      if (std::ranges::count(shader_.blocks, binding, &InterfaceBlock::binding) != 1 || !block.array) continue;
      check_order(call_, argument, block, shader_.blocks);
      if (block.leading_bytes == 0) {
        check_element(call_, argument, *block.array, block.element_members, block.name + "[] at " + where(binding));
      }
      check_stride(call_, argument, block, *block.array, cuda_elements_);
    }
    const uint64_t bytes = result.view.bytes;
    if (result.access == Access::uniform) {
      result.view.bytes = round_up(bytes, 16);
    } else if (!shader_.asks_length && bytes <= binding_limit_) {
      result.view.bytes = std::min(bytes + guard_bytes(bytes), binding_limit_);
    }
    arguments_.emplace_back(result);
  }

  void bind_image(const ArgumentSpec& argument, const InterfaceImage& image) {
    const std::string about = image.name + " at " + where(image.binding);
    const bool storage = image.kind == InterfaceImage::storage;
    if (image.kind == InterfaceImage::sampler) {
      return call_.disagree(argument.place, about + " is a sampler, which a texture names with 'sampler'");
    }
    // A twin may read from a storage image what CUDA reads from a texture, and the reverse.
    if (argument.kind != ArgumentSpec::texture && argument.kind != ArgumentSpec::surface) {
      return call_.disagree(argument.place, fmt::format(R"({} is an image; give it {{ {} = "{}" }})", about,
                                                        storage ? "surface" : "texture", argument.buffer));
    }
    ArgumentSpec as_declared = argument;
    as_declared.kind = storage ? ArgumentSpec::surface : ArgumentSpec::texture;
    as_declared.sampling.dimensions = image.kind == InterfaceImage::texel_buffer ? 1 : 2;
    const PassedBuffer buffer = look_up(call_, argument);
    const Type type = buffer.spec.type;
    const bool normalised = image.result == Type::f32 && !is_float(type) && size_of(type) < 4;
    BufferArgument result = image_argument(call_, as_declared, Api::vulkan, normalised);
    if (result.view.bytes == 0) return;
    const TexelFormat& given = result.image.format;
    if (image.format ? *image.format != given : !normalised && widened(type) != image.result) {
      const TexelFormat declared = image.format.value_or(TexelFormat{image.result, given.channels});
      call_.disagree(argument.place,
                     fmt::format("{} has texels of {} x {}, but {} has {} x {}", argument.buffer, given.channels,
                                 type_name(type), about, declared.channels, type_name(declared.type)));
    }
    if (!image.write_only) mark_read(call_, buffer);
    result.binding = image.binding;
    arguments_.emplace_back(result);
    if (image.separate && image.kind == InterfaceImage::sampled) bind_sampler(argument, result);
  }

  /// A separate sampler gets the same descriptor as the first texture that goes with it.
  void bind_sampler(const ArgumentSpec& argument, BufferArgument texture) {
    std::vector<uint32_t> samplers;
    for (const InterfaceImage& image : shader_.images) {
      if (image.kind == InterfaceImage::sampler) samplers.push_back(image.binding);
    }
    if (const auto& stated = argument.sampling.sampler_binding) {
      texture.binding = folded_binding(argument.set, *stated);
      if (std::ranges::count(samplers, *texture.binding) == 0) {
        return call_.disagree(argument.place, "there is no sampler at " + where(*texture.binding));
      }
    } else if (samplers.size() == 1) {
      texture.binding = samplers[0];
    } else {
      return;
    }
    if (taken_.insert(*texture.binding).second) arguments_.emplace_back(texture);
  }

  void bind_values(uint32_t binding, const std::vector<PackedValue>& values) {
    const auto block = std::ranges::find(shader_.blocks, binding, &InterfaceBlock::binding);
    const std::string& place = values[0].argument->place;
    if (block == shader_.blocks.end() || !block->uniform || !taken_.insert(binding).second) {
      call_.disagree(place, "values go to " + describe_binding(binding) + ", which is not a free uniform block of " +
                                call_.spec.file);
    } else if (std::ranges::any_of(values, [](const PackedValue& value) { return !value.argument->buffer.empty(); })) {
      call_.disagree(place, "a buffer's address can go only into the push constants");
    } else {
      arguments_.push_back(uniform_values(call_, values, *block));
    }
  }

  void require_all_bound() const {
    const auto require = [&](const auto& resource, const char* advice) {
      if (!resource.used || taken_.contains(resource.binding)) return;
      call_.disagree(call_.spec.place, fmt::format("{} uses {} at {}, but args gives it nothing{}", call_.spec.file,
                                                   resource.name, describe_binding(resource.binding), advice));
    };
    for (const InterfaceBlock& block : shader_.blocks) require(block, "");
    for (const InterfaceImage& image : shader_.images) {
      require(image, image.kind == InterfaceImage::sampler ? ". Name its binding in a texture's 'sampler'" : "");
    }
  }

  const CallSite& call_;
  const Shader& shader_;
  const CudaElements& cuda_elements_;
  uint64_t binding_limit_;
  std::vector<const ArgumentSpec*> bound_;
  std::set<uint32_t> taken_;
  std::vector<Argument> arguments_;
};

}  // namespace

std::vector<Argument> glsl_arguments(const CallSite& call, const Shader& shader, const CudaElements& cuda_elements,
                                     uint64_t binding_limit) {
  return BindingFitter(call, shader, cuda_elements, binding_limit).fit();
}

}  // namespace twinbench::port
