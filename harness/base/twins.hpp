// Finding a variant's twin sources, and lining them up by their numbered phase comments.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "twinbench/algorithm.hpp"
#include "twinbench/sources.hpp"

namespace twinbench {

/// What a planner sees of an H100, for planning without a device.
Capabilities typical_gpu();

/// The built-in source at `path`, such as "shaders/fragment/add.frag". Throws a usage error if there is none.
const SourceFile& find_source(std::string_view path);

struct Twins {
  SourceFile cuda;
  SourceFile glsl;
};

/// Of a built-in kernel or helper, such as "scan/blelloch". Throws a usage error if either twin is missing.
Twins find_twins(std::string_view kernel);
/// Whether it says, in an "Only:" comment, why the other API cannot have it.
inline bool has_no_twin(const SourceFile& file) { return file.text.find("\n// Only: ") != std::string_view::npos; }
/// Both twins, or the one file of a kernel that has none.
std::vector<SourceFile> sources_of(std::string_view kernel);

/// The built-in kernels that a variant launches over small and large tasks on `typical_gpu`, in the order of first use,
/// without those in core/. Each is followed by those of its helpers that have phases.
std::vector<std::string> kernels_of(const Algorithm& algorithm, const Variant& variant);
/// The paths of the shaders that `legacy`, the algorithm's variant on the fragment route, draws with.
std::vector<std::string> fragment_shaders_of(const Algorithm& algorithm, const Variant& legacy);

/// A phase starts at a comment line of the form "// 2. Add and store.", and runs up to the next one.
struct Phase {
  std::string_view title;               ///< "2. Add and store."; empty for the text before the first phase.
  std::vector<std::string_view> lines;  ///< From that comment on, without line ends or trailing blank lines.
};

/// The first has no title, and is always there. They point into `text`.
std::vector<Phase> split_phases(std::string_view text);

/// `rows[i][k]` is the i-th phase of `texts[k]`, padded with empty lines so that all of a row are equally long.
std::vector<std::vector<Phase>> align_phases(const std::vector<std::string_view>& texts);

}  // namespace twinbench
