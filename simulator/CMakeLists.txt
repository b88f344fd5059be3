find_package(Threads REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/ShaderTools.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(twinbench_simulator STATIC ${sources})
twinbench_own_target(twinbench_simulator)
target_link_libraries(twinbench_simulator PUBLIC twinbench_core PRIVATE Threads::Threads twinbench_shader_tools)
# Unoptimised, the interpreter is too slow to use, so it is optimised in every kind of build. The host must round each
# float operation by itself, as the simulated instruction does.
target_compile_options(twinbench_simulator PRIVATE -O2 -ffp-contract=off)
