#ifndef TWINBENCH_PARAMS_DENSITY_H
#define TWINBENCH_PARAMS_DENSITY_H

#include "params/common.h"

const uint DENSITY_THREADS = 128;

struct DensityParams {
  uint count;
  float inverse_squared_radius;
};

#endif
