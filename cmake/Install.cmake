# `cmake --install`, the package for find_package, and CPack's .deb and tarball.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/twinbench)

# Each library has a file of its own, so that a program that uses one back end need not find the other's toolkit.
foreach(library IN LISTS twinbench_libraries)
  set_target_properties(twinbench_${library} PROPERTIES EXPORT_NAME ${library})
  install(TARGETS twinbench_${library} EXPORT twinbench-${library} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT twinbench-${library} NAMESPACE twinbench:: DESTINATION ${package_dir})
  get_target_property(folder twinbench_${library} SOURCE_DIR)
  install(DIRECTORY ${folder}/include/ TYPE INCLUDE)
endforeach()
configure_package_config_file(cmake/twinbench-config.cmake.in twinbench-config.cmake INSTALL_DESTINATION ${package_dir}
                              NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(twinbench-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/twinbench-config.cmake ${PROJECT_BINARY_DIR}/twinbench-config-version.cmake
        DESTINATION ${package_dir})
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs examples results TYPE DOC)

if(TARGET twinbench)
  # The tarball carries the shared libraries that the command needs beyond the C and C++ runtimes.
  set(bundle_dir ${CMAKE_INSTALL_LIBDIR}/twinbench)
  file(RELATIVE_PATH to_bundle ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/twinbench)
  # Left to itself, CMake keeps room for the installed RUNPATH with empty entries, and each of those means the current
  # folder. This path keeps the room instead, and nobody can put a library there.
  string(REGEX REPLACE "." "x" room "$ORIGIN/${to_bundle}")
  set_target_properties(twinbench PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH /dev/null/${room}
                                             INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS twinbench RUNTIME_DEPENDENCY_SET bundled)
  install(CODE "cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${CMAKE_INSTALL_BINDIR}\" twinbench OUTPUT_VARIABLE command)
                cmake_path(ABSOLUTE_PATH command)
                file(RPATH_CHANGE FILE \"\$ENV{DESTDIR}\${command}\"
                     OLD_RPATH /dev/null/${room} NEW_RPATH \"\\$ORIGIN/${to_bundle}\")")
  install(RUNTIME_DEPENDENCY_SET bundled PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc[+][+])[.])"
          LIBRARY DESTINATION ${bundle_dir} COMPONENT bundled EXCLUDE_FROM_ALL)
endif()

if(TARGET twinbench-translate)
  install(TARGETS twinbench-translate)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/translator-headers DESTINATION share/twinbench)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_FILE_NAME twinbench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The twinbench project")
  set(CPACK_PACKAGE_VENDOR twinbench)
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/PackageOptions.cmake)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The twinbench command, and its tuned primitives as static libraries.")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libvulkan1)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mesa-vulkan-drivers, vulkan-validationlayers")
  include(CPack)
endif()
