#include "translator/print/interface.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "translator/tree/build.hpp"
#include "translator/tree/query.hpp"

namespace twinbench::translator {
namespace {

/// What every Vulkan device offers.
constexpr uint64_t push_constant_bytes = 128;
constexpr uint64_t uniform_block_bytes = 16384;

uint64_t aligned(uint64_t offset, uint64_t alignment) { return (offset + alignment - 1) / alignment * alignment; }

/// Values follow each other as in a C struct, but a bool has four bytes, and no struct has padding at its end.
/// With `scalar`, a vector is aligned only as its components are, as in GLSL's scalar layout.
uint64_t pushed_alignment(Type type, bool scalar) {
  if (is_array(type)) return pushed_alignment(type->element, scalar);
  uint64_t alignment = type == bool_type ? 4
                       : is_struct(type) ? 1
                       : scalar          ? component_of(type)->size
                                         : type->alignment;
  for (const Field& field : type->fields) {
    if (is_kept(field)) alignment = std::max(alignment, pushed_alignment(field.stored, scalar));
  }
  // A pair file cannot say where an address lies, so no more than its own alignment may come before one.
  return holds(type, TypeInfo::pointer) ? std::min<uint64_t>(alignment, 8) : alignment;
}

/// Appends the offset of each number, and returns the end.
uint64_t lay_out(Type type, uint64_t offset, bool scalar, std::vector<uint64_t>& offsets) {
  offset = aligned(offset, pushed_alignment(type, scalar));
  if (!is_array(type) && !is_struct(type)) {
    offsets.push_back(offset);
    for (size_t i = 1; i < part_count(type); ++i) offsets.push_back(offset + i * part_type(type, i)->size);
    return offset + (type == bool_type ? 4 : type->size);
  }
  for (size_t i = 0; i < part_count(type); ++i) {
    if (is_array(type) || is_kept(type->fields[i]))
      offset = lay_out(is_array(type) ? type->element : type->fields[i].stored, offset, scalar, offsets);
  }
  return offset;
}

std::string block_name(const std::string& name) {
  std::string result = name;
  result[0] = char(std::toupper(result[0]));
  return result;
}

std::string type_word(Type type) {
  if (is_struct(type)) return type->name;
  std::string word = type == bfloat_type ? "bfloat" : plain_type_name(type);
  return word.ends_with("_t") ? word.substr(0, word.size() - 2) : word;
}

/// An integer may stand for any number of its own width.
bool reads_other_numbers(Type view, Type declared) {
  const auto number_in = [](Type type) {
    while (is_aggregate(type) && part_count(type) != 0) type = part_type(type, 0);
    return type;
  };
  const Type seen = number_in(view);
  const Type held = number_in(declared);
  return seen != held && (!is_integer(seen) || seen->size != held->size);
}

}  // namespace

Interface::Interface(Program& program) : program_(program) {
  Block start;
  for (const Input& input : program.inputs) {
    if (input.value == nullptr && input.resources.empty()) continue;  // a table of constants
    size_t resources = 0;
    const bool is_buffer = !input.variable.empty() && !input.resources.empty() && !holds(input.type, TypeInfo::pointer);
    list(input, is_buffer ? pointer_type(input.type) : input.type, 0, resources);
    if (input.value == nullptr || is_none(input.value->type)) continue;
    const Expr whole = add_member(input.value, input.value->type, input.value->type, input.value->name);
    if (whole->named == input.value) continue;
    input.value->storage = Variable::local;
    input.value->file_scope = true;
    input.value->remark = "// GLSL: put together from push constants, which have another layout";
    start.push_back(evaluate(assign(use(input.value), whole)));
  }
  auto offset = offsets_.begin();
  for (Passed& each : passed) {
    if ((each.kind == Passed::Kind::value || each.kind == Passed::Kind::address) && offset != offsets_.end())
      each.offset = *offset++;
  }
  program.kernel->body.insert(program.kernel->body.begin(), start.begin(), start.end());
}

void Interface::list(const Input& input, Type type, uint64_t cuda_offset, size_t& resources) {
  for (size_t i = 0; i < part_count(type); ++i)
    list(input, part_type(type, i), cuda_offset + part_offset(type, i), resources);
  if (is_aggregate(type)) return;
  Passed& next = passed.emplace_back(
      Passed{is_none(type) ? Passed::Kind::unused : Passed::Kind::value, input.variable, nullptr, &input, cuda_offset});
  if (!is_pointer(type)) return;
  Resource* resource = input.resources.at(resources++);
  next.resource = resource;
  next.kind = resource->by_address ? Passed::Kind::address : Passed::Kind::binding;
  if (!resource->by_address) bound_.push_back(resource);
}

Expr Interface::add_member(Variable* whole, Type type, Type stored, const std::string& name) {
  std::vector<uint64_t> wanted;
  std::vector<uint64_t> natural;
  const uint64_t offset = aligned(end_, pushed_alignment(stored, false));
  const uint64_t end = lay_out(stored, offset, false, wanted);
  lay_out(stored, offset, true, natural);
  // glslang holds a block's bools as integers, and its copy of a whole struct or array of them is not valid SPIR-V.
  const bool holds_bools = is_aggregate(stored) && holds(stored, TypeInfo::boolean);
  // It may also round a struct's size up.
  const bool has_loose_end = is_struct(innermost(stored)) && end % pushed_alignment(stored, true) != 0;
  if (wanted == natural && !wanted.empty() && !holds_bools && !has_loose_end) {
    const bool follows = aligned(end_, pushed_alignment(stored, true)) == offset && end_ == scalar_end_;
    Variable* variable = whole != nullptr ? whole : program_.add({name, stored, Variable::argument});
    members_.push_back({variable, follows ? std::nullopt : std::optional(offset)});
    needs_scalar_layout_ = needs_scalar_layout_ || is_aggregate(stored);
    scalar_end_ = end_ = end;
    offsets_.insert(offsets_.end(), wanted.begin(), wanted.end());
    return use(variable);
  }
  std::vector<Expr> parts;
  end_ = offset;
  for (size_t i = 0; i < part_count(stored); ++i) {
    const Field* field = is_struct(stored) ? &stored->fields[i] : nullptr;
    const Type part = field != nullptr ? field->stored : stored->element;
    parts.push_back(
        field != nullptr && !is_kept(*field)
            ? nothing()
            : add_member(nullptr, part, part, name + "_" + (field != nullptr ? field->name : std::to_string(i))));
  }
  return construct(type, std::move(parts));
}

void Interface::declare(Declarations& declarations) {
  for (const Member& member : members_) declarations.add(member.variable);
  for (Resource* resource : bound_) {
    std::erase_if(resource->views,
                  [&](Variable* view) { return std::ranges::count(declarations.variables, view) == 0; });
    const Type held = resource->element;
    // `port` takes a lone view of other numbers than the buffer's for a mistake.
    const bool is_recast = resource->views.size() == 1 && resource->image_type.empty() &&
                           reads_other_numbers(resource->views[0]->type->element, held);
    if (resource->views.empty() || is_recast) {
      const bool fits =
          held->size != 0 && held != image_type && !is_array(held) && packs_as_in_cuda(held, Packing::scalar);
      Variable* view = program_.add({resource->name, array_type(fits ? held : byte_type, 0), Variable::view});
      view->remark = is_recast ? "// as the kernel declares it" : "// unused";
      resource->views.insert(resource->views.begin(), view);
      resource->image_type.clear();
      declarations.add(view);
    }
    // The view of the declared type has the buffer's own name.
    std::stable_partition(resource->views.begin(), resource->views.end(),
                          [&](const Variable* view) { return view->type->element == resource->element; });
    for (Variable* view : resource->views) {
      if (view != resource->views[0]) view->name = resource->name + "_" + type_word(view->type->element);
    }
  }
}

std::string Interface::binding(Resource& resource, size_t number, const Speller& speller, ShaderNames& names) {
  if (!resource.image_type.empty()) {
    const size_t space = resource.image_type.find(' ');
    const std::string format = space == std::string::npos ? "" : ", " + resource.image_type.substr(space + 1);
    const bool has_sampler = format.empty() && !resource.image_type.ends_with("Buffer");
    return fmt::format("layout(binding = {}{}) uniform {}{} {};{}\n", number, format,
                       format.empty()         ? ""
                       : resource.is_coherent ? "coherent "
                       : resource.written     ? ""
                                              : "readonly ",
                       resource.image_type.substr(0, space), names.of(resource.views[0]),
                       has_sampler ? "  // GLSL: its sampler must count coordinates as CUDA's texture does" : "");
  }
  std::string text;
  for (const Variable* view : resource.views) {
    const Type held = view->type->element;
    const bool is_uniform = resource.stated_bytes != 0 && resource.stated_bytes <= uniform_block_bytes &&
                            !resource.written && resource.views.size() == 1 &&
                            packs_as_in_cuda(held, Packing::scalar) && held->alignment >= 4;
    const bool is_scalar = is_uniform || !packs_as_in_cuda(held, Packing::std430);
    if (is_scalar) extensions.insert("GL_EXT_scalar_block_layout");
    std::string qualifiers = resource.is_volatile ? "coherent volatile " : resource.is_coherent ? "coherent " : "";
    if (resource.is_restrict && (resource.views.size() == 1 || !resource.written)) qualifiers += "restrict ";
    if (!resource.written) qualifiers += "readonly ";
    const std::string remark = view != resource.views[0]  ? "// GLSL: the same buffer, as another type"
                               : is_scalar && !is_uniform ? "// GLSL: `scalar` packs it as CUDA does"
                                                          : view->remark;
    text +=
        fmt::format("layout(binding = {}{}) {} {} {{ {}; }};{}\n", number, is_scalar ? ", scalar" : "",
                    is_uniform ? "uniform" : qualifiers + "buffer",
                    names.claim(block_name(names.of(view)) + (std::isupper(names.of(view)[0]) != 0 ? "Buffer" : "")),
                    speller.declarator(is_uniform ? array_type(held, resource.stated_bytes / held->size) : view->type,
                                       names.of(view)),
                    remark.empty() ? "" : "  " + remark);
  }
  return text;
}

std::string Interface::text(const Speller& speller, ShaderNames& names) {
  std::string result;
  if (program_.narrows_indices)
    result += "// GLSL: 32 bits index all of a binding. Beyond 4 GiB, translate with --addresses.\n";
  for (size_t i = 0; i < bound_.size(); ++i) result += binding(*bound_[i], i, speller, names);
  if (members_.empty()) return result;
  const bool has_address = std::ranges::count(passed, Passed::Kind::address, &Passed::kind) != 0;
  const bool is_pushed = end_ <= push_constant_bytes || has_address;
  const bool is_scalar = needs_scalar_layout_ || !is_pushed;
  if (is_scalar) extensions.insert("GL_EXT_scalar_block_layout");
  if (!is_pushed) result += "// GLSL: push constants may hold as few as 128 bytes.\n";
  result += fmt::format("layout({}{}) uniform {} {{\n",
                        is_pushed ? "push_constant" : fmt::format("binding = {}", bound_.size()),
                        is_scalar ? ", scalar" : "", names.claim("Parameters"));
  for (const Member& member : members_) {
    const Variable& variable = *member.variable;
    const auto is_it = [&](const Passed& each) {
      return each.kind == Passed::Kind::address && each.input->value == &variable && !is_aggregate(variable.type);
    };
    const std::string remark = std::ranges::any_of(passed, is_it)
                                   ? "// GLSL: an address, since a binding cannot do all that this pointer does"
                                   : variable.remark;
    result += fmt::format("  {}{};{}\n", member.offset ? fmt::format("layout(offset = {}) ", *member.offset) : "",
                          speller.declarator(variable.type, names.of(&variable)), remark.empty() ? "" : "  " + remark);
  }
  return result + "};\n";
}

}  // namespace twinbench::translator
