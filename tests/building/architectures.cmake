# Script: the architectures that a build chooses, with a fake nvidia-smi and a fake nvcc in the folder WORK.
cmake_policy(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/CudaArchitectures.cmake)
set(ENV{PATH} "${WORK}:$ENV{PATH}")

function(fake program output)
  file(WRITE ${WORK}/${program} "#!/bin/sh\nprintf '%s\\n' '${output}'\n")
  file(CHMOD ${WORK}/${program} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()

function(expect gpus wanted)
  fake(nvidia-smi "${gpus}")
  twinbench_choose_architectures(chosen ${WORK}/nvcc)
  if(NOT chosen STREQUAL wanted)
    message(SEND_ERROR "For '${gpus}' the build chose '${chosen}', not '${wanted}'")
  endif()
endfunction()

set(any_gpu "75-real;80-real;90")
fake(nvcc "sm_75\nsm_80\nsm_86\nsm_89\nsm_90\nsm_100\nsm_120\nsm_103")
expect("9.0, NVIDIA H100 80GB HBM3\n9.0, NVIDIA H100 80GB HBM3" 90)
expect("7.5, Tesla T4\n12.0, NVIDIA GeForce RTX 5090" "75;120")
expect("6.1, NVIDIA GeForce GTX 1080\n8.6, NVIDIA GeForce RTX 3060" 86)
expect("12.1, NVIDIA GB10" 120-virtual)
expect("7.0, Tesla V100-SXM2-16GB" "${any_gpu}")
expect("" "${any_gpu}")
expect("Failed to initialize NVML: Driver/library version mismatch\nNVML library version: 580.95" "${any_gpu}")

fake(nvcc "sm_61\nsm_70\nsm_75\nsm_80\nsm_90")
expect("6.1, NVIDIA GeForce GTX 1080\n12.0, NVIDIA GeForce RTX 5090" 90-virtual)

fake(nvcc "sm_80\nsm_90")
expect("7.5, Tesla T4" "80-real;90")
