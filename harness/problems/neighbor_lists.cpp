#include "harness/problems/neighbor_lists.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "algorithms/neighbors/metric.hpp"
#include "harness/base/parallel.hpp"
#include "twinbench/error.hpp"
#include "twinbench/plan_builder.hpp"

namespace twinbench {
namespace {

constexpr uint64_t points_to_a_task = 1024;

template <class T>
class Tree {
 public:
  using Point = std::array<T, 3>;
  struct Entry {
    Point point;
    uint32_t index;
  };

  /// Leaves out the points that are not finite, which have no neighbours.
  Tree(const Array& points, double radius) : metric_(metric_for<T>(radius)) {
    const T* data = points.as<T>().data();
    entries_.reserve(points.shape()[0]);
    for (uint64_t i = 0; i < points.shape()[0]; ++i) {
      const Point point{data[3 * i], data[3 * i + 1], data[3 * i + 2]};
      if (within(point, point)) entries_.push_back({point, uint32_t(i)});
    }
    if (entries_.empty()) return;
    constexpr uint64_t leaf_size = 32;
    leaves_ = std::bit_ceil(ceil_div(entries_.size(), leaf_size));
    nodes_.resize(2 * leaves_);
    nodes_[1].end = uint32_t(entries_.size());
    for (uint64_t level = 1; level <= leaves_; level *= 2) {
      const auto split_node = [&](uint64_t i) { split(level + i); };
      parallel_each(level, split_node, ceil_div(level, 64));
    }
  }

  /// In an order that keeps near points together.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  /// Calls `found(first, last)` with runs of the entries within the radius of `point`.
  /// Rounding keeps the order of distances, so the tests of a whole box agree exactly with those of its points.
  template <class Found>
  void search(const Point& point, const Found& found, uint64_t at = 1) const {
    const Node& node = nodes_[at];
    Point nearest;
    Point furthest;
    for (size_t axis = 0; axis < 3; ++axis) {
      const T low = node.low[axis];
      const T high = node.high[axis];
      nearest[axis] = std::min(std::max(point[axis], low), high);
      furthest[axis] = point[axis] - low > high - point[axis] ? low : high;
    }
    if (!within(point, nearest)) return;
    const Entry* first = entries_.data() + node.begin;
    const Entry* last = entries_.data() + node.end;
    if (within(point, furthest)) return found(first, last);
    if (at < leaves_) {
      search(point, found, 2 * at);
      search(point, found, 2 * at + 1);
      return;
    }
    for (; first != last; ++first) found(first, first + (within(point, first->point) ? 1 : 0));
  }

 private:
  /// The children of node i are 2i and 2i + 1.
  struct Node {
    Point low, high;
    uint32_t begin, end;
  };

  [[nodiscard]] bool within(const Point& a, const Point& b) const {
    const T x = (a[0] - b[0]) * metric_.unit;
    const T y = (a[1] - b[1]) * metric_.unit;
    const T z = (a[2] - b[2]) * metric_.unit;
    return x * x + y * y + z * z <= metric_.bound;
  }

  /// Finds a node's box, and halves its points across the longest side.
  void split(uint64_t at) {
    Node& node = nodes_[at];
    node.low = node.high = entries_[node.begin].point;
    size_t longest = 0;
    for (size_t axis = 0; axis < 3; ++axis) {
      for (uint32_t i = node.begin; i < node.end; ++i) {
        node.low[axis] = std::min(node.low[axis], entries_[i].point[axis]);
        node.high[axis] = std::max(node.high[axis], entries_[i].point[axis]);
      }
      if (node.high[axis] - node.low[axis] > node.high[longest] - node.low[longest]) longest = axis;
    }
    if (at >= leaves_) return;
    const uint32_t middle = std::midpoint(node.begin, node.end);
    std::nth_element(entries_.begin() + node.begin, entries_.begin() + middle, entries_.begin() + node.end,
                     [=](const Entry& a, const Entry& b) { return a.point[longest] < b.point[longest]; });
    nodes_[2 * at] = {.begin = node.begin, .end = middle};
    nodes_[2 * at + 1] = {.begin = middle, .end = node.end};
  }

  Metric<T> metric_;
  std::vector<Entry> entries_;
  std::vector<Node> nodes_;
  uint64_t leaves_ = 0;
};

template <class T>
Arrays lists_of(const Array& points, double radius, uint64_t most_bytes) {
  using Entry = typename Tree<T>::Entry;
  const uint64_t count = index32(points.shape()[0]);
  const Tree<T> tree(points, radius);
  const auto for_each_entry = [&](const auto& visit) {
    const auto visit_one = [&](uint64_t i) { visit(tree.entries()[i]); };
    parallel_each(tree.entries().size(), visit_one, points_to_a_task);
  };

  Arrays lists;
  const std::span<uint64_t> offsets = lists.emplace_back(Type::u64, Shape{count + 1}).template as<uint64_t>();
  std::fill(offsets.begin(), offsets.end(), 0);
  for_each_entry([&](const Entry& own) {
    uint64_t found = 0;
    tree.search(own.point, [&](const Entry* first, const Entry* last) { found += last - first; });
    offsets[own.index + 1] = found - 1;
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  const uint64_t total = offsets.back();
  if (total > most_bytes / 4) {
    throw Error(
        Failure::unsupported,
        fmt::format("the result is too large: its {} neighbours need {} bytes ({:.1f} GiB), and there is room for {}",
                    total, 4 * total, double(total) / 0x1p28, most_bytes));
  }
  uint32_t* indices = lists.emplace_back(Type::u32, Shape{total}).template as<uint32_t>().data();
  for_each_entry([&](const Entry& own) {
    uint32_t* next = indices + offsets[own.index];
    tree.search(own.point, [&](const Entry* first, const Entry* last) {
      for (; first != last; ++first) {
        if (first != &own) *next++ = first->index;
      }
    });
    std::sort(indices + offsets[own.index], next);
  });
  return lists;
}

}  // namespace

Arrays neighbor_lists(const Array& points, double radius, uint64_t most_bytes) {
  return (points.type() == Type::f32 ? lists_of<float> : lists_of<double>)(points, radius, most_bytes);
}

void sort_lists(const Array& offsets, Array& indices) {
  const std::span<const uint64_t> starts = offsets.as<uint64_t>();
  if (starts.empty() || !std::is_sorted(starts.begin(), starts.end()) || starts.back() > indices.size()) return;
  indices.reshape({starts.back()});
  uint32_t* data = indices.as<uint32_t>().data();
  const auto sort_list = [=](uint64_t i) { std::sort(data + starts[i], data + starts[i + 1]); };
  parallel_each(starts.size() - 1, sort_list, points_to_a_task);
}

}  // namespace twinbench
