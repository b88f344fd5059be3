# The examples are built with the project. This folder also builds alone, anywhere, as any other program would:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=<where twinbench is installed>
#   cmake -S examples -B build-examples -DTWINBENCH_GIT_URL=<its repository> -DTWINBENCH_GIT_TAG=<a commit>
cmake_minimum_required(VERSION 3.25)
if(NOT TARGET twinbench::vulkan)
  project(twinbench_examples C CXX)
  enable_testing()
  if(TWINBENCH_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(twinbench GIT_REPOSITORY ${TWINBENCH_GIT_URL} GIT_TAG ${TWINBENCH_GIT_TAG})
    FetchContent_MakeAvailable(twinbench)
  else()
    find_package(twinbench 0.1 REQUIRED COMPONENTS vulkan OPTIONAL_COMPONENTS cuda)
  endif()
  if(TARGET twinbench::cuda)
    find_package(CUDAToolkit REQUIRED)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
    set(CMAKE_CUDA_STANDARD 20)
    enable_language(CUDA)
    if(CMAKE_VERSION VERSION_LESS 3.25.2)  # which does not know that nvcc has C++20
      set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
      set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    endif()
  endif()
endif()
find_package(Vulkan REQUIRED COMPONENTS glslc)
find_path(VOLK_DIR volk.c HINTS ${Vulkan_INCLUDE_DIR} PATH_SUFFIXES volk Volk REQUIRED)

# Builds example_<name>, with each shader's SPIR-V in <shader>.inc, and runs it as a test.
function(add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "SOURCES;SHADERS;LIBRARIES")
  add_executable(example_${name} ${_SOURCES})
  target_link_libraries(example_${name} PRIVATE ${_LIBRARIES})
  target_compile_features(example_${name} PRIVATE cxx_std_20)
  target_include_directories(example_${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  foreach(shader IN LISTS _SHADERS)
    cmake_path(GET shader FILENAME file)
    add_custom_command(OUTPUT ${file}.inc DEPENDS ${shader} VERBATIM
      COMMAND Vulkan::glslc --target-env=vulkan1.2 -mfmt=num ${CMAKE_CURRENT_SOURCE_DIR}/${shader} -o ${file}.inc
              "-I$<JOIN:$<TARGET_PROPERTY:twinbench::vulkan,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
              -MD -MF ${file}.d DEPFILE ${file}.d COMMAND_EXPAND_LISTS)
    target_sources(example_${name} PRIVATE ${file}.inc)
  endforeach()
  if(twinbench_IS_TOP_LEVEL)
    twinbench_warn(example_${name})
  endif()
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)"
                       ENVIRONMENT VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation)
endfunction()

add_example(plain_vulkan SOURCES plain_vulkan.cpp SHADERS plain_vulkan.comp LIBRARIES Vulkan::Vulkan)
add_example(library_vulkan SOURCES library_vulkan.cpp LIBRARIES twinbench::vulkan Vulkan::Vulkan)
add_example(own_volk SOURCES own_volk.cpp LIBRARIES twinbench::vulkan Vulkan::Headers ${CMAKE_DL_LIBS})
target_include_directories(example_own_volk SYSTEM PRIVATE ${VOLK_DIR})
add_example(particles SOURCES particles/particles.cpp SHADERS particles/density.comp LIBRARIES twinbench::vulkan)
add_example(from_c SOURCES from_c.c LIBRARIES twinbench::vulkan Vulkan::Headers)
add_example(own_operator SOURCES own_operator/own_operator.cpp SHADERS own_operator/affine.comp
            LIBRARIES twinbench::vulkan)
find_path(STB_DIR stb_image_write.h PATH_SUFFIXES stb)
if(STB_DIR)
  add_example(splats SOURCES splats/splats.cpp SHADERS splats/cull.comp splats/splat.vert splats/splat.frag
              LIBRARIES twinbench::vulkan Vulkan::Vulkan)
  target_include_directories(example_splats SYSTEM PRIVATE ${STB_DIR})
endif()

if(TARGET twinbench::cuda)
  add_example(plain_cuda SOURCES plain_cuda.cu)
  add_example(library_cuda SOURCES library_cuda.cpp LIBRARIES twinbench::cuda CUDA::cudart_static)
  add_example(beside_work SOURCES beside_work/beside_work.cpp beside_work/hold.cu SHADERS beside_work/hold.comp
              LIBRARIES twinbench::cuda twinbench::vulkan Vulkan::Vulkan)
  set_tests_properties(example_plain_cuda example_library_cuda example_beside_work
                       PROPERTIES SKIP_RETURN_CODE 3)  # no NVIDIA GPU
  target_sources(example_particles PRIVATE particles/density.cu)
  target_sources(example_own_operator PRIVATE own_operator/affine.cu)
  foreach(name particles own_operator)
    target_link_libraries(example_${name} PRIVATE twinbench::cuda)
    target_compile_definitions(example_${name} PRIVATE WITH_CUDA)
  endforeach()
endif()
