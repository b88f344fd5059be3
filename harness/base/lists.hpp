// Small operations on lists.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace twinbench {

template <class List, class T>
bool is_among(const T& item, const List& list) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

/// Appends `item` unless the list has it already.
template <class T>
void add_once(std::vector<T>& list, const std::type_identity_t<T>& item) {
  if (!is_among(item, list)) list.push_back(item);
}

/// What `make` gives for each element, in order. It may be a pointer to a member.
template <class List, class F>
auto map_each(const List& list, const F& make) {
  std::vector<std::decay_t<decltype(std::invoke(make, *list.begin()))>> made;
  made.reserve(list.size());
  for (const auto& item : list) made.push_back(std::invoke(make, item));
  return made;
}

/// `list`, or `fallback` if that is empty.
template <class T>
std::vector<T> or_else(const std::vector<T>& list, const std::type_identity_t<std::vector<T>>& fallback) {
  return list.empty() ? fallback : list;
}

}  // namespace twinbench
