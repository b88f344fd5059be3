// A pair at one choice of sizes: its buffers' shapes, its launches in order, and then its data.
#pragma once

#include "harness/port/pair.hpp"
#include "harness/problems/comparison.hpp"

namespace twinbench::port {

/// The arrays in a pair's files. Each is read once.
class ArrayFiles {
 public:
  explicit ArrayFiles(std::function<void(const std::string&)> on_note = {}) : on_note_(std::move(on_note)) {}
  /// Refuses values that `type` cannot hold.
  const Array& get(const Origin& origin, Scalar type);

 private:
  std::function<void(const std::string&)> on_note_;
  std::map<std::pair<std::string, std::string>, Array> arrays_;
};

/// One turn of one step. A slot is the memory that starts under the name of the buffer at that position.
struct Launch {
  const StepSpec* step = nullptr;
  std::string label;            ///< "step 2 (blur), turn 3 of 10"
  Numbers numbers;              ///< The sizes, and the indices of its loops.
  std::vector<uint32_t> slots;  ///< For each buffer, where the swaps so far have left its name.
};

/// It allocates nothing that grows with the sizes.
struct Layout {
  /// `overrides` replace the file's sizes. Refuses shapes that the files contradict.
  Layout(const Pair& source, const Numbers& overrides, ArrayFiles& files);

  [[nodiscard]] size_t buffer_count() const { return shapes.size(); }
  [[nodiscard]] uint64_t bytes(size_t buffer) const;
  /// "n=1000, m=3": the sizes that are not worked out from others.
  [[nodiscard]] std::string label() const;

  const Pair* pair;
  Numbers sizes;
  Names free_sizes;  ///< Those of `label()`.
  std::vector<Shape> shapes;
  std::vector<Launch> launches;
  std::vector<uint32_t> final_slots;
};

/// The first contents of each buffer; nothing for one that starts poisoned.
using Contents = std::vector<std::optional<Array>>;
Contents make_contents(const Layout& layout, ArrayFiles& files, uint64_t seed);

/// The contents, by their buffers' names.
NamedArrays by_name(const Pair& pair, const Contents& contents);

/// The elements that `origin` gives. A list or a file keeps its own length; the others take the buffer's shape.
Array make_array(const Origin& origin, size_t buffer, const Layout& layout, const NamedArrays& arrays,
                 ArrayFiles& files, uint64_t seed);

/// Gives `array` the buffer's shape. Refuses another count of elements, or other extents in as many dimensions.
void fit_to_buffer(Array& array, const Origin& origin, size_t buffer, const Layout& layout);

}  // namespace twinbench::port
