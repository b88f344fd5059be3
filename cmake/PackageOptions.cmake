# Read by CPack for each generator. A .deb depends on the system's libraries; an archive has to carry them.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} twinbench bundled /)
endif()
