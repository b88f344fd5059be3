#include "harness/port/draft_buffers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/lists.hpp"
#include "harness/compile/cuda_outline.hpp"

namespace twinbench::port {
namespace {

using compile::CudaField, compile::Element;

/// One element of a buffer, as whichever side says more has it.
struct DraftElement {
  std::optional<Type> type;  ///< If all of its numbers have one.
  uint32_t stride = 0;
  std::vector<CudaField> fields;
};

/// "float4", "unsigned char" or "uchar2" as a texel.
Element texel_named(std::string word) {
  static const std::map<std::string, Type> types{
      {"float", Type::f32},  {"int", Type::i32},          {"uint", Type::u32},          {"unsigned", Type::u32},
      {"char", Type::i8},    {"uchar", Type::u8},         {"unsigned char", Type::u8},  {"short", Type::i16},
      {"ushort", Type::u16}, {"unsigned int", Type::u32}, {"unsigned short", Type::u16}};
  uint32_t channels = 1;
  if (word.ends_with('2') || word.ends_with('4')) {
    channels = uint32_t(word.back() - '0');
    word.pop_back();
  }
  if (!types.contains(word)) return {};
  return {types.at(word), channels * size_of(types.at(word)), channels * size_of(types.at(word))};
}

/// The numbers of one vector, array or inner struct become one field, if they are alike and adjacent.
std::vector<CudaField> joined_fields(const std::vector<CudaField>& parts) {
  std::vector<CudaField> fields;
  for (CudaField part : parts) {
    part.name.erase(std::min(part.name.size(), part.name.find_first_of(".[")));
    CudaField* last = fields.empty() ? nullptr : &fields.back();
    if (last != nullptr && last->name == part.name && last->type == part.type &&
        last->offset + last->count * size_of(last->type) == part.offset) {
      last->count += part.count;
    } else {
      fields.push_back(part);
    }
  }
  return fields;
}

CudaField as_field(const compile::Member& member) { return {member.name, member.type, member.offset}; }

DraftElement element_of(const DraftArgument& argument) {
  DraftElement element;
  if (argument.parameter) {
    element = {argument.parameter->element.type, argument.parameter->element.stride, argument.parameter->fields};
  }
  if (argument.block != nullptr && argument.block->array && !element.type && element.fields.empty()) {
    const Element& seen = *argument.block->array;
    element = {seen.type, element.stride != 0 ? element.stride : seen.stride,
               map_each(argument.block->element_members, as_field)};
  }
  if (argument.image != nullptr && !element.type) {
    const TexelFormat format = argument.image->format.value_or(TexelFormat{argument.image->result, 4});
    element = {format.type, format.bytes()};
  }
  const auto& fields = element.fields = joined_fields(element.fields);
  // Numbers of one type need no fields, unless there is padding, which must not be judged.
  uint64_t filled = 0;
  for (const CudaField& field : fields) filled += field.type == fields[0].type ? field.count * size_of(field.type) : 0;
  if (!element.type && filled != 0 && filled == element.stride) element.type = fields[0].type;
  return element;
}

const char* usual_rule(Type type) {
  return !is_float(type)      ? "\"exact\""
         : size_of(type) == 2 ? "{ ulp = 2 }"
         : size_of(type) == 4 ? "{ rel = 1e-5, abs = 1e-6 }"
                              : "{ rel = 1e-13, abs = 1e-14 }";
}

Type stored_as(Type type) { return type == Type::boolean ? Type::u8 : type; }

bool may_be_written(const DraftArgument& argument) {
  if (argument.is_texture() || (argument.block != nullptr && argument.block->read_only)) return false;
  if (argument.image != nullptr && argument.image->read_only) return false;
  return !argument.parameter || argument.parameter->written;
}

/// Random numbers would be no use as flags or as indices.
std::string fill_for(const DraftArgument& argument, Type type, const DraftLayout& layout) {
  if (argument.host.zeroed) return "\"zero\"";
  if (type == Type::boolean) return "{ random = [0, 2] }";
  const bool indices = argument.parameter && argument.parameter->indices && !is_float(type) && size_of(type) >= 4;
  return indices ? "{ random = [0, " + toml_expression(layout.least_extent) + "] }" : "\"random\"";
}

std::string fields_text(const DraftArgument& argument, const DraftElement& element, const DraftLayout& layout,
                        bool output) {
  std::string text = fmt::format("stride = {}\n\n[buffers.{}.fields]\n", element.stride, argument.name);
  Names names;
  for (const CudaField& field : element.fields) {
    names.push_back(free_name(field.name, names));
    text += fmt::format(
        "{} = {{ type = \"{}\"{}, offset = {}, fill = {}{} }}\n", names.back(), type_name(stored_as(field.type)),
        field.count == 1 ? "" : fmt::format(", count = {}", field.count), field.offset,
        fill_for(argument, field.type, layout), output ? std::string(", check = ") + usual_rule(field.type) : "");
  }
  return text;
}

std::string buffer_text(const DraftArgument& argument, const DraftLayout& layout, bool output) {
  const DraftElement element = element_of(argument);
  const bool is_2d = argument.image != nullptr && argument.image->kind != compile::InterfaceImage::texel_buffer;
  Names shape = !argument.host.shape.empty() ? argument.host.shape : is_2d ? layout.image_shape : layout.shape;
  const bool has_fields = !element.type && !element.fields.empty() && element.fields.size() <= 64;
  // Of a type that nothing shows, the widest word that divides it.
  const Type type = element.type.value_or(element.stride % 4 == 0   ? Type::u32
                                          : element.stride % 2 == 0 ? Type::u16
                                                                    : Type::u8);
  const bool in_bytes = argument.parameter && argument.parameter->element.stride == 0 && !argument.host.shape.empty();
  if (in_bytes && !argument.is_texture() && !argument.is_surface()) {  // a void pointer's allocation
    shape = {fmt::format("ceil(({}) / {})", join(shape, ") * ("), std::max(element.stride, size_of(type)))};
  }
  if (!has_fields && element.stride > size_of(type)) shape.push_back(std::to_string(element.stride / size_of(type)));
  if (argument.block != nullptr && !argument.block->array && argument.host.shape.empty()) {
    shape = {std::to_string(ceil_div(argument.block->leading_bytes, has_fields ? element.stride : size_of(type)))};
  }

  std::string text = fmt::format("\n[buffers.{}]\n", argument.name);
  if (!has_fields)
    text += fmt::format("type = \"{}\"{}\n", type_name(stored_as(type)), element.type ? "" : "  # guess");
  text += fmt::format("shape = {}{}\n", toml_expressions(shape), argument.host.shape.empty() ? "  # guess" : "");
  if (has_fields) return text + fields_text(argument, element, layout, output);
  if (!(argument.block != nullptr && argument.block->write_only) &&
      !(argument.image != nullptr && argument.image->write_only)) {
    text += fmt::format("fill = {}  # guess; or \"zero\", or file = \"{}.npy\"\n", fill_for(argument, type, layout),
                        argument.name);
  }
  if (!output) return text;
  return text + fmt::format("check = {}  # guess\n# expect = \"{}.expected.npy\"\n", usual_rule(type), argument.name);
}

}  // namespace

std::string toml_expressions(const Names& expressions) {
  return "[" + listed(map_each(expressions, toml_expression)) + "]";
}

void describe_images(DraftArguments& arguments, const compile::CudaKernel& kernel, const DraftLayout& layout) {
  const compile::CudaOutline& tokens = *kernel.outline;
  std::string sampling;
  const auto add = [&](const std::string& key, const char* value) {
    if (sampling.find(key) == std::string::npos) sampling += fmt::format(", {} = \"{}\"", key, value);
  };
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "cudaFilterModeLinear") add("filter", "linear");
    if (tokens[at] == "cudaAddressModeBorder") add("edge", "border");
    if (tokens[at] != "normalizedCoords" || (tokens[at + 2] != "true" && tokens[at + 2] != "1")) continue;
    add("coordinates", "normalised");
    for (size_t other = 0; other < tokens.size(); ++other) {  // CUDA has these modes only with such coordinates.
      if (tokens[other] == "cudaAddressModeWrap") add("edge", "wrap");
      if (tokens[other] == "cudaAddressModeMirror") add("edge", "mirror");
    }
  }
  for (DraftArgument& argument : arguments.all) {
    if (!argument.parameter || !(argument.is_texture() || argument.is_surface())) continue;
    compile::CudaParameter& parameter = *argument.parameter;
    parameter.element = {};
    parameter.fields.clear();
    bool linear = false;
    for (size_t at = 0; at < tokens.size() && !parameter.element.type; ++at) {
      if (!tokens[at].starts_with("tex1D") && !tokens[at].starts_with("tex2D") && !tokens[at].starts_with("surf2D"))
        continue;
      const size_t open = tokens[at + 1] == "<" ? tokens.closing_angle(at + 1) + 1 : at + 1;
      if (tokens.find(parameter.name, {open + 1, tokens.closing(open)}) >= tokens.closing(open)) continue;
      linear = tokens[at].starts_with("tex1D");
      parameter.element = texel_named(tokens.spelling({at + 2, open - 1}));
    }
    if (!parameter.element.type && argument.image == nullptr) parameter.element = texel_named("float");
    argument.host.shape = linear ? Names{join(layout.shape, " * ")} : layout.image_shape;
    if (parameter.texture) argument.sampling = linear ? ", dimensions = 1" : sampling;
  }
}

std::string draft_buffers(const DraftArguments& arguments, const DraftLayout& layout) {
  const auto is_given = [](const DraftArgument& argument) { return argument.buffer && !argument.host.null; };
  const bool any_output = std::ranges::any_of(
      arguments.all, [&](const DraftArgument& argument) { return is_given(argument) && may_be_written(argument); });
  std::string text;
  for (const DraftArgument& argument : arguments.all) {
    if (is_given(argument)) text += buffer_text(argument, layout, !any_output || may_be_written(argument));
  }
  return text;
}

}  // namespace twinbench::port
