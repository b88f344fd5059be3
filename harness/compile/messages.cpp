#include "harness/compile/messages.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "twinbench/error.hpp"

namespace twinbench::compile {
namespace {

/// Insertions, deletions and changes of a letter, with no regard to case.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t changed = diagonal + (std::tolower(uint8_t(letter)) == std::tolower(uint8_t(b[j])) ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({changed, diagonal + 1, row[j] + 1});
    }
  }
  return row.back();
}

/// What CUDA, GLSL and NumPy call the same things. No likeness of spelling leads from these to ours.
bool is_synonym(std::string_view word, std::string_view ours) {
  static const std::map<std::string_view, std::string_view> synonyms{
      {"float", "f32"},    {"double", "f64"},  {"half", "f16"},    {"int", "i32"},       {"uint", "u32"},
      {"unsigned", "u32"}, {"vulkan", "glsl"}, {"shader", "glsl"}, {"threads", "block"}, {"local_size", "block"},
      {"blocks", "grid"},  {"groups", "grid"}, {"atol", "abs"},    {"sum", "reduce"}};
  const auto found = synonyms.find(word);
  return found != synonyms.end() && found->second == ours;
}

}  // namespace

void refuse(const std::string& place, const std::string& cause) { throw Error(Failure::usage, place + ": " + cause); }

std::string unknown(std::string_view kind, std::string_view word, const Names& valid) {
  word = word.substr(0, 200);  // the search for the nearest grows with its length
  std::string text = "unknown " + std::string(kind) + " '" + std::string(word) + "'";
  if (valid.empty()) return text + "; there are none";
  // A word that is cut short or drawn out is nearer than its missing letters suggest.
  const auto distance = [&](const std::string& choice) -> size_t {
    if (is_synonym(word, choice)) return 0;
    const bool stem = word.size() > 2 && choice.size() > 2 && (choice.starts_with(word) || word.starts_with(choice));
    return stem ? 1 : edit_distance(word, choice);
  };
  text += "; did you mean '" + *std::ranges::min_element(valid, {}, distance) + "'?";
  return valid.size() == 1 ? text : text + " (choose from " + listed(valid) + ")";
}

}  // namespace twinbench::compile
