// The Vulkan API as this back end sees it: through a private copy of volk, with checked results.
#pragma once

#include <private_volk.h>

#include <functional>
#include <vector>

namespace twinbench::vulkan {

/// Throws a device error that names `call` and the result.
void check(VkResult result, const char* call);

/// Runs one of Vulkan's "count, then fill" queries.
template <class T, class Query, class... Leading>
std::vector<T> enumerate(const T& blank, Query query, Leading... leading) {
  uint32_t count = 0;
  query(leading..., &count, nullptr);
  std::vector<T> items(count, blank);
  query(leading..., &count, items.data());
  items.resize(count);
  return items;
}

/// Destroys Vulkan objects in the reverse order of their making, also when a constructor throws half-way.
class Cleanup {
 public:
  Cleanup() = default;
  Cleanup(Cleanup&&) = default;
  Cleanup& operator=(Cleanup&&) = delete;
  ~Cleanup() {
    for (auto action = actions_.rbegin(); action != actions_.rend(); ++action) (*action)();
  }
  void add(std::function<void()> action) { actions_.push_back(std::move(action)); }

 private:
  std::vector<std::function<void()>> actions_;
};

}  // namespace twinbench::vulkan
