// Looking a thing up by its name, with an error that lists the choices.
#pragma once

#include <string>
#include <string_view>

#include "twinbench/error.hpp"

namespace twinbench {

template <class Range, class NameOf>
const auto& find_named(const Range& choices, std::string_view wanted, std::string_view kind, NameOf name_of) {
  std::string known;
  for (const auto& choice : choices) {
    if (name_of(choice) == wanted) return choice;
    known.append(known.empty() ? "" : ", ").append(name_of(choice));
  }
  throw Error(Failure::usage, "unknown " + std::string(kind) + " '" + std::string(wanted) + "'; choose from " + known);
}

}  // namespace twinbench
