// A draft's arguments: which of the shader's resources goes with which of the kernel's, and how `args` says so.
#pragma once

#include "harness/compile/shader.hpp"
#include "harness/port/draft_launch.hpp"
#include "twinbench/capabilities.hpp"

namespace twinbench::port {

/// An argument, with what each side says of it.
struct DraftArgument {
  std::string name;
  bool buffer = false;  ///< Images are buffers too.
  std::optional<compile::CudaParameter> parameter;
  std::string variable;  ///< The CUDA variable that it sets, in place of a parameter.
  std::string owner;     ///< The struct that holds it, if it is a pointer inside one.
  const compile::InterfaceBlock* block = nullptr;
  const compile::InterfaceImage* image = nullptr;
  std::vector<const compile::Member*> members;
  std::vector<Type> parts;  ///< Of a value.
  Names part_names;         ///< Of a struct, as CUDA has them.
  bool is_struct = false;
  HostLaunch::Argument host;
  std::string sampling;  ///< Further keys for a texture.

  [[nodiscard]] bool is_texture() const;
  [[nodiscard]] bool is_surface() const;
  [[nodiscard]] bool is_size() const;
};

class DraftArguments {
 public:
  /// Either may be null.
  DraftArguments(const compile::CudaKernel* kernel, const compile::Shader* shader);

  /// The kernel's parameters come first, in order.
  std::vector<DraftArgument> all;

  [[nodiscard]] Names names() const;
  /// The value of `args`. A value that has a size's name takes that size.
  [[nodiscard]] std::string text(Api api, const std::vector<DraftSize>& sizes) const;
  /// Bindings and offsets mean nothing to CUDA, so one list serves both if it has the same things in the same order.
  [[nodiscard]] bool shares_one_list() const;

 private:
  DraftArgument& add(const std::string& word, bool buffer);
  void add_cuda_side(const compile::CudaKernel& kernel);
  void list_resources(const compile::Shader& shader);
  void match_by_name();
  void match_in_order(DraftArgument& argument);
  [[nodiscard]] std::vector<const DraftArgument*> order(Api api) const;
  [[nodiscard]] std::string value_text(const DraftArgument& argument, Api api, const std::vector<DraftSize>& sizes,
                                       uint32_t& end) const;

  // Those that no argument has yet.
  std::vector<const compile::InterfaceBlock*> blocks_;
  std::vector<const compile::InterfaceImage*> images_;
  std::vector<const compile::Member*> members_;
  const compile::InterfaceBlock* values_block_ = nullptr;
};

/// A TOML number if `expression` is one, and else a string.
std::string toml_expression(const std::string& expression);

}  // namespace twinbench::port
