find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(twinbench_tests main.cpp ${sources})
twinbench_own_target(twinbench_tests)
target_link_libraries(twinbench_tests PRIVATE twinbench_cli_layer twinbench_simulator twinbench_volk_headers twinbench_shader_tools
                                              doctest::doctest rapidcheck)
target_compile_definitions(twinbench_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           TWINBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TWINBENCH_GLSLC="${Vulkan_GLSLC_EXECUTABLE}")

# The tests' own code takes far longer to optimise than to run.
target_compile_options(twinbench_tests PRIVATE -O0)

set(TWINBENCH_TEST_FLAGS "" CACHE STRING "Flags for the test binary when CTest runs it")
# Two halves, which CTest can run side by side. The suite `pipelines` is for drivers whose GPU is not there.
add_test(NAME compute_tests COMMAND twinbench_tests --test-suite=compute ${TWINBENCH_TEST_FLAGS})
add_test(NAME other_tests COMMAND twinbench_tests --test-suite-exclude=compute,pipelines,translate ${TWINBENCH_TEST_FLAGS})
if(TARGET twinbench-translate)
  add_test(NAME translate_tests COMMAND twinbench_tests --test-suite=translate ${TWINBENCH_TEST_FLAGS})
  set_tests_properties(translate_tests PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_dependencies(twinbench_tests twinbench-translate)
endif()
set_tests_properties(compute_tests other_tests PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME misspelt_filter COMMAND twinbench_tests --variant=tuend --test-case=none)
set_tests_properties(misspelt_filter PROPERTIES PASS_REGULAR_EXPRESSION "variant 'tuend'")
add_dependencies(twinbench_tests twinbench)  # some tests run it as a user would

# With a folder's own include path, a header from above it, or from later in its layer, stops the compiler.
foreach(pair measure:compare/compare port:cli/command port:report/table compare:tune/tune report:machine/machine)
  string(REPLACE ":" ";" parts ${pair})
  list(POP_FRONT parts folder header)
  add_test(NAME ${folder}_cannot_include_${header} COMMAND_EXPAND_LISTS COMMAND ${CMAKE_CXX_COMPILER} -E -o /dev/null
           "-I$<JOIN:$<TARGET_PROPERTY:twinbench_harness_${folder},INCLUDE_DIRECTORIES>,;-I>"
           -include harness/${header}.hpp -x c++ /dev/null)
  set_tests_properties(${folder}_cannot_include_${header} PROPERTIES PASS_REGULAR_EXPRESSION "is not below the folder")
endforeach()

add_test(NAME cuda_architectures COMMAND ${CMAKE_COMMAND} -DWORK=${CMAKE_CURRENT_BINARY_DIR}/fake_tools
                                         -P ${CMAKE_CURRENT_SOURCE_DIR}/building/architectures.cmake)

if(TWINBENCH_HAS_CUDA)
  add_executable(twinbench_fake_cuda_tests fake_cuda/runtime.cpp)
  twinbench_own_target(twinbench_fake_cuda_tests)
  target_link_libraries(twinbench_fake_cuda_tests PRIVATE twinbench_cuda CUDA::cudart_static doctest::doctest)
  target_compile_options(twinbench_fake_cuda_tests PRIVATE -O0)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fake_cuda/runtime.cpp)
  file(READ fake_cuda/runtime.cpp fakes)
  string(REGEX MATCHALL "__wrap_[A-Za-z0-9_]+" fakes "${fakes}")
  list(TRANSFORM fakes REPLACE "__wrap_" "LINKER:--wrap=")
  target_link_options(twinbench_fake_cuda_tests PRIVATE ${fakes})
  add_test(NAME fake_cuda_tests COMMAND twinbench_fake_cuda_tests)

  # Without the loader's cache and path, NVRTC and its builtins are found only through CUDA_HOME.
  find_program(DYNAMIC_LOADER ld.so)
  if(DYNAMIC_LOADER)
    add_test(NAME nvrtc_through_cuda_home
             COMMAND ${DYNAMIC_LOADER} --inhibit-cache $<TARGET_FILE:twinbench_tests> "--test-case=NVRTC makes*")
    cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
    set_tests_properties(nvrtc_through_cuda_home PROPERTIES ENVIRONMENT "LD_LIBRARY_PATH=;CUDA_HOME=${toolkit}"
                                                            PASS_REGULAR_EXPRESSION "test cases: +1 . +1 passed")
  endif()
endif()
