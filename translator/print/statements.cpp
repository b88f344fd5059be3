// Spelling statements and functions.
#include <fmt/format.h>

#include <algorithm>

#include "translator/print/spelling.hpp"

namespace twinbench::translator {
namespace {

bool is_compound(const Stmt& each) {
  return each.kind == Stmt::branch || each.kind == Stmt::loop || each.kind == Stmt::do_loop ||
         each.kind == Stmt::selection || each.kind == Stmt::block;
}

std::string remark_of(const Stmt& each) {
  return !each.remark.empty() || each.variable == nullptr ? each.remark : each.variable->remark;
}

bool needs_braces(const Block& block) {
  return block.size() != 1 || is_compound(block[0]) || block[0].kind == Stmt::comment ||
         block[0].kind == Stmt::declaration || !block[0].remark.empty();
}

bool continues_declaration(const Stmt& earlier, const Stmt& later) {
  return later.joined && later.variable != nullptr && earlier.variable != nullptr && remark_of(earlier).empty() &&
         innermost(earlier.variable->type) == innermost(later.variable->type) &&
         earlier.variable->is_const == later.variable->is_const &&
         earlier.variable->storage == later.variable->storage &&
         earlier.variable->is_precise == later.variable->is_precise;
}

}  // namespace

std::string Speller::declaration(const Stmt& source, bool with_type) const {
  const Variable& variable = *source.variable;
  const bool is_constant = variable.storage == Variable::constant;
  const Expr& initial = is_constant ? variable.initial : source.value;
  const std::string rest = initial ? " = " + value(initial) : "";
  if (!with_type) return names_.of(&variable) + lengths(variable.type) + rest;
  const char* qualifier = variable.is_precise                             ? "precise "
                          : initial && (is_constant || variable.is_const) ? "const "
                                                                          : "";
  return qualifier + declarator(variable.type, names_.of(&variable)) + rest;
}

std::string Speller::body(const Block& block, bool braces) const {
  constexpr size_t longest_bare = 70;
  const std::string text = statements(block);
  return braces || needs_braces(block) || text.size() > longest_bare ? " {\n" + text + "}"
                                                                     : " " + text.substr(0, text.size() - 1);
}

std::string Speller::statement(const Stmt& source) const {
  const std::string attribute = source.text.empty() ? "" : "[[" + source.text + "]] ";
  const std::string condition = source.value && source.kind != Stmt::declaration ? operand(source.value, 0) : "";
  switch (source.kind) {
    case Stmt::expression:
      return condition + ";";
    case Stmt::block:
      return body(source.body, true);
    case Stmt::branch: {
      std::string text = "if (" + condition + ")" + body(source.body, !source.other.empty() || condition.size() > 40);
      if (source.other.empty()) return text;
      const bool chained =
          source.other.size() == 1 && source.other[0].kind == Stmt::branch && source.other[0].remark.empty();
      if (!chained) return text + " else" + body(source.other, true);
      const std::string next = statement(source.other[0]);
      return text + " else " +
             (next.ends_with('}')
                  ? next
                  : "if (" + operand(source.other[0].value, 0) + ")" + body(source.other[0].body, true));
    }
    case Stmt::loop: {
      if (source.other.empty() && !source.step)
        return attribute + "while (" + (source.value ? condition : "true") + ")" + body(source.body, false);
      std::vector<std::string> starts;
      for (const Stmt& start : source.other) {
        starts.push_back(start.kind == Stmt::declaration ? declaration(start, starts.empty()) : value(start.value));
      }
      const std::string head = fmt::format("{}for ({}; {}; {})", attribute, fmt::join(starts, ", "), condition,
                                           source.step ? operand(source.step, 0) : "");
      const std::string bare = head + body(source.body, !attribute.empty());
      return bare.size() <= 112 ? bare : head + body(source.body, true);
    }
    case Stmt::do_loop:
      return attribute + "do" + body(source.body, true) + " while (" + condition + ");";
    case Stmt::selection:
      return "switch (" + condition + ")" + body(source.body, true);
    case Stmt::label:
      return source.value ? "case " + condition + ":" : "default:";
    case Stmt::leave:
      return "break;";
    case Stmt::next:
      return "continue;";
    case Stmt::finish:
      return source.value ? "return " + value(source.value) + ";" : "return;";
    default:
      return source.text;
  }
}

std::string Speller::statements(const Block& block) const {
  std::string text;
  for (size_t i = 0; i < block.size(); ++i) {
    if (block[i].spaced && i != 0) text += "\n";
    if (block[i].kind == Stmt::declaration) {
      text += declaration(block[i], true);
      while (i + 1 < block.size() && continues_declaration(block[i], block[i + 1]))
        text += ", " + declaration(block[++i], false);
      text += ";";
    } else {
      text += statement(block[i]);
    }
    text += (remark_of(block[i]).empty() ? "" : "  " + remark_of(block[i])) + "\n";
  }
  return text;
}

std::string Speller::function(const Function& source) const {
  std::vector<std::string> parameters;
  for (const Variable* each : source.parameters)
    parameters.push_back((each->is_inout ? "inout " : "") + declarator(each->type, names_.of(each)));
  return fmt::format("{}{} {}({}){}\n", source.comment.empty() ? "" : source.comment + "\n",
                     type_name(source.result, names_), names_.of(&source), fmt::join(parameters, ", "),
                     body(source.body, true));
}

}  // namespace twinbench::translator
