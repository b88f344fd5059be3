// The few other sizes that a pair is tried at by default. They are only such as the pair file lays claim to.
#pragma once

#include "harness/port/sized_pair.hpp"

namespace twinbench::port {

enum class Reach {
  small,     ///< Less than a workgroup, one more, and one less than several.
  moderate,  ///< Also some 65,000 elements.
};

/// Choices below the stated one, ascending. `choice` holds the sizes that the user replaced, and so does each result.
std::vector<Numbers> awkward_sizes(const SizedPair& stated, const Numbers& choice, ArrayFiles& files, Reach reach);

/// Does `work`, and returns false if it is refused: a pair need not take every size that it is tried at.
bool pair_can_take(const std::function<void()>& work);

inline constexpr const char* other_sizes_advice =
    R"(If the kernels are not meant for such sizes, say which they take, as in assume = ["n % 64 == 0"].)";

}  // namespace twinbench::port
