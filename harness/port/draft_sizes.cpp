#include "harness/port/draft_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/lists.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

// What every Vulkan device allows, with room for the guards after a buffer.
constexpr Number most_draft_groups = 65535;
constexpr Number most_draft_bytes = 64 << 20;
constexpr Number most_draft_shared = 48 << 10;

bool is_whole_number(const std::string& text) {
  return !text.empty() && text.size() < 19 && text.find_first_not_of("0123456789") == std::string::npos;
}

std::string product_of(const Names& factors) { return "(" + join(factors, ") * (") + ")"; }

class LayoutDrafter {
 public:
  LayoutDrafter(DraftArguments& arguments, const compile::CudaKernel* kernel, const compile::Shader* shader)
      : arguments_(arguments), kernel_(kernel), shader_(shader) {
    if (kernel != nullptr) body_ = kernel_body(*kernel);
  }

  /// Throws if the launch cannot be evaluated, or is not one that the kernel can take.
  DraftLayout follow(const HostLaunch& launch) {
    layout_ = {launch.sizes, launch.block, launch.grid, kernel_->dynamic_shared ? launch.shared : ""};
    layout_.from_launch = true;
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      DraftArgument& argument = arguments_.all[i];
      argument.host = launch.arguments[i];
      argument.host.null = argument.host.null && shader_ == nullptr;
    }
    const auto is_given = [](const DraftArgument& argument) { return argument.buffer && !argument.host.null; };
    if (std::ranges::none_of(arguments_.all, is_given)) throw Error(Failure::usage, "the launch passes no buffer");
    const Dim3 usual = guess_block(launch.block.size());
    for (size_t axis = 0; axis < launch.block.size(); ++axis) {
      const uint32_t extent = has_fixed_block() ? shader_->block.at(axis) : usual.at(axis);
      for (const std::string& name : leaves(launch.block[axis])) layout_.block_guessed |= guess(name, extent);
    }
    Names extents;
    for (auto axis = launch.grid.rbegin(); axis != launch.grid.rend(); ++axis) {
      for (const std::string& name : Expression(*axis, "").names()) add_extent(extents, name);
    }
    const size_t in_grid = extents.size();
    add_strides(extents);
    const auto rounds_up = [](const std::string& axis) { return axis.find("ceil(") != std::string::npos; };
    guess_extents(extents, !std::ranges::all_of(launch.grid, rounds_up));
    order_extents(extents);
    layout_.shape = extents;
    for (size_t axis = 0; axis < launch.grid.size() && in_grid == extents.size(); ++axis) {
      if (launch.grid[axis].find('/') != std::string::npos) continue;
      // The axis counts workgroups, and no size counts their threads.
      for (const std::string& factor : {launch.grid[axis], axis < launch.block.size() ? launch.block[axis] : "1"}) {
        if (factor != "1" && (factor != launch.grid[axis] || is_whole_number(factor))) layout_.shape.push_back(factor);
      }
    }
    if (layout_.shape.empty()) layout_.shape = {"1"};
    for (const DraftArgument& argument : arguments_.all) {
      const std::string& count = argument.host.value;
      if (!argument.is_size() || count.empty() || !extents.empty()) continue;
      if (value_of(count) > value_of(product_of(layout_.shape))) layout_.shape = {count};
    }
    finish();
    Dim3 block{1, 1, 1};
    for (size_t axis = 0; axis < layout_.block.size(); ++axis)
      block.at(axis) = uint32_t(count_of(layout_.block[axis], 1024));
    count_of(product_of(layout_.block), kernel_->most_threads);
    for (const std::string& axis : layout_.grid) count_of(axis, ~0U);
    if (has_fixed_block() && block != shader_->block) cover_with_shader(block);
    return layout_;
  }

  DraftLayout guess_all() {
    const Dim3 own = shader_ != nullptr ? shader_->block : Dim3{1, 1, 1};
    const size_t rank = std::max({size_t(own[2] > 1   ? 3
                                         : own[1] > 1 ? 2
                                                      : 1),
                                  kernel_ ? axes_of("threadIdx") : 1, kernel_ ? axes_of("blockIdx") : 1,
                                  has_images() ? size_t{2} : size_t{1}});
    layout_.block_guessed = !has_fixed_block();
    const Dim3 block = has_fixed_block() ? own : guess_block(kernel_ != nullptr ? axes_of("threadIdx") : rank);
    Names spare;
    for (const DraftArgument& argument : arguments_.all) {
      if (argument.is_size()) spare.push_back(argument.name);
      for (size_t i = 0; i < argument.part_names.size(); ++i) {
        if (!is_float(argument.parts[i]) && is_usual(argument.part_names[i], rank))
          spare.push_back(argument.part_names[i]);
      }
    }
    const bool by_rows = rank == 1 && has_block_per_row();
    bool whole_groups = false;
    Names extents;
    for (size_t axis = 0; axis < rank; ++axis) {
      const Names& usual = usual_names().at(by_rows ? 1 : axis);
      auto found = std::ranges::find_if(spare, [&](auto& word) { return is_among(lower_case(word), usual); });
      if (found == spare.end()) {
        found = std::ranges::find_if(spare, [&](auto& word) { return !by_rows || !is_multiplied(word); });
      }
      // A kernel that is not told its size cannot check bounds, so it gets whole workgroups.
      whole_groups = whole_groups || found == spare.end();
      const std::string name = found != spare.end() ? *found : free_name(by_rows ? "rows" : usual[0], taken());
      std::erase(spare, name);
      layout_.sizes.push_back({name});
      extents.insert(extents.begin(), name);
      layout_.block.push_back(std::to_string(block.at(axis)));
      layout_.grid.push_back(by_rows || block.at(axis) == 1 ? name
                                                            : fmt::format("ceil({} / {})", name, block.at(axis)));
    }
    for (const std::string& name : spare) {
      if (!is_among(name, taken_sizes())) layout_.sizes.push_back({name});
    }
    if (rank == 1) add_strides(extents);
    if (by_rows && extents.size() == 1) extents.push_back(layout_.block[0]);
    guess_extents(extents, whole_groups);
    for (size_t axis = 0; axis < rank && whole_groups && !by_rows; ++axis) {
      std::string& extent = layout_.sizes[axis].expression;
      extent = std::to_string(round_up(std::stoull(extent), block.at(axis)));
    }
    // Every extent has one value, so that a wrong guess at which is which cannot send a kernel out of bounds.
    for (size_t i = rank; rank > 1 && i < layout_.sizes.size(); ++i)
      layout_.sizes[i].expression = layout_.sizes[0].expression;
    layout_.shape = extents;
    finish();
    return layout_;
  }

 private:
  static const std::array<Names, 3>& usual_names() {
    static const std::array<Names, 3> names{
        Names{"n", "width", "w", "cols", "ncols", "columns", "nx", "count", "size", "length", "len"},
        Names{"height", "h", "rows", "nrows", "ny", "m"}, Names{"depth", "d", "nz"}};
    return names;
  }

  static bool is_usual(const std::string& word, size_t rank) {
    return std::any_of(usual_names().begin(), usual_names().begin() + rank,
                       [&](const Names& names) { return is_among(lower_case(word), names); });
  }

  [[nodiscard]] Names taken_sizes() const { return map_each(layout_.sizes, &DraftSize::name); }

  [[nodiscard]] Names taken() const {
    Names names = taken_sizes();
    for (const std::string& name : arguments_.names()) names.push_back(name);
    return names;
  }

  [[nodiscard]] bool has_fixed_block() const {
    return shader_ != nullptr &&
           (shader_->block != Dim3{1, 1, 1} ||
            std::ranges::count(shader_->constants, 0, &compile::SpecialisationConstant::block_axis) == 0);
  }

  [[nodiscard]] bool has_images() const {
    return std::ranges::any_of(arguments_.all, [](const DraftArgument& argument) {
      return !argument.parameter && argument.image != nullptr &&
             argument.image->kind != compile::InterfaceImage::texel_buffer;
    });
  }

  [[nodiscard]] Dim3 guess_block(size_t rank) const {
    Dim3 block = std::array{Dim3{256, 1, 1}, Dim3{16, 16, 1}, Dim3{8, 8, 4}}.at(rank - 1);
    while (kernel_ != nullptr &&
           uint64_t{block[0]} * block[1] * block[2] > std::max<uint64_t>(kernel_->most_threads, 1)) {
      *std::max_element(block.rbegin(), block.rend()) /= 2;
    }
    if (kernel_ != nullptr && rank == 1 && kernel_->most_threads < 256) block[0] = uint32_t(kernel_->most_threads);
    return block;
  }

  /// Up to the last axis of `threadIdx` or `blockIdx` that the kernel uses. Cooperative groups read all three to rank a
  /// thread, so with those only the kernel's own words count.
  [[nodiscard]] size_t axes_of(std::string_view index) const {
    const auto is_group = [](std::string_view word) { return word == "this_thread_block" || word == "this_grid"; };
    if (std::ranges::none_of(body_, is_group)) return index == "threadIdx" ? kernel_->thread_axes : kernel_->block_axes;
    size_t axes = 1;
    for (size_t at = 0; at + 2 < body_.size(); ++at) {
      if (body_[at] == index) axes = std::max<size_t>(axes, body_[at + 2] == "z" ? 3 : body_[at + 2] == "y" ? 2 : 1);
    }
    return axes;
  }

  /// Whether the kernel says something like `row = blockIdx.x;`.
  [[nodiscard]] bool has_block_per_row() const {
    const std::array<std::string_view, 5> words{"=", "blockIdx", ".", "x", ";"};
    return std::search(body_.begin(), body_.end(), words.begin(), words.end()) != body_.end();
  }

  [[nodiscard]] bool is_multiplied(const std::string& name) const {
    for (size_t at = 1; at + 1 < body_.size(); ++at) {
      if (body_[at] == name && (body_[at - 1] == "*" || body_[at + 1] == "*")) return true;
    }
    return false;
  }

  DraftSize& size_named(const std::string& name) { return *std::ranges::find(layout_.sizes, name, &DraftSize::name); }

  /// The sizes that `expression` depends on, and that depend on no other.
  Names leaves(const std::string& expression) {
    Names all;
    for (const std::string& name : Expression(expression, "").names()) {
      const std::string& definition = size_named(name).expression;
      const Names inner = definition.empty() ? Names{} : leaves(definition);
      for (const std::string& leaf : inner.empty() ? Names{name} : inner) all.push_back(leaf);
    }
    return all;
  }

  Number value_of(const std::string& expression) {
    const Expression parsed(expression, "");
    Scope scope;
    for (const std::string& name : parsed.names()) scope.numbers[name] = value_of(size_named(name).expression);
    return parsed.evaluate(scope);
  }

  uint64_t count_of(const std::string& expression, uint64_t most) {
    return Expression(value_of(expression), "").count({}, 1, most);
  }

  bool guess(const std::string& name, uint64_t value) {
    DraftSize& size = size_named(name);
    if (size.expression.empty()) size = {name, std::to_string(value), true};
    return size.guessed;
  }

  /// Unless the block, or an extent that is there already, accounts for it.
  void add_extent(Names& extents, const std::string& name) {
    Names covered = leaves(product_of(layout_.block));
    for (const std::string& extent : extents) std::ranges::copy(leaves(extent), std::back_inserter(covered));
    const auto is_covered = [&](const std::string& leaf) { return is_among(leaf, covered); };
    if (extents.size() < 4 && !std::ranges::all_of(leaves(name), is_covered)) extents.push_back(name);
  }

  /// A size that the kernel multiplies by is the length of a row, or of some other axis.
  void add_strides(Names& extents) {
    for (const DraftArgument& argument : arguments_.all) {
      const std::string& name = argument.host.value.empty() ? argument.name : argument.host.value;
      if (is_among(name, taken_sizes()) && is_multiplied(argument.name)) add_extent(extents, name);
    }
  }

  /// The length of a row comes last, also in an allocation of `width * height`.
  void order_extents(Names& extents) {
    std::stable_partition(extents.begin(), extents.end(),
                          [&](const std::string& name) { return !is_multiplied(name); });
    for (DraftArgument& argument : arguments_.all) {
      if (extents.size() == 2 && argument.host.shape == Names{extents[1], extents[0]} && !is_multiplied(extents[0]))
        argument.host.shape = extents;
    }
  }

  /// `round` is for a launch that may not expect a partial workgroup. Any size that is no extent becomes 1.
  void guess_extents(const Names& extents, bool round) {
    Names unknown = leaves(product_of(extents.empty() ? Names{"1"} : extents));
    for (const DraftArgument& argument : arguments_.all) {
      if (!argument.host.shape.empty())
        std::ranges::copy(leaves(product_of(argument.host.shape)), std::back_inserter(unknown));
    }
    std::erase_if(unknown, [&](const std::string& name) { return !size_named(name).expression.empty(); });
    const size_t rank = std::max(extents.size(), std::set(unknown.begin(), unknown.end()).size());
    const auto choices = round ? std::array{102400, 256, 64, 32} : std::array{100003, 250, 50, 20};
    for (const std::string& name : unknown) guess(name, choices.at(std::clamp<size_t>(rank, 1, 4) - 1));
    for (const std::string& name : taken_sizes()) guess(name, 1);
  }

  /// Halves the largest size in `expression` until that is at most `most`. A workgroup keeps its size if it can.
  void shrink(const std::string& expression, Number most, bool block_too = false) {
    const Names in_block = leaves(product_of(layout_.block));
    while (value_of(expression) > most) {
      Names free = leaves(expression);
      std::erase_if(free, [&](const std::string& name) {
        const DraftSize& size = size_named(name);
        return !is_whole_number(size.expression) || value_of(name) < 2 ||
               (block_too ? !size.guessed : is_among(name, in_block));
      });
      if (free.empty()) return;
      DraftSize& largest =
          size_named(std::ranges::max(free, {}, [&](const std::string& name) { return value_of(name); }));
      largest = {largest.name, std::to_string(std::stoull(largest.expression) / 2), true};
    }
  }

  void finish() {
    if (layout_.shape.empty()) layout_.shape = layout_.block;
    if (kernel_ != nullptr && kernel_->dynamic_shared && (layout_.shared.empty() || layout_.shared == "0")) {
      layout_.shared = std::to_string(32 * count_of(product_of(layout_.block), 1024));
    }
    if (kernel_ != nullptr) shrink(product_of(layout_.block), Number(kernel_->most_threads), true);
    if (!layout_.shared.empty()) shrink(layout_.shared, most_draft_shared, true);
    for (const std::string& axis : layout_.grid) shrink(axis, most_draft_groups);
    Names counts;
    for (const DraftArgument& argument : arguments_.all) {
      if (!argument.buffer) continue;
      const Names& shape = argument.host.shape.empty() ? layout_.shape : argument.host.shape;
      const bool in_shader = argument.block != nullptr && argument.block->array;
      const uint32_t stride = std::max({argument.parameter ? argument.parameter->element.stride : 0U,
                                        in_shader ? argument.block->array->stride : 0U, 4U});
      shrink(product_of(shape), most_draft_bytes / stride);
    }
    for (const DraftArgument& argument : arguments_.all) {
      if (!argument.buffer || argument.host.null) continue;
      for (const std::string& extent : argument.host.shape.empty() ? layout_.shape : argument.host.shape) {
        count_of(extent, ~0U);
        add_once(counts, extent);
      }
    }
    for (const std::string& extent : counts) {
      layout_.least_extent =
          layout_.least_extent.empty() ? extent : "min(" + layout_.least_extent + ", " + extent + ")";
    }
    layout_.image_shape =
        layout_.shape.size() > 1 ? Names(layout_.shape.begin(), layout_.shape.begin() + 2) : Names{"256", "256"};
  }

  /// The shader gets as many threads along each axis as the launch has.
  void cover_with_shader(const Dim3& block) {
    for (size_t axis = 0; axis < 3; ++axis) {
      if (axis >= layout_.grid.size() && block.at(axis) == 1 && shader_->block.at(axis) == 1 && axis + 1 == 3) break;
      const std::string groups = axis < layout_.grid.size() ? layout_.grid[axis] : "1";
      layout_.shader_block.push_back(std::to_string(shader_->block.at(axis)));
      layout_.shader_grid.push_back(
          fmt::format("ceil(({}) * {} / {})", groups, block.at(axis), shader_->block.at(axis)));
      shrink(layout_.shader_grid.back(), most_draft_groups);
    }
  }

  DraftArguments& arguments_;
  const compile::CudaKernel* kernel_;
  const compile::Shader* shader_;
  std::vector<std::string_view> body_;
  DraftLayout layout_;
};

}  // namespace

DraftLayout draft_layout(DraftArguments& arguments, const compile::CudaKernel* kernel, const compile::Shader* shader) {
  const std::vector<DraftArgument> before = arguments.all;
  try {
    const auto launch = kernel != nullptr ? read_launch(*kernel, arguments.names()) : std::nullopt;
    if (launch) return LayoutDrafter(arguments, kernel, shader).follow(*launch);
  } catch (const Error&) {  // With guesses in it, the host's arithmetic gives no launch that could run.
    arguments.all = before;
  }
  return LayoutDrafter(arguments, kernel, shader).guess_all();
}

}  // namespace twinbench::port
