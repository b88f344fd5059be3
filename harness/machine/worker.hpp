// Running work in a process of its own, so that a kernel that hangs or crashes does not take its caller with it.
//
// The caller spawns a program whose `main` starts with `serve_if_worker`. Only bytes pass between the two processes,
// so the caller may be any program, even one that has threads or has used a GPU.
#pragma once

#include <functional>
#include <string>

#include "harness/base/interrupt.hpp"
#include "harness/base/progress.hpp"

namespace twinbench {

struct WorkerOptions {
  std::string program;  ///< The path of the `twinbench` command, of the same build as the caller.
  double timeout = 10;  ///< The seconds that a watched activity may take.
  /// Called many times a second. An exception from it, or from any other callback, ends the worker.
  std::function<void()> check_interrupt = throw_if_interrupted;
};

using OnReply = std::function<void(const std::string&)>;

/// Gives `request` to a new worker, passes on its replies and its progress, and throws what it throws.
/// A crash, or a deadline that passes, is a device error that names the activity.
void run_worker(const WorkerOptions& options, const std::string& request, const OnReply& on_reply,
                const Progress& progress);

/// How work says what it is doing, and so gets a deadline. Outside a worker, there are no deadlines.
class Watchdog {
 public:
  /// The extra time for an activity that runs no kernel of the user's: compilers and drivers can be slow to start.
  static constexpr double setup_seconds = 300;

  /// Does `work`, which may take the timeout and `more_seconds`. A device error from it gains the activity's name.
  /// `activity` reads "the Vulkan side, in step 2 (blur)".
  void watch(const std::string& activity, double more_seconds, const std::function<void()>& work);
  /// Gives the current activity another name. Its deadline stands.
  void rename(const std::string& activity);

 private:
  std::string activity_;
};

/// `reply` returns once the caller has dealt with the reply.
using WorkerJob = std::function<void(const std::string& request, const OnReply& reply, const Progress& progress)>;

/// If `run_worker` started this process, does `job` and ends the process. Otherwise it returns at once.
void serve_if_worker(int argc, char** argv, const WorkerJob& job);

}  // namespace twinbench
