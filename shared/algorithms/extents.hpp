// A shape as the teaching kernels take it.
#pragma once

#include "params/ladders.h"
#include "twinbench/plan_builder.hpp"

namespace twinbench {

/// `shape` has one to three axes; those that it lacks get extent 1. Refuses more elements than a 32-bit index reaches.
inline Extents extents_of(Shape shape) {
  if (index32(element_count(shape)) == 0) return {0, 0, 0};
  shape.insert(shape.begin(), 3 - shape.size(), 1);
  return {uint32_t(shape[2]), uint32_t(shape[1]), uint32_t(shape[0])};
}

}  // namespace twinbench
