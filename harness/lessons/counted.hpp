// The lessons that need no GPU: their conclusions also follow from what the simulator counts.
#pragma once

#include "harness/lessons/lesson.hpp"

namespace twinbench::lessons {

/// The lesson as it runs on the simulator's benches; nothing if counts cannot teach it.
std::optional<Lesson> counted_form(const Lesson& lesson);

}  // namespace twinbench::lessons
