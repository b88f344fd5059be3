#ifndef TWINBENCH_PARAMS_LOOK_BACK_H
#define TWINBENCH_PARAMS_LOOK_BACK_H

#include "params/common.h"

struct LookBackParams {
  uint tiles;  // of the capacity
  uint use_tickets;
  uint ahead;       // a workgroup prefetches the tile that lies so many after its own; 0 for none
  uint patience;    // reads of an empty slot before a workgroup stops waiting for it
  uint mute_every;  // for tests: every so many tiles publish nothing, as if they were never scheduled
};

#endif
