#include "harness/port/watchdog.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "harness/base/interrupt.hpp"
#include "harness/measure/timer.hpp"
#include "harness/report/terminal.hpp"
#include "twinbench/error.hpp"

namespace twinbench::port {
namespace {

/// Written beside the last text and then switched to, so that a writer who dies half-way leaves a whole one.
template <size_t Room>
struct SharedText {
  std::atomic<uint32_t> current;
  std::array<std::array<char, Room>, 2> texts;

  void set(std::string_view text) {
    auto& spare = texts.at(1 - current);
    spare.at(text.copy(spare.data(), Room - 1)) = '\0';
    current = 1 - current;
  }
  [[nodiscard]] std::string get() const { return texts.at(current).data(); }
};

/// Kills the child if it is still there when its parent stops waiting.
class Child {
 public:
  explicit Child(pid_t id) : id_(id) {}
  Child(Child&&) = delete;
  ~Child() {
    if (ended_) return;
    kill(id_, SIGKILL);
    // A process that is stuck inside a driver may not end at once, and the user should not wait for it.
    for (int i = 0; i < 2500 && !has_ended(); ++i) pause();
  }

  bool has_ended() { return ended_ = ended_ || waitpid(id_, &status_, WNOHANG) != 0; }
  [[nodiscard]] int status() const { return status_; }
  static void pause() { std::this_thread::sleep_for(std::chrono::milliseconds(2)); }

 private:
  pid_t id_;
  int status_ = 0;
  bool ended_ = false;
};

enum class Ending { unknown, returned, error, closed_pipe };

}  // namespace

/// It lives in zeroed pages, which take no memory until they are written.
struct Watchdog::Shared {
  std::atomic<uint64_t> serial;  ///< Counts the activities.
  std::atomic<double> allowed;   ///< Seconds for the current one; 0 between them.
  std::atomic<Ending> ending;
  std::atomic<int> code;  ///< What was returned, or the `Failure`.
  SharedText<1024> activity;
  SharedText<size_t{1} << 16> error;
  SharedText<size_t{32} << 20> bequest;

  void fail(Failure failure, std::string_view text) {
    error.set(text);
    code = int(failure);
    ending = Ending::error;
  }
};

Watchdog::Watchdog(double timeout) : timeout_(timeout) {
  void* pages =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  shared_ = static_cast<Shared*>(pages);
}

Watchdog::~Watchdog() { munmap(shared_, sizeof(Shared)); }

void Watchdog::bequeath(const std::string& text) { shared_->bequest.set(text); }

std::string Watchdog::bequest() const { return shared_->bequest.get(); }

void Watchdog::rename(const std::string& activity) { shared_->activity.set(activity); }

void Watchdog::watch(const std::string& activity, const std::function<void()>& work, double more_seconds) {
  rename(activity);
  ++shared_->serial;
  shared_->allowed = timeout_ + more_seconds;
  try {
    work();
  } catch (const Error& error) {
    if (error.failure() != Failure::device) {
      shared_->allowed = 0;
      throw;
    }
    // Recorded now, and with the deadline left running: freeing what a broken device holds may crash or hang too.
    const std::string text = shared_->activity.get() + ": " + error.what();
    shared_->fail(Failure::device, text);
    throw Error(Failure::device, text);
  }
  shared_->allowed = 0;
}

void Watchdog::run_child(const std::function<int()>& work) {
  std::signal(SIGINT, SIG_IGN);  // the parent hears it too, and ends the child
  std::signal(SIGTERM, SIG_DFL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    shared_->code = work();
    shared_->ending = Ending::returned;
  } catch (const Error& error) {
    shared_->fail(error.failure(), error.what());
  } catch (const ClosedPipe&) {
    shared_->ending = Ending::closed_pipe;
  } catch (const std::bad_alloc&) {
    shared_->fail(Failure::usage, "the host is out of memory");
  } catch (const std::exception& error) {
    shared_->fail(Failure::usage, error.what());
  }
  std::fflush(nullptr);  // a CUDA kernel's printf
  _exit(0);
}

int Watchdog::supervise(const std::function<int()>& work) {
  shared_->ending = Ending::unknown;
  shared_->allowed = 0;
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, the child's status would be lost
  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t id = fork();
  if (id < 0) throw Error(Failure::usage, std::string("cannot start a child process: ") + std::strerror(errno));
  if (id == 0) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(0);
    run_child(work);
  }

  Child child(id);
  uint64_t serial = 0;
  double waited = 0;
  std::string fate;
  while (fate.empty() && !child.has_ended()) {
    throw_if_interrupted();
    // Time in which both processes were suspended does not count.
    waited += std::min(wall_us(Child::pause) / 1e6, 0.25);
    const double allowed = shared_->allowed;
    if (const uint64_t now = shared_->serial; std::exchange(serial, now) != now) waited = 0;
    if (allowed > 0 && waited > allowed) {
      fate = fmt::format("timed out after {:.3g} s, and was stopped. If it is only slow, raise --timeout", allowed);
    }
  }
  if (shared_->ending == Ending::returned) return shared_->code;
  if (shared_->ending == Ending::error) throw Error(Failure(shared_->code.load()), shared_->error.get());
  if (shared_->ending == Ending::closed_pipe) throw ClosedPipe();
  if (fate.empty()) {
    const int status = child.status();
    fate = WIFSIGNALED(status)
               ? fmt::format("crashed with signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
               : fmt::format("crashed with exit status {}", WEXITSTATUS(status));
  }
  const std::string activity = shared_->activity.get();
  throw Error(Failure::device, (shared_->allowed > 0 ? activity : "the workbench, after " + activity) + ": " + fate);
}

}  // namespace twinbench::port
