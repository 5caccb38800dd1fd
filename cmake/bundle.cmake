# PROFCONV_BUNDLE: the installation takes along every library that it loads, except glibc's.
set(bundled_folder ${CMAKE_INSTALL_LIBDIR}/profconv)
file(RELATIVE_PATH bundled_from_command ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBDIR}/profconv)
set_target_properties(profconv PROPERTIES INSTALL_RPATH $ORIGIN/${bundled_from_command})
set_target_properties(profconv_shared PROPERTIES INSTALL_RPATH $ORIGIN/profconv)
set_target_properties(profconv profconv_shared PROPERTIES INSTALL_REMOVE_ENVIRONMENT_RPATH ON)

# DT_RPATH, unlike DT_RUNPATH, also finds the libraries that the libraries need.
target_link_options(profconv PRIVATE LINKER:--disable-new-dtags)
target_link_options(profconv_shared PRIVATE LINKER:--disable-new-dtags)

# The static library is left out, since it is of no use without the packages for building.
install(TARGETS profconv profconv_shared EXPORT profconv RUNTIME_DEPENDENCY_SET loaded_libraries)
install(RUNTIME_DEPENDENCY_SET loaded_libraries DESTINATION ${bundled_folder}
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")

# Capstone is loaded on first use, so nothing names it as a dependency.
find_file(PROFCONV_CAPSTONE_FILE ${capstone_file} REQUIRED
          HINTS ${profconv_convert_deps_capstone_LIBDIR})
file(REAL_PATH ${PROFCONV_CAPSTONE_FILE} capstone_content)
install(PROGRAMS ${capstone_content} DESTINATION ${bundled_folder} RENAME ${capstone_file})
