// A draft's [buffers] tables.
#pragma once

#include "harness/port/draft_sizes.hpp"

namespace twinbench::port {

/// Gives CUDA's textures and surfaces the element, the shape and the sampling that the source shows.
void describe_images(DraftArguments& arguments, const compile::CudaKernel& kernel, const DraftLayout& layout);

std::string draft_buffers(const DraftArguments& arguments, const DraftLayout& layout);

/// "[256, \"ceil(n / 2)\"]"
std::string toml_expressions(const Names& expressions);

}  // namespace twinbench::port
