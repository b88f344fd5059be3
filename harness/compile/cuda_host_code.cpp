#include "harness/compile/cuda_host_code.hpp"

#include <algorithm>

namespace twinbench::compile {
namespace {

bool says(const CudaOutline& tokens, const Declaration& declaration, std::string_view word) {
  return tokens.find(word, declaration) != declaration.end;
}

bool is_host_function(const CudaOutline& tokens, const Declaration& declaration) {
  return !declaration.name.empty() && !declaration.device && !says(tokens, declaration, "constexpr") &&
         !says(tokens, declaration, "consteval");
}

/// The names that a declaration brings in, and perhaps a few more.
std::set<std::string_view> declared_names(const CudaOutline& tokens, const Declaration& declaration) {
  if (!declaration.name.empty()) return {declaration.name};
  std::set<std::string_view> names;
  const bool enumeration = says(tokens, declaration, "enum");
  for (size_t at = declaration.begin; at < declaration.end;) {
    const std::string_view next = tokens[at + 1];
    const bool is_class = tokens[at - 1] == "struct" || tokens[at - 1] == "class";
    const bool ends = next == "__attribute__" || (next.size() == 1 && next.find_first_of("=;,[{}:") == 0);
    if (is_identifier(tokens[at]) && (ends || is_class)) names.insert(tokens[at]);
    if (tokens[at] == "(" && next == "*") names.insert(tokens[at + 2]);
    at = tokens[at] == "<" ? tokens.closing_angle(at) + 1 : enumeration ? at + 1 : tokens.closing(at) + 1;
  }
  return names;
}

/// Whether it is `using namespace`, of a namespace that exists.
bool opens_namespace(const CudaOutline& tokens, const Declaration& declaration) {
  if (tokens[declaration.begin] != "using" || tokens[declaration.begin + 1] != "namespace") return false;
  const std::string opening = "namespace " + std::string(tokens[declaration.end - 2]);
  const std::string& text = tokens.text();
  for (size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at + 1)) {
    if (text[at + opening.size()] != ';' && !is_word_character(text[at + opening.size()])) return true;
  }
  return false;
}

}  // namespace

std::string without_host_code(const CudaOutline& outline) {
  std::vector<bool> kept(outline.size(), true);
  const auto drop = [&](TokenRange range) {
    std::fill(kept.begin() + ptrdiff_t(range.begin), kept.begin() + ptrdiff_t(range.end), false);
  };
  std::vector<const Declaration*> needed;
  std::multimap<std::string_view, const Declaration*> by_name;
  std::set<const Declaration*> unused;
  for (const Declaration& declaration : outline.declarations()) {
    if (is_host_function(outline, declaration)) {
      // A class keeps its layout, and its defaulted constructors, which serve the device too.
      const bool stays = says(outline, declaration, "virtual") || says(outline, declaration, "default");
      if (!declaration.member || !stays) drop(declaration);
    } else if (declaration.member) {
      continue;
    } else if (declaration.device || declaration.name == "operator" || opens_namespace(outline, declaration)) {
      needed.push_back(&declaration);
    } else {
      unused.insert(&declaration);
      for (const std::string_view name : declared_names(outline, declaration)) by_name.emplace(name, &declaration);
    }
  }
  for (size_t i = 0; i < needed.size(); ++i) {
    for (size_t at = needed[i]->begin; at < needed[i]->end; ++at) {
      for (auto [named, end] = by_name.equal_range(outline[at]); kept[at] && named != end; ++named) {
        if (unused.erase(named->second) != 0) needed.push_back(named->second);
      }
    }
  }
  for (const Declaration* declaration : unused) drop(*declaration);

  std::string text = outline.text();
  for (size_t at = 0; at < outline.size(); ++at) {
    if (kept[at]) continue;
    const auto begin = text.begin() + (outline[at].data() - outline.text().data());
    std::replace_if(
        begin, begin + ptrdiff_t(outline[at].size()), [](char c) { return c != '\n'; }, ' ');
  }
  return text;
}

}  // namespace twinbench::compile
