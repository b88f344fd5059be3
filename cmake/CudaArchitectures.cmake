# Which GPUs the CUDA kernels are compiled for, when the user does not say.
set(TWINBENCH_OLDEST_ARCHITECTURE 75)  # Turing

# Sets `result` to a value for CMAKE_CUDA_ARCHITECTURES that suits this machine's GPUs and this nvcc.
function(twinbench_choose_architectures result nvcc)
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(SORT known COMPARE NATURAL)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap,name --format=csv,noheader OUTPUT_VARIABLE gpus ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9], [^\n]*" gpus "${gpus}")

  set(chosen "")
  foreach(gpu IN LISTS gpus)
    string(REGEX MATCH "([0-9]+)\\.([0-9]), (.*)" _ "${gpu}")
    set(own ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    set(name "${CMAKE_MATCH_3} (sm_${own})")
    set(nearest 0)
    foreach(architecture IN LISTS known)
      if(architecture LESS_EQUAL own)
        set(nearest ${architecture})
      endif()
    endforeach()
    if(own LESS TWINBENCH_OLDEST_ARCHITECTURE)
      message(STATUS "${name} is left out of CUDA, whose kernels need sm_${TWINBENCH_OLDEST_ARCHITECTURE} (Turing) or "
                     "later. It can still run Vulkan.")
    elseif(nearest EQUAL 0)
      message(STATUS "${name} is left out of CUDA, since this nvcc no longer knows it. It can still run Vulkan.")
    elseif(nearest EQUAL own)
      list(APPEND chosen ${own})
    else()
      message(STATUS "${name} is newer than this nvcc, so its driver will compile PTX for compute_${nearest}.")
      list(APPEND chosen ${nearest}-virtual)
    endif()
  endforeach()

  # With no GPU to build for, the build must run on any. Machine code serves a whole major version (sm_80's runs on
  # sm_86 and sm_89), and the driver compiles sm_90's PTX for the generations after it.
  if(NOT chosen)
    foreach(architecture 75 80)
      if(architecture IN_LIST known)
        list(APPEND chosen ${architecture}-real)
      endif()
    endforeach()
    list(APPEND chosen 90)
    message(STATUS "Building CUDA for every GPU from Turing on. For one GPU, -DCMAKE_CUDA_ARCHITECTURES=90 or the like "
                   "is quicker.")
  endif()
  list(REMOVE_DUPLICATES chosen)
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()
