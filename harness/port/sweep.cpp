#include "harness/port/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace twinbench::port {
namespace {

/// Adds the sizes that `expression` depends on, through any derived ones.
void add_roots(const SizedPair& sized, const Expression& expression, std::set<std::string>& roots) {
  for (Names pending = expression.names(); !pending.empty();) {
    const std::string word = std::move(pending.back());
    pending.pop_back();
    if (!roots.insert(word).second || std::ranges::count(sized.free_sizes, word) != 0) continue;
    for (const auto& size : sized.pair->sizes) {
      if (size.first == word) std::ranges::move(size.second.names(), std::back_inserter(pending));
    }
  }
}

std::set<std::string> block_sizes(const SizedPair& sized) {
  std::set<std::string> roots;
  for (const StepSpec* step : sized.pair->launching_steps()) {
    for (const auto& side : step->sides) {
      for (size_t axis = 0; side && axis < side->block.size(); ++axis) add_roots(sized, side->block[axis], roots);
    }
  }
  return roots;
}

/// Those below `end`, ascending.
std::set<uint64_t> edge_sizes(uint64_t end, const std::vector<uint64_t>& blocks) {
  std::vector<uint64_t> edges{2, 4, 32, 64, 1024, 4096, 65536, end};
  for (const uint64_t block : blocks) edges.insert(edges.end(), {block, 2 * block, block * block, end / block * block});
  std::set<uint64_t> sizes;
  for (const uint64_t edge : edges) {
    for (const uint64_t size : {edge - 1, edge, edge + 1}) {
      if (size >= 1 && size < end) sizes.insert(size);
    }
  }
  return sizes;
}

class SizeSearch {
 public:
  SizeSearch(const std::vector<uint64_t>& blocks, const FailsAt& attempt) : blocks_(blocks), attempt_(attempt) {}

  std::optional<Numbers> run(const Numbers& start) {
    std::optional<Numbers> failure = find_failure(start);
    for (Numbers before; failure && before != *failure;) {
      before = *failure;
      for (const auto& size : before) shrink(*failure, size.first);
    }
    return failure;
  }

 private:
  bool fails(const Numbers& sizes) {
    if (!known_.contains(sizes)) known_[sizes] = attempt_(sizes);
    return known_.at(sizes);
  }

  /// All sizes together first, which is cheapest; then each alone.
  std::optional<Numbers> find_failure(const Numbers& start) {
    Number largest = 0;
    for (const auto& size : start) largest = std::max(largest, size.second);
    for (const uint64_t edge : edge_sizes(uint64_t(largest), blocks_)) {
      Numbers sizes = start;
      for (auto& size : sizes) size.second = std::min(size.second, Number(edge));
      if (fails(sizes)) return sizes;
    }
    for (const auto& size : start) {
      for (const uint64_t edge : edge_sizes(uint64_t(size.second), blocks_)) {
        Numbers sizes = start;
        sizes[size.first] = Number(edge);
        if (fails(sizes)) return sizes;
      }
    }
    return fails(start) ? std::optional(start) : std::nullopt;
  }

  /// Failures need not be monotonic, so bisection is not the last word: every small size below it is tried too.
  void shrink(Numbers& sizes, const std::string& word) {
    auto failing = uint64_t(sizes.at(word));
    const auto fails_at = [&](uint64_t size) {
      sizes[word] = Number(size);
      if (fails(sizes)) failing = size;
      return failing == size;
    };
    uint64_t passing = 0;
    for (const uint64_t edge : edge_sizes(failing, blocks_)) {
      if (fails_at(edge)) break;
      passing = edge;
    }
    while (passing + 1 < failing) {
      if (const uint64_t middle = passing + (failing - passing) / 2; !fails_at(middle)) passing = middle;
    }
    for (uint64_t size = 1; size < std::min<uint64_t>(failing, 64); ++size) fails_at(size);
    sizes[word] = Number(failing);
  }

  const std::vector<uint64_t>& blocks_;
  const FailsAt& attempt_;
  std::map<Numbers, bool> known_;
};

}  // namespace

std::set<std::string> roots_of(const SizedPair& sized, const Expression& expression) {
  std::set<std::string> roots;
  add_roots(sized, expression, roots);
  return roots;
}

Names sweepable_sizes(const SizedPair& sized) {
  std::set<std::string> shaping;
  std::set<std::string> fixed;
  const auto fixes = [](const std::optional<DataSource>& source) {
    return source && (source->kind == DataSource::file || source->kind == DataSource::list);
  };
  for (const BufferSpec& buffer : sized.pair->buffers) {
    if (!buffer.shape) continue;
    for (const Expression& extent : *buffer.shape) {
      add_roots(sized, extent, fixes(buffer.fill) || fixes(buffer.expect) ? fixed : shaping);
    }
  }
  fixed.merge(block_sizes(sized));  // A size of the workgroup is the kernel's own affair.
  Names names = sized.free_sizes;
  std::erase_if(names, [&](const std::string& word) {
    const Number value = sized.sizes.numbers.at(word);
    return !shaping.contains(word) || fixed.contains(word) || !(value >= 1) || value != std::floor(value);
  });
  return names;
}

std::string why_no_size_varies(const SizedPair& sized) {
  const std::set<std::string> in_blocks = block_sizes(sized);
  Names names = sized.free_sizes;
  std::erase_if(names, [&](const std::string& word) { return !in_blocks.contains(word); });
  if (names.empty()) return "files or lists fix every shape, or no shape uses a size";
  return "'block' uses " + listed(names) + ", and a workgroup's size is not varied. Give --size a list of values";
}

std::vector<uint64_t> block_extents(const SizedPair& sized) {
  std::set<uint64_t> extents;
  sized.for_each_launch([&](const Launch& launch, const Scope& scope) {
    for (const auto& side : launch.step->sides) {
      for (size_t axis = 0; side && axis < side->block.size(); ++axis) {
        extents.insert(side->block[axis].count(scope, 1, 65536));
      }
    }
  });
  return {extents.begin(), extents.end()};
}

std::optional<Numbers> sweep(const Numbers& start, const std::vector<uint64_t>& blocks, const FailsAt& fails) {
  return SizeSearch(blocks, fails).run(start);
}

}  // namespace twinbench::port
