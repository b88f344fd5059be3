# Settings that all of the project's own targets share.

# What the built-in shaders are compiled for. Result files record it.
set(twinbench_glsl_target vulkan1.2)

function(twinbench_warn target)
  # Designated and partial initialisers are used on purpose, with defaults for the rest.
  set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
  set(cuda_warnings -Xcompiler=-Wall)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    list(APPEND warnings -Wno-restrict)  # g++ 12 sees overlaps that are not there in std::string's operator+
  endif()
  if(TWINBENCH_WERROR)
    list(APPEND warnings -Werror)
    list(APPEND cuda_warnings -Werror=all-warnings)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>"
                                           "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_warnings}>")
endfunction()

# Warnings, and includes by path from the project's root ("vulkan/context.hpp") or from shared/ ("params/scan.h").
function(twinbench_own_target target)
  twinbench_warn(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/shared)
endfunction()

# Compiles each folder of a target's C++ files as one, but for the files named after the target. Most of the time to
# compile or analyse a file goes into the same few headers and templates.
function(twinbench_unite target)
  if(NOT TWINBENCH_UNITY OR NOT TARGET ${target})
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # g++ takes an included .cpp file for a header, which others might include too.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${source}" generated)
    if(name MATCHES "[.]cpp$" AND NOT name IN_LIST ARGN AND NOT generated)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# Parses the standard headers once for a target with many files, which saves about a third of its build time.
function(twinbench_precompile target)
  if(NOT TWINBENCH_PRECOMPILE OR NOT TARGET ${target})
    return()
  endif()
  foreach(header algorithm array chrono cmath filesystem functional map memory mutex optional set span string variant
                 vector ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()
