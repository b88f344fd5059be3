// The whole text of a shader.
#pragma once

#include <functional>

#include "translator/print/interface.hpp"
#include "translator/request.hpp"

namespace twinbench::translator {

struct Shader {
  std::string text;
  std::vector<Passed> passed;
  std::map<int, std::string> template_constants;  ///< The specialisation constant for each position that has one.
  std::string shared_bytes;                       ///< The one that sizes dynamic shared memory, if any.
};

/// `format` indents and wraps functions.
Shader print_shader(Program& program, const Request& request,
                    const std::function<std::string(const std::string&)>& format);

}  // namespace twinbench::translator
