# The harness's layers as targets, such that an include which runs the wrong way does not compile.

# twinbench_layer(NAME FOLDER... [SEES FOLDER...]) adds the target twinbench_NAME_layer, above those that came before it,
# and a library twinbench_harness_FOLDER for each of its folders. A folder sees the folders that were named before it,
# in its own layer and below; with SEES, only those.
function(twinbench_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" SEES)
  add_library(twinbench_${name}_layer INTERFACE)
  foreach(folder IN LISTS layer_UNPARSED_ARGUMENTS)
    if(layer_SEES)
      twinbench_folder(${folder} ${layer_SEES})
    else()
      twinbench_folder(${folder} ${twinbench_folders})
    endif()
    target_link_libraries(twinbench_${name}_layer INTERFACE twinbench_harness_${folder})
    list(APPEND twinbench_folders ${folder})
  endforeach()
  set(twinbench_folders ${twinbench_folders} PARENT_SCOPE)
endfunction()

# The library of one folder, which sees the folders that follow its name. Ahead of the real headers of every other
# folder, its include path has stand-ins that stop the compiler.
function(twinbench_folder folder)
  set(target twinbench_harness_${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${target} STATIC ${sources})
  twinbench_own_target(${target})
  list(TRANSFORM ARGN PREPEND twinbench_harness_ OUTPUT_VARIABLE below)
  target_link_libraries(${target} PUBLIC ${below})

  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.hpp)
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT hidden/${folder}/harness/${header} CONTENT
         "#error \"harness/${header} is not below the folder that includes it: see the layers in harness/CMakeLists.txt\"\n")
  endforeach()
  file(GLOB hidden LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
  list(FILTER hidden EXCLUDE REGEX "[.]")
  list(REMOVE_ITEM hidden ${folder} ${ARGN})
  list(TRANSFORM hidden PREPEND ${CMAKE_CURRENT_BINARY_DIR}/hidden/)
  target_include_directories(${target} BEFORE PRIVATE ${hidden})
endfunction()
