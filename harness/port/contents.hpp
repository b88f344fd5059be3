// The data that a pair's buffers start with.
#pragma once

#include "harness/port/datasets.hpp"

namespace twinbench::port {

/// The first contents of each buffer; nothing for one that starts poisoned.
using Contents = std::vector<std::optional<Array>>;
Contents make_contents(const SizedPair& sized, ArrayFiles& files, uint64_t seed, const Dataset& dataset = {});

/// The contents, by their buffers' names.
NamedArrays by_name(const Pair& pair, const Contents& contents);

/// The elements that `source` gives. A list or a file keeps its own length; the others take the buffer's shape.
/// With `strict`, a formula that passes through an infinity or a NaN gives a NaN. It must not be random.
Array make_array(const DataSource& source, size_t buffer, const SizedPair& sized, const NamedArrays& arrays,
                 ArrayFiles& files, bool strict = false);

/// Gives `array` the buffer's shape. Refuses another count of elements, or other extents in as many dimensions.
void fit_to_buffer(Array& array, const DataSource& source, size_t buffer, const SizedPair& sized);

}  // namespace twinbench::port
