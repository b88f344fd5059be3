#include "harness/port/draft_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "harness/base/lists.hpp"

namespace twinbench::port {
namespace {

using compile::CudaField, compile::CudaKernel, compile::CudaParameter, compile::InterfaceBlock, compile::InterfaceImage,
    compile::Member;

std::string last_part(const std::string& name) { return name.substr(name.find_last_of(".:") + 1); }

std::string binding_text(uint32_t folded) {
  constexpr uint32_t per_set = compile::folded_binding(1, 0);
  return (folded < per_set ? "" : fmt::format(", set = {}", folded / per_set)) +
         fmt::format(", binding = {}", folded % per_set);
}

/// A struct's numbers one by one, with bytes for the padding that their own alignment does not explain.
void take_fields(DraftArgument& argument) {
  uint64_t end = 0;
  uint64_t alignment = 1;
  const auto pad_to = [&](uint64_t offset, uint64_t aligned) {
    for (const bool needed = round_up(end, aligned) != offset; needed && end < offset; ++end) {
      argument.parts.push_back(Type::u8);
      argument.part_names.emplace_back();
    }
  };
  std::string previous;
  for (const CudaField& field : argument.parameter->fields) {
    pad_to(field.offset, size_of(field.type));
    // A size takes its name from a number that can hold it. The `w` of a vector is no width.
    const std::string word = last_part(field.name);
    const bool may_be_size = size_of(field.type) >= 4 && (std::exchange(previous, word) != "z" || word != "w");
    argument.parts.insert(argument.parts.end(), field.count, field.type);
    argument.part_names.insert(argument.part_names.end(), field.count,
                               field.kind == CudaField::pointer ? "*"
                               : may_be_size                    ? word
                                                                : "." + word);
    end = field.offset + uint64_t{field.count} * size_of(field.type);
    alignment = std::max<uint64_t>(alignment, size_of(field.type));
  }
  pad_to(argument.parameter->element.stride, alignment);
}

std::vector<Type> parts_for(const DraftArgument& argument, Api api) {
  std::vector<Type> parts = argument.parts;
  if (api == Api::cuda) return parts;
  parts.resize(argument.members.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] != Type::boolean && !same_bits(parts[i], argument.members[i]->type))
      parts[i] = argument.members[i]->type;
  }
  return parts;
}

std::string number_value(Type type, const std::string& expression) {
  if (type == Type::boolean) return expression == "0" ? "false" : "true";
  const bool whole = expression.find_first_not_of("-0123456789") == std::string::npos;
  return toml_expression(expression) + (is_float(type) && whole ? ".0" : "");
}

}  // namespace

std::string toml_expression(const std::string& expression) {
  char* end = nullptr;
  const bool fits_toml = std::abs(std::strtod(expression.c_str(), &end)) < 0x1p63;
  return *end == '\0' && fits_toml && !is_identifier(expression) ? expression : '"' + expression + '"';
}

bool DraftArgument::is_texture() const {
  return parameter ? parameter->texture : image != nullptr && image->kind != InterfaceImage::storage;
}

bool DraftArgument::is_surface() const {
  return parameter ? parameter->surface : image != nullptr && image->kind == InterfaceImage::storage;
}

bool DraftArgument::is_size() const {
  return parts.size() == 1 && !is_struct && !is_float(parts[0]) && size_of(parts[0]) >= 4 &&
         (parameter || members[0]->read);
}

DraftArguments::DraftArguments(const CudaKernel* kernel, const compile::Shader* shader) {
  if (shader != nullptr) list_resources(*shader);
  if (kernel != nullptr) add_cuda_side(*kernel);
  match_by_name();
  for (DraftArgument& argument : all) match_in_order(argument);
  for (const InterfaceBlock* block : blocks_) add(block->name, true).block = block;
  for (const InterfaceImage* image : images_) add(image->name, true).image = image;
  for (const Member* member : members_) {
    DraftArgument& argument = add(member->name, member->address);
    argument.members = {member};
    if (!member->address) argument.parts = {member->type};
    if (!member->read) argument.host.value = "0";
  }
}

Names DraftArguments::names() const { return map_each(all, &DraftArgument::name); }

DraftArgument& DraftArguments::add(const std::string& word, bool buffer) {
  const std::string unnamed = (buffer ? "buffer" : "value") + std::to_string(all.size());
  return all.emplace_back(DraftArgument{free_name(word.empty() ? unnamed : word, names()), buffer});
}

void DraftArguments::add_cuda_side(const CudaKernel& kernel) {
  for (const CudaParameter& parameter : kernel.parameters) {
    add(parameter.name, parameter.pointer || parameter.texture || parameter.surface).parameter = parameter;
  }
  for (const compile::CudaVariable& variable : kernel.variables) {
    if (!variable.written && (!variable.read || variable.initialised)) continue;
    if (variable.name.find('(') != std::string::npos) continue;  // a function's own
    const bool points = variable.fields.size() == 1 && variable.fields[0].kind == CudaField::pointer;
    const bool buffer = points || variable.written || variable.bytes != variable.element.stride;
    if (buffer && variable.initialised) continue;  // A buffer would replace its value.
    DraftArgument& argument = add(last_part(variable.name), buffer);
    argument.variable = variable.name;
    argument.parameter = {.name = variable.name,
                          .pointer = buffer,
                          .element = variable.element,
                          .fields = variable.fields,
                          .read = variable.read,
                          .written = variable.written || points};
    if (points) {
      argument.parameter->element = variable.fields[0].target;
      argument.parameter->fields.clear();
    } else if (buffer) {
      argument.host = {.shape = {std::to_string(variable.bytes / std::max(variable.element.stride, 1U))},
                       .zeroed = variable.written};
    }
  }
  for (size_t i = 0, count = all.size(); i < count; ++i) {
    for (const CudaField& field : all[i].buffer ? std::vector<CudaField>{} : all[i].parameter->fields) {
      for (uint32_t copy = 0; field.kind == CudaField::pointer && copy < field.count; ++copy) {
        const std::string owner = all[i].name;
        DraftArgument& inner = add(last_part(field.name), true);
        inner.parameter = {.pointer = true,
                           .read_only = field.read_only,
                           .element = field.target,
                           .read = true,
                           .written = !field.read_only};
        inner.owner = owner;
      }
    }
  }
}

/// A shader without push constants takes its values from a uniform block that is no array.
void DraftArguments::list_resources(const compile::Shader& shader) {
  for (const Member& member : shader.push_constants) members_.push_back(&member);
  for (const InterfaceBlock& block : shader.blocks) {
    if (members_.empty() && block.uniform && !block.array) {
      values_block_ = &block;
      for (const Member& member : block.members) members_.push_back(&member);
    } else if (blocks_.empty() || blocks_.back()->binding != block.binding) {
      blocks_.push_back(&block);
    }
  }
  for (const InterfaceImage& image : shader.images) {
    if (image.kind != InterfaceImage::sampler) images_.push_back(&image);
  }
}

void DraftArguments::match_by_name() {
  for (DraftArgument& argument : all) {
    const std::string word = lower_case(argument.name);
    const bool is_image = argument.is_texture() || argument.is_surface();
    std::erase_if(images_, [&](const InterfaceImage* image) {
      if (is_image && argument.image == nullptr && lower_case(image->name) == word) argument.image = image;
      return argument.image == image;
    });
    if (is_image) continue;
    std::erase_if(blocks_, [&](const InterfaceBlock* block) {
      if (argument.buffer && argument.block == nullptr && lower_case(block->name) == word) argument.block = block;
      return argument.block == block;
    });
    std::erase_if(members_, [&](const Member* member) {
      const bool same = argument.buffer == member->address &&
                        lower_case(member->name.substr(0, member->name.find_first_of(".["))) == word;
      if (same) argument.members.push_back(member);
      return same;
    });
  }
}

void DraftArguments::match_in_order(DraftArgument& argument) {
  if (argument.is_texture() || argument.is_surface()) {
    const auto image = std::ranges::find_if(images_, [&](const InterfaceImage* each) {
      return (each->kind == InterfaceImage::storage) == argument.is_surface();
    });
    if (argument.image != nullptr || image == images_.end()) return;
    argument.image = *image;
    images_.erase(image);
    return;
  }
  if (argument.buffer && argument.block == nullptr && argument.members.empty() && !blocks_.empty()) {
    argument.block = blocks_.front();
    blocks_.erase(blocks_.begin());
  }
  const CudaParameter& parameter = *argument.parameter;
  const compile::Element& element = parameter.element;
  const bool plain = parameter.fields.size() == 1 && parameter.fields[0].name.empty();  // such as an enum
  const std::optional<Type> type = plain ? parameter.fields[0].type : element.type;
  if (!argument.buffer && type) argument.parts.assign(element.bytes / size_of(*type), *type);
  argument.is_struct = !argument.buffer && argument.parts.empty();
  if (argument.is_struct) take_fields(argument);
  if (argument.block != nullptr || !argument.members.empty()) return;
  const auto wanted =
      size_t(std::ranges::count_if(argument.part_names, [](auto& word) { return word.size() != 0 && word != "*"; }));
  while (!members_.empty() && members_.front()->address == argument.buffer &&
         argument.members.size() < (argument.is_struct ? wanted : std::max<size_t>(argument.parts.size(), 1))) {
    argument.members.push_back(members_.front());
    members_.erase(members_.begin());
  }
}

std::vector<const DraftArgument*> DraftArguments::order(Api api) const {
  std::vector<const DraftArgument*> given;
  std::vector<size_t> places;
  std::vector<const DraftArgument*> pushed;
  for (const DraftArgument& argument : all) {
    const bool in_shader = argument.block != nullptr || argument.image != nullptr || !argument.members.empty();
    if (api == Api::cuda ? !argument.parameter || !argument.owner.empty() : !in_shader) continue;
    if (api == Api::vulkan && !argument.members.empty()) {
      places.push_back(given.size());
      pushed.push_back(&argument);
    }
    given.push_back(&argument);
  }
  std::ranges::sort(pushed, {}, [](const DraftArgument* argument) { return argument->members[0]; });
  for (size_t i = 0; i < places.size(); ++i) given[places[i]] = pushed[i];
  return given;
}

bool DraftArguments::shares_one_list() const {
  return order(Api::cuda) == order(Api::vulkan) && std::ranges::all_of(all, [](const DraftArgument& argument) {
           return argument.owner.empty() && (argument.buffer || parts_for(argument, Api::vulkan) == argument.parts);
         });
}

/// `end` follows the push constants, so that an offset is given wherever the shader leaves a gap.
std::string DraftArguments::value_text(const DraftArgument& argument, Api api, const std::vector<DraftSize>& sizes,
                                       uint32_t& end) const {
  const std::vector<Type> parts = parts_for(argument, api);
  const bool as_struct = argument.is_struct || std::ranges::adjacent_find(parts, std::not_equal_to()) != parts.end();
  Names own_names = argument.part_names;
  if (api == Api::vulkan) std::erase_if(own_names, [](auto& word) { return word.empty() || word == "*"; });
  auto inner = all.begin();
  Names fields;
  for (size_t i = 0; i < (as_struct ? parts.size() : 1); ++i) {
    const std::string word = i < own_names.size() ? own_names[i] : argument.name;
    if (word == "*") {
      inner = std::ranges::find(inner, all.end(), argument.name, &DraftArgument::owner);
      fields.push_back("buffer = \"" + (inner++)->name + '"');
      continue;
    }
    const bool is_size = !is_float(parts[i]) && std::ranges::count(sizes, word, &DraftSize::name) != 0;
    const std::string& given = argument.host.value;
    const std::string one = number_value(parts[i], !given.empty() ? given : is_size ? word : word.empty() ? "0" : "1");
    const size_t count = as_struct ? 1 : parts.size();
    fields.push_back(type_name(parts[i]) + " = " + (count == 1 ? one : "[" + listed(Names(count, one)) + "]"));
    if (api == Api::cuda || values_block_ != nullptr) continue;
    const Member& member = *argument.members[i];
    if (member.offset != end || (count > 1 && end % 16 != 0))
      fields.back() += fmt::format(", offset = {}", member.offset);
    end = member.offset + uint32_t(count) * size_of(member.type);
  }
  const std::string binding =
      api == Api::vulkan && values_block_ != nullptr ? binding_text(values_block_->binding) : "";
  return (as_struct ? "struct = [{ " + join(fields, " }, { ") + " }]" : fields[0]) + binding;
}

std::string DraftArguments::text(Api api, const std::vector<DraftSize>& sizes) const {
  Names items;
  uint32_t next_binding = 0;
  uint32_t end = 0;
  for (const DraftArgument* argument : order(api)) {
    std::string extra = argument->sampling;
    if (api == Api::vulkan && (argument->block != nullptr || argument->image != nullptr)) {
      const uint32_t binding = argument->block != nullptr ? argument->block->binding : argument->image->binding;
      if (std::exchange(next_binding, binding + 1) != binding) extra += binding_text(binding);
    } else if (api == Api::vulkan && argument->buffer) {
      extra = ", address = true";
      end = argument->members[0]->offset + 8;
    }
    if (!argument->variable.empty() && (api == Api::cuda || shares_one_list())) {
      extra += ", variable = \"" + argument->variable + '"';
    }
    const std::string key = argument->is_texture() ? "texture" : argument->is_surface() ? "surface" : "buffer";
    const std::string name = '"' + argument->name + '"';
    items.push_back(!argument->buffer                  ? "{ " + value_text(*argument, api, sizes, end) + extra + " }"
                    : argument->host.null              ? "{ null = true }"
                    : extra.empty() && key == "buffer" ? name
                                                       : fmt::format("{{ {} = {}{} }}", key, name, extra));
  }
  return "[" + listed(items) + "]";
}

}  // namespace twinbench::port
