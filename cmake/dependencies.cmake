# The libraries that each layer links. `./run setup` installs them on Debian.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

pkg_check_modules(profconv_formats_deps REQUIRED IMPORTED_TARGET
                  zlib libzstd libdeflate libmd libxxhash yaml-0.1)
set(formats_libraries PkgConfig::profconv_formats_deps Threads::Threads m)

pkg_check_modules(profconv_convert_deps REQUIRED IMPORTED_TARGET libelf libdw capstone)
find_library(PROFCONV_ZYDIS Zydis REQUIRED)
find_library(PROFCONV_IBERTY iberty REQUIRED)
set(convert_libraries PkgConfig::profconv_convert_deps ${PROFCONV_ZYDIS} ${PROFCONV_IBERTY})

# The same by name, for programs that link the installed static library.
set(dependency_names ${profconv_convert_deps_LIBRARIES} Zydis iberty
                     ${profconv_formats_deps_LIBRARIES} pthread m)
