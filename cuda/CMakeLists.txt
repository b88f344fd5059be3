# One generated translation unit for each folder of kernels.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB kernel_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kernels kernels/*/*.cuh)
list(TRANSFORM kernel_files REPLACE "/.*" "" OUTPUT_VARIABLE groups)
list(REMOVE_DUPLICATES groups)
list(REMOVE_ITEM groups common)
if(NOT TWINBENCH_CUDA_KERNELS)
  set(groups "")
endif()
set(instances "")
set(group_rows "")
foreach(group IN LISTS groups)
  file(GLOB members kernels/${group}/*.cuh)
  add_custom_command(OUTPUT ${generated}/${group}.cu
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DGROUP=${group} -DOUTPUT=${generated}/${group}.cu
            -P ${PROJECT_SOURCE_DIR}/cmake/InstantiateKernels.cmake
    DEPENDS ${members} ${PROJECT_SOURCE_DIR}/cmake/InstantiateKernels.cmake VERBATIM)
  list(APPEND instances ${generated}/${group}.cu)
  string(APPEND group_rows "KERNEL_GROUP(${group})\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/kernel_groups.inc @ONLY CONTENT "@group_rows@")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(twinbench_cuda STATIC ${sources} architectures.cu ${instances})
target_compile_definitions(twinbench_cuda PRIVATE TWINBENCH_OLDEST_ARCHITECTURE=${TWINBENCH_OLDEST_ARCHITECTURE})
twinbench_own_target(twinbench_cuda)
target_include_directories(twinbench_cuda PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                          PRIVATE kernels ${generated})
target_link_libraries(twinbench_cuda PUBLIC twinbench_core PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})

if(TWINBENCH_HARNESS)
  file(GLOB vendor_sources CONFIGURE_DEPENDS vendor/*.cpp vendor/*.cu)
  if(NOT TWINBENCH_CUDA_KERNELS)
    set(vendor_sources ${generated}/no_vendor.cpp)
    file(CONFIGURE OUTPUT ${vendor_sources} CONTENT "#include \"cuda/vendor/vendor.hpp\"
const twinbench::Variant* twinbench::cuda::vendor_variant(std::string_view) { return nullptr; }\n")
  endif()
  add_library(twinbench_vendor STATIC ${vendor_sources})
  twinbench_own_target(twinbench_vendor)
  target_include_directories(twinbench_vendor PRIVATE kernels)
  target_link_libraries(twinbench_vendor PUBLIC twinbench_cuda PRIVATE CUDA::cudart_static)

  file(GLOB lesson_sources CONFIGURE_DEPENDS lessons/*.cpp)
  add_library(twinbench_cuda_lessons STATIC ${lesson_sources})
  twinbench_own_target(twinbench_cuda_lessons)
  target_link_libraries(twinbench_cuda_lessons PUBLIC twinbench_cuda PRIVATE CUDA::cudart_static)
endif()
