# Decides whether the CUDA back end is built, and sets TWINBENCH_HAS_CUDA.
set(TWINBENCH_HAS_CUDA OFF)
if(NOT TWINBENCH_CUDA)
  return()
endif()

set(least_toolkit 12.8)  # the first whose runtime can load a kernel from a cubin
find_package(CUDAToolkit ${least_toolkit} QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  set(advice "No CUDA Toolkit ${least_toolkit} or later was found. Get it from "
             "https://developer.nvidia.com/cuda-downloads, or name yours with -DCUDAToolkit_ROOT=DIR.")
  if(TWINBENCH_CUDA STREQUAL "AUTO")
    message(STATUS ${advice} " Building Vulkan alone.")
    return()
  endif()
  message(FATAL_ERROR ${advice})
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
include(${CMAKE_CURRENT_LIST_DIR}/CudaArchitectures.cmake)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  twinbench_choose_architectures(CMAKE_CUDA_ARCHITECTURES ${CMAKE_CUDA_COMPILER})
  if(TWINBENCH_CUDA_KERNELS)  # until then, a GPU may yet be fitted
    set(CMAKE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE STRING "The GPUs to build for")
  endif()
endif()
set(CMAKE_CUDA_STANDARD 20)
enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # which does not know that nvcc has C++20, and falls back to 17
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(TWINBENCH_HAS_CUDA ON)
