// A map whose values are made once each, and by several threads at a time.
#pragma once

#include <map>
#include <mutex>
#include <optional>

namespace twinbench {

template <class Key, class Value>
class OnceCache {
 public:
  /// The value for `key`, from `make()` on first use. If `make` throws, the next call tries again.
  template <class Make>
  const Value& get(const Key& key, Make&& make) {
    Slot& slot = find(key);
    const std::lock_guard making(slot.mutex);
    if (!slot.value) slot.value.emplace(make());
    return *slot.value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };

  Slot& find(const Key& key) {
    const std::lock_guard finding(mutex_);
    return slots_[key];
  }

  std::mutex mutex_;
  std::map<Key, Slot> slots_;
};

}  // namespace twinbench
