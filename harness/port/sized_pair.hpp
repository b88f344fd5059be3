// A pair at one choice of sizes: its buffers' shapes, and its launches in order.
#pragma once

#include "harness/port/array_files.hpp"

namespace twinbench::port {

/// One turn of one step. A slot is the memory that starts under the name of the buffer at that position.
struct Launch {
  const StepSpec* step = nullptr;
  std::string label;            ///< "step 2 (blur), turn 3 of 10"
  Numbers indices;              ///< Of its loops.
  std::vector<uint16_t> slots;  ///< For each buffer, where the swaps so far have left its name.
};

/// It allocates nothing that grows with the sizes.
struct SizedPair {
  /// `overrides` replace the file's sizes. Refuses shapes that the files contradict.
  SizedPair(const Pair& source, const Numbers& overrides, ArrayFiles& files);

  [[nodiscard]] size_t buffer_count() const { return shapes.size(); }
  /// On a device, where the first field of a struct has those of all.
  [[nodiscard]] uint64_t bytes(size_t buffer) const;
  /// "n=1000, m=3": the sizes that are not worked out from others.
  [[nodiscard]] std::string label() const;
  /// Visits each launch in order, with a scope of the sizes and its indices.
  void for_each_launch(const std::function<void(const Launch&, const Scope&)>& visit) const;

  const Pair* pair;
  Scope sizes{.allowed_operations = 0x1p26};
  Names free_sizes;  ///< Those of `label()`.
  std::vector<Shape> shapes;
  std::vector<Launch> launches;
  std::vector<uint16_t> final_slots;
};

}  // namespace twinbench::port
