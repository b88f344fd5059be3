# Script: fills OUTPUT with the headers that a CUDA file takes for granted, so that the translator needs no compiler
# on the machine where it runs. `include` gets Clang's own from RESOURCES. `c++` and `c` get those that COMPILER reads
# for the standard headers, which it finds in FOLDERS.
cmake_policy(VERSION 3.25)
file(REMOVE_RECURSE ${OUTPUT})
file(COPY ${RESOURCES}/include DESTINATION ${OUTPUT} REGEX "/(arm_|riscv|opencl|hexagon|altivec|vec|hvx|ppc_)[^/]*$" EXCLUDE)

set(text "")
foreach(header bits/stdc++.h assert.h ctype.h errno.h fcntl.h float.h getopt.h inttypes.h limits.h malloc.h math.h
               memory.h stdio.h stdlib.h string.h sys/stat.h sys/time.h sys/types.h time.h unistd.h)
  string(APPEND text "#include <${header}>\n")
endforeach()
file(WRITE ${OUTPUT}/list.cpp "${text}")
execute_process(COMMAND ${COMPILER} -std=c++20 -M ${OUTPUT}/list.cpp OUTPUT_VARIABLE rule COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE ${OUTPUT}/list.cpp)
string(REGEX MATCHALL "/[^ \n]+" headers "${rule}")

foreach(header IN LISTS headers)
  cmake_path(NORMAL_PATH header)
  foreach(folder IN LISTS FOLDERS)
    cmake_path(IS_PREFIX folder ${header} NORMALIZE inside)
    if(NOT inside)
      continue()
    endif()
    cmake_path(RELATIVE_PATH header BASE_DIRECTORY ${folder} OUTPUT_VARIABLE name)
    if(folder MATCHES "/c[+][+]/")
      configure_file(${header} ${OUTPUT}/c++/${name} COPYONLY)
    elseif(NOT folder MATCHES "/(gcc|clang)/")
      configure_file(${header} ${OUTPUT}/c/${name} COPYONLY)
    endif()
    break()
  endforeach()
endforeach()
file(TOUCH ${OUTPUT}.stamp)
