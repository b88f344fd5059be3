// Ctrl-C. It ends the process at once, unless some work has asked to stop in its own time.
#pragma once

#include <stdexcept>
#include <string_view>

namespace twinbench {

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// Handles SIGINT and SIGTERM, and turns SIGPIPE and SIGXFSZ into errors of the write that caused them.
/// `tell_user` is called inside the signal handler, so it may do only what is safe there.
void handle_signals(void (*tell_user)(std::string_view));

/// While one exists, a first signal is only remembered; a second still ends the process.
class DeferInterrupts {
 public:
  DeferInterrupts();
  DeferInterrupts(DeferInterrupts&&) = delete;
  ~DeferInterrupts();
};

/// Throws `Interrupted` if a signal was deferred.
void throw_if_interrupted();
/// Ends the process by the deferred signal, if there was one, so that a shell stops its loop too.
void end_if_interrupted();

}  // namespace twinbench
