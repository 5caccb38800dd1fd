cmake_minimum_required(VERSION 3.21)
project(profconv VERSION 1.1.0 LANGUAGES C
        DESCRIPTION "Converts, merges, shows and compares profiles for LLVM")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

option(PROFCONV_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PROFCONV_INSTALL "Install and package profconv" ${PROJECT_IS_TOP_LEVEL})
option(PROFCONV_LLVM_LINKS "Also install links with the names of LLVM's tools" OFF)
option(PROFCONV_BUNDLE "Also install the libraries that profconv loads, except glibc" OFF)
option(PROFCONV_WERROR "Treat warnings as errors" OFF)
set(PROFCONV_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

# Each layer sees only its own headers and those below it: cli, convert, formats.
file(GLOB_RECURSE formats_sources CONFIGURE_DEPENDS formats/*.c)
add_library(profconv_formats OBJECT ${formats_sources})
target_include_directories(profconv_formats PUBLIC formats formats/include)
target_compile_definitions(profconv_formats PRIVATE PC_VERSION="${PROJECT_VERSION}")
target_link_libraries(profconv_formats PUBLIC ${formats_libraries})
include(cmake/embed.cmake)

file(GLOB_RECURSE convert_sources CONFIGURE_DEPENDS convert/*.c)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS convert/cli/*.c)
list(REMOVE_ITEM convert_sources ${cli_sources})
add_library(profconv_convert OBJECT ${convert_sources})
target_include_directories(profconv_convert PUBLIC convert convert/include)
target_compile_definitions(profconv_convert PRIVATE PC_CAPSTONE_FILE="${capstone_file}")
target_link_libraries(profconv_convert PUBLIC profconv_formats ${convert_libraries})

include(cmake/libraries.cmake)

file(GLOB command_sources CONFIGURE_DEPENDS convert/cli/*.c convert/cli/options/*.c
     convert/cli/commands/*.c)
list(FILTER command_sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(profconv_cli OBJECT ${command_sources})
target_include_directories(profconv_cli PUBLIC convert/cli)
target_link_libraries(profconv_cli PUBLIC profconv::static)

add_executable(profconv convert/cli/main.c)
add_executable(profconv::command ALIAS profconv)
target_link_libraries(profconv PRIVATE profconv_cli)

include(cmake/manual.cmake)

if(PROFCONV_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROFCONV_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
