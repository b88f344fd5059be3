// The parts of the pair file's reader, and what they share.
#pragma once

#include "harness/port/pair.hpp"
#include "harness/port/toml.hpp"

namespace twinbench::port {

inline Names operator+(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Names buffer_type_names();
/// Refuses a table with more than `most` keys.
const std::vector<Toml>& entries_within(const Toml& table, size_t most);
uint32_t read_small(const Toml& node, uint32_t most);
/// The position of the node's text in `choices`.
size_t read_choice(const Toml& node, const Names& choices);
/// A macro of 2.0 must not become 2, which would make 1 / MACRO an integer division.
std::string read_macro(const Toml& node);
/// From the pair file's folder.
std::string read_path(const Toml& node, const Pair& pair);
/// Refuses a word that is no name, or that a size or a buffer has.
const std::string& new_name(const std::string& word, const Toml& node, const Pair& pair);

/// Adds the buffers of the table `[buffers]` to `pair`. Returns the table of each, in the same order.
std::vector<const Toml*> read_buffers(const Toml& table, Pair& pair);

ArgumentSpec read_argument(const Toml& node, const Pair& pair);
std::vector<NamedValue> read_push_constants(const Toml& table, const Pair& pair);

}  // namespace twinbench::port
