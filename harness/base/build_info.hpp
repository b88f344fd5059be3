// How this program was built. harness/BuildInfo.cmake writes the definition.
#pragma once

namespace twinbench {

struct BuildInfo {
  const char* version;
  const char* commit;  ///< Ends in "-dirty" if tracked files had changed; "unknown" outside a repository.
  const char* cxx_compiler;
  const char* cxx_flags;
  const char* cuda_compiler;  ///< Empty without the CUDA Toolkit.
  const char* cuda_flags;
  const char* glsl_compiler;
  const char* glsl_flags;
};

extern const BuildInfo build_info;

}  // namespace twinbench
