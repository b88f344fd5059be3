#include "harness/port/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/port/signature.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

std::string toml_string(const std::string& text) {
  std::string result = "\"";
  for (const char c : text) result += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return result + '"';
}

/// An argument, with what each side says of it.
struct Slot {
  std::string name;
  bool buffer = false;
  const CudaParameter* parameter = nullptr;
  const Block* block = nullptr;
  std::vector<const Member*> members;
  std::vector<Scalar> parts;  ///< Of a value.
  bool is_struct = false;

  [[nodiscard]] bool is_size() const {
    return parts.size() == 1 && !is_struct && (parts[0].kind == 'i' || parts[0].kind == 'u');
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
    for (const Block* block : blocks_) add(block->name, true).block = block;
    for (const Member* member : members_) {
      Slot& slot = add(member->name, member->address);
      slot.members = {member};
      if (!member->address) slot.parts = {member->type};
    }
    choose_sizes();
  }

  [[nodiscard]] std::string text(const std::string& cuda_file, const std::string& glsl_file) const {
    std::string text =
        "# A draft from the kernels' signatures. Check each line that says \"guess\" before you run it.\n";
    text += fmt::format("schema = {}\n\n[sizes]\n", pair_schema);
    for (const auto& [word, value] : sizes_) text += fmt::format("{} = {}  # guess\n", word, value);
    const bool any_output =
        std::ranges::any_of(slots_, [](const Slot& slot) { return slot.buffer && !is_read_only(slot); });
    for (const Slot& slot : slots_) {
      if (slot.buffer) text += buffer_text(slot, !any_output || !is_read_only(slot));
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
  Slot& add(std::string word, bool buffer) {
    std::ranges::replace_if(
        word, [](char c) { return !is_word_character(c); }, '_');
    if (!is_identifier(word)) word = (buffer ? "buffer" : "value") + std::to_string(slots_.size());
    while (std::ranges::count(slots_, word, &Slot::name) != 0) word += "_";
    return slots_.emplace_back(Slot{word, buffer});
  }

  /// A shader without push constants takes its values from a uniform block that is no array.
  void list_resources() {
    for (const Member& member : shader_->push_constants) members_.push_back(&member);
    for (const Block& block : shader_->blocks) {
      if (members_.empty() && block.uniform && !block.array) {
        values_block_ = &block;
        for (const Member& member : block.members) members_.push_back(&member);
      } else if (blocks_.empty() || blocks_.back()->binding != block.binding) {
        blocks_.push_back(&block);
      }
    }
  }

  void match_by_name() {
    for (Slot& slot : slots_) {
      const std::string word = lower_case(slot.name);
      std::erase_if(blocks_, [&](const Block* block) {
        if (slot.buffer && slot.block == nullptr && lower_case(block->name) == word) slot.block = block;
        return slot.block == block;
      });
      std::erase_if(members_, [&](const Member* member) {
        const bool same = slot.buffer == member->address &&
                          lower_case(member->name.substr(0, member->name.find_first_of(".["))) == word;
        if (same) slot.members.push_back(member);
        return same;
      });
    }
  }

  void match_in_order() {
    for (Slot& slot : slots_) {
      if (slot.buffer && slot.block == nullptr && slot.members.empty() && !blocks_.empty()) {
        slot.block = blocks_.front();
        blocks_.erase(blocks_.begin());
      }
      const Element& element = slot.parameter->element;
      if (!slot.buffer && element.scalar.kind != 0)
        slot.parts.assign(element.bytes / element.scalar.bytes, element.scalar);
      slot.is_struct = !slot.buffer && slot.parts.empty();
      if (slot.block == nullptr && slot.members.empty()) {
        for (uint64_t end = 0; !members_.empty() && members_.front()->address == slot.buffer;) {
          end = round_up(end, members_.front()->type.bytes) + members_.front()->type.bytes;
          if (slot.is_struct ? end > element.bytes : slot.members.size() == std::max<size_t>(slot.parts.size(), 1))
            break;
          slot.members.push_back(members_.front());
          members_.erase(members_.begin());
        }
      }
      if (!slot.is_struct) continue;
      for (const Member* member : slot.members) slot.parts.push_back(member->type);
      if (slot.parts.empty()) slot.parts.assign(ceil_div(element.bytes, 4), {'u', 4});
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
    for (const Slot& slot : slots_) {
      if (slot.is_size() && slot.parts[0].bytes >= 4) spare.push_back(slot.name);
    }
    const uint64_t extent = std::array{100003, 250, 50}.at(rank - 1);
    for (size_t axis = 0; axis < rank; ++axis) {
      auto found = std::ranges::find_if(
          spare, [&](auto& word) { return std::ranges::count(usual.at(axis), lower_case(word)) != 0; });
      if (found == spare.end()) found = spare.begin();
      std::string word = spare.empty() ? usual.at(axis)[0] : *found;
      while (spare.empty() && std::ranges::count(slots_, word, &Slot::name) != 0) word += "_";
      // A kernel that is not told its size cannot check bounds, so it gets whole workgroups.
      sizes_.emplace_back(word, spare.empty() ? round_up(extent, block_.at(axis)) : extent);
      axes_.push_back(word);
      if (!spare.empty()) spare.erase(found);
    }
    for (const std::string& word : spare) sizes_.emplace_back(word, rank == 1 ? 1 : extent);
  }

  static bool is_read_only(const Slot& slot) {
    return (slot.parameter != nullptr && slot.parameter->read_only) || (slot.block != nullptr && slot.block->read_only);
  }

  [[nodiscard]] std::string buffer_text(const Slot& slot, bool output) const {
    Element element = slot.parameter != nullptr ? slot.parameter->element : Element{};
    if (slot.block != nullptr && slot.block->array) {
      const Element& seen = *slot.block->array;
      if (element.scalar.kind == 0) element.scalar = seen.scalar;
      if (element.stride == 0) element.stride = seen.stride;
    }
    const bool known = element.scalar.kind != 0;
    const Scalar type = !known ? Scalar{'u', 4} : element.scalar.kind == 'b' ? Scalar{'u', 1} : element.scalar;
    Names shape;
    for (auto axis = axes_.rbegin(); axis != axes_.rend(); ++axis) shape.push_back('"' + *axis + '"');
    if (element.stride > type.bytes) shape.push_back(std::to_string(element.stride / type.bytes));
    if (slot.block != nullptr && !slot.block->array)
      shape = {std::to_string(ceil_div(slot.block->leading_bytes, type.bytes))};
    std::string text = fmt::format("\n[buffers.{}]\ntype = \"{}\"{}\nshape = [{}]  # guess\n", slot.name, type.name(),
                                   known ? "" : "  # guess", listed(shape));
    if (slot.block == nullptr || !slot.block->write_only) {
      text += fmt::format("fill = \"random\"  # guess; or \"zero\", or file = \"{}.npy\"\n", slot.name);
    }
    if (!output) return text;
    const char* rule = !type.is_float()  ? "\"exact\""
                       : type.bytes == 2 ? "{ ulp = 2 }"
                       : type.bytes == 4 ? "{ rel = 1e-5, abs = 1e-6 }"
                                         : "{ rel = 1e-13, abs = 1e-14 }";
    return text + fmt::format("check = {}  # guess\n# expect = \"{}.expected.npy\"\n", rule, slot.name);
  }

  [[nodiscard]] std::vector<const Slot*> order(Api api) const {
    std::vector<const Slot*> given;
    std::vector<size_t> places;
    std::vector<const Slot*> pushed;
    for (const Slot& slot : slots_) {
      if (api == Api::cuda ? slot.parameter == nullptr : slot.block == nullptr && slot.members.empty()) continue;
      if (api == Api::vulkan && !slot.members.empty()) {
        places.push_back(given.size());
        pushed.push_back(&slot);
      }
      given.push_back(&slot);
    }
    std::ranges::sort(pushed, {}, [](const Slot* slot) { return slot->members[0]; });
    for (size_t i = 0; i < places.size(); ++i) given[places[i]] = pushed[i];
    return given;
  }

  /// Bindings and offsets mean nothing to CUDA, so one list serves both if it has the same things in the same order.
  [[nodiscard]] bool shares_arguments() const {
    return order(Api::cuda) == order(Api::vulkan) && std::ranges::all_of(slots_, [](const Slot& slot) {
             return slot.buffer || parts_for(slot, Api::vulkan) == slot.parts;
           });
  }

  static std::vector<Scalar> parts_for(const Slot& slot, Api api) {
    std::vector<Scalar> parts = slot.parts;
    if (api == Api::cuda) return parts;
    parts.resize(slot.members.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].kind != 'b' && !parts[i].same_bits_as(slot.members[i]->type)) parts[i] = slot.members[i]->type;
    }
    return parts;
  }

  static std::string binding_text(uint32_t folded) {
    constexpr uint32_t per_set = folded_binding(1, 0);
    return (folded < per_set ? "" : fmt::format(", set = {}", folded / per_set)) +
           fmt::format(", binding = {}", folded % per_set);
  }

  /// `end` follows the push constants, so that an offset is given wherever the shader leaves a gap.
  [[nodiscard]] std::string value_text(const Slot& slot, Api api, uint32_t& end) const {
    const std::vector<Scalar> parts = parts_for(slot, api);
    const bool as_struct = slot.is_struct || std::ranges::adjacent_find(parts, std::not_equal_to()) != parts.end();
    Names fields;
    for (size_t i = 0; i < (as_struct ? parts.size() : 1); ++i) {
      std::string word = slot.name;
      if (as_struct && i < slot.members.size())
        word = slot.members[i]->name.substr(slot.members[i]->name.rfind('.') + 1);
      const bool is_size = std::ranges::count(sizes_, word, [](auto& size) { return size.first; }) != 0;
      const std::string one = is_size                ? '"' + word + '"'
                              : parts[i].is_float()  ? "1.0"
                              : parts[i].kind == 'b' ? "true"
                                                     : "1";
      const size_t count = as_struct ? 1 : parts.size();
      fields.push_back(parts[i].name() + " = " + (count == 1 ? one : "[" + listed(Names(count, one)) + "]"));
      if (api == Api::cuda || values_block_ != nullptr) continue;
      const Member& member = *slot.members[i];
      if (member.offset != end || (count > 1 && end % 16 != 0))
        fields.back() += fmt::format(", offset = {}", member.offset);
      end = member.offset + uint32_t(count) * member.type.bytes;
    }
    const std::string binding =
        api == Api::vulkan && values_block_ != nullptr ? binding_text(values_block_->binding) : "";
    return (as_struct ? "{ struct = [{ " + join(fields, " }, { ") + " }]" : "{ " + fields[0]) + binding + " }";
  }

  [[nodiscard]] std::string arguments_text(Api api) const {
    Names items;
    uint32_t binding = 0;
    uint32_t end = 0;
    for (const Slot* slot : order(api)) {
      std::string extra;
      if (api == Api::vulkan && slot->block != nullptr &&
          std::exchange(binding, slot->block->binding + 1) != slot->block->binding) {
        extra = binding_text(slot->block->binding);
      }
      if (api == Api::vulkan && slot->buffer && slot->block == nullptr) {
        extra = ", address = true";
        end = slot->members[0]->offset + 8;
      }
      items.push_back(!slot->buffer   ? value_text(*slot, api, end)
                      : extra.empty() ? '"' + slot->name + '"'
                                      : "{ buffer = \"" + slot->name + '"' + extra + " }");
    }
    return "[" + listed(items) + "]";
  }

  const CudaKernel* kernel_;
  const Shader* shader_;
  std::vector<const Block*> blocks_;    ///< Those that no slot has yet.
  std::vector<const Member*> members_;  ///< Likewise.
  const Block* values_block_ = nullptr;
  std::vector<Slot> slots_;
  std::vector<std::pair<std::string, uint64_t>> sizes_;
  Names axes_;
  Dim3 block_{1, 1, 1};
  bool block_guessed_ = false;
};

}  // namespace

std::string draft_pair(const Names& files, KernelSpec settings, const std::filesystem::path& folder) {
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
      cuda = compile_cuda_kernel(settings, Math::standard, fallback_architecture);
    } else {
      shader = reflect(load_spirv(settings), "", file);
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
