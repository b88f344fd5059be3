// A draft's sizes, shapes and launch: the host's own as far as they are known, and guesses for the rest.
#pragma once

#include "harness/port/draft_arguments.hpp"

namespace twinbench::port {

struct DraftLayout {
  std::vector<DraftSize> sizes;
  Names block;
  Names grid;
  std::string shared;  ///< Empty if the kernel needs none.
  bool block_guessed = false;
  bool from_launch = false;
  /// For a shader whose workgroups are not the launch's; otherwise empty.
  Names shader_block;
  Names shader_grid;
  /// Of each buffer whose own is not known. It holds every extent, so that it is too large rather than too small.
  Names shape;
  Names image_shape;
  std::string least_extent;  ///< An index below it fits every buffer.
};

/// Also gives the arguments what the host's launch says of them. The result fits every device's limits, unless the
/// host's own constants do not.
DraftLayout draft_layout(DraftArguments& arguments, const compile::CudaKernel* kernel, const compile::Shader* shader);

}  // namespace twinbench::port
