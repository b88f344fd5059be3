#include "harness/port/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace twinbench::port {
namespace {

using compile::Hazard;

/// Some elements of an array, as rows and columns.
struct Positions {
  uint64_t rows = 1;
  uint64_t columns = 1;

  /// A short last axis holds the components of a vector, which go wrong together.
  Positions(const Indices& elements, Shape shape) : cells(elements) {
    if (shape.size() > 1 && shape.back() <= 4) {
      for (uint64_t& cell : cells) cell /= shape.back();
      cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
      shape.pop_back();
    }
    if (!shape.empty()) columns = shape.back();
    if (shape.size() > 1) rows = shape[shape.size() - 2];
  }

  [[nodiscard]] bool all(const std::function<bool(uint64_t row, uint64_t column)>& holds) const {
    return std::ranges::all_of(cells, [&](uint64_t cell) { return holds(cell / columns % rows, cell % columns); });
  }

  Indices cells;
};

/// Whether `count` wrong elements would hardly all fall by chance in a region with this share of the array.
bool beyond_chance(double share, size_t count) { return share <= 0.6 && std::pow(share, double(count)) < 0.02; }

bool near_edge(uint64_t position, uint64_t period, uint64_t width) {
  return position % period < width || position % period + width >= period;
}

std::optional<Cause> tail(const Indices& elements, uint64_t size, const Positions& positions, const Dim3& block) {
  const std::string advice = " Does the grid round up, and does the last workgroup handle a partial tile?";
  const uint64_t span = size - elements.front();
  const bool partial =
      size % block[0] != 0 && span <= size % block[0] && beyond_chance(double(span) / double(size), elements.size());
  const bool sound_start = elements.front() >= std::min<uint64_t>(std::max(block[0], 32U), ceil_div(size, 2));
  if (sound_start && (partial || (elements.size() * 10 >= span * 9 && (span > 1 || size > 50)))) {
    return Cause{"only the tail",
                 fmt::format("nothing is wrong before element {} of {}.{}", elements.front(), size, advice)};
  }
  const uint64_t rows = positions.rows - positions.rows % block[1];
  const uint64_t columns = positions.columns - positions.columns % block[0];
  const double share = 1 - double(rows * columns) / double(positions.rows * positions.columns);
  if (positions.rows > 1 && beyond_chance(share, positions.cells.size()) &&
      positions.all([&](uint64_t row, uint64_t column) { return row >= rows || column >= columns; })) {
    return Cause{"only the tail", fmt::format("nothing is wrong in the first {} rows and {} columns, which whole "
                                              "workgroups cover.{}",
                                              rows, columns, advice)};
  }
  return {};
}

std::optional<Cause> border(const Positions& positions) {
  for (uint64_t width = 1; width <= 4; ++width) {
    const double share =
        2.0 * double(width) * (1 / double(positions.columns) + (positions.rows > 1 ? 1 / double(positions.rows) : 0));
    const auto outside = [&](uint64_t row, uint64_t column) {
      return near_edge(column, positions.columns, width) ||
             (positions.rows > 1 && near_edge(row, positions.rows, width));
    };
    if (!beyond_chance(share, positions.cells.size()) || !positions.all(outside)) continue;
    return Cause{"only the border", fmt::format("every wrong element is within {} of the array's edge. Compare how "
                                                "the boundary is handled.",
                                                width)};
  }
  return {};
}

std::optional<Cause> tile_edges(const Positions& positions, const Dim3& block) {
  std::vector<std::array<uint64_t, 2>> tiles;  // width and height; a height of 0 means that rows do not matter
  for (uint64_t side = 4096; side >= 8; side /= 2) tiles.insert(tiles.end(), {{side, 0}, {side, side}});
  tiles.insert(tiles.end(), {{block[0], 0}, {block[0], block[1]}});
  std::ranges::stable_sort(tiles, std::greater(), [](const auto& tile) { return tile[0]; });
  for (uint64_t width = 1; width <= 4; ++width) {
    for (const auto& tile : tiles) {
      if (tile[0] >= positions.columns || (tile[1] != 0 && tile[1] >= positions.rows)) continue;
      const double share = 2.0 * double(width) * (1 / double(tile[0]) + (tile[1] != 0 ? 1 / double(tile[1]) : 0));
      const auto at_edge = [&](uint64_t row, uint64_t column) {
        return near_edge(column, tile[0], width) || (tile[1] != 0 && near_edge(row, tile[1], width)) ||
               column + width >= positions.columns || (tile[1] != 0 && row + width >= positions.rows);
      };
      // Many shapes of tile are tried, so the evidence must be stronger than for one.
      if (!beyond_chance(share, positions.cells.size() / 2) || !positions.all(at_edge)) continue;
      return Cause{"only tile edges",
                   fmt::format("every wrong element is within {} of the edge of a tile of {}{}. Look at the halo, and "
                               "at the barrier after loading it.",
                               width, tile[0], tile[1] != 0 ? "x" + std::to_string(tile[1]) : "")};
    }
  }
  return {};
}

bool is_subnormal(Type type, Number value) { return value != 0 && std::abs(value) < least_normal(type); }

class Diagnoser {
 public:
  explicit Diagnoser(const Evidence& evidence) : evidence_(evidence) {
    std::ranges::set_difference(evidence_.wrong, evidence_.unwritten, std::back_inserter(written_));
  }

  std::vector<Cause> causes() {
    if (written_.size() != evidence_.wrong.size()) {
      add("never written", counted(evidence_.wrong.size() - written_.size(), "element") + " kept the poison.");
    }
    if (!written_.empty()) explain_values();
    if (evidence_.in_place_order && !explained_) {
      if (const auto place = locate(evidence_.wrong, evidence_.expected.shape(), evidence_.block))
        causes_.push_back(*place);
    }
    if (explained_ || written_.empty()) return causes_;
    if (evidence_.blends_texels) {
      add("possibly the texture filter",
          "a linear filter's weights may have only 8 bits, so a result can be off by 1/256 of the step between two "
          "texels, along each axis. If the errors are that small, allow for them in the buffer's 'check'.");
    }
    if (has(Hazard::signed_modulo)) {
      add("possibly a negative modulo",
          "the shader uses % on signed integers. GLSL leaves that undefined for a negative "
          "operand, where CUDA keeps its sign.");
    }
    if (has(Hazard::optimiser) && is_float(evidence_.type)) {
      add("possibly fast math",
          "the optimiser may have reordered a sum, and (big + x) - big becomes x. Mark such a result `precise`, or try "
          "--math strict.");
    }
    if (has(Hazard::subgroups) && evidence_.subgroup_width != 32) {
      add("possibly the subgroup width",
          fmt::format("the shader uses subgroup operations. A subgroup here has {} lanes, "
                      "where a warp has 32. Use gl_SubgroupSize, or state the width with 'subgroup' in the pair file.",
                      evidence_.subgroup_width));
    }
    return causes_;
  }

 private:
  using Test = std::function<bool(Number actual, Number expected)>;

  void add(std::string title, std::string detail) { causes_.push_back({std::move(title), std::move(detail)}); }
  [[nodiscard]] bool has(Hazard hazard) const { return evidence_.hazards.contains(hazard); }

  /// Removes the elements that pass `test` from those still to be explained, and counts them.
  size_t take(const Test& test) {
    return std::erase_if(rest_, [&](uint64_t i) {
      return test(element_value(evidence_.actual, i), element_value(evidence_.expected, i));
    });
  }

  void explain_values() {
    rest_ = written_;
    if (is_float(evidence_.type)) explain_floats();
    explained_ = rest_.empty() && written_.size() == evidence_.wrong.size() && !saw_nan_;
    if (rest_.empty() || !evidence_.in_place_order) return;
    for (const Array* array : {&evidence_.actual, &evidence_.expected}) {
      const auto unchanged = [&](uint64_t i) { return element_bits(*array, i) == element_bits(*evidence_.before, i); };
      if (evidence_.before == nullptr || !std::ranges::all_of(rest_, unchanged)) continue;
      return add("never written", fmt::format("the {} values are those that the buffer started with.",
                                              array == &evidence_.actual ? "wrong" : "expected"));
    }
    const auto is_first = [&](uint64_t i) {
      return element_bits(evidence_.actual, i) == element_bits(evidence_.actual, rest_[0]);
    };
    if (rest_.size() > 2 && std::ranges::all_of(rest_, is_first)) {
      return add(
          "one wrong value",
          fmt::format("{} elements are all {}. Is that a starting value, such as the wrong identity for a "
                      "minimum or a maximum?",
                      rest_.size(), format_element(evidence_.actual.type(), element_bits(evidence_.actual, rest_[0]))));
    }
    explained_ = evidence_.actual.size() == evidence_.expected.size() &&
                 (find_transposition() || find_shift() || find_permutation());
  }

  void explain_floats() {
    const Type type = evidence_.type;
    if (take([](Number a, Number b) { return a == b || (std::isnan(a) && std::isnan(b)); }) != 0) {
      add("equal values, other bits",
          "they differ in the sign of a zero or in the payload of a NaN. check = { ulp = 0 } allows that.");
    }
    if (const size_t count = take([](Number a, Number b) { return std::isnan(a) != std::isnan(b); }); count != 0) {
      saw_nan_ = true;
      add("NaN on one side",
          "in " + counted(count, "element") + "." +
              (has(Hazard::pow) ? " The shader uses pow(), which GLSL leaves undefined for a negative base." : "") +
              (has(Hazard::min_max) ? " GLSL's min, max and clamp may return either operand when one is a NaN." : ""));
    }
    const auto flushed = [&](Number a, Number b) {
      return (a == 0 && is_subnormal(type, b)) || (b == 0 && is_subnormal(type, a)) ||
             (evidence_.subnormal_inputs && size_of(type) > 2 &&
              (std::abs(a - b) < 64 * least_normal(type) ||
               (a * b == 0 && std::abs(a - b) < std::sqrt(least_normal(type)))));
    };
    if (const size_t count = take(flushed); count != 0) {
      add("flushed subnormals", "in " + counted(count, "element") +
                                    ". Vulkan may treat a subnormal as zero, and CUDA does so only "
                                    "under fast math. A rule with abs allows it.");
    }
    explain_rounding();
  }

  /// Rounding errors scale with the terms of a result, so the array's usual magnitude counts as well as its own.
  void explain_rounding() {
    Number usual = 0;
    for (uint64_t i = 0; i < evidence_.expected.size(); ++i) {
      const Number size = std::abs(element_value(evidence_.expected, i));
      if (std::isfinite(size)) usual += size / Number(evidence_.expected.size());
    }
    const Number allowed = epsilon(evidence_.type) * (size_of(evidence_.type) == 2 ? 8 : 64);
    Number worst = 0;
    Number ulps = 0;
    const Indices before = rest_;
    take([&](Number a, Number b) {
      worst = std::max(worst, std::abs(a - b));
      ulps = std::max(ulps, std::ceil(std::abs(a - b) / ulp_at(evidence_.type, b)));
      return std::isfinite(a - b) && std::abs(a - b) <= allowed * std::max(usual, std::abs(b));
    });
    // One outlier would make every other error look small beside the mean.
    const auto small = std::ranges::count_if(before, [&](uint64_t i) {
      return std::abs(element_value(evidence_.actual, i) - element_value(evidence_.expected, i)) <=
             std::abs(element_value(evidence_.expected, i)) / 64;
    });
    if (!rest_.empty() || before.empty() || size_t(small) * 2 < before.size()) {
      rest_ = before;
      return;
    }
    add("rounding only",
        fmt::format("the largest difference is {:.3g}, and the most ULP {}.{}{} {} If such errors are acceptable, say "
                    "so with ulp, or rel and abs.",
                    double(worst), spell(ulps),
                    has(Hazard::trigonometry) ? " Vulkan bounds only the absolute error of sin and cos." : "",
                    has(Hazard::division) ? " Vulkan's division and square root need not be correctly rounded." : "",
                    evidence_.strict_math
                        ? "The order of sums may differ too."
                        : "Fused multiply-adds and the order of sums may differ too; try --math strict."));
  }

  [[nodiscard]] bool alike(Number a, Number b) const {
    return a == b || (is_float(evidence_.type) && std::abs(a - b) <= 16 * epsilon(evidence_.type) * std::abs(b));
  }

  /// Whether nearly all wrong elements hold what belongs at `source(index)`; a sample of them decides.
  [[nodiscard]] bool comes_from(const std::function<uint64_t(uint64_t)>& source) const {
    size_t tried = 0;
    size_t matches = 0;
    std::set<uint64_t> values;
    for (size_t k = 0; k < rest_.size(); k += (rest_.size() / 1024) | 1) {
      const uint64_t from = source(rest_[k]);
      if (from >= evidence_.expected.size()) continue;
      ++tried;
      if (!alike(element_value(evidence_.actual, rest_[k]), element_value(evidence_.expected, from))) continue;
      ++matches;
      values.insert(element_bits(evidence_.actual, rest_[k]));
    }
    return values.size() >= 2 && matches * 10 >= tried * 9;
  }

  bool find_transposition() {
    const Shape& shape = evidence_.expected.shape();
    const auto side = uint64_t(std::llround(std::sqrt(double(evidence_.expected.size()))));
    if (shape.size() < 2 && side * side != evidence_.expected.size()) return false;
    const uint64_t rows = shape.size() < 2 ? side : shape[shape.size() - 2];
    const uint64_t columns = shape.size() < 2 ? side : shape.back();
    const auto transposed = [&](uint64_t height, uint64_t width) {
      return comes_from([=](uint64_t i) {
        const uint64_t inner = i % (height * width);
        return i - inner + inner % height * width + inner / height;
      });
    };
    if (!transposed(rows, columns) && !transposed(columns, rows)) return false;
    add("transposed", "the values are right, with rows and columns exchanged. Compare the uses of x and y.");
    return true;
  }

  bool find_shift() {
    std::vector<int64_t> distances{1, 2, 3, 4, 5, 6, 7, 8, 16, 32, evidence_.block[0]};
    if (const Shape& shape = evidence_.expected.shape(); shape.size() > 1) {
      distances.insert(distances.end(), {int64_t(shape.back()), int64_t(shape.back()) + 1, int64_t(shape.back()) - 1});
    }
    for (const int64_t distance : distances) {
      for (const int64_t shift : {-distance, distance}) {
        if (!comes_from([=](uint64_t i) { return i + uint64_t(shift); })) continue;
        add("shifted", fmt::format("element i holds what belongs at i {} {}. Look for an index that is off by that "
                                   "much, or an inclusive scan taken for an exclusive one.",
                                   shift < 0 ? '-' : '+', distance));
        return true;
      }
    }
    return false;
  }

  bool find_permutation() {
    std::array sorted{evidence_.actual.clone(), evidence_.expected.clone()};
    for (Array& array : sorted) sort_elements(array);
    if (!difference(sorted[0], sorted[1]).identical()) return false;
    add("reordered", R"(the values are right, in another order. If any order will do, say check = { order = "any" }.)");
    return true;
  }

  const Evidence& evidence_;
  Indices written_;
  Indices rest_;
  bool saw_nan_ = false;
  bool explained_ = false;  ///< So fully that where the wrong elements lie adds nothing.
  std::vector<Cause> causes_;
};

}  // namespace

Indices wrong_indices(const Array& actual, const Array& expected, const Tolerance& tolerance, bool may_flush) {
  const double slack = tolerance.absolute + (may_flush ? tolerance.flush : 0);
  Indices wrong;
  for (uint64_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
    if (element_bits(actual, i) == element_bits(expected, i)) continue;
    const Number wanted = element_value(expected, i);
    const Number error = std::abs(element_value(actual, i) - wanted);
    Number allowed =
        slack + tolerance.relative * std::abs(wanted) + (tolerance.each ? element_value(*tolerance.each, i) : 0);
    const auto bound = std::ranges::lower_bound(tolerance.some, std::pair(i, 0.0));
    if (bound != tolerance.some.end() && bound->first == i) allowed += bound->second;
    const uint64_t ulps = ulp_distance(actual.type(), element_bits(actual, i), element_bits(expected, i));
    const bool near = std::isfinite(error) ? error <= allowed || ulps <= tolerance.ulps
                                           : ulps == 0 && uint32_t(element_bits(actual, i)) != poison_word;
    if (tolerance.exact || !near) wrong.push_back(i);
  }
  return wrong;
}

std::vector<Cause> diagnose(const Evidence& evidence) { return Diagnoser(evidence).causes(); }

std::optional<Cause> locate(const Indices& elements, const Shape& shape, const Dim3& block) {
  if (elements.empty()) return {};
  const Positions positions(elements, shape);
  if (auto cause = tail(elements, element_count(shape), positions, block)) return cause;
  if (auto cause = border(positions)) return cause;
  return tile_edges(positions, block);
}

bool has_subnormals(Type type, const Array& array) {
  for (uint64_t i = 0; is_float(type) && i < array.size(); ++i) {
    if (is_subnormal(type, element_value(array, i))) return true;
  }
  return false;
}

}  // namespace twinbench::port
