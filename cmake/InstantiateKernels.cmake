# Script: writes OUTPUT, which instantiates the kernels in cuda/kernels/${GROUP} and lists them.
#
# A kernel's "// Instances: <u32|f32, 256, 0|1>" lines name the template arguments to build ahead of time, as the
# product of the alternatives. NVRTC compiles any other instance when a plan first asks for it.
# A line "// Uniform: NAME" names the `__constant__` array NAME<T> that takes the place of its uniform argument.
# A kernel with an "// Architecture:" line is for that GPU alone, and is left to NVRTC.
# With LAST_ONLY, each argument takes only its last alternative.
cmake_policy(VERSION 3.25)
file(GLOB files RELATIVE ${ROOT}/cuda/kernels ${ROOT}/cuda/kernels/${GROUP}/*.cuh)
set(includes "")
set(rows "")
foreach(file IN LISTS files)
  file(STRINGS ${ROOT}/cuda/kernels/${file} architecture REGEX "^// Architecture:")
  if(architecture)
    continue()
  endif()
  string(APPEND includes "#include \"${file}\"\n")
  string(REGEX REPLACE "\\.cuh$" "" name ${file})
  string(REPLACE "/" "::" symbol ${name})
  file(STRINGS ${ROOT}/cuda/kernels/${file} lines REGEX "^// Instances:")
  file(STRINGS ${ROOT}/cuda/kernels/${file} uniform REGEX "^// Uniform:")
  string(REPLACE "// Uniform: " "" uniform "${uniform}")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^[^<]*<(.*)>[^>]*$" "\\1" arguments "${line}")
    string(REPLACE "," ";" arguments "${arguments}")
    set(instances ",")
    foreach(argument IN LISTS arguments)
      string(REPLACE "|" ";" alternatives "${argument}")
      if(LAST_ONLY)
        list(GET alternatives -1 alternatives)
      endif()
      set(longer "")
      foreach(instance IN LISTS instances)
        foreach(alternative IN LISTS alternatives)
          list(APPEND longer "${instance}${alternative},")
        endforeach()
      endforeach()
      set(instances ${longer})
    endforeach()
    foreach(instance IN LISTS instances)
      string(REGEX REPLACE "^,(.*),$" "\\1" instance "${instance}")
      string(REGEX MATCH "^([^,]*),?(.*)$" _ "${instance}")
      set(array nullptr)
      if(uniform)
        set(array "&kernels::${GROUP}::${uniform}<${CMAKE_MATCH_1}>")
      endif()
      string(APPEND rows "{\"${name}\", Type::${CMAKE_MATCH_1}, {${CMAKE_MATCH_2}}, "
                         "reinterpret_cast<const void*>(&kernels::${symbol}<${instance}>), ${array}},\n")
    endforeach()
  endforeach()
endforeach()
file(WRITE ${OUTPUT} "#include \"cuda/kernel_table.hpp\"\n${includes}
namespace twinbench::cuda {
void list_${GROUP}_kernels(std::vector<BuiltKernel>& table) {
table.insert(table.end(), std::initializer_list<BuiltKernel>{\n${rows}});\n}\n}\n")
