# The libraries that each layer links. `./run setup` installs them on Debian.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

set(formats_modules zlib libzstd libdeflate libisal libmd libxxhash yaml-0.1)
pkg_check_modules(profconv_formats_deps REQUIRED IMPORTED_TARGET ${formats_modules})
set(formats_libraries PkgConfig::profconv_formats_deps Threads::Threads m)

set(convert_modules libdw libelf capstone)
pkg_check_modules(profconv_convert_deps REQUIRED IMPORTED_TARGET ${convert_modules})
# These two have no pkg-config file.
find_library(PROFCONV_ZYDIS Zydis REQUIRED)
find_library(PROFCONV_IBERTY iberty REQUIRED)
set(convert_libraries PkgConfig::profconv_convert_deps ${PROFCONV_ZYDIS} ${PROFCONV_IBERTY}
                      ${CMAKE_DL_LIBS})

# Capstone is loaded on first use. Linking it all the same puts its folder on the search path.
string(REGEX MATCH "^[0-9]+" capstone_major ${profconv_convert_deps_capstone_VERSION})
set(capstone_file libcapstone.so.${capstone_major})

# The same for programs that link the installed static library, through pkg-config or CMake.
set(dependency_modules ${convert_modules} ${formats_modules})
set(dependency_names ${profconv_convert_deps_LIBRARIES} Zydis iberty
                     ${profconv_formats_deps_LIBRARIES} pthread m ${CMAKE_DL_LIBS})
