# cmake --install, and the packages that CPack makes of it.
include(CMakePackageConfigHelpers)

set_target_properties(profconv PROPERTIES EXPORT_NAME command)
if(PROFCONV_BUNDLE)
  include(${CMAKE_CURRENT_LIST_DIR}/bundle.cmake)
  set(CPACK_GENERATOR TGZ)
else()
  # To make room for rewriting a search path, CMake would end it in an empty entry, which stands for
  # the current folder. So the build has the path that the installation needs as well.
  set_target_properties(profconv profconv_shared PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH_USE_LINK_PATH ON)
  # That leaves out the libraries inside the project's own folders, where package managers put them.
  foreach(library ${profconv_formats_deps_LINK_LIBRARIES} ${profconv_convert_deps_LINK_LIBRARIES}
          ${PROFCONV_ZYDIS})
    cmake_path(GET library PARENT_PATH folder)
    cmake_path(IS_PREFIX CMAKE_SOURCE_DIR "${folder}" is_in_source)
    cmake_path(IS_PREFIX CMAKE_BINARY_DIR "${folder}" is_in_build)
    if(is_in_source OR is_in_build)
      set_property(TARGET profconv profconv_shared APPEND PROPERTY INSTALL_RPATH ${folder})
    endif()
  endforeach()
  install(TARGETS profconv profconv_shared profconv_static EXPORT profconv)
  list(JOIN dependency_modules " " private_modules)
  set(private_libraries "-lZydis -liberty -pthread -lm -ldl")
  set(CPACK_GENERATOR DEB)
endif()
install(DIRECTORY formats/include/profconv convert/include/profconv TYPE INCLUDE)
if(TARGET profconv_manual)
  install(FILES ${man_pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME profconv)
endif()
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/profconv)
write_basic_package_version_file(profconv-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT profconv NAMESPACE profconv:: FILE profconv-config.cmake
        DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/profconv-config-version.cmake DESTINATION ${package_folder})

# Paths are relative to the file itself, so that an installation can be moved.
file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/profconv.pc.in profconv.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/profconv.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# In a folder of their own, so that they take LLVM's place only for those who put it on PATH.
if(NOT PROFCONV_LLVM_LINKS)
  set(only_on_request EXCLUDE_FROM_ALL)
endif()
set(links_folder ${CMAKE_INSTALL_LIBEXECDIR}/profconv)
file(RELATIVE_PATH command_from_links ${CMAKE_INSTALL_FULL_LIBEXECDIR}/profconv
     ${CMAKE_INSTALL_FULL_BINDIR}/profconv)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(tool perf2bolt merge-fdata llvm-profgen llvm-profdata llvm-cov create_llvm_prof create_gcov)
  file(CREATE_LINK ${command_from_links} ${PROJECT_BINARY_DIR}/links/${tool} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/${tool} DESTINATION ${links_folder}
          COMPONENT llvm-links ${only_on_request})
endforeach()

set(CPACK_PACKAGE_CONTACT "The profconv maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Turns Linux perf recordings into sample profiles for clang, and handles LLVM's
sample, MemProf, contextual and instrumentation profiles. Needs no LLVM.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libcapstone${capstone_major})
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# pkg-config wants the files of the private dependencies even for a link with the shared library.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdw-dev, libcapstone-dev, libzstd-dev, libdeflate-dev, \
libisal-dev, libmd-dev, libxxhash-dev, libyaml-dev, libzydis-dev, libiberty-dev, libbz2-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS linux-perf)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME profconv-${PROJECT_VERSION})
string(REGEX REPLACE "[][+.*?^$()|]" "\\\\\\0" source_pattern "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/(\\.git$|\\.git/|build[^/]*/)" "/node_modules/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
