// The GLSL side of a pair that has a CUDA side.
#pragma once

#include "harness/port/pair.hpp"
#include "harness/translate/translator.hpp"

namespace twinbench::translate {

struct TranslatedPair {
  std::map<std::string, Translation> shaders;  ///< By the name of the file.
  std::string text;                            ///< Of the pair file that has both sides.
};

/// The new pair file is to lie in `folder`, beside its shaders. Any GLSL side that the old one has is left out.
/// `sizes` replace the pair's own. The error that it throws lists the places in all steps that have no translation.
TranslatedPair translate_pair(const port::Pair& pair, const std::filesystem::path& folder,
                              const port::Numbers& sizes = {}, bool by_address = false);

}  // namespace twinbench::translate
