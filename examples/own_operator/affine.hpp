#pragma once

#include <twinbench/operator.hpp>

/// The map x -> scale * x + shift, modulo 2^32.
struct Affine {
  uint32_t scale;
  uint32_t shift;
};

twinbench::Operator<Affine> cuda_composition();
