// A task is a problem without its data: an element type, a shape, and values for the algorithm's options.
#pragma once

#include <map>
#include <optional>
#include <variant>

#include "twinbench/types.hpp"

namespace twinbench {

/// The kinds of value that an option can have. A `uint32_t` is a count from 1, a `uint64_t` is a count from 0, and a
/// `double` is a distance, which cannot be negative.
using OptionValue = std::variant<bool, uint32_t, uint64_t, double, std::array<double, 2>, Shape, Type, Op, Boundary>;

/// What becomes of an option when the user brings the inputs, instead of having them generated.
enum class WithOwnData {
  unchanged,
  required,  ///< Generated inputs come with a value that suits them, but no value suits everyone's.
  implied,   ///< The inputs settle it.
};

/// One option of an algorithm, as data. Flags, pair files and result files are all read and written from this.
struct OptionInfo {
  std::string_view name;         ///< "steps": the flag is --steps.
  std::string_view placeholder;  ///< What stands for its value in the help, such as "N". Empty for a switch.
  std::string_view help;
  OptionValue fallback;     ///< Its value when none is given, which also fixes its kind.
  bool has_default = true;  ///< If not, giving no value means something of its own, and `fallback` is only the kind.
  WithOwnData with_own_data = WithOwnData::unchanged;
  bool taught = true;  ///< If not, only the variants that are `complete` take it.
};

/// An option whose values have the type `T`.
template <class T>
struct Option : OptionInfo {
  /// An entry of `Task::options`: `Task{Type::f32, {1000}, {option::op(Op::max)}}`.
  std::pair<const std::string_view, OptionValue> operator()(T value) const { return {name, std::move(value)}; }
};

struct Task {
  Type type = Type::u32;
  Shape shape;                                      ///< Of the first input.
  std::map<std::string_view, OptionValue> options;  ///< Those that were given a value.

  /// The option's value, or else its default.
  template <class T>
  T operator[](const Option<T>& option) const {
    return given(option).value_or(std::get<T>(option.fallback));
  }
  template <class T>
  [[nodiscard]] std::optional<T> given(const Option<T>& option) const {
    const auto found = options.find(option.name);
    return found != options.end() ? std::optional(std::get<T>(found->second)) : std::nullopt;
  }
  template <class T>
  void set(const Option<T>& option, std::type_identity_t<T> value) {
    options.insert_or_assign(option.name, std::move(value));
  }
};

}  // namespace twinbench
