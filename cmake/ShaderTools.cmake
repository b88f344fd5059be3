# The target twinbench_shader_tools: shaderc, SPIRV-Tools and SPIRV-Cross, for kernels that are compiled at run time.
# All are linked statically, so that the program also runs where they are not installed.
set(hints $ENV{VULKAN_SDK}/lib)
find_path(SHADERC_INCLUDE_DIR shaderc/shaderc.hpp HINTS $ENV{VULKAN_SDK}/include)
find_path(SPIRV_CROSS_INCLUDE_DIR spirv_cross/spirv_cross.hpp HINTS $ENV{VULKAN_SDK}/include)
find_library(SHADERC_LIBRARY libshaderc_combined.a HINTS ${hints})
find_library(SPIRV_CROSS_LIBRARY libspirv-cross-core.a HINTS ${hints})
if(NOT SHADERC_INCLUDE_DIR OR NOT SPIRV_CROSS_INCLUDE_DIR OR NOT SHADERC_LIBRARY OR NOT SPIRV_CROSS_LIBRARY)
  message(FATAL_ERROR "shaderc and SPIRV-Cross are needed. Install the LunarG SDK, or on Debian and Ubuntu "
                      "libshaderc-dev, glslang-dev, spirv-tools and libspirv-cross-c-shared-dev.")
endif()

add_library(twinbench_shader_tools INTERFACE)
target_include_directories(twinbench_shader_tools SYSTEM INTERFACE ${SHADERC_INCLUDE_DIR} ${SPIRV_CROSS_INCLUDE_DIR})
target_link_libraries(twinbench_shader_tools INTERFACE ${SPIRV_CROSS_LIBRARY} ${SHADERC_LIBRARY})
# Debian's libshaderc_combined.a lacks these parts, and later versions of glslang have merged some of them.
foreach(part glslang MachineIndependent OSDependent GenericCodeGen OGLCompiler SPIRV SPIRV-Tools-opt SPIRV-Tools)
  find_library(SHADERC_PART_${part} lib${part}.a HINTS ${hints})
  if(SHADERC_PART_${part})
    target_link_libraries(twinbench_shader_tools INTERFACE ${SHADERC_PART_${part}})
  endif()
endforeach()
