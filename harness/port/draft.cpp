#include "harness/port/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/compile/cuda_kernel.hpp"
#include "harness/compile/shader.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

using compile::CudaKernel, compile::CudaParameter, compile::Element, compile::folded_binding, compile::InterfaceBlock,
    compile::Member, compile::Shader, compile::SpecialisationConstant;

std::string toml_string(const std::string& text) {
  std::string result = "\"";
  for (const char c : text) result += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return result + '"';
}

/// An argument, with what each side says of it.
struct DraftArgument {
  std::string name;
  bool buffer = false;
  const CudaParameter* parameter = nullptr;
  const InterfaceBlock* block = nullptr;
  std::vector<const Member*> members;
  std::vector<Type> parts;  ///< Of a value.
  bool is_struct = false;

  [[nodiscard]] bool is_size() const {
    return parts.size() == 1 && !is_struct && !is_float(parts[0]) && parts[0] != Type::boolean;
  }
};

class Drafter {
 public:
  Drafter(const CudaKernel* kernel, const Shader* shader) : kernel_(kernel), shader_(shader) {
    if (shader != nullptr) list_resources();
    if (kernel != nullptr) {
      for (const CudaParameter& parameter : kernel->parameters)
        add(parameter.name, parameter.pointer).parameter = &parameter;
      match_by_name();
      match_in_order();
    }
    for (const InterfaceBlock* block : blocks_) add(block->name, true).block = block;
    for (const Member* member : members_) {
      DraftArgument& argument = add(member->name, member->address);
      argument.members = {member};
      if (!member->address) argument.parts = {member->type};
    }
    choose_sizes();
  }

  [[nodiscard]] std::string text(const std::string& cuda_file, const std::string& glsl_file) const {
    std::string text =
        "# A draft from the kernels' signatures. Check each line that says \"guess\" before you run it.\n";
    text += fmt::format("schema = {}\n\n[sizes]\n", pair_schema);
    for (const auto& [word, value] : sizes_) text += fmt::format("{} = {}  # guess\n", word, value);
    const bool any_output = std::ranges::any_of(
        arguments_, [](const DraftArgument& argument) { return argument.buffer && !is_read_only(argument); });
    for (const DraftArgument& argument : arguments_) {
      if (argument.buffer) text += buffer_text(argument, !any_output || !is_read_only(argument));
    }
    Names block;
    Names grid;
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      block.push_back(std::to_string(block_.at(axis)));
      grid.push_back(fmt::format("\"ceil({} / {})\"", axes_[axis], block.back()));
    }
    const std::string cuda = arguments_text(Api::cuda);
    const std::string glsl = arguments_text(Api::vulkan);
    const bool apart = kernel_ != nullptr && shader_ != nullptr && cuda != glsl && !shares_arguments();
    text += "\n[[steps]]\n";
    if (kernel_ != nullptr) text += fmt::format("cuda = {{ file = {}, kernel = \"{}\" }}\n", cuda_file, kernel_->name);
    if (shader_ != nullptr)
      text += fmt::format("glsl = {{ file = {}{} }}\n", glsl_file, apart ? ", args = " + glsl : "");
    text += fmt::format("block = [{}]{}\n", listed(block), block_guessed_ ? "  # guess" : "");
    text += fmt::format("grid = [{}]  # guess: one thread for each element\n", listed(grid));
    if (kernel_ != nullptr && kernel_->dynamic_shared) {
      text +=
          fmt::format("shared = {}  # guess: bytes of dynamic shared memory\n", 32 * block_[0] * block_[1] * block_[2]);
    }
    return text + "args = " + (apart || shader_ == nullptr ? cuda : glsl) + "  # guess: the values\n";
  }

 private:
  DraftArgument& add(std::string word, bool buffer) {
    std::ranges::replace_if(
        word, [](char c) { return !compile::is_word_character(c); }, '_');
    if (!is_identifier(word)) word = (buffer ? "buffer" : "value") + std::to_string(arguments_.size());
    while (std::ranges::count(arguments_, word, &DraftArgument::name) != 0) word += "_";
    return arguments_.emplace_back(DraftArgument{word, buffer});
  }

  /// A shader without push constants takes its values from a uniform block that is no array.
  void list_resources() {
    for (const Member& member : shader_->push_constants) members_.push_back(&member);
    for (const InterfaceBlock& block : shader_->blocks) {
      if (members_.empty() && block.uniform && !block.array) {
        values_block_ = &block;
        for (const Member& member : block.members) members_.push_back(&member);
      } else if (blocks_.empty() || blocks_.back()->binding != block.binding) {
        blocks_.push_back(&block);
      }
    }
  }

  void match_by_name() {
    for (DraftArgument& argument : arguments_) {
      const std::string word = lower_case(argument.name);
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

  void match_in_order() {
    for (DraftArgument& argument : arguments_) {
      if (argument.buffer && argument.block == nullptr && argument.members.empty() && !blocks_.empty()) {
        argument.block = blocks_.front();
        blocks_.erase(blocks_.begin());
      }
      const Element& element = argument.parameter->element;
      if (!argument.buffer && element.type)
        argument.parts.assign(element.bytes / size_of(*element.type), *element.type);
      argument.is_struct = !argument.buffer && argument.parts.empty();
      if (argument.block == nullptr && argument.members.empty()) {
        for (uint64_t end = 0; !members_.empty() && members_.front()->address == argument.buffer;) {
          end = round_up(end, size_of(members_.front()->type)) + size_of(members_.front()->type);
          if (argument.is_struct ? end > element.bytes
                                 : argument.members.size() == std::max<size_t>(argument.parts.size(), 1))
            break;
          argument.members.push_back(members_.front());
          members_.erase(members_.begin());
        }
      }
      if (!argument.is_struct) continue;
      for (const Member* member : argument.members) argument.parts.push_back(member->type);
      if (argument.parts.empty()) argument.parts.assign(ceil_div(element.bytes, 4), Type::u32);
    }
  }

  /// Every extent gets one value, so that a wrong guess at which is which cannot send a kernel out of bounds.
  void choose_sizes() {
    if (shader_ != nullptr) block_ = shader_->block;
    block_guessed_ =
        block_ == Dim3{1, 1, 1} &&
        (shader_ == nullptr || std::ranges::count(shader_->constants, 0, &SpecialisationConstant::block_axis) != 0);
    if (block_guessed_) block_[0] = uint32_t(std::min<uint64_t>(256, kernel_ != nullptr ? kernel_->most_threads : 256));
    const size_t rank = block_[2] > 1 ? 3 : block_[1] > 1 ? 2 : 1;
    const std::array<Names, 3> usual{
        Names{"n", "width", "w", "cols", "columns", "nx", "count", "size", "length", "len"},
        Names{"height", "h", "rows", "ny", "m"}, Names{"depth", "d", "nz"}};
    Names spare;
    for (const DraftArgument& argument : arguments_) {
      if (argument.is_size() && size_of(argument.parts[0]) >= 4) spare.push_back(argument.name);
    }
    const uint64_t extent = std::array{100003, 250, 50}.at(rank - 1);
    for (size_t axis = 0; axis < rank; ++axis) {
      auto found = std::ranges::find_if(
          spare, [&](auto& word) { return std::ranges::count(usual.at(axis), lower_case(word)) != 0; });
      if (found == spare.end()) found = spare.begin();
      std::string word = spare.empty() ? usual.at(axis)[0] : *found;
      while (spare.empty() && std::ranges::count(arguments_, word, &DraftArgument::name) != 0) word += "_";
      // A kernel that is not told its size cannot check bounds, so it gets whole workgroups.
      sizes_.emplace_back(word, spare.empty() ? round_up(extent, block_.at(axis)) : extent);
      axes_.push_back(word);
      if (!spare.empty()) spare.erase(found);
    }
    for (const std::string& word : spare) sizes_.emplace_back(word, rank == 1 ? 1 : extent);
  }

  static bool is_read_only(const DraftArgument& argument) {
    return (argument.parameter != nullptr && argument.parameter->read_only) ||
           (argument.block != nullptr && argument.block->read_only);
  }

  [[nodiscard]] std::string buffer_text(const DraftArgument& argument, bool output) const {
    Element element = argument.parameter != nullptr ? argument.parameter->element : Element{};
    if (argument.block != nullptr && argument.block->array) {
      const Element& seen = *argument.block->array;
      if (!element.type) element.type = seen.type;
      if (element.stride == 0) element.stride = seen.stride;
    }
    const bool known = element.type.has_value();
    const Type type = element.type == Type::boolean ? Type::u8 : element.type.value_or(Type::u32);
    Names shape;
    for (auto axis = axes_.rbegin(); axis != axes_.rend(); ++axis) shape.push_back('"' + *axis + '"');
    if (element.stride > size_of(type)) shape.push_back(std::to_string(element.stride / size_of(type)));
    if (argument.block != nullptr && !argument.block->array)
      shape = {std::to_string(ceil_div(argument.block->leading_bytes, size_of(type)))};
    std::string text = fmt::format("\n[buffers.{}]\ntype = \"{}\"{}\nshape = [{}]  # guess\n", argument.name,
                                   type_name(type), known ? "" : "  # guess", listed(shape));
    if (argument.block == nullptr || !argument.block->write_only) {
      text += fmt::format("fill = \"random\"  # guess; or \"zero\", or file = \"{}.npy\"\n", argument.name);
    }
    if (!output) return text;
    const char* rule = !is_float(type)      ? "\"exact\""
                       : size_of(type) == 2 ? "{ ulp = 2 }"
                       : size_of(type) == 4 ? "{ rel = 1e-5, abs = 1e-6 }"
                                            : "{ rel = 1e-13, abs = 1e-14 }";
    return text + fmt::format("check = {}  # guess\n# expect = \"{}.expected.npy\"\n", rule, argument.name);
  }

  [[nodiscard]] std::vector<const DraftArgument*> order(Api api) const {
    std::vector<const DraftArgument*> given;
    std::vector<size_t> places;
    std::vector<const DraftArgument*> pushed;
    for (const DraftArgument& argument : arguments_) {
      if (api == Api::cuda ? argument.parameter == nullptr : argument.block == nullptr && argument.members.empty())
        continue;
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

  /// Bindings and offsets mean nothing to CUDA, so one list serves both if it has the same things in the same order.
  [[nodiscard]] bool shares_arguments() const {
    return order(Api::cuda) == order(Api::vulkan) && std::ranges::all_of(arguments_, [](const DraftArgument& argument) {
             return argument.buffer || parts_for(argument, Api::vulkan) == argument.parts;
           });
  }

  static std::vector<Type> parts_for(const DraftArgument& argument, Api api) {
    std::vector<Type> parts = argument.parts;
    if (api == Api::cuda) return parts;
    parts.resize(argument.members.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i] != Type::boolean && !same_bits(parts[i], argument.members[i]->type))
        parts[i] = argument.members[i]->type;
    }
    return parts;
  }

  static std::string binding_text(uint32_t folded) {
    constexpr uint32_t per_set = folded_binding(1, 0);
    return (folded < per_set ? "" : fmt::format(", set = {}", folded / per_set)) +
           fmt::format(", binding = {}", folded % per_set);
  }

  /// `end` follows the push constants, so that an offset is given wherever the shader leaves a gap.
  [[nodiscard]] std::string value_text(const DraftArgument& argument, Api api, uint32_t& end) const {
    const std::vector<Type> parts = parts_for(argument, api);
    const bool as_struct = argument.is_struct || std::ranges::adjacent_find(parts, std::not_equal_to()) != parts.end();
    Names fields;
    for (size_t i = 0; i < (as_struct ? parts.size() : 1); ++i) {
      std::string word = argument.name;
      if (as_struct && i < argument.members.size())
        word = argument.members[i]->name.substr(argument.members[i]->name.rfind('.') + 1);
      const bool is_size = std::ranges::count(sizes_, word, [](auto& size) { return size.first; }) != 0;
      const std::string one = is_size                     ? '"' + word + '"'
                              : is_float(parts[i])        ? "1.0"
                              : parts[i] == Type::boolean ? "true"
                                                          : "1";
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
    return (as_struct ? "{ struct = [{ " + join(fields, " }, { ") + " }]" : "{ " + fields[0]) + binding + " }";
  }

  [[nodiscard]] std::string arguments_text(Api api) const {
    Names items;
    uint32_t binding = 0;
    uint32_t end = 0;
    for (const DraftArgument* argument : order(api)) {
      std::string extra;
      if (api == Api::vulkan && argument->block != nullptr &&
          std::exchange(binding, argument->block->binding + 1) != argument->block->binding) {
        extra = binding_text(argument->block->binding);
      }
      if (api == Api::vulkan && argument->buffer && argument->block == nullptr) {
        extra = ", address = true";
        end = argument->members[0]->offset + 8;
      }
      items.push_back(!argument->buffer ? value_text(*argument, api, end)
                      : extra.empty()   ? '"' + argument->name + '"'
                                        : "{ buffer = \"" + argument->name + '"' + extra + " }");
    }
    return "[" + listed(items) + "]";
  }

  const CudaKernel* kernel_;
  const Shader* shader_;
  std::vector<const InterfaceBlock*> blocks_;  ///< Those that no argument has yet.
  std::vector<const Member*> members_;         ///< Likewise.
  const InterfaceBlock* values_block_ = nullptr;
  std::vector<DraftArgument> arguments_;
  std::vector<std::pair<std::string, uint64_t>> sizes_;
  Names axes_;
  Dim3 block_{1, 1, 1};
  bool block_guessed_ = false;
};

}  // namespace

std::string draft_pair(const Names& files, compile::KernelSource settings, const std::filesystem::path& folder) {
  const auto relative = [&](const std::filesystem::path& path) {
    return toml_string(std::filesystem::proximate(path, folder.empty() ? "." : folder).string());
  };
  std::optional<CudaKernel> cuda;
  std::optional<Shader> shader;
  std::array<std::string, 2> paths;
  for (const std::string& file : files) {
    const bool is_cuda = file.ends_with(".cu") || file.ends_with(".cuh");
    std::string& path = paths.at(is_cuda ? 0 : 1);
    if (!path.empty() || file.ends_with(".toml")) refuse("--init", "give a .cu file, a shader, or one of each");
    path = relative(file);
    settings.file = file;
    if (is_cuda) {
      cuda = compile_cuda_kernel(settings, compile::Math::standard, compile::fallback_architecture);
    } else {
      shader = compile::reflect(load_spirv(settings), "", file);
    }
  }
  std::string text = Drafter(cuda ? &*cuda : nullptr, shader ? &*shader : nullptr).text(paths[0], paths[1]);
  Names defines;
  for (const auto& [macro, value] : settings.defines) defines.push_back(macro + " = " + toml_string(value));
  if (!defines.empty()) text += "defines = { " + listed(defines) + " }\n";
  Names folders;
  for (const auto& include : settings.include_folders) folders.push_back(relative(include));
  if (!folders.empty()) text += "include = [" + listed(folders) + "]\n";
  if (!shader) return text;
  for (const SpecialisationConstant& constant : shader->constants) {
    if (constant.block_axis >= 0) continue;
    text += fmt::format("# The shader's constant {} {} keeps its default, unless glsl has constants = {{ {} = ... }}\n",
                        constant.id, constant.name, constant.id);
  }
  return text;
}

}  // namespace twinbench::port
