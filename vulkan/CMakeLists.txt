# Only the headers are needed: the loader is opened at run time.
find_package(Vulkan QUIET)
find_path(VOLK_DIR volk.c HINTS ${Vulkan_INCLUDE_DIR} $ENV{VULKAN_SDK}/include PATH_SUFFIXES volk Volk)
if(NOT Vulkan_INCLUDE_DIR OR NOT Vulkan_GLSLC_EXECUTABLE OR NOT VOLK_DIR)
  message(FATAL_ERROR "The Vulkan headers, glslc and volk are needed. Install the LunarG SDK, or on Debian and Ubuntu "
                      "libvulkan-dev, glslc and libvulkan-volk-dev.")
endif()

set(TWINBENCH_NEWER_GLSLC "" CACHE FILEPATH "A second glslc, for the shaders whose extensions the first does not know")

# volk's globals carry Vulkan's own names. Renaming them lets a program link the loader, or a volk of its own, too.
file(READ ${VOLK_DIR}/volk.h volk_header)
string(REGEX MATCHALL " (vk[A-Z][A-Za-z0-9]*;|volk[A-Z][A-Za-z0-9]*\\()" volk_names "${volk_header}")
string(REGEX MATCHALL "[A-Za-z0-9]+" volk_names "${volk_names}")
list(REMOVE_DUPLICATES volk_names)
list(TRANSFORM volk_names REPLACE "(.+)" "#define \\1 twinbench_\\1\n")
string(JOIN "" renames ${volk_names})
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/private_volk.h @ONLY CONTENT
     "#pragma once\n#define VK_NO_PROTOTYPES\n#include <vulkan/vulkan.h>\n@renames@#include <volk.h>\n")
file(CONFIGURE OUTPUT ${generated}/private_volk.c CONTENT "#include \"private_volk.h\"\n#include <volk.c>\n")
add_library(twinbench_volk_headers INTERFACE)
target_include_directories(twinbench_volk_headers SYSTEM INTERFACE ${generated} ${Vulkan_INCLUDE_DIR} ${VOLK_DIR})

file(GLOB_RECURSE shaders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/shaders
     ${PROJECT_SOURCE_DIR}/shaders/*.comp ${PROJECT_SOURCE_DIR}/shaders/*.frag ${PROJECT_SOURCE_DIR}/shaders/*.vert)
set(shader_rows "")
set(shader_includes "")
foreach(shader IN LISTS shaders)
  set(rows ${generated}/spirv/${shader}.inc)
  add_custom_command(OUTPUT ${rows}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DSHADER=${shader} -DGLSLC=${Vulkan_GLSLC_EXECUTABLE}
            -DNEWER_GLSLC=${TWINBENCH_NEWER_GLSLC} -DTARGET_ENV=${twinbench_glsl_target} -DOUTPUT=${rows}
            -P ${PROJECT_SOURCE_DIR}/cmake/CompileShader.cmake
    DEPENDS ${PROJECT_SOURCE_DIR}/shaders/${shader} ${PROJECT_SOURCE_DIR}/cmake/CompileShader.cmake
    DEPFILE ${rows}.d COMMENT "Compiling shaders/${shader}" VERBATIM)
  list(APPEND shader_rows ${rows})
  string(APPEND shader_includes "#include \"spirv/${shader}.inc\"\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/shader_rows.inc @ONLY CONTENT "@shader_includes@")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(twinbench_vulkan STATIC ${sources} ${generated}/private_volk.c ${shader_rows})
twinbench_own_target(twinbench_vulkan)
target_include_directories(twinbench_vulkan PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(twinbench_vulkan PUBLIC twinbench_core
                                       PRIVATE $<BUILD_INTERFACE:twinbench_volk_headers> ${CMAKE_DL_LIBS})

if(TWINBENCH_HARNESS)
  file(GLOB lesson_sources CONFIGURE_DEPENDS lessons/*.cpp)
  add_library(twinbench_vulkan_lessons STATIC ${lesson_sources})
  twinbench_own_target(twinbench_vulkan_lessons)
  target_link_libraries(twinbench_vulkan_lessons PUBLIC twinbench_vulkan PRIVATE twinbench_volk_headers)

  file(GLOB fragment_sources CONFIGURE_DEPENDS fragment/*.cpp)
  add_library(twinbench_fragment STATIC ${fragment_sources})
  twinbench_own_target(twinbench_fragment)
  target_link_libraries(twinbench_fragment PUBLIC twinbench_vulkan PRIVATE twinbench_volk_headers)
endif()
