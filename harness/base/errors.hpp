// Errors as values, for work that goes on after one.
#pragma once

#include <optional>

#include "twinbench/error.hpp"

namespace twinbench {

/// Does `work`, and returns the `Error` that it throws, if any. With `only`, an error of another kind is not caught.
template <class F>
std::optional<Error> error_of(const F& work, std::optional<Failure> only = {}) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    if (only && error.failure() != *only) throw;
    return error;
  }
}

/// The error with which `work` is refused, because it passes a limit. Any other is thrown.
template <class F>
std::optional<Error> refusal_of(const F& work) {
  return error_of(work, Failure::unsupported);
}

}  // namespace twinbench
