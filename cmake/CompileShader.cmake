# Script: compiles shaders/${SHADER} once for each type on its "// Types:" line (u32 if it has none).
# Writes the modules beside OUTPUT, and in OUTPUT their rows of the shader table.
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

set(rows "")
foreach(type IN LISTS types)
  set(module ${stem}.${type}.spv)
  execute_process(COMMAND ${GLSLC} --target-env=vulkan1.2 -Werror -DTYPE_${type} -I ${ROOT}/shaders -I ${ROOT}/shared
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
