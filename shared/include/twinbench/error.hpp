// The one exception type that the library throws.
#pragma once

#include <stdexcept>
#include <string>

namespace twinbench {

enum class Failure {
  usage,        ///< The request or its input is wrong, or a kernel does not compile.
  unsupported,  ///< The request is sound, but passes a limit of this device or variant.
  unavailable,  ///< A driver, library or device is missing.
  device,       ///< The device faulted, was lost, ran out of memory or timed out.
};

class Error : public std::runtime_error {
 public:
  Error(Failure failure, const std::string& message) : std::runtime_error(message), failure_(failure) {}
  [[nodiscard]] Failure failure() const { return failure_; }

 private:
  Failure failure_;
};

}  // namespace twinbench
