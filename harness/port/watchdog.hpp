// Surviving a user's kernel: the work runs in a child process, and says what it is doing and how long that may take.
#pragma once

#include <functional>
#include <string>

namespace twinbench::port {

class Watchdog {
 public:
  /// `timeout` is the seconds that one launch may take.
  explicit Watchdog(double timeout);
  Watchdog(Watchdog&&) = delete;
  ~Watchdog();

  /// Runs `work` in a child, and returns or throws what it does. A crash, or a deadline that passes, is a device error
  /// that names the activity. No GPU API may have been used in this process, since drivers do not survive a fork.
  int supervise(const std::function<int()>& work);

  /// Does `work`, which may take the timeout and `more_seconds`. A device error from it gains the activity's name.
  /// `activity` reads "the Vulkan side, in step 2 (blur)".
  void watch(const std::string& activity, const std::function<void()>& work, double more_seconds = 0);
  /// Gives the current activity another name. Its deadline stands.
  void rename(const std::string& activity);

  /// A text that outlives the child, whatever becomes of it.
  void bequeath(const std::string& text);
  [[nodiscard]] std::string bequest() const;

 private:
  struct Shared;
  [[noreturn]] void run_child(const std::function<int()>& work);

  double timeout_;
  Shared* shared_;
};

/// For work that runs no kernel of the user's: compilers and drivers can be slow to start.
inline constexpr double setup_seconds = 300;

}  // namespace twinbench::port
