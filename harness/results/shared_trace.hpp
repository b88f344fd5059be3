// One workgroup's shared memory at each of its barriers, as plain data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace twinbench {

/// Equal elements in a row. Only a long run has more than one.
struct SharedCells {
  std::string text;  ///< "_" for what is not yet written.
  uint64_t first = 0;
  uint64_t count = 1;
  bool changed = false;  ///< Since the frame before.
};

struct SharedArray {
  std::string name;
  std::vector<SharedCells> cells;
};

struct SharedFrame {
  size_t step = 0;  ///< Of the plan, counted from 0.
  std::string kernel;
  std::string file;
  uint32_t line = 0;    ///< Of the barrier; 0 when the workgroup has ended.
  uint32_t number = 0;  ///< Within the step, counted from 1.
  std::vector<SharedArray> arrays;
};

struct SharedTrace {
  std::vector<SharedFrame> frames;
  uint64_t left_out = 0;  ///< The frames beyond the limit.
};

}  // namespace twinbench
