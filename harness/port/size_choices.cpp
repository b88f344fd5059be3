// The sizes that a user asks for, in place of a pair's own.
#include <algorithm>
#include <utility>

#include "harness/base/numbers.hpp"
#include "harness/port/port.hpp"

namespace twinbench::port {

std::vector<Numbers> parse_size_choices(const Names& items) {
  std::vector<std::pair<std::string, std::vector<Number>>> sizes;
  for (const std::string& item : items) {
    const Names parts = split(item, '=');
    if (parts.size() > 2 || (parts.size() == 1 && sizes.empty()))
      refuse("--size", "name the size, as in n=2^20, not '" + item + "'");
    if (parts.size() == 2) {
      if (std::ranges::count(sizes, parts[0], [](auto& size) { return size.first; }) != 0)
        refuse("--size", parts[0] + " is given twice");
      sizes.emplace_back(parts[0], std::vector<Number>{});
    }
    if (parts.back().find("..") == std::string::npos) {
      sizes.back().second.push_back(Expression(parts.back(), "--size").evaluate({}));
      continue;
    }
    for (const Shape& shape : parse_sizes(parts.back())) sizes.back().second.push_back(Number(element_count(shape)));
  }
  std::vector<Numbers> choices{{}};
  for (const auto& [word, values] : sizes) {
    if (choices.size() * values.size() > 1000) refuse("--size", "there are more than 1000 combinations");
    for (Numbers choice : std::exchange(choices, {})) {
      for (const Number value : values) {
        choice[word] = value;
        if (std::ranges::count(choices, choice) == 0) choices.push_back(choice);
      }
    }
  }
  return choices;
}

}  // namespace twinbench::port
