#ifndef TWINBENCH_PARAMS_ADD_H
#define TWINBENCH_PARAMS_ADD_H

#include "params/common.h"

// Tuned on an H100.
const uint ADD_THREADS = 256;
const uint ADD_VECTORS = 1;

#endif
