#include "harness/port/reading.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace twinbench::port {

Names buffer_type_names() {
  Names names;
  for (const Type type : buffer_types) names.push_back(type_name(type));
  return names;
}

const std::vector<Toml>& entries_within(const Toml& table, size_t most) {
  if (table.entries().size() > most)
    refuse(table.entries()[most].place, fmt::format("there are more than {} {}", most, table.key));
  return table.entries();
}

uint32_t read_small(const Toml& node, uint32_t most) { return uint32_t(node.expression().count({}, 0, most)); }

size_t read_choice(const Toml& node, const Names& choices) {
  const auto found = std::ranges::find(choices, node.text());
  if (found == choices.end()) refuse(node.place, unknown(node.key, node.text(), choices));
  return size_t(found - choices.begin());
}

std::string read_macro(const Toml& node) {
  return node.kind == Toml::string || !node.characters.empty() ? node.characters : node.expression().text();
}

std::string read_path(const Toml& node, const Pair& pair) {
  std::string written = node.text();
  std::ranges::replace(written, '\\', '/');
  return (std::filesystem::path(pair.path).parent_path() / written).lexically_normal().string();
}

const std::string& new_name(const std::string& word, const Toml& node, const Pair& pair) {
  if (!is_identifier(word)) refuse(node.place, "'" + word + "' cannot be a name: use letters, digits and _");
  if (std::ranges::count(pair.sizes, word, &std::pair<std::string, Expression>::first) != 0 ||
      std::ranges::count(pair.buffers, word, &BufferSpec::whole_name) != 0) {
    refuse(node.place, "the name '" + word + "' is taken");
  }
  return word;
}

}  // namespace twinbench::port
