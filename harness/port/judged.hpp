// A pair that has its verdict, for a command that goes on from there.
#pragma once

#include "harness/port/pair_check.hpp"
#include "harness/port/port.hpp"
#include "harness/port/simulation.hpp"

namespace twinbench::port {

struct JudgedPair {
  const std::string& heading;
  const SizedPair& sized;
  const Programs& programs;
  const Judgement& judgement;
  const PairCheck* check;        ///< At the stated sizes. Null if the sides did not run at those.
  const Simulation* simulation;  ///< Null without `Request::sanitize`.
  const RunContext& context;
  const KernelCache& kernels;
  const Machine& machine;
  Timer& timer;
  bool may_time;
};

}  // namespace twinbench::port
