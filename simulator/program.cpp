#include "simulator/program.hpp"

#include <algorithm>

#include "twinbench/error.hpp"

namespace twinbench::sim {

Operand Program::constant(uint64_t bits) {
  const auto [entry, added] = constant_indices_.try_emplace(bits, static_cast<uint32_t>(constants.size()));
  if (added) constants.push_back(bits);
  return {entry->second | Operand::constant_bit};
}

uint32_t Program::add_text(const std::string& text) {
  const auto index = static_cast<uint32_t>(std::find(texts.begin(), texts.end(), text) - texts.begin());
  if (index == texts.size()) texts.push_back(text);
  return index;
}

Address Program::add_variable(Variable variable) {
  const bool on_chip = variable.space == Space::shared || variable.space == Space::local;
  const uint64_t limit = uint64_t{1} << (on_chip ? 20 : 30);
  if (variable.bytes > limit) {
    throw Error(Failure::unsupported, "the variable '" + variable.name + "' has " + std::to_string(variable.bytes) +
                                          " bytes, and the simulator allows " + std::to_string(limit));
  }
  if (variable.space != Space::shared) {
    variable.address = window_address(first_variable_window + variables.size());
  } else if (shared_variables_ < max_shared_variables) {
    variable.address = Address{2 * ++shared_variables_ + 1} << (shared_window_bits - 1);
  } else {
    throw Error(Failure::unsupported,
                "the simulator allows " + std::to_string(max_shared_variables) + " shared variables in a kernel");
  }
  return variables.emplace_back(std::move(variable)).address;
}

}  // namespace twinbench::sim
