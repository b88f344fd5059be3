#include "harness/machine/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "harness/base/build_info.hpp"
#include "twinbench/error.hpp"

namespace twinbench {
namespace {

constexpr const char* worker_flag = "--worker";

/// What precedes each text on the socket. The caller sends `request` and `handled`; the worker sends the rest.
struct Packet {
  enum Kind : uint32_t { request, handled, reply, status, notice, deadline, activity, failed, finished };
  Kind kind = request;
  Failure failure = Failure::usage;  ///< For `failed`.
  double more_seconds = -1;          ///< For `deadline`; negative where it lifts one.
  uint64_t length = 0;
};

/// Both calls return false once the other process has gone.
bool send_packet(int socket, Packet packet, std::string_view text = {}) {
  packet.length = text.size();
  const std::string bytes = std::string(reinterpret_cast<const char*>(&packet), sizeof packet).append(text);
  for (size_t sent = 0; sent < bytes.size();) {
    const ssize_t count = send(socket, &bytes[sent], bytes.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    sent += size_t(std::max<ssize_t>(count, 0));
  }
  return true;
}

/// `wait` is called before each read.
bool receive_packet(int socket, Packet& packet, std::string& text, const std::function<void()>& wait = {}) {
  const auto receive = [&](char* bytes, size_t length) {
    for (size_t received = 0; received < length;) {
      if (wait) wait();
      const ssize_t count = recv(socket, bytes + received, length - received, 0);
      if (count == 0 || (count < 0 && errno != EINTR)) return false;
      received += size_t(std::max<ssize_t>(count, 0));
    }
    return true;
  };
  if (!receive(reinterpret_cast<char*>(&packet), sizeof packet)) return false;
  text.resize(packet.length);
  return receive(text.data(), text.size());
}

std::string build_name() { return fmt::format("{} ({})", build_info.version, build_info.commit); }

/// A spawned worker, which is killed if it is still there when its caller stops waiting.
class WorkerProcess {
 public:
  explicit WorkerProcess(std::string program) {
    std::array<int, 2> ends{-1, -1};
    int cause = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
    // If a standard stream is closed, its number is free, and what is printed must not land in the socket.
    for (int& end : ends) close(std::exchange(end, fcntl(end, F_DUPFD_CLOEXEC, 3)));
    if (cause == 0) cause = spawn(program, ends[1]);
    socket_ = ends[0];
    close(ends[1]);
    if (cause == 0) return;
    close(socket_);
    throw Error(Failure::usage, fmt::format("cannot start {}: {}", program, std::strerror(cause)));
  }
  WorkerProcess(WorkerProcess&&) = delete;
  ~WorkerProcess() {
    stop();
    close(socket_);
  }

  [[nodiscard]] int socket() const { return socket_; }

  /// Ends the process if it has not ended, and says how it did.
  std::string stop() {
    const auto has_ended = [&] { return ended_ = ended_ || waitpid(id_, &status_, WNOHANG) != 0; };
    if (!has_ended()) kill(id_, SIGKILL);
    // A process that is stuck inside a driver may not end at once, and the user should not wait for it.
    for (int i = 0; i < 5000 && !has_ended(); ++i) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ended_ = true;
    if (status_ == -1) return "crashed";  // A caller that ignores SIGCHLD is told no more.
    if (!WIFSIGNALED(status_)) return fmt::format("crashed with exit status {}", WEXITSTATUS(status_));
    return fmt::format("crashed with signal {} ({})", WTERMSIG(status_), strsignal(WTERMSIG(status_)));
  }

 private:
  int spawn(std::string& program, int socket) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, socket);  // onto itself, which keeps it open in the worker
    // Ctrl-C reaches both processes, and is the caller's to deal with. A failed write is an error, not a signal.
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int signal : {SIGINT, SIGPIPE, SIGXFSZ}) sigaddset(&blocked, signal);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    std::array<std::string, 3> words{worker_flag, std::to_string(socket), build_name()};
    const std::array<char*, 5> argv{program.data(), words[0].data(), words[1].data(), words[2].data(), nullptr};
    const int cause = posix_spawn(&id_, program.c_str(), &actions, &attributes, argv.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
  }

  pid_t id_ = 0;
  int socket_ = -1;
  int status_ = -1;
  bool ended_ = false;
};

/// The worker's end of the socket; -1 in any other process.
int caller_socket = -1;

void tell_caller(Packet packet, std::string_view text = {}) {
  static std::mutex mutex;  // Drivers' threads give notices too.
  const std::lock_guard lock(mutex);
  if (caller_socket >= 0 && !send_packet(caller_socket, packet, text)) _exit(0);
}

void reply_to_caller(const std::string& text) {
  std::fflush(nullptr);  // What a CUDA kernel has printed comes before what the caller prints next.
  tell_caller({Packet::reply}, text);
  Packet packet;
  if (std::string none; !receive_packet(caller_socket, packet, none)) _exit(0);
}

}  // namespace

void run_worker(const WorkerOptions& options, const std::string& request, const OnReply& on_reply,
                const Progress& progress) {
  WorkerProcess worker(options.program);
  send_packet(worker.socket(), {Packet::request}, request);
  std::string activity = "starting";
  std::optional<Error> error;
  bool finished = false;
  double allowed = 0;  // Seconds for the activity; 0 between activities.
  double waited = 0;
  const auto wait = [&] {
    for (pollfd watched{worker.socket(), POLLIN, 0}; watched.revents == 0;) {
      const auto start = std::chrono::steady_clock::now();
      poll(&watched, 1, 10);
      options.check_interrupt();
      // Time in which both processes were suspended does not count.
      waited += std::min(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), 0.25);
      if (allowed == 0 || waited <= allowed || watched.revents != 0) continue;
      throw error.value_or(
          Error(Failure::device,
                fmt::format("{}: timed out after {:.3g} s, and was stopped. If it is only slow, raise --timeout",
                            activity, allowed)));
    }
  };
  Packet packet;
  for (std::string text; receive_packet(worker.socket(), packet, text, wait);) {
    if (packet.kind == Packet::status) progress.status(text);
    if (packet.kind == Packet::notice) progress.notice(text);
    if (packet.kind == Packet::activity) activity = text;
    if (packet.kind == Packet::failed) error = Error(packet.failure, text);
    if (packet.kind == Packet::finished) finished = true;
    if (packet.kind == Packet::deadline) {
      allowed = packet.more_seconds < 0 ? 0 : options.timeout + packet.more_seconds;
      waited = 0;
    }
    if (packet.kind == Packet::reply) {
      on_reply(text);
      send_packet(worker.socket(), {Packet::handled});
    }
  }
  if (finished) return;
  if (error) throw Error(*error);
  throw Error(Failure::device, (allowed > 0 ? "" : "the worker process, after ") + activity + ": " + worker.stop());
}

void Watchdog::rename(const std::string& activity) {
  static std::atomic<const Watchdog*> last_to_tell;
  if (last_to_tell.exchange(this) != this || activity != activity_)
    tell_caller({Packet::activity}, activity_ = activity);
}

void Watchdog::watch(const std::string& activity, double more_seconds, const std::function<void()>& work) {
  rename(activity);
  tell_caller({.kind = Packet::deadline, .more_seconds = more_seconds});
  try {
    work();
  } catch (const Error& error) {
    if (error.failure() != Failure::device) {
      tell_caller({Packet::deadline});
      throw;
    }
    // Told now, and with the deadline left running: freeing what a broken device holds may crash or hang too.
    const std::string text = activity_ + ": " + error.what();
    tell_caller({Packet::failed, Failure::device}, text);
    throw Error(Failure::device, text);
  }
  tell_caller({Packet::deadline});
}

void serve_if_worker(int argc, char** argv, const WorkerJob& job) {
  if (argc != 4 || std::strcmp(argv[1], worker_flag) != 0) return;
  caller_socket = std::atoi(argv[2]);
  fcntl(caller_socket, F_SETFD, FD_CLOEXEC);  // The caller takes the socket's closing for this process's end.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  Packet packet;
  std::string request;
  if (!receive_packet(caller_socket, packet, request)) _exit(2);
  try {
    if (argv[3] != build_name()) {
      throw Error(Failure::usage, fmt::format("{} is twinbench {}, not {}", argv[0], build_name(), argv[3]));
    }
    job(request, reply_to_caller,
        {[](std::string_view text) { tell_caller({Packet::status}, text); },
         [](std::string_view text) { tell_caller({Packet::notice}, text); }});
    tell_caller({Packet::finished});
  } catch (const Error& error) {
    tell_caller({Packet::failed, error.failure()}, error.what());
  } catch (const std::bad_alloc&) {
    tell_caller({Packet::failed}, "the host is out of memory");
  } catch (const std::exception& error) {
    tell_caller({Packet::failed}, error.what());
  }
  std::fflush(nullptr);
  _exit(0);
}

}  // namespace twinbench
