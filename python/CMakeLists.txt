# twinbench._native. A wheel has it beside the Python files, and the installed command below them.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
include(GNUInstallDirs)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS native.cpp)
twinbench_own_target(_native)
target_link_libraries(_native PRIVATE twinbench_harness_problems)
# Its copy of the CUDA runtime must not stand in for PyTorch's, nor the other way round.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
if(TWINBENCH_HAS_CUDA)
  target_sources(_native PRIVATE tensors.cpp)
  target_link_libraries(_native PRIVATE twinbench_cuda)
  target_compile_definitions(_native PRIVATE TWINBENCH_HAS_CUDA)
endif()
set_target_properties(_native PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                         INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR}/twinbench)
install(TARGETS _native LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
