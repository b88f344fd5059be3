// What twinbench asks of the translator.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace twinbench::translator {

struct Request {
  std::string folder;  ///< That relative paths start from.
  std::string file;
  std::string kernel;                        ///< Empty if the file has only one.
  std::map<std::string, std::string> texts;  ///< Of the file and its own headers, by path, as UTF-8.
  std::vector<std::string> library_headers;  ///< The other headers that those include.
  std::map<std::string, std::string> defines;
  std::vector<std::string> include_folders;
  std::vector<std::string> toolkit_folders;  ///< Of CUDA's headers.
  std::string headers;                       ///< The folder that GatherHeaders.cmake fills.
  std::string standard;                      ///< "c++20"; by default, C++17 and then C++20.
  std::array<uint32_t, 3> block{};           ///< Zeros if it is not given.
  uint64_t shared_bytes = 0;
  bool by_address = false;  ///< Every buffer is passed as an address.
  bool strict = false;      ///< Every division and square root is correctly rounded.
  /// How the `__constant__` and `__device__` variables that the host sets are given: true for as a buffer.
  std::map<std::string, bool> variables;
  bool lists_variables = false;  ///< The host sets no others.
};

}  // namespace twinbench::translator
