find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Layers.cmake)

# From the bottom up. A folder may include only the folders that are named before it.
twinbench_layer(base base)
twinbench_layer(data results problems files)
twinbench_layer(machine machine)
twinbench_layer(steps compile measure)
twinbench_layer(commands compare check tune run lessons port translate explain)
twinbench_layer(report report SEES base results)
twinbench_layer(cli cli)
set(twinbench_folders ${twinbench_folders} PARENT_SCOPE)

target_link_libraries(twinbench_harness_base PUBLIC twinbench_core fmt::fmt)
target_link_libraries(twinbench_harness_machine PUBLIC twinbench_vulkan twinbench_fragment twinbench_simulator
                                               PRIVATE twinbench_vulkan_lessons twinbench_shader_tools)
if(TWINBENCH_HAS_CUDA)
  target_link_libraries(twinbench_harness_machine PUBLIC twinbench_cuda twinbench_vendor PRIVATE twinbench_cuda_lessons)
  target_compile_definitions(twinbench_harness_machine PUBLIC TWINBENCH_HAS_CUDA)
endif()
foreach(folder results measure translate report)
  target_link_libraries(twinbench_harness_${folder} PRIVATE nlohmann_json::nlohmann_json)
endforeach()
target_link_libraries(twinbench_harness_measure PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(twinbench_harness_compile PRIVATE twinbench_shader_tools)
target_link_libraries(twinbench_harness_cli PRIVATE CLI11::CLI11)
# Whether a pair lies within the radius must round exactly as it does in the kernels.
set_source_files_properties(problems/neighbor_lists.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

# Results record the commit, the compilers and their flags.
string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}" cxx_flags)
if(TWINBENCH_HAS_CUDA)
  set(cuda_compiler "nvcc ${CMAKE_CUDA_COMPILER_VERSION}")
  string(STRIP "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${config}} (architectures ${CMAKE_CUDA_ARCHITECTURES})" cuda_flags)
endif()
execute_process(COMMAND ${Vulkan_GLSLC_EXECUTABLE} --version OUTPUT_VARIABLE glsl_compiler)
string(REGEX MATCH "[^\r\n]+" glsl_compiler "${glsl_compiler}")
set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp)
file(WRITE ${build_info}.in "#include \"harness/base/build_info.hpp\"
const twinbench::BuildInfo twinbench::build_info{\"${PROJECT_VERSION}\", \"@commit@\",
    \"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\", R\"~(${cxx_flags})~\",
    \"${cuda_compiler}\", R\"~(${cuda_flags})~\", R\"~(${glsl_compiler})~\", \"--target-env=${twinbench_glsl_target}\"};
")
add_custom_target(twinbench_build_info BYPRODUCTS ${build_info} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/BuildInfo.cmake)
target_sources(twinbench_harness_base PRIVATE ${build_info})

# `lesson --saved` shows these.
set(saved_lessons ${PROJECT_SOURCE_DIR}/results/lessons-h100.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${saved_lessons})
file(READ ${saved_lessons} saved_lessons)
file(CONFIGURE OUTPUT saved_lessons.cpp @ONLY CONTENT [[#include "harness/lessons/lesson.hpp"
std::string_view twinbench::lessons::saved_results() { return R"twinbench(@saved_lessons@)twinbench"; }
]])
target_sources(twinbench_harness_lessons PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/saved_lessons.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/saved_lessons.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS -Wno-overlength-strings)

add_executable(twinbench cli/main.cpp)
twinbench_own_target(twinbench)
target_link_libraries(twinbench PRIVATE twinbench_cli_layer)

add_executable(twinbench-first cli/first/main.cpp)
twinbench_own_target(twinbench-first)
target_link_libraries(twinbench-first PRIVATE twinbench_harness_compare twinbench_harness_report)

# Statically, so that the program also runs where stb, libcsv and zstd are not installed.
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
target_link_libraries(twinbench_harness_explain PRIVATE ${ZSTD_LIBRARY})
find_path(STB_INCLUDE_DIR stb/stb_image.h REQUIRED)
find_library(STB_LIBRARY NAMES libstb.a stb REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY NAMES libcsv.a csv REQUIRED)
target_include_directories(twinbench_harness_files SYSTEM PRIVATE ${STB_INCLUDE_DIR} ${CSV_INCLUDE_DIR})
target_link_libraries(twinbench_harness_files PRIVATE ${STB_LIBRARY} ${CSV_LIBRARY})
