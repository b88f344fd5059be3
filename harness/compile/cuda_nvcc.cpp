// Compiling any CUDA file, host code and all. nvcc's front end decides what belongs to the device.
#include <algorithm>
#include <sstream>

#include "harness/base/file_guard.hpp"
#include "harness/compile/cuda_compilers.hpp"
#include "harness/compile/cuda_host_code.hpp"
#include "harness/compile/tool_folder.hpp"
#include "twinbench/error.hpp"

namespace twinbench::compile {
namespace {

constexpr const char* stand_in_folder = "twinbench_missing";
/// nvcc names what is private to a file after an earlier external definition, and failing one, differently in each run.
constexpr const char* anchor = "__device__ int twinbench_anchor = 1;\n";

std::string without_all(std::string_view text, const std::string& part) {
  std::string rest;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part)) {
    rest += text.substr(0, at);
    text.remove_prefix(at + part.size());
  }
  return rest.append(text);
}

Names operator+(Names words, const Names& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// Whether nvcc takes it in the sense that NVRTC does. Its other options could name programs to run.
bool is_shared_option(const std::string& option) {
  static const std::set<std::string> names{"std",
                                           "maxrregcount",
                                           "fmad",
                                           "ftz",
                                           "prec-div",
                                           "prec-sqrt",
                                           "use_fast_math",
                                           "restrict",
                                           "dopt",
                                           "lineinfo",
                                           "Xptxas",
                                           "w",
                                           "G",
                                           "generate-line-info",
                                           "ptxas-options",
                                           "device-debug",
                                           "arch",
                                           "Ofc",
                                           "disable-warnings",
                                           "gpu-architecture",
                                           "Ofast-compile",
                                           "diag-suppress",
                                           "extra-device-vectorization"};
  const size_t begin = std::min(option.find_first_not_of('-'), option.size());
  const auto is_plain = [](char c) { return is_word_character(c) || c == '-' || c == '=' || c == ',' || c == '+'; };
  return begin != 0 && names.contains(option.substr(begin, option.find('=') - begin)) &&
         std::ranges::all_of(option, is_plain);
}

/// The GPU's own architecture if nvcc knows it; else the newest before it, as PTX for the driver to finish.
std::string nvcc_target(const ToolFolder& folder, const std::string& architecture) {
  const auto number = [](const std::string& name) { return std::atoi(name.c_str() + name.find('_') + 1); };
  std::istringstream known(folder.run({{"--list-gpu-arch"}})[0].messages);
  int newest = 0;
  for (std::string name; known >> name;) {
    if (name.starts_with("compute_") && number(name) <= number(architecture)) newest = std::max(newest, number(name));
  }
  return newest == number(architecture) || newest == 0 ? architecture : "compute_" + std::to_string(newest);
}

void require_no_crash(const ToolFolder::Outcome& outcome, const std::string& file) {
  if (outcome.crashed) refuse(file, "nvcc crashed while it compiled this file:\n" + outcome.messages);
}

class NvccRun {
 public:
  NvccRun(const CudaSource& source, const CudaJob& job) : source_(source), job_(job) {
    std::vector<std::filesystem::path> folders = job.settings.include_folders;
    for (const auto& [macro, value] : job.settings.defines) define(macro, value);
    for (const std::string& option : job.settings.options) take_option(option, folders);
    if (job.math == Math::strict) options_.emplace_back("--fmad=false");
    if (job.math == Math::fast) options_.emplace_back("--use_fast_math");
    if (target_.empty()) target_ = nvcc_target(folder_, job.architecture);
    options_.push_back("-arch=" + target_);
    // A user's paths and macros travel in files, where no shell sees them.
    for (const auto& folder : folders) search_ += "-I" + in_c_quotes((here_ / folder).string()) + "\n";
  }

  CudaModule compile() {
    if (!attempt(false) && !names_standard_) {
      // Neither dialect holds the other: C++20 has taken names such as lerp and concept.
      const std::string first = messages_;
      const size_t errors = errors_;
      if (!module_.outline || (!attempt(true) && errors <= errors_)) messages_ = first;
    }
    if (messages_.empty()) return module_;
    if (!module_.missing_headers.empty()) {
      messages_ += "\nThese headers were not found: " + listed(module_.missing_headers) +
                   ". If the kernel needs one, name its folder with 'include', or --include";
    }
    throw Error(Failure::usage, job_.settings.file + " does not compile:\n" + messages_);
  }

  /// The words for turning PTX into a cubin; none if the driver is to do that.
  [[nodiscard]] Names assembling() const { return target_.starts_with("sm_") ? options_ : Names{}; }

 private:
  void define(const std::string& macro, std::string value) {
    std::ranges::replace(value, '\n', ' ');
    macros_ += "#define " + macro + " " + value + "\n";
  }

  void take_option(const std::string& option, std::vector<std::filesystem::path>& folders) {
    const size_t equals = std::min(option.find('='), option.size());
    const std::string name = option.substr(0, equals);
    const std::string value = option.substr(std::min(equals + 1, option.size()));
    const bool is_short = option.size() > 2 && option[0] == '-';
    if ((is_short && option[1] == 'D') || name == "--define-macro") {
      const std::string text = option[1] == 'D' ? option.substr(2) : value;
      const size_t sign = text.find('=');
      define(text.substr(0, sign), sign == std::string::npos ? "1" : text.substr(sign + 1));
    } else if ((is_short && option[1] == 'U') || name == "--undefine-macro") {
      macros_ += "#undef " + (option[1] == 'U' ? option.substr(2) : value) + "\n";
    } else if ((is_short && option[1] == 'I') || name == "--include-path") {
      folders.emplace_back(option[1] == 'I' ? option.substr(2) : value);
    } else if (name.ends_with("-device-int128") || name.ends_with("-default-device") || name == "--minimal" ||
               name == "--expt-relaxed-constexpr" || name == "--extended-lambda") {
      // These only let NVRTC take more, or are always given.
    } else if (!is_shared_option(option)) {
      refuse(job_.settings.place, job_.settings.file + " needs nvcc, to which the option '" + option +
                                      "' cannot be passed. An option and its value are written as --name=value");
    } else if (name == "-arch" || name == "--gpu-architecture") {
      target_ = value;
    } else {
      names_standard_ = names_standard_ || name.ends_with("-std");
      options_.push_back(option);
    }
  }

  /// Whether every command succeeded. If not, `messages_` says why.
  bool run(const std::vector<Names>& commands) {
    messages_.clear();
    for (const ToolFolder::Outcome& outcome : folder_.run(commands)) {
      require_no_crash(outcome, job_.settings.file);
      if (outcome.succeeded || !messages_.empty()) continue;
      if (outcome.messages.find("host compiler") != std::string::npos) {
        throw Error(Failure::unavailable, "nvcc cannot use the host's C++ compiler: " + outcome.messages);
      }
      errors_ = outcome.messages.size() - without_all(outcome.messages, ": error").size();
      std::istringstream lines(as_user_names_them(outcome.messages));
      for (std::string line; std::getline(lines, line) && messages_.size() < 4000;) {
        const bool ours = line.find("twinbench_main.cu") != std::string::npos || line.ends_with("\"whole.cup\".") ||
                          line == "compilation terminated.";
        if (!ours && !line.empty()) messages_ += (messages_.empty() ? "" : "\n") + line;
      }
      if (messages_.empty()) messages_ = "nvcc failed: " + outcome.messages;
    }
    return messages_.empty();
  }

  [[nodiscard]] std::string as_user_names_them(const std::string& text) const {
    return without_all(without_all(text, here_.string()), (folder_.path() / "").string());
  }

  bool preprocess(const Names& options, bool stand_ins) {
    folder_.write("search", search_ + (stand_ins ? std::string("-idirafter ") + stand_in_folder : ""));
    return run({options + Names{"-E", "-Xcompiler", "@search", "twinbench_main.cu", "-o", "whole.cup"}});
  }

  /// Writes an empty file for each header in angle brackets. Only those that are found nowhere else are read.
  void write_stand_ins() const {
    for (const std::string& header : source_.other_headers) {
      if (header[0] != '<' || header[1] == '/' || header.find("..") != std::string::npos) continue;
      folder_.write(stand_in_folder + ("/" + header.substr(1, header.size() - 2)), "");
    }
  }

  /// `as_nvrtc` compiles as NVRTC does here: as C++20, with the usual constants and types declared.
  bool attempt(bool as_nvrtc) {
    const Names options = as_nvrtc ? options_ + Names{"--std=c++20"} : options_;
    const bool copies = source_.has_utf16 || (as_nvrtc && source_.renames_integers);
    for (size_t i = 0; copies && i < source_.files.size(); ++i) {
      folder_.write(source_.files[i].name, source_.files[i].text);
    }
    const std::string path = copies ? source_.files[0].name : (here_ / job_.settings.file).string();
    const std::string usual =
        "#include <cfloat>\n#include <climits>\n#include <cmath>\n#include <cstdint>\n#define TWINBENCH_HAS_INTEGERS\n";
    folder_.write("twinbench_main.cu", (as_nvrtc ? usual : std::string()) + anchor + macros_ + "#include " +
                                           (path.find('"') == std::string::npos ? '"' + path + '"' : '<' + path + '>') +
                                           "\n" + job_.ending);
    if (!preprocess(options, false)) {
      write_stand_ins();
      if (!preprocess(options, true)) return false;
    }
    module_.outline = std::make_shared<CudaOutline>(as_user_names_them(folder_.read("whole.cup")));
    const std::string& text = module_.outline->text();
    for (const std::string& file : module_.outline->files()) {
      if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) note_input(file);
    }
    module_.missing_headers.clear();
    for (const std::string& header : source_.other_headers) {
      const std::string marker = stand_in_folder + ("/" + header.substr(1, header.size() - 2)) + '"';
      if (text.find(marker) != std::string::npos) module_.missing_headers.push_back(header);
    }
    const auto compile = [&](const std::string& code) {
      folder_.write("whole.cup", code);
      return run({options + Names{"-ptx", "-lineinfo", "whole.cup", "-o", "optimised.ptx"},
                  options + Names{"-ptx", "-G", "whole.cup", "-o", "debug.ptx"}});
    };
    // Host code may need a library that is not installed, or calls that this toolkit has dropped.
    const bool whole = module_.missing_headers.empty() && compile(text);
    if (!whole && !compile(without_host_code(*module_.outline))) return false;
    module_.ptx = as_user_names_them(folder_.read("optimised.ptx"));
    module_.debug_ptx = as_user_names_them(folder_.read("debug.ptx"));
    return true;
  }

  const CudaSource& source_;
  const CudaJob& job_;
  ToolFolder folder_;
  /// The working folder, spelt in a way that can be taken out of nvcc's output again.
  std::filesystem::path here_ = std::filesystem::current_path() / "./././";
  Names options_{"-w", "--expt-relaxed-constexpr", "--extended-lambda"};
  bool names_standard_ = false;
  std::string target_;
  std::string macros_;
  std::string search_;
  std::string messages_;
  size_t errors_ = 0;  ///< Grows with the number of errors in the last failure.
  CudaModule module_;
};

}  // namespace

CudaModule compile_by_nvcc(const CudaSource& source, const CudaJob& job) {
  NvccRun run(source, job);
  CudaModule module = run.compile();
  module.binary = [ptx = module.ptx, options = run.assembling(), file = job.settings.file](const std::string& entry) {
    if (options.empty()) return ptx + '\0';
    const ToolFolder folder;
    folder.write("module.ptx", ptx);
    const bool plain = is_identifier(entry);  // If not, every entry is assembled.
    const ToolFolder::Outcome outcome = folder.run(
        {options + Names{"-cubin", "module.ptx", "-o", "module.cubin"} + (plain ? Names{"-e", entry} : Names{})})[0];
    require_no_crash(outcome, file);
    if (!outcome.succeeded) throw Error(Failure::usage, file + " does not compile:\n" + outcome.messages);
    return folder.read("module.cubin");
  };
  return module;
}

}  // namespace twinbench::compile
