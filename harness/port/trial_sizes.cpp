#include "harness/port/trial_sizes.hpp"

#include <algorithm>
#include <cmath>

#include "harness/port/sweep.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

/// A smaller size is more often a setting, such as a count of channels, than a length.
constexpr Number least_varied = 16;
constexpr double most_trial_elements = 0x1p18;

using Expressions = std::vector<const Expression*>;

void append_all(Expressions& all, const std::vector<Expression>& more) {
  for (const Expression& expression : more) all.push_back(&expression);
}

bool any_depends_on(const SizedPair& sized, const Expressions& expressions, const std::string& size) {
  return std::ranges::any_of(expressions,
                             [&](const Expression* each) { return roots_of(sized, *each).contains(size); });
}

/// The numbers that a kernel is passed.
Expressions passed_values(const KernelSpec& kernel) {
  Expressions values;
  kernel.for_each_argument([&](const ArgumentSpec& argument) { append_all(values, argument.components); });
  return values;
}

/// Another value would mean other code, with limits of its own.
bool is_compiled_in(const SizedPair& sized, const KernelSpec& kernel, const std::string& size) {
  std::vector<Expression> inner = interpolated_parts(kernel.kernel, kernel.place);
  for (const auto& define : kernel.defines) {
    std::ranges::move(interpolated_parts(define.second, kernel.place), std::back_inserter(inner));
  }
  Expressions all;
  append_all(all, inner);
  for (const auto& constant : kernel.constants) all.push_back(&constant.second);
  return any_depends_on(sized, all, size);
}

class SizeChooser {
 public:
  SizeChooser(const SizedPair& stated, const Numbers& choice, ArrayFiles& files)
      : stated_(stated), choice_(choice), files_(files) {
    for (const auto& size : stated.pair->sizes) layout_.push_back(&size.second);
    for (const BufferSpec& buffer : stated.pair->buffers) {
      if (buffer.shape) append_all(layout_, *buffer.shape);
      for (const auto* source : {&buffer.fill, &buffer.expect}) {
        if (*source && (*source)->kind != DataSource::list) append_all(data_, (*source)->terms);
      }
    }
    for (const StepSpec* step : stated.pair->launching_steps()) {
      if (step->repeat) layout_.push_back(&*step->repeat);
      for (const auto& side : step->sides) {
        if (side) kernels_.push_back(&*side);
      }
    }
    for (const std::string& size : sweepable_sizes(stated)) {
      if (can_vary(size)) varied_.push_back(size);
    }
  }

  [[nodiscard]] std::vector<Numbers> choose(Reach reach) const {
    if (varied_.empty()) return {};
    const std::vector<uint64_t> blocks = block_extents(stated_);
    const uint64_t block = std::max<uint64_t>(blocks.empty() ? 0 : blocks.back(), 8);
    const auto most = uint64_t(std::pow(most_trial_elements, 1.0 / double(varied_.size()))) | 1;
    std::vector<Numbers> choices;
    std::vector edges{uint64_t{3}, std::min(block + 1, most / 2 | 1), std::min(4 * block - 1, most)};
    if (reach == Reach::moderate) edges.push_back(uint64_t(std::pow(0x1p16, 1.0 / double(varied_.size()))) | 1);
    if (edges.back() < edges[2]) edges.pop_back();
    for (const uint64_t edge : edges) {
      Numbers sizes = choice_;
      // Sizes that are stated equal may have to be, so they move together.
      std::map<Number, Names> equal;
      for (const std::string& size : varied_) equal[stated_.sizes.numbers.at(size)].push_back(size);
      for (const auto& [stated, names] : equal) move_near(sizes, names, std::min(edge, uint64_t(stated) - 1), blocks);
      if (sizes != choice_ && std::ranges::count(choices, sizes) == 0) choices.push_back(sizes);
    }
    return choices;
  }

 private:
  [[nodiscard]] bool is_told(const KernelSpec& kernel, const std::string& size) const {
    return any_depends_on(stated_, passed_values(kernel), size);
  }

  [[nodiscard]] bool shapes_a_buffer_of(const KernelSpec& kernel, const std::string& size) const {
    Expressions extents;
    kernel.for_each_argument([&](const ArgumentSpec& argument) {
      if (argument.buffer.empty()) return;
      const auto& shape = stated_.pair->buffers[stated_.pair->find_buffer(argument.buffer, argument.place)].shape;
      if (shape) append_all(extents, *shape);
    });
    return any_depends_on(stated_, extents, size);
  }

  /// Each kernel that it concerns must learn of it, and nothing may have its value written out in its place.
  [[nodiscard]] bool can_vary(const std::string& size) const {
    const Number value = stated_.sizes.numbers.at(size);
    const auto spells_it = [&](const Expression* each) {
      return each->has_number(value) || each->has_number(value - 1);
    };
    if (value < least_varied || std::ranges::any_of(data_, spells_it)) return false;
    return std::ranges::all_of(kernels_, [&](const KernelSpec* kernel) {
      Expressions grid;
      append_all(grid, kernel->grid);
      return !is_compiled_in(stated_, *kernel, size) && std::ranges::none_of(passed_values(*kernel), spells_it) &&
             (is_told(*kernel, size) || any_depends_on(stated_, grid, size) || !shapes_a_buffer_of(*kernel, size));
    });
  }

  /// A division that leaves nothing over at the stated sizes must leave nothing over at these, unless it is rounded up
  /// for a kernel that is told where the data ends.
  [[nodiscard]] bool is_claimed(const SizedPair& sized, const Names& moved) const {
    const auto stays_whole = [&](const Expression* each, bool also_ceil) {
      const std::vector<bool> before = each->whole_roundings(stated_.sizes.numbers, also_ceil);
      return std::ranges::equal(before, each->whole_roundings(sized.sizes.numbers, also_ceil), std::less_equal<>());
    };
    bool all_told = true;
    for (const KernelSpec* kernel : kernels_) {
      const bool told = std::ranges::all_of(
          moved, [&](const std::string& size) { return is_told(*kernel, size) || !shapes_a_buffer_of(*kernel, size); });
      all_told = all_told && told;
      Expressions launch = passed_values(*kernel);
      append_all(launch, kernel->grid);
      for (const Expression* each : launch) {
        if (!stays_whole(each, !told)) return false;
      }
      // Rounding up may also be written (n + 63) // 64. A kernel that is not told of n takes only whole workgroups.
      const auto same_remainder = [&](const std::string& size) {
        return std::fmod(stated_.sizes.numbers.at(size) - sized.sizes.numbers.at(size), threads_in(*kernel)) == 0;
      };
      if (!told && !std::ranges::all_of(moved, same_remainder)) return false;
    }
    // This refuses a grid or a value that is no longer whole.
    sized.for_each_launch([](const Launch& launch, const Scope& scope) {
      for (const auto& side : launch.step->sides) {
        if (!side) continue;
        for (const Expression& extent : side->grid) (void)extent.count(scope);
        for (const ArgumentSpec& argument : side->arguments) {
          for (const Expression& part : argument.components) (void)part.encode(argument.type, scope);
        }
      }
    });
    return std::ranges::all_of(layout_, [&](const Expression* each) { return stays_whole(each, !all_told); });
  }

  [[nodiscard]] Number threads_in(const KernelSpec& kernel) const {
    Number most = 1;
    for (const Expression& extent : kernel.block) most = std::max(most, extent.evaluate(stated_.sizes));
    return most;
  }

  /// Gives `names` the first value from `edge` up that the pair can take, if there is one below their own.
  void move_near(Numbers& sizes, const Names& names, uint64_t edge, const std::vector<uint64_t>& blocks) const {
    const auto end = uint64_t(stated_.sizes.numbers.at(names[0]));
    std::set<uint64_t> candidates;
    for (uint64_t multiple = 1; multiple < end && multiple <= 4096; multiple *= 2) {
      candidates.insert(round_up(edge, multiple));
    }
    for (const uint64_t block : blocks) candidates.insert(round_up(edge, block));
    for (const uint64_t candidate : candidates) {
      if (candidate >= end) return;
      Numbers moved = sizes;
      for (const std::string& size : names) moved[size] = Number(candidate);
      try {
        if (!is_claimed(SizedPair(*stated_.pair, moved, files_), names)) continue;
        sizes = moved;
        return;
      } catch (const Error& error) {
        if (error.failure() != Failure::usage) throw;
      }
    }
  }

  const SizedPair& stated_;
  const Numbers& choice_;
  ArrayFiles& files_;
  Expressions layout_;  ///< Of sizes, shapes and repeats.
  Expressions data_;    ///< Of fills and answers.
  std::vector<const KernelSpec*> kernels_;
  Names varied_;
};

}  // namespace

std::vector<Numbers> awkward_sizes(const SizedPair& stated, const Numbers& choice, ArrayFiles& files, Reach reach) {
  return SizeChooser(stated, choice, files).choose(reach);
}

bool pair_can_take(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.failure() != Failure::usage && error.failure() != Failure::unsupported) throw;
    return false;
  }
}

}  // namespace twinbench::port
