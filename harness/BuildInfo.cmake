# Script, run by every build: defines `build_info` in OUTPUT, which is touched only when its text changes.
set(commit unknown)
if(EXISTS ${ROOT}/.git)
  execute_process(COMMAND git --no-optional-locks rev-parse --short=12 HEAD WORKING_DIRECTORY ${ROOT}
                  OUTPUT_VARIABLE head OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  execute_process(COMMAND git --no-optional-locks status --porcelain --untracked-files=no WORKING_DIRECTORY ${ROOT}
                  OUTPUT_VARIABLE changes ERROR_QUIET)
  if(head AND changes)
    set(commit ${head}-dirty)
  elseif(head)
    set(commit ${head})
  endif()
endif()
file(READ ${OUTPUT}.in template)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "${template}" @ONLY)
