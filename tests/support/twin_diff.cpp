#include "tests/support/twin_diff.hpp"

#include <algorithm>
#include <functional>
#include <span>

#include "tests/support/twin_tokens.hpp"

namespace twinbench::test {
namespace {

using Statements = std::vector<KernelStatement>;

/// Adds a message for statements that found no match, unless a comment explains them.
void report_unmatched(std::span<const KernelStatement> cuda, std::span<const KernelStatement> glsl,
                      std::vector<std::string>& messages) {
  const auto explained = [](auto side) { return std::ranges::any_of(side, &KernelStatement::explained); };
  if ((cuda.empty() && glsl.empty()) || explained(cuda) || explained(glsl)) return;
  std::string& message = messages.emplace_back();
  for (const auto& statement : cuda) message += "CUDA " + std::to_string(statement.line) + ": " + statement.text + "\n";
  for (const auto& statement : glsl) message += "GLSL " + std::to_string(statement.line) + ": " + statement.text + "\n";
}

/// Matches the longest common subsequence, and reports what lies between the matches.
void compare_in_order(const Statements& cuda, const Statements& glsl, std::vector<std::string>& messages) {
  std::vector common(cuda.size() + 1, std::vector<int>(glsl.size() + 1));
  for (size_t c = cuda.size(); c-- > 0;) {
    for (size_t g = glsl.size(); g-- > 0;) {
      common[c][g] =
          cuda[c].text == glsl[g].text ? common[c + 1][g + 1] + 1 : std::max(common[c + 1][g], common[c][g + 1]);
    }
  }
  size_t cuda_from = 0;
  size_t glsl_from = 0;
  for (size_t c = 0, g = 0; c < cuda.size() && g < glsl.size();) {
    if (cuda[c].text != glsl[g].text) {
      ++(common[c + 1][g] >= common[c][g + 1] ? c : g);
      continue;
    }
    report_unmatched(std::span(cuda).first(c).subspan(cuda_from), std::span(glsl).first(g).subspan(glsl_from),
                     messages);
    cuda_from = ++c;
    glsl_from = ++g;
  }
  report_unmatched(std::span(cuda).subspan(cuda_from), std::span(glsl).subspan(glsl_from), messages);
}

/// Moves the declarations out of `statements`, and sorts them.
Statements take_declarations(Statements& statements) {
  const auto rest = std::stable_partition(statements.begin(), statements.end(), std::mem_fn(&KernelStatement::ordered));
  Statements declarations(rest, statements.end());
  statements.erase(rest, statements.end());
  std::ranges::sort(declarations, {}, &KernelStatement::text);
  return declarations;
}

}  // namespace

std::vector<std::string> unexplained_differences(std::string_view cuda, std::string_view glsl) {
  const KernelNames names(cuda, glsl);
  Statements cuda_code = statements_of(cuda, names);
  Statements glsl_code = statements_of(glsl, names);
  std::vector<std::string> messages;
  compare_in_order(take_declarations(cuda_code), take_declarations(glsl_code), messages);
  compare_in_order(cuda_code, glsl_code, messages);
  return messages;
}

}  // namespace twinbench::test
