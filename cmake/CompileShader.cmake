# Script: compiles shaders/${SHADER} once for each type on its "// Types:" line (u32 if it has none).
# Writes the modules beside OUTPUT, and in OUTPUT their rows of the shader table.
# A shader with a "// Needs: EXTENSION" line takes the first of GLSLC and NEWER_GLSLC that knows the extension, and the
# oldest target that admits it. If neither knows it, the shader gets no rows, and its variant says so when it is run.
#
# The optimiser stays off: it reorders floating-point sums, and drivers optimise anyway.
set(source ${ROOT}/shaders/${SHADER})
file(STRINGS ${source} types REGEX "^// Types:")
string(REGEX MATCHALL "[iuf](32|64)" types "${types}")
if(NOT types)
  set(types u32)
endif()
string(REGEX REPLACE "\\.comp$" "" name ${SHADER})
string(REGEX REPLACE "\\.inc$" "" stem ${OUTPUT})
get_filename_component(folder ${OUTPUT} DIRECTORY)
file(MAKE_DIRECTORY ${folder})
file(GLOB stale ${stem}.*.spv)
file(REMOVE ${stale} ${OUTPUT})

set(target ${TARGET_ENV})
file(STRINGS ${source} needs REGEX "^// Needs:")
if(needs)
  string(REPLACE "// Needs: " "" needs "${needs}")
  file(WRITE ${stem}.probe.comp "#version 460\n#extension ${needs} : require\nvoid main() {}\n")
  set(unknown ON)
  foreach(compiler ${GLSLC} ${NEWER_GLSLC})
    foreach(version 1.2 1.3)
      if(unknown)
        set(GLSLC ${compiler})
        set(target vulkan${version})
        execute_process(COMMAND ${GLSLC} --target-env=${target} ${stem}.probe.comp -o - RESULT_VARIABLE unknown
                        OUTPUT_QUIET ERROR_QUIET)
      endif()
    endforeach()
  endforeach()
  if(unknown)
    message(STATUS "shaders/${SHADER} is left out, since no glslc here knows ${needs}")
    file(WRITE ${OUTPUT}.d "${OUTPUT}: ${source}\n")
    set(types "")
  endif()
endif()

set(rows "")
foreach(type IN LISTS types)
  set(module ${stem}.${type}.spv)
  execute_process(COMMAND ${GLSLC} --target-env=${target} -Werror -DTYPE_${type} -I ${ROOT}/shaders -I ${ROOT}/shared
                          -MD -MF ${OUTPUT}.d -MT ${OUTPUT} ${source} -o ${module}
                  RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "shaders/${SHADER} does not compile for ${type}")
  endif()
  file(READ ${module} hex HEX)
  string(REGEX REPLACE "(..)(..)(..)(..)" "\\\\x\\4\\3\\2\\1" words "${hex}")
  string(APPEND rows "{\"${name}\", Type::${type}, U\"${words}\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "${rows}")
