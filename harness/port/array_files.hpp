// The arrays in a pair's files. Each is read once, however many sizes are tried.
#pragma once

#include "harness/base/progress.hpp"
#include "harness/port/pair.hpp"

namespace twinbench::port {

class ArrayFiles {
 public:
  /// `progress` hears of whatever was rounded or left out.
  explicit ArrayFiles(Progress progress = {}) : progress_(std::move(progress)) {}
  /// Widened. Refuses values that `type` cannot hold.
  const Array& get(const DataSource& source, Type type);

 private:
  Progress progress_;
  std::map<std::tuple<std::string, Type, decltype(DataSource::reading)>, Array> arrays_;
};

}  // namespace twinbench::port
