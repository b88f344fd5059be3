# twinbench-translate, the program that `twinbench translate` starts. Only its front end sees Clang.
find_path(TWINBENCH_CLANG_INCLUDE_DIR clang/Tooling/Tooling.h HINTS /usr/lib/llvm-19/include
          DOC "The headers of Clang 19, for the translator" NO_DEFAULT_PATH)
cmake_path(GET TWINBENCH_CLANG_INCLUDE_DIR PARENT_PATH clang_root)
find_library(TWINBENCH_CLANG_LIBRARY clang-cpp HINTS ${clang_root}/lib NO_DEFAULT_PATH)
find_library(TWINBENCH_LLVM_LIBRARY LLVM HINTS ${clang_root}/lib NO_DEFAULT_PATH)
file(GLOB resources ${clang_root}/lib/clang/*/include/__clang_cuda_runtime_wrapper.h)
if(NOT TWINBENCH_CLANG_LIBRARY OR NOT TWINBENCH_LLVM_LIBRARY OR NOT resources OR NOT EXISTS ${clang_root}/include/llvm)
  if(TWINBENCH_TRANSLATOR STREQUAL "ON")
    message(FATAL_ERROR "The translator needs Clang 19's libraries and headers; see docs/building.md")
  endif()
  message(STATUS "Clang 19 was not found, so `twinbench translate` will say how to install it")
  return()
endif()
list(GET resources 0 resources)
cmake_path(GET resources PARENT_PATH resources)
cmake_path(GET resources PARENT_PATH resources)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
file(GLOB library CONFIGURE_DEPENDS library/*.h library/*.glsl)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/library.cpp)
add_custom_command(OUTPUT ${embedded} DEPENDS ${library} EmbedLibrary.cmake VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${library}" -DOUTPUT=${embedded}
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/EmbedLibrary.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(twinbench-translate ${sources} ${embedded})
twinbench_own_target(twinbench-translate)
target_include_directories(twinbench-translate SYSTEM PRIVATE ${TWINBENCH_CLANG_INCLUDE_DIR})
target_compile_definitions(twinbench-translate PRIVATE TWINBENCH_CLANG_RESOURCES="${resources}")
# Otherwise CMake pads the RUNPATH with empty entries, each of which means the current folder.
set_target_properties(twinbench-translate PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
# Nearly all of its time is spent inside Clang's library.
target_compile_options(twinbench-translate PRIVATE -O0)
target_link_libraries(twinbench-translate PRIVATE ${TWINBENCH_CLANG_LIBRARY} ${TWINBENCH_LLVM_LIBRARY}
                                                  fmt::fmt-header-only nlohmann_json::nlohmann_json)
