// The few other sizes that a pair is tried at by default. They are only such as the pair file lays claim to.
#pragma once

#include "harness/port/sized_pair.hpp"

namespace twinbench::port {

/// Up to three choices below the stated one, ascending: less than a workgroup, one more, and one less than several.
/// `choice` holds the sizes that the user replaced, and so does each result.
std::vector<Numbers> awkward_sizes(const SizedPair& stated, const Numbers& choice, ArrayFiles& files);

}  // namespace twinbench::port
