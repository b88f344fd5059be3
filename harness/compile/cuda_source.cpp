#include "harness/compile/cuda_source.hpp"

#include <algorithm>

#include "harness/base/contents.hpp"
#include "harness/compile/cuda_outline.hpp"

namespace twinbench::compile {
namespace {

/// The same text with spaces for its comments and literals, and with its continued lines joined.
std::string bare_code(const std::string& text) {
  std::string code = text;
  for (size_t at = 0; at < text.size();) {
    const size_t end = text.compare(at, 2, "\\\n") == 0 ? at + 2 : end_of_comment_or_literal(text, at);
    code.replace(at, end - at, end - at, ' ');
    at = std::max(end, at + 1);
  }
  return code;
}

Names words_of(std::string_view code) {
  Names words;
  for (const auto* at = code.begin(); at != code.end();) {
    const auto* const end = std::find_if_not(at, code.end(), is_word_character);
    if (end != at) words.emplace_back(at, end);
    at = std::find_if(end, code.end(), is_word_character);
  }
  return words;
}

/// Whether NVRTC and nvcc may disagree about it.
bool is_compilers_macro(const std::string& word) {
  return (word.starts_with('_') || word.starts_with("CUDA")) && word != "__CUDA_ARCH__" && word != "__CUDACC__";
}

bool is_standard_integer(const std::string& word) {
  return (word.starts_with("int") || word.starts_with("uint")) && word.ends_with("_t");
}

}  // namespace

std::string in_c_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) result += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return result + '"';
}

CudaSource::CudaSource(const KernelSource& source) : include_folders_(source.include_folders) { load(source.file); }

std::string CudaSource::load(const std::filesystem::path& path) {
  const size_t number = files.size();
  std::error_code ignored;
  const auto [known, is_new] = names_.try_emplace(std::filesystem::weakly_canonical(path, ignored),
                                                  "twinbench_file_" + std::to_string(number) + ".h");
  if (!is_new) return known->second;
  files.push_back({.name = known->second, .path = path.string()});
  const std::string text = read_source(path.string());
  has_utf16 = has_utf16 || FileContents(path.string()).bytes().find('\0') != std::string::npos;
  const std::string code = bare_code(text);
  has_launch = has_launch || code.find("<<<") != std::string::npos;

  std::string result = "#line 1 " + in_c_quotes(path.string()) + "\n";
  size_t copied = 0;
  for (size_t begin = 0, end = 0; (begin = code.find_first_not_of(" \t\n", end)) != std::string::npos;) {
    end = std::min(code.find('\n', begin), code.size());
    const Names words = code[begin] == '#' ? words_of(std::string_view(code).substr(begin, end - begin)) : Names{};
    if (words.empty()) continue;
    if (words[0].starts_with("if") || words[0] == "elif") {
      asks_for_compiler = asks_for_compiler || std::ranges::any_of(words, is_compilers_macro);
    }
    if (words[0] == "define" && words.size() > 1 && is_standard_integer(words[1])) {
      renames_integers = true;
      const auto next_line = std::count(text.begin(), text.begin() + ptrdiff_t(end), '\n') + 2;
      result += text.substr(copied, end - copied) + "\n#ifdef TWINBENCH_HAS_INTEGERS\n#undef " + words[1] +
                "\n#endif\n#line " + std::to_string(next_line);
      copied = end;
    }
    if (words[0] != "include") continue;
    const size_t open = text.find_first_of("\"<", code.find("include", begin));
    const size_t close = open < end ? text.find_first_of("\">", open + 1) : std::string::npos;
    if (close >= end) {
      other_headers.insert(words.back());  // a macro
      continue;
    }
    result += text.substr(copied, open - copied) + replace_include(text.substr(open, close - open + 1), path);
    copied = close + 1;
  }
  files[number].text = result + text.substr(copied) + "\n";
  return files[number].name;
}

std::string CudaSource::replace_include(const std::string& header, const std::filesystem::path& from) {
  std::vector<std::filesystem::path> folders = include_folders_;
  if (header[0] == '"') folders.insert(folders.begin(), from.parent_path());
  for (const auto& folder : folders) {
    const std::filesystem::path path = folder / header.substr(1, header.size() - 2);
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) return '"' + load(path) + '"';
  }
  other_headers.insert(header);
  return header;
}

}  // namespace twinbench::compile
