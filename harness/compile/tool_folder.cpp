#include "harness/compile/tool_folder.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

#include "twinbench/error.hpp"

namespace twinbench::compile {
namespace {

std::string environment_value(const char* key) {
  const char* value = std::getenv(key);
  return value != nullptr ? value : "";
}

constexpr const char* toolkit_remedy = "install the CUDA Toolkit, or set CUDA_HOME to where it is";

Names in_each_toolkit(const char* folder) {
  Names folders;
  for (const std::string& root :
       {environment_value("CUDA_HOME"), environment_value("CUDA_PATH"), std::string("/usr/local/cuda")}) {
    if (!root.empty()) folders.push_back(root + folder);
  }
  return folders;
}

std::vector<char*> as_c_strings(Names& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Starts a program in `folder`, which also takes its temporary files, with all of its output going to `log`.
/// If `input` is a descriptor, the program reads it, and is out of reach of Ctrl-C.
pid_t start_program(Names words, const std::filesystem::path& folder, const std::string& log, int input = -1) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  if (input >= 0) posix_spawn_file_actions_adddup2(&actions, input, 0);
  posix_spawn_file_actions_addopen(&actions, 1, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | (input >= 0 ? POSIX_SPAWN_SETPGROUP : 0));
  Names variables{"TMPDIR=.", "LC_ALL=C"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("TMPDIR=") && !text.starts_with("LC_ALL=")) variables.emplace_back(text);
  }
  pid_t id = 0;
  const int cause = posix_spawn(&id, words[0].c_str(), &actions, &attributes, as_c_strings(words).data(),
                                as_c_strings(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (cause != 0) throw Error(Failure::unavailable, "cannot start " + words[0] + ": " + std::strerror(cause));
  return id;
}

int wait_for_program(pid_t id) {
  int status = -1;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

std::string find_program(const std::string& name, const std::string& remedy, Names folders) {
  for (const std::string& folder : split(environment_value("PATH"), ':')) folders.push_back(folder);
  for (const std::string& folder : folders) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0) return std::filesystem::absolute(path).string();
  }
  throw Error(Failure::unavailable, name + " was not found: " + remedy);
}

std::string find_toolkit_program(const std::string& name) {
  return find_program(name, toolkit_remedy, in_each_toolkit("/bin"));
}

std::filesystem::path find_toolkit_headers() {
  for (const std::string& folder : in_each_toolkit("/include")) {
    if (std::filesystem::exists(folder + "/cuda_runtime.h")) return folder;
  }
  return std::filesystem::canonical(find_toolkit_program("nvcc")).parent_path().parent_path() / "include";
}

ToolFolder::ToolFolder(std::string program) : program_(std::move(program)) {
  std::error_code error;
  std::string pattern = (std::filesystem::temp_directory_path(error) / "twinbench-XXXXXX").string();
  std::array<int, 2> ends{};
  if (error || mkdtemp(pattern.data()) == nullptr || pipe2(ends.data(), O_CLOEXEC) != 0) {
    refuse("TMPDIR", "no folder can be made for " + program_ + ": " + (error ? error.message() : std::strerror(errno)));
  }
  path_ = std::filesystem::absolute(pattern);
  lifeline_ = ends[1];
  cleaner_ = start_program({"/bin/sh", "-c", R"(read -r _; command -p rm -rf -- "$0")", path_.string()}, "/",
                           "/dev/null", ends[0]);
  close(ends[0]);
}

ToolFolder::~ToolFolder() {
  close(lifeline_);
  wait_for_program(cleaner_);
}

std::string ToolFolder::write(const std::string& name, std::string_view text) const {
  const std::filesystem::path file = path_ / name;
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  if (!(std::ofstream(file) << text << std::flush)) refuse(file.string(), std::strerror(errno));
  return file.string();
}

std::string ToolFolder::read(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream(path_ / name).rdbuf();
  return text.str();
}

std::vector<ToolFolder::Outcome> ToolFolder::run(const std::vector<Names>& commands) const {
  std::vector<pid_t> ids;
  for (Names words : commands) {
    words.insert(words.begin(), program_);
    ids.push_back(start_program(words, path_, "log" + std::to_string(ids.size())));
  }
  std::vector<Outcome> outcomes;
  for (const pid_t id : ids) {
    const int status = wait_for_program(id);
    std::string messages = read("log" + std::to_string(outcomes.size()));
    if (WIFSIGNALED(status)) messages += strsignal(WTERMSIG(status));
    // nvcc passes on the status of a tool that a signal ended, as a shell reports it.
    const bool crashed = WIFSIGNALED(status) || (WEXITSTATUS(status) > 128 && WEXITSTATUS(status) < 160) ||
                         messages.find("' died ") != std::string::npos;
    outcomes.push_back({status == 0, crashed, std::move(messages)});
  }
  return outcomes;
}

}  // namespace twinbench::compile
