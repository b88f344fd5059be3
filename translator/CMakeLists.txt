# twinbench-translate, the program that `twinbench translate` starts. Only its front end sees Clang.
find_path(TWINBENCH_CLANG_INCLUDE_DIR clang/Tooling/Tooling.h HINTS /usr/lib/llvm-19/include
          DOC "The headers of Clang 19, for the translator" NO_DEFAULT_PATH)
cmake_path(GET TWINBENCH_CLANG_INCLUDE_DIR PARENT_PATH clang_root)
# Its static libraries, so that a wheel or a tarball needs no Clang where it is installed.
file(GLOB clang_libraries ${clang_root}/lib/libclang[A-Z]*.a ${clang_root}/lib/libLLVM[A-Z]*.a)
find_library(TWINBENCH_STATIC_ZLIB libz.a)
find_library(TWINBENCH_STATIC_ZSTD libzstd.a)
file(GLOB resources ${clang_root}/lib/clang/*/include/__clang_cuda_runtime_wrapper.h)
if(NOT clang_libraries MATCHES "libLLVMSupport.*libclangTooling" OR NOT resources OR NOT TWINBENCH_STATIC_ZLIB
   OR NOT TWINBENCH_STATIC_ZSTD)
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

set(headers ${PROJECT_BINARY_DIR}/translator-headers)
add_custom_command(OUTPUT ${headers}.stamp DEPENDS GatherHeaders.cmake VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${headers} -DRESOURCES=${resources} -DCOMPILER=${CMAKE_CXX_COMPILER}
                           "-DFOLDERS=${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}"
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/GatherHeaders.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(twinbench-translate ${sources} ${embedded} ${headers}.stamp)
twinbench_own_target(twinbench-translate)
target_include_directories(twinbench-translate SYSTEM PRIVATE ${TWINBENCH_CLANG_INCLUDE_DIR})
target_compile_definitions(twinbench-translate PRIVATE TWINBENCH_PLATFORM="${CMAKE_LIBRARY_ARCHITECTURE}")
# Nearly all of its time is spent inside Clang's library.
target_compile_options(twinbench-translate PRIVATE -O0)
target_link_options(twinbench-translate PRIVATE LINKER:--gc-sections)
target_link_libraries(twinbench-translate PRIVATE "$<LINK_GROUP:RESCAN,${clang_libraries}>" ${TWINBENCH_STATIC_ZLIB}
                      ${TWINBENCH_STATIC_ZSTD} fmt::fmt-header-only nlohmann_json::nlohmann_json)
