find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(twinbench_tests main.cpp ${sources})
twinbench_own_target(twinbench_tests)
target_link_libraries(twinbench_tests PRIVATE twinbench_harness twinbench_volk_headers doctest::doctest rapidcheck)
target_compile_definitions(twinbench_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           TWINBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TWINBENCH_GLSLC="${Vulkan_GLSLC_EXECUTABLE}")

set(TWINBENCH_TEST_FLAGS "" CACHE STRING "Flags for the test binary when CTest runs it")
# Two halves, which CTest can run side by side.
add_test(NAME compute_tests COMMAND twinbench_tests --test-suite=compute ${TWINBENCH_TEST_FLAGS})
add_test(NAME other_tests COMMAND twinbench_tests --test-suite-exclude=compute ${TWINBENCH_TEST_FLAGS})
set_tests_properties(compute_tests other_tests PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME misspelt_filter COMMAND twinbench_tests --variant=tuend --test-case=none)
set_tests_properties(misspelt_filter PROPERTIES PASS_REGULAR_EXPRESSION "variant 'tuend'")
add_dependencies(twinbench_tests twinbench)  # some tests run it as a user would
