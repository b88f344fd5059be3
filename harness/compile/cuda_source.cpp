#include "harness/compile/cuda_source.hpp"

#include <algorithm>

namespace twinbench::compile {
namespace {

constexpr size_t nowhere = std::string::npos;

void blank(std::string& text, size_t begin, size_t end) {
  for (size_t i = begin; i < std::min(end, text.size()); ++i) text[i] = text[i] == '\n' ? '\n' : ' ';
}

/// Where the line that holds `from` ends, after any continuations.
size_t end_of_line(const std::string& text, size_t from) {
  size_t end = text.find('\n', from);
  while (end != nowhere && end != 0 && text[end - 1] == '\\') end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

/// The end of the comment or literal that starts at `at`, or `at` if none does.
size_t end_of_prose(const std::string& text, size_t at) {
  const auto after = [&](const std::string& closing, size_t from) {
    const size_t found = text.find(closing, from);
    return found == nowhere ? text.size() : found + closing.size();
  };
  if (text.compare(at, 2, "//") == 0) return end_of_line(text, at);
  if (text.compare(at, 2, "/*") == 0) return after("*/", at + 2);
  if (text.compare(at, 2, "R\"") == 0) return after(")" + text.substr(at + 2, after("(", at) - at - 3) + "\"", at);
  const bool digit_separator = text[at] == '\'' && at != 0 && std::isxdigit(uint8_t(text[at - 1])) != 0;
  if ((text[at] != '"' && text[at] != '\'') || digit_separator) return at;
  size_t end = at + 1;
  while (end < text.size() && text[end] != text[at] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

/// The same text with spaces for its comments and literals.
std::string without_prose(std::string text) {
  for (size_t at = 0; at < text.size();) {
    const size_t end = end_of_prose(text, at);
    blank(text, at, end);
    at = std::max(end, at + 1);
  }
  return text;
}

/// The start and end of each preprocessor directive.
std::vector<std::pair<size_t, size_t>> directives(const std::string& code) {
  std::vector<std::pair<size_t, size_t>> found;
  for (size_t at = code.find_first_not_of(" \t\n"); at != nowhere;) {
    const size_t end = end_of_line(code, at);
    if (code[at] == '#') found.emplace_back(at, end);
    at = code.find_first_not_of(" \t\n", end);
  }
  return found;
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

/// The position of the bracket that closes the one at `open`; the last position if none does.
size_t closing(std::string_view code, size_t open) {
  const char opener = code[open];
  const char closer = opener == '(' ? ')' : opener == '<' ? '>' : opener == '[' ? ']' : '}';
  int depth = 0;
  for (size_t at = open; at < code.size(); ++at) {
    depth += code[at] == opener ? 1 : code[at] == closer ? -1 : 0;
    if (depth == 0) return at;
  }
  return code.size() - 1;
}

/// Removes and returns what stands in the brackets after `word`.
std::string take_brackets(std::string& head, std::string_view word, char opener) {
  const size_t at = head.find(word);
  const size_t open = at == nowhere ? nowhere : head.find_first_not_of(" \t\n", at + word.size());
  if (open == nowhere || head[open] != opener) return {};
  const size_t close = closing(head, open);
  std::string inside = head.substr(open + 1, close - open - 1);
  head.replace(at, close + 1 - at, " ");
  return inside;
}

/// A declaration's head, less its template parameters and the attributes that look like calls.
std::string plain_head(std::string head) {
  take_brackets(head, "template", '<');
  for (const char* word :
       {"__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__align__", "alignas", "__attribute__"}) {
    take_brackets(head, word, '(');
  }
  return head;
}

Names parameter_names(std::string list) {
  for (size_t at = list.find_first_of("<[("); at != nowhere; at = list.find_first_of("<[(")) {
    blank(list, at, closing(list, at) + 1);
  }
  Names names;
  for (size_t begin = 0; begin < list.size();) {
    const size_t end = std::min(list.find(',', begin), list.size());
    const Names words = words_of(list.substr(begin, std::min(end, list.find('=', begin)) - begin));
    names.push_back(words.size() > 1 ? words.back() : "");
    begin = end + 1;
  }
  return names;
}

/// The headers of the CUDA Toolkit that NVRTC can compile, and that it does not have built in.
bool is_device_header(std::string_view header) {
  const auto starts = [&](std::string_view start) { return header.starts_with(start); };
  return std::ranges::any_of(
      std::array{"cuda/", "cub/", "nv/", "cooperative_groups", "cuda_fp", "cuda_bf", "cuda_pipeline", "cuda_awbarrier",
                 "mma.h", "curand_kernel.h", "cuComplex.h", "math_constants.h", "thrust/complex.h"},
      starts);
}

}  // namespace

CudaSource::CudaSource(const std::string& path, std::vector<std::filesystem::path> include_folders)
    : include_folders_(std::move(include_folders)) {
  load(path);
  for (const auto& [file, text] : files_) {
    std::string code = without_prose(text);
    for (const auto& [begin, end] : directives(code)) blank(code, begin, end);
    split(code, 0, code.size(), "", false, declarations_[file]);
  }
}

void CudaSource::load(const std::string& path) {
  if (!files_.try_emplace(path).second) return;
  const std::string text = read_source(path);
  const std::string code = without_prose(text);
  std::string result;
  size_t copied = 0;
  for (const auto& [begin, end] : directives(code)) {
    const std::string_view line = std::string_view(code).substr(begin, end - begin);
    const Names words = words_of(line);
    if (words.size() > 2 && words[0] == "define" && marks_device(line)) device_marks_.insert(words[1]);
    const size_t open = text.find_first_of("\"<", begin);
    const size_t close = open < end ? text.find_first_of("\">", open + 1) : nowhere;
    if (words.empty() || words[0] != "include" || close >= end) continue;
    result += text.substr(copied, begin - copied) + replace_include(text.substr(open, close - open + 1), path);
    copied = close + 1;
  }
  files_[path] = result + text.substr(copied);
}

std::string CudaSource::replace_include(const std::string& line, const std::string& path) {
  const std::string header = line.substr(1, line.size() - 2);
  std::vector<std::filesystem::path> folders = include_folders_;
  if (line[0] == '"') folders.insert(folders.begin(), std::filesystem::path(path).parent_path());
  for (const auto& folder : folders) {
    const std::string found = (folder / header).lexically_normal().string();
    if (std::error_code ignored; !std::filesystem::is_regular_file(found, ignored)) continue;
    load(found);
    return "#include \"" + found + "\"";
  }
  if (is_device_header(header)) return "#include " + line;
  if (header == "limits" || header == "type_traits" || header == "utility") return "#include <cuda/std/" + header + ">";
  host_headers_.insert(header);
  return {};
}

bool CudaSource::marks_device(std::string_view code) const {
  return std::ranges::any_of(words_of(code), [&](const std::string& word) { return device_marks_.contains(word); });
}

void CudaSource::split(const std::string& code, size_t begin, size_t end, const std::string& scope, bool members,
                       std::vector<Declaration>& found) const {
  if (scope.size() > 1000) return;
  while ((begin = code.find_first_not_of(" \t\n;}", begin)) < end) {
    size_t stop = std::min(code.find_first_of(";{", begin), end);
    Declaration declaration{begin, 0, code.substr(begin, stop - begin), scope};
    const std::string head = plain_head(declaration.head);
    const Names words = words_of(head);
    const auto has = [&](const char* word) { return std::ranges::count(words, word) != 0; };
    const size_t bracket = head.find('(');
    declaration.function = bracket != nowhere && (bracket < head.find('=') || has("operator"));
    const bool body = stop < end && code[stop] == '{';
    const size_t close = body ? closing(std::string_view(code).substr(0, end), stop) : stop;
    if (body && !declaration.function && (has("namespace") || words == Names{"extern"})) {
      std::string inner = scope;
      for (const std::string& word : words) {
        inner += word == "namespace" || word == "extern" || word == "inline" ? " " : word + "::";
      }
      split(code, stop + 1, close, inner + " ", false, found);
      begin = close + 1;
      continue;
    }
    if (body && !declaration.function && (has("struct") || has("class") || has("union"))) {
      split(code, stop + 1, close, scope + " ", true, found);
    }
    stop = body && !declaration.function ? std::min(code.find(';', close), end) : close;
    declaration.end = stop + 1;
    declaration.device = marks_device(std::string_view(code).substr(begin, stop - begin));
    // Without a data member or a virtual function, a struct would have another layout.
    if (!members || (declaration.function && body && !has("virtual"))) found.push_back(std::move(declaration));
    begin = stop + 1;
  }
}

std::vector<KernelText> CudaSource::kernels() const {
  std::vector<KernelText> kernels;
  for (const auto& file : declarations_) {
    for (const Declaration& declaration : file.second) {
      const std::string head = plain_head(declaration.head);
      const size_t open = head.find('(');
      if (!declaration.function || head.find("__global__") > open || head.find('<') < open) continue;
      std::string whole = declaration.head;
      KernelText kernel{declaration.scope + words_of(head.substr(0, open)).back(),
                        parameter_names(head.substr(open + 1, closing(head, open) - open - 1)),
                        take_brackets(whole, "template", '<')};
      std::erase(kernel.name, ' ');
      const auto known = std::ranges::find(kernels, kernel.name, &KernelText::name);
      if (known == kernels.end()) {
        kernels.push_back(std::move(kernel));
      } else if (std::ranges::count(known->parameters, "") != 0) {
        *known = std::move(kernel);
      }
    }
  }
  return kernels;
}

CudaSource::Removed CudaSource::remove_host_code(const std::string& path, size_t line) {
  if (!files_.contains(path)) return Removed::nothing;
  std::string& text = files_.at(path);
  size_t begin = 0;
  for (size_t i = 1; i < line && begin < text.size(); ++i) begin = std::min(text.find('\n', begin), text.size()) + 1;
  const size_t end = text.find('\n', begin);
  for (Declaration& declaration : declarations_.at(path)) {
    if (declaration.end <= begin || declaration.begin > end) continue;
    if (declaration.removed) break;
    if (declaration.device) break;
    const std::string before = text;
    const auto kept = directives(without_prose(before));
    // Access labels that precede a member function govern the members after it too.
    size_t from = declaration.begin;
    for (const std::string label : {"public:", "private:", "protected:"}) {
      if (declaration.head.starts_with(label)) from += label.size();
    }
    blank(text, from, declaration.end);
    for (const auto& [first, last] : kept) {
      if (first >= from && first < declaration.end) text.replace(first, last - first, before, first, last - first);
    }
    declaration.removed = true;
    return declaration.function ? Removed::function : Removed::declaration;
  }
  return Removed::nothing;
}

}  // namespace twinbench::compile
