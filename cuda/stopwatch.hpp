// Times a plan with events, all in one graph.
#pragma once

#include "cuda/executor.hpp"

namespace twinbench::cuda {

std::unique_ptr<Stopwatch> make_stopwatch(cudaStream_t stream, const PreparedPlan* untimed, const PreparedPlan& timed,
                                          uint32_t samples);

}  // namespace twinbench::cuda
