#include "translator/print/helpers.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <sstream>

#include "translator/library/library.hpp"
#include "translator/print/spelling.hpp"

namespace twinbench::translator {
namespace {

struct Helper {
  std::vector<std::string> names;  ///< The first is the one that is called.
  std::vector<std::string> needs;  ///< Extensions, and other helpers.
  std::string comment;
  std::string code;
};

std::vector<Helper> read_helpers() {
  std::istringstream lines{std::string(std::ranges::find(library_files(), "helpers.glsl", &LibraryFile::name)->text)};
  std::vector<Helper> helpers;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("//! ")) {
      std::istringstream words(line.substr(4));
      Helper& helper = helpers.emplace_back();
      auto* list = &helper.names;
      for (std::string word; words >> word;) word == "needs" ? void(list = &helper.needs) : list->push_back(word);
    } else if (!helpers.empty() && !line.empty()) {
      (line.starts_with("//") && helpers.back().code.empty() ? helpers.back().comment : helpers.back().code) +=
          line + "\n";
    }
  }
  return helpers;
}

}  // namespace

Helpers::Helpers(const std::vector<Expr>& built_ins) {
  const std::vector<Helper> all = read_helpers();
  std::map<std::string, std::map<std::string, uint64_t>> wanted;  // with each type of operand, and its width
  for (const Expr& use : built_ins) {
    const Type type = use->operands.empty() ? no_type : use->operands[0]->type;
    wanted[use->text].emplace(plain_type_name(type), 8 * type->size);
  }
  for (auto helper = all.rbegin(); helper != all.rend(); ++helper) {
    if (!wanted.contains(helper->names[0])) continue;
    for (const std::string& need : helper->needs)
      need.starts_with("GL_") ? void(extensions.insert(need)) : void(wanted[need].emplace("uint", 32));
  }
  for (const Helper& helper : all) {
    if (!wanted.contains(helper.names[0])) continue;
    names.insert(helper.names.begin(), helper.names.end());
    std::set<std::string> forms;
    for (const auto& [taken, width] : wanted.at(helper.names[0])) {
      forms.insert(std::regex_replace(std::regex_replace(helper.code, std::regex("\\bT\\b"), taken),
                                      std::regex("\\bBITS\\b"), std::to_string(width)));
    }
    if (!helper.code.empty()) text += (helper.comment.empty() ? "" : "\n") + helper.comment;
    for (const std::string& form : forms) text += form;
  }
}

}  // namespace twinbench::translator
