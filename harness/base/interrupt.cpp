#include "harness/base/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace twinbench {
namespace {

// A signal may reach any thread, a driver's too, so the handler touches nothing but these.
std::atomic<int> deferrers = 0;
std::atomic<int> deferred_signal = 0;
std::atomic<int64_t> first_signal_ms = 0;

/// `timeout` signals both the process and its group. Two signals as close as this are one request.
constexpr int64_t echo_ms = 500;

void (*say)(std::string_view) = nullptr;

void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

int64_t now_ms() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1'000'000;
}

void on_signal(int signal) {
  if (deferrers > 0 || deferred_signal != 0) {
    int64_t first_ms = 0;
    if (first_signal_ms.compare_exchange_strong(first_ms, now_ms())) {
      deferred_signal = signal;
      say("\ntwinbench: stopping; a second Ctrl-C ends it at once\n");
      return;
    }
    if (now_ms() - first_ms < echo_ms) return;
  }
  say("\ntwinbench: interrupted\n");
  end_by(signal);
}

}  // namespace

void handle_signals(void (*tell_user)(std::string_view)) {
  say = tell_user;
  for (const int signal : {SIGINT, SIGTERM}) {
    // A signal that the parent chose to ignore stays ignored.
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

DeferInterrupts::DeferInterrupts() { ++deferrers; }
DeferInterrupts::~DeferInterrupts() { --deferrers; }

void throw_if_interrupted() {
  if (deferred_signal != 0) throw Interrupted();
}

void end_if_interrupted() {
  if (deferred_signal != 0) end_by(deferred_signal);
}

}  // namespace twinbench
