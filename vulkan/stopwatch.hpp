// Times a plan with timestamp queries, all in one command buffer.
#pragma once

#include "vulkan/executor.hpp"

namespace twinbench::vulkan {

std::unique_ptr<Stopwatch> make_stopwatch(const Context& context, const PreparedPlan* untimed,
                                          const PreparedPlan& timed, uint32_t samples);

}  // namespace twinbench::vulkan
